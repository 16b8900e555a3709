import subprocess

import pytest
from support import chat, cli, write

from memnotes import Memory
from memnotes.errors import NoteNotFoundError
from memnotes.vault.project import Project


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    commands = [["init", "-q"], [*identity, "commit", "-q", "--allow-empty", "-m", str(folder)]]
    for command in commands + ([["remote", "add", "origin", remote]] if remote else []):
        subprocess.run(["git", "-C", folder, *command], check=True)
    return folder


@pytest.mark.parametrize("owner", ["user", "agent"])
def test_an_owners_notes_are_hidden_on_every_path(memory, owner):
    shared = memory.add("The walrus is shared.").path
    ada, ben = (Memory(memory.path, **{owner: name}) for name in ("ada", "ben"))
    ada.ingest(chat("I live in Berlin.", "OK.", id="same"))
    secret = ada.add(f"My walrus is called Otto. [[{shared}]]", pin=True).path
    for other in (memory, ben):
        assert [note.path for note in other.notes(history=True)] == [shared]
        assert [hit.path for hit in other.search("walrus Otto Berlin")] == [shared]
        assert "Otto" not in other.context("walrus").text + other.context().text
        assert other.backlinks(shared) == []
        for act in (other.get, other.forget, other.purge, other.confirm, other.pin, other.history):
            with pytest.raises(NoteNotFoundError):
                act(secret)
    assert ben.ingest(chat("I live in Lisbon.", "OK.", id="same")).new == 1
    assert not ben.add("I live in Berlin.").repeated
    assert "I live in Berlin." in [note.text for note in ada.notes()]


def test_a_users_fact_is_recalled_beside_a_global_one(memory):
    memory.add("I live in Rome.")
    bob = Memory(memory.path, user="bob")
    bob.add("I moved to Oslo.")
    assert len(bob.context("where do I live").parts) == 2


def test_user_zero_is_a_user(memory):
    Memory(memory.path, user=0).add("I play the oboe.")
    assert (memory.notes(), len(Memory(memory.path, user="0").notes())) == ([], 1)


def test_peoples_own_keys_hide_nothing(memory):
    write(memory, "a.md", "---\nproject: x\nuser: y\n---\nwalrus")
    assert Memory(memory.path, project="other", user="z").search("walrus")


def test_the_project_comes_from_the_repository(memory, home):
    shop, blog = repository(home / "a/app"), repository(home / "b/app")
    cli("add", "The database is Postgres.", "--project", shop)
    cli("add", "The database is MariaDB.", "--project", "b/app")
    cli("add", "The database backups are nightly.", cwd=shop)
    inside = cli("search", "database", cwd=shop).stdout
    assert ("Postgres" in inside, "MariaDB" in inside, "nightly" in inside) == (True, False, True)
    assert "nightly" in cli("search", "database", cwd=blog).stdout
    for done in (
        cli("context", "database"),
        cli("context", "database", "--all-projects", cwd=shop),
    ):
        assert done.stdout.count("(project ") == 2
    assert Memory(memory.path, project=shop).search("database").elsewhere == 1


def test_a_project_matches_by_commit_remote_or_alias(memory, home):
    shop = repository(home / "code/shop", "https://ada:hunter2@example.com/Acme/shop.git")
    path = Memory(memory.path, project=shop).add("The walrus is here.").path
    assert memory.get(path).project == "example.com/acme/shop"
    subprocess.run(["git", "clone", "-q", shop, home / "clone"], check=True)
    same_remote = repository(home / "other", "git@example.com:acme/shop")
    write(memory, "memnotes.toml", 'format = 1\n[projects]\nstore = ["example.com/acme/shop"]')
    for project in (home / "clone", same_remote, "store", "ssh://git@example.com:22/acme/shop.git"):
        assert Memory(memory.path, project=project).search("walrus")
    for project in ("shop", repository(home / "elsewhere/shop")):
        assert not Memory(memory.path, project=project).search("walrus")


def test_facts_about_the_person_get_no_project(memory):
    said = chat("I'm allergic to sesame.", "OK.", "This repo uses pnpm.", "OK.")
    Memory(memory.path, project="shop", user="ada").ingest(said)
    notes = Memory(memory.path, user="ada").notes(type="fact")
    assert {(note.text, note.project, note.user) for note in notes} == {
        ("I'm allergic to sesame.", None, "ada"),
        ("This repo uses pnpm.", "shop", "ada"),
    }


def is_recalled(memory, project):
    return bool(Memory(memory.path, project=project).search("walrus"))


def test_a_plain_folders_facts_hold_below_it_and_after_git_init_above_it(memory, home):
    infra = home / "work/infra"
    for folder in (infra / "modules", home / "work/infra-old"):
        folder.mkdir(parents=True)
    Memory(memory.path, project=infra).add("The walrus is here.")
    assert is_recalled(memory, infra / "modules")
    assert is_recalled(memory, repository(infra / "tool"))
    assert not is_recalled(memory, home / "work/infra-old")
    subprocess.run(["git", "init", "-q", home / "work"], check=True)
    assert is_recalled(memory, infra)
    assert is_recalled(memory, home / "work")


@pytest.mark.parametrize("has_dotfiles", [False, True])
def test_the_home_folder_joins_no_projects(memory, home, has_dotfiles):
    payroll, game = home / "job/payroll", home / "hobby/game"
    for folder in (payroll, game):
        folder.mkdir(parents=True)
    if has_dotfiles:
        subprocess.run(["git", "init", "-q", home], check=True)
    Memory(memory.path, project=payroll).add("The walrus is paid monthly.")
    Memory(memory.path, project=home).add("A walrus guards the door.")
    assert not is_recalled(memory, game)
    assert len(Memory(memory.path, project=home).search("walrus")) == 1
    assert ("walrus" in cli("context", "walrus", cwd=game).stdout) != has_dotfiles


def test_clones_of_a_starter_are_separate_and_forks_are_not(memory, home):
    def clone(name, remote):
        subprocess.run(["git", "clone", "-q", shop, home / name], check=True)
        subprocess.run(
            ["git", "-C", home / name, "remote", "set-url", "origin", remote], check=True
        )
        return home / name

    shop = repository(home / "shop", "git@example.com:acme/shop.git")
    Memory(memory.path, project=shop).add("The walrus is here.")
    subprocess.run(["git", "-C", shop, "worktree", "add", "-q", home / "fix"], check=True)
    fork, blog = (
        clone("fork", "git@example.org:ada/shop"),
        clone("blog", "git@example.com:acme/blog"),
    )
    assert [is_recalled(memory, folder) for folder in (home / "fix", fork, blog)] == [
        True,
        True,
        False,
    ]
    recorded = (Project(str(shop)).name, Project(str(shop)).root_commit)
    assert Project(str(blog)).may_have_been(*recorded, {})
    assert not Project(str(fork)).may_have_been(*recorded, {})
    aliases = 'shop = ["example.com/acme/shop", "example.com/acme/blog"]'
    write(memory, "memnotes.toml", f"format = 1\n[projects]\n{aliases}")
    assert is_recalled(memory, blog)
