"""`init --git` and `sync`, with real git."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import MEMNOTES, chat, cli, files, write
from sync.machines import (
    TOKEN,
    assert_at_rest,
    clones,
    dinner,
    edit,
    git,
    hook,
    new_remote,
    path_of,
    settle,
)

from memnotes import Memory
from memnotes.errors import InputError, SyncError
from memnotes.sync.git.worktree import Worktree

unix = pytest.mark.skipif(sys.platform == "win32", reason="needs sh, modes and symlinks")


def texts(machine):
    return sorted(note.text.strip() for note in machine.notes(type=("fact", "note", "core")))


def test_a_second_machine_needs_only_a_clone_and_init(home):
    remote = new_remote(home, "--initial-branch=trunk")
    cli("init", "a", "--remote", "remote.git")
    cli("add", "I have a cat.")
    assert f"pushed to {remote}" in cli("sync").stderr
    git(home, "clone", remote, "b")
    cli("init", "b")
    report = json.loads(cli("--vault", "b", "sync", "--json").stdout)
    assert (report["committed"], report["received"], report["pushed"]) == ([], [], False)
    assert texts(Memory(home / "b")) == ["I have a cat."]


def test_vaults_that_were_made_apart_merge(home):
    remote = new_remote(home)
    first = Memory.init(home / "a", remote=str(remote))
    cat = first.add("I have a cat.", type="core").path
    first.forget(first.add("I play chess.").path)
    edit(first, "memnotes.toml", "2000", "900")
    for name in ("core", "forgotten"):
        (home / "b" / name).mkdir(parents=True)
        (home / "b" / name / "own.md").write_text(f"My own {name} folder.")
    git(home / "b", "init", "--initial-branch=other")
    second = Memory.init(home / "b", remote=str(remote))
    assert settle(first, second) == []
    assert texts(first) == ["I have a cat.", "My own core folder.", "My own forgotten folder."]
    assert [note.path for note in second.notes() if note.pinned] == [f"memnotes-{cat}"]
    assert "budget = 900" in (second.path / "memnotes.toml").read_text()
    assert len(git(remote, "branch").splitlines()) == 1


def test_a_remote_is_never_an_option_and_is_not_replaced(home):
    with pytest.raises(InputError):
        Memory.init(home / "x", remote="--upload-pack=false")
    Memory.init(home / "a", remote="typo.git")
    clones(home, 1)
    with pytest.raises(SyncError, match="already syncs"):
        Memory.init(home / "a", remote="other.git")


def test_a_conflict_is_two_notes_and_is_told(home):
    a, b = clones(home)
    path = a.add("I live in Berlin.").path
    settle(a, b)
    edit(a, path, "Berlin", "Lisbon")
    edit(b, path, "Berlin", "Oslo")
    a.sync()
    assert (
        f"conflict: {path}: two machines changed the same words"
        in cli("--vault", b.path, "sync").stderr
    )
    settle(a, b)
    assert texts(a) == ["I live in Lisbon.", "I live in Oslo."]


def test_one_conversation_imported_twice_is_one(home):
    a, b = clones(home)
    a.ingest(dinner(date=None, title=None), date="2026-03-01")
    b.ingest(dinner("I have a dog named Rex.", "Nice.", date=None), date="2026-03-09")
    assert settle(a, b) == []
    assert [len(a.notes(type=kind)) for kind in ("transcript", "session", "fact")] == [1, 1, 3]
    assert "Rex" in a.notes(type="transcript")[0].text
    assert [problem for problem in a.doctor() if problem.severity != "info"] == []
    assert a.ingest(dinner("I have a dog named Rex.", "Nice.")).unchanged == 1


@unix
def test_attachments_modes_symlinks_and_odd_names_travel(home):
    a, b = clones(home)
    write(a, "big.bin", bytes(11_000_000))
    write(a, "run.sh", "true\n").chmod(0o755)
    write(a, 'odd "name"\n*é.md', "Odd.\n")
    write(a, "becomes-a-folder", "x")
    write(a, "private.md", "one\ntwo\n")
    (a.path / "link").symlink_to(home / "outside")
    b.add("I have a cat.")
    settle(a, b)
    (b.path / "private.md").chmod(0o600)
    (a.path / "becomes-a-folder").unlink()
    write(a, "becomes-a-folder/n.md", "Inside.\n")
    edit(a, "private.md", "one", "ONE")
    settle(a, b)
    assert os.access(b.path / "run.sh", os.X_OK)
    assert os.readlink(b.path / "link") == str(home / "outside")
    assert (b.path / "private.md").stat().st_mode & 0o777 == 0o600


@unix
def test_the_users_filters_apply(home):
    for step in ("clean", "smudge"):
        git(home, "config", "--global", f"filter.rot.{step}", "tr a-z n-za-m")
    a, b = clones(home)
    write(a, ".gitattributes", "n.md filter=rot\n")
    write(a, "n.md", "one\ntwo\n")
    settle(a, b)
    edit(a, "n.md", "one", "cat")
    edit(b, "n.md", "two", "dog")
    assert settle(a, b) == []
    assert (texts(a), git(a.path, "show", "HEAD:n.md")) == (["cat\ndog"], "png\nqbt")


def test_offline_it_commits_and_says_so(home):
    (a,) = clones(home, 1)
    path = a.add("I have a cat.").path
    (home / "remote.git").rename(home / "away")
    assert "committed here, but could not be pushed" in cli("sync", status=1).stderr
    assert path in git(a.path, "ls-tree", "-r", "HEAD")
    assert "cat" not in git(a.path, "log")
    (home / "away").rename(home / "remote.git")
    assert a.sync().pushed


def test_without_a_remote_it_commits_and_without_git_it_explains(home, memory):
    assert "memnotes init" in cli("sync", status=1).stderr
    cli("init", memory.path, "--git")
    assert "there is no remote" in cli("sync").stderr
    assert_at_rest(memory.path)


@pytest.mark.parametrize("credentials", ["", "me:hunter22@", "hunter22@"])
def test_a_login_is_never_asked_for_or_printed(home, monkeypatch, credentials):
    class Refuses(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Refuses) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"127.0.0.1:{server.server_port}/notes.git"
        runs = [
            cli("init", "--remote", f"http://{credentials}{address}"),
            cli("sync", "--json", status=1),
            cli("doctor"),
        ]
        server.shutdown()
    assert f"could not be pushed to http://{address}" in runs[1].stderr
    assert not any("hunter22" in run.stdout + run.stderr for run in runs)


@unix
def test_a_script_is_not_prompted_through_the_terminal_that_started_it(home):
    import pty

    Memory.init(home / "a", git=True)
    git(home / "a", "remote", "add", "origin", "ssh://localhost/notes.git")
    asking = hook(home, "ssh", "read password </dev/tty; exit 1")
    git(home / "a", "config", "core.sshCommand", asking)
    controller, terminal = pty.openpty()
    # Opening a terminal makes it that of a new session. The standard streams still lead elsewhere.
    script = ["sh", "-c", f'exec 3<>{os.ttyname(terminal)}; exec "$@"', "sh", *MEMNOTES, "sync"]
    done = subprocess.run(
        script, input="", capture_output=True, text=True, start_new_session=True, timeout=60
    )
    os.close(controller)
    os.close(terminal)
    assert "could not be pushed" in done.stderr


@unix
def test_it_tries_again_when_another_machine_pushes_first(home):
    a, b = clones(home)
    a.add("I have a cat.")
    b.add("I play chess.")
    # The hook also shows that a writer need not wait while the network is in use.
    run = " ".join(MEMNOTES)
    hook(
        b.path / ".git",
        "pre-push",
        f'rm "$0"; {run} --vault {a.path} sync && {run} --vault {b.path} add "I row."',
    )
    assert b.sync().pushed
    a.sync()
    assert texts(a) == ["I have a cat.", "I play chess.", "I row."]


@unix
def test_a_push_that_is_refused_is_not_forced(home):
    (a,) = clones(home, 1)
    hook(home / "remote.git", "pre-receive", "echo closed for today; exit 1")
    a.add("I have a cat.")
    assert "closed for today" in a.sync().failure


def test_an_edit_made_during_the_merge_is_kept(home, monkeypatch):
    a, b = clones(home)
    write(a, "n.md", "one\ntwo\n")
    settle(a, b)
    edit(a, "n.md", "one", "ONE")
    write(a, "arrives-first.md", "New.\n")
    a.sync()
    advance = Worktree.advance

    def edit_and_advance(*arguments):
        monkeypatch.setattr(Worktree, "advance", advance)
        edit(b, "n.md", "two", "TWO")
        return advance(*arguments)

    monkeypatch.setattr(Worktree, "advance", edit_and_advance)
    assert settle(b, a) == []
    assert texts(a) == ["New.", "ONE\nTWO"]


def test_an_ignored_file_is_not_overwritten(home):
    a, b = clones(home)
    write(b, ".git/info/exclude", "n.md\n")
    write(b, "n.md", "Mine.\n")
    write(a, "n.md", "Theirs.\n")
    write(a, "a.md", "More.\n")
    a.sync()
    before = files(b.path)
    with pytest.raises(SyncError, match="move it aside"):
        b.sync()
    assert files(b.path) == before


def test_a_newer_format_is_not_merged(home):
    a, b = clones(home)
    edit(a, "memnotes.toml", "format = 1", "format = 2")
    git(a.path, "commit", "-am", "Upgrade")
    git(a.path, "push")
    with pytest.raises(SyncError, match="upgrade memnotes"):
        b.sync()
    assert b.notes() == []


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_plain_gits_conflict_stops_a_sync_and_reaches_no_context(home, operation):
    a, b = clones(home)
    a.ingest(dinner())
    settle(a, b)
    for machine, city in ((a, "Porto"), (b, "Oslo")):
        path = path_of(machine, "Lisbon")
        machine.ingest(dinner(f"What about dinner in {city}?", f"{city} has good fish."))
        edit(machine, path, "Lisbon", city)
        edit(machine, path, "type: fact", f"type: fact\ntitle: Home in {city}")
        git(machine.path, "add", "-A")
        git(machine.path, "commit", "-m", "Edit")
    git(a.path, "push")
    git(
        b.path,
        "-c",
        "merge.conflictStyle=diff3",
        "pull",
        f"--rebase={operation == 'rebase'}",
        check=False,
    )
    before = files(b.path)
    assert sum(b"<<<<<<<" in data for data in before.values()) >= 2
    assert f"middle of a {operation}" in cli("--vault", b.path, "sync", status=1).stderr
    assert files(b.path) == before
    query = "live dinner fish Porto Oslo HEAD"
    recalled = b.context(query, 20_000).text + "".join(hit.text for hit in b.search(query, 50))
    assert "Porto has good fish" in recalled and "Oslo has good fish" in recalled
    assert not [marker for marker in ("<<<<", "====", ">>>>", "||||") if marker in recalled]


def test_plain_git_merges_different_notes_and_conversations(home):
    machines = clones(home)
    shared = machines[0].add("I live in Berlin.").path
    settle(*machines)
    for machine, city in zip(machines, ("Porto", "Oslo"), strict=True):
        machine.confirm(shared)
        machine.add("I have a cat.")
        machine.add(f"I live in {city}.")
        machine.ingest(
            chat(f"I work at a bank in {city}.", "Good.", date="2026-03-15", title="Work")
        )
        git(machine.path, "add", "-A")
        git(machine.path, "commit", "-m", "Add")
        git(machine.path, "pull", "--no-rebase", "--no-edit")
        git(machine.path, "push")
    assert machines[1].get(shared).confirmations == 2
    assert len(machines[1].notes(type="transcript")) == 2


def test_in_a_larger_repository_it_commits_only_the_vault(home):
    remote = new_remote(home)
    git(home, "clone", remote, "code")
    code = home / "code"
    for name in ("staged.py", "loose.py"):
        (code / name).write_text("pass\n")
    git(code, "add", "staged.py")
    memory = Memory.init(code / "docs" / "m[e]mory", git=True)
    for text in ("I have a cat.", "I play chess."):
        path = memory.add(text).path
        report = memory.sync()
    assert (report.committed, report.pushed) == ([path], False)
    assert "up to you" in report.local_only
    assert git(code, "ls-tree", "--name-only", "HEAD") == "docs"
    assert git(code, "status", "--porcelain") == "A  staged.py\n?? loose.py"
    assert git(remote, "branch") == ""


def test_someone_elses_lock_is_left_alone(home):
    (a,) = clones(home, 1)
    lock = write(a, ".git/index.lock", "")
    with pytest.raises(SyncError, match="another git"):
        a.sync()
    assert lock.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_secret_stops_it_until_it_is_removed(home, encoding):
    (a,) = clones(home, 1)
    write(a, "keys.md", f"Deploy\nwith {TOKEN}\n".encode(encoding))
    said = cli("sync", status=1).stderr
    assert "keys.md:2 (API key)" in said and TOKEN not in said
    write(a, "keys.md", "Deploy\n")
    assert a.sync().pushed
    assert git(home / "remote.git", "rev-list", "--count", "HEAD") == "2"


def test_the_findings_that_were_shown_can_be_accepted_once(home):
    (a,) = clones(home, 1)
    samples = [TOKEN.replace("a1", f"b{number}") for number in range(7)]
    for number, sample in enumerate(samples):
        write(a, f"tutorial{number}.md", f"Paste {sample} here.\n")
    before = files(a.path)
    said = cli("sync", "--accept-secrets", status=1).stderr
    assert said.count("likely secret: tutorial") == 7
    write(a, "real.md", TOKEN)
    said = cli("sync", "--accept-secrets", status=1).stderr
    assert "real.md:1" in said and "tutorial" not in said
    (a.path / "real.md").unlink()
    assert a.sync().pushed
    assert files(a.path) == before
    assert [problem for problem in a.doctor() if problem.severity != "info"] == []
    (kept,) = home.rglob("memnotes-secrets-*")
    assert a.path not in kept.parents
    assert not any(sample in kept.read_text(encoding="ascii") for sample in samples)


def test_an_allowed_secret_is_not_reported_again_but_a_new_one_is(home):
    a, b = clones(home)
    write(a, "keys.md", f"Deploy\nwith {TOKEN}\n")
    cli("sync", "--allow-secrets")
    b.sync()
    edit(b, "keys.md", "Deploy", "Release")
    a.forget("keys.md")
    settle(a, b)
    write(a, "other.md", TOKEN.replace("a1", "z9"))
    with pytest.raises(SyncError, match=r"other\.md:1"):
        a.sync()


@pytest.mark.parametrize(
    ("name", "text", "message"), [("n.md", TOKEN, "x"), (TOKEN, "x", "x"), ("n.md", "x", TOKEN)]
)
def test_a_secret_in_an_earlier_commit_stops_the_push(home, name, text, message):
    (a,) = clones(home, 1)
    before = git(home / "remote.git", "rev-parse", "HEAD")
    file = write(a, name, text)
    git(a.path, "add", "-A")
    git(a.path, "commit", "-m", message)
    file.unlink()
    with pytest.raises(SyncError, match="nothing was pushed") as raised:
        a.sync()
    assert TOKEN not in str(raised.value)
    assert git(home / "remote.git", "rev-parse", "HEAD") == before


def test_a_copied_vault_syncs(home):
    (a,) = clones(home, 1)
    path = a.add("I have a cat.").path
    a.confirm(path)
    shutil.copytree(a.path, home / "b")
    b = Memory.init(home / "b")
    b.confirm(path)
    assert settle(a, b) == []
    assert a.get(path).confirmations == 2
