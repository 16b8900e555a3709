"""`doctor` names each problem with its file, line and remedy."""

import json
import os
import sys
from pathlib import Path

import pytest
from support import cli, files, write
from sync.machines import TOKEN, clones, dinner, edit, git, settle

from memnotes import Memory, Settings, places
from memnotes.agents.hook_log import record_failure

unix = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks, pipes and modes")


def found(memory):
    problems = [problem for problem in memory.doctor() if problem.severity != "info"]
    assert all(problem.remedy for problem in problems)
    return [(problem.path, problem.line, problem.severity) for problem in problems]


def state(subject, *, status=0):
    (row,) = [
        row
        for row in json.loads(cli("doctor", "--json", status=status).stdout)
        if row["path"] == subject
    ]
    return row["message"]


def test_a_healthy_vault_has_only_its_state(memory):
    memory.ingest(dinner())
    memory.add("I live in Porto.")
    before = files(memory.path)
    done = cli("doctor")
    assert [line.split(":")[0] for line in done.stdout.splitlines()] == [
        "index",
        "git",
        "llm",
        "watcher",
    ]
    assert done.stderr == "No problems.\n"
    assert files(memory.path) == before


def test_unreadable_notes_and_markers_are_errors(memory):
    write(memory, "binary.md", b"\x89PNG\0\1\2" * 30)
    write(memory, "merge.md", "Fine.\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n")
    write(memory, "yaml.md", "---\ntags: [a]\ntitle: a: b\n---\nText\n")
    assert found(memory) == [
        ("binary.md", None, "error"),
        ("merge.md", 2, "error"),
        ("yaml.md", 3, "warning"),
    ]
    done = cli("doctor", status=1)
    assert (
        "merge.md:2: error: it holds git conflict markers\n    keep the right text" in done.stdout
    )
    assert done.stderr == "2 errors, 1 warning.\n"


def test_only_links_that_lead_nowhere_are_broken(memory):
    write(memory, "assets/Plan.PNG", b"\0")
    write(memory, "other.md", "---\naliases: [Else]\n---\nText\n")
    write(
        memory,
        "n.md",
        "![[plan.png]] [[other#part|it]] [[else]] [[README]]\n"
        "`[[code]]`\n[[missing]]\n![[no.png]]\n",
    )
    assert found(memory) == [("n.md", 3, "warning"), ("n.md", 4, "warning")]
    assert cli("doctor").stderr == "0 errors, 2 warnings.\n"


def test_duplicate_ids_and_cycles(memory):
    write(memory, "a.md", '---\nid: one\nsupersedes: "[[b]]"\n---\nA\n')
    write(memory, "b.md", '---\nsupersedes: "[[a]]"\n---\nB\n')
    write(memory, "c.md", "---\ntype: fact\nid: one\n---\nC\n")
    write(memory, "d.md", '---\nsupersedes: "[[d]]"\n---\nD\n')
    assert found(memory) == [
        ("a.md", 3, "error"),
        ("b.md", 2, "error"),
        ("c.md", 3, "error"),
        ("d.md", 2, "error"),
    ]


def test_a_file_that_outlived_its_tombstone_and_the_remedy(memory):
    path = memory.add("I have a cat.").path
    data = (memory.path / path).read_bytes()
    memory.purge(path)
    write(memory, path, data)
    assert found(memory) == [(path, None, "error")]
    memory.purge(path)
    assert found(memory) == []


def test_a_secret_is_located_and_never_printed(memory):
    write(memory, "n.md", f"Deploy\r\nwith [[{TOKEN}]]\r\n".encode("utf-16"))
    write(memory, f"{TOKEN}.md", "[[missing]]\n[[AKIA" + "Q7RT2WXY5ZB3CD6F]]\n")
    for options in ((), ("--json",)):
        printed = cli("doctor", *options).stdout
        assert (
            "secret (API key)" in printed
            and TOKEN.lower() not in printed.lower()
            and "q7rt" not in printed.lower()
        )
    assert ("n.md", 2, "warning") in found(memory)


@unix
def test_symlinks_out_loops_and_pipes(home, memory):
    (home / "outside.md").write_text(TOKEN)
    write(memory, "real.md", "Text\n")
    for name, target in (
        ("out.md", home / "outside.md"),
        ("loop", "loop"),
        ("in.md", "real.md"),
        ("up", ".."),
    ):
        (memory.path / name).symlink_to(target)
    os.mkfifo(memory.path / "pipe.md")
    assert [path for path, _, _ in found(memory)] == ["loop", "out.md", "pipe.md", "up"]


@unix
def test_an_unreadable_folder(memory, monkeypatch):
    write(memory, "locked/n.md", "Text\n")
    scandir = os.scandir

    # Permissions do not stop root.
    def refusing(path):
        if str(path).endswith("/locked/"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert found(memory) == [("locked/", None, "error")]


def test_other_users_notes_are_not_named(memory):
    write(memory, "anna.md", "---\nscope_user: anna\ncreated: someday\n---\n[[missing]]\n")
    assert found(memory) == []
    assert state("scope").endswith(": 1")
    assert "anna.md:5" in cli("doctor", "--user", "anna").stdout


def test_the_state_of_git_and_conflict_copies(home):
    a, b = clones(home)
    write(a, "n.md", "In Berlin.\n")
    settle(a, b)
    edit(a, "n.md", "Berlin", "Oslo")
    edit(b, "n.md", "Berlin", "Rome")
    (conflict,) = settle(a, b)
    assert found(a) == [(conflict.copy, None, "warning")]
    git(a.path, "commit", "--allow-empty", "-m", "More")
    a.add("I row.")
    assert state("git").endswith(
        f"uncommitted files: 1, unpushed commits: 1; syncs with {home / 'remote.git'}"
    )
    git(a.path, "checkout", "--detach")
    assert state("git", status=1) == "git is on no branch"


@pytest.mark.parametrize(
    ("settings", "severity"),
    [
        (Settings(llm="anthropic"), "error"),
        (Settings(llm="anthropic", base_url="http://me:hunter22@localhost:9"), "info"),
        (Settings(llm="command"), "error"),
        (Settings(llm="command", command="no-such-program --key hunter22"), "error"),
        (Settings(llm="command", command="git --key hunter22"), "info"),
    ],
)
def test_the_llm_settings(memory, settings, severity):
    (problem,) = [
        problem for problem in Memory(settings=settings).doctor() if problem.path == "llm"
    ]
    assert problem.severity == severity
    assert "hunter22" not in str(problem)


@pytest.mark.parametrize("settings", ["llm = [", 'redact = ["("]'])
def test_broken_settings_do_not_hide_the_rest(memory, settings):
    with open(places.config_file(), "w") as file:
        file.write(settings)
    write(memory, "n.md", "[[missing]]\n")
    rows = json.loads(cli("doctor", "--json", status=1).stdout)
    assert [(row["path"], row["severity"]) for row in rows[:2]] == [
        ("settings", "error"),
        ("n.md", "warning"),
    ]


def test_a_broken_vault_is_a_problem_too(memory):
    write(memory, "memnotes.toml", "format = [")
    assert "not valid TOML" in state("vault", status=1)


def test_the_watcher_and_failed_hooks(memory, request):
    record_failure("prompt", "there is no vault")
    cli("watch", "--detach")
    request.addfinalizer(lambda: cli("watch", "--stop"))
    printed = cli("doctor").stdout
    assert "watcher: running as process" in printed
    assert "hooks: warning: " in printed and "prompt: there is no vault" in printed


def test_a_zeroed_block_of_any_cache_file_is_found_or_harmless(memory, monkeypatch):
    monkeypatch.setattr("memnotes.index.postings._ALWAYS_VERIFIED_BYTES", 0)
    write(
        memory, "words.md", "".join(f"## Part\nword{n}x " + "long " * 80 + "\n" for n in range(300))
    )
    write(memory, "short.md", "".join(f"## Part\nterm{n}x\n" for n in range(900)))
    cache = Path(places.cache_folder(str(memory.path)))

    def contents():
        def read(snapshot):
            terms = {term: snapshot.postings.find(term) for term in ("word7x", "term899x", "long")}
            return terms, snapshot.columns, snapshot.passages_in("words.md"), snapshot.notes()

        return memory._index.read(read)

    expected, stored = contents(), files(cache)
    assert found(memory) == []
    for path, data in stored.items():
        starts = range(0, len(data), 4096)
        for start in starts[:: 1 + len(starts) // 12]:
            for name in files(cache):
                (cache / name).unlink()
            for name, content in stored.items():
                (cache / name).write_bytes(content)
            block = data[start : start + 4096]
            (cache / path).write_bytes(data[:start] + bytes(len(block)) + data[start + 4096 :])
            problems = found(memory)
            if path.endswith((".trm", ".pst")):
                assert problems == [("index", None, "warning")]
            assert contents() == expected, (path, start)


def test_a_small_damaged_segment_is_rebuilt_by_any_read(memory):
    write(memory, "words.md", " ".join(f"word{n}x" for n in range(900)))
    assert memory.search("word5x")
    (terms,) = Path(places.cache_root()).rglob("*.trm")
    data = terms.read_bytes()
    terms.write_bytes(data[:4096] + bytes(4096) + data[8192:])
    assert all(memory.search(f"word{n}x") for n in range(0, 900, 30))


@pytest.mark.parametrize("header", ["---\nscope_user: ada\n", "---\nscope_user:ada\n---\n"])
def test_a_misplaced_scope_is_named_though_its_note_is_hidden(memory, header):
    write(memory, "diary.md", f"{header}A private walrus.\n")
    assert list(memory.search("walrus")) == []
    assert ("diary.md", 2, "warning") in found(memory)
    assert "walrus" not in cli("doctor").stdout


@pytest.mark.parametrize("change", ["renamed fork", "moved folder"])
def test_an_alias_is_suggested_for_memory_that_seems_orphaned(memory, home, monkeypatch, change):
    old, new = home / "old/shop", home / "new/shop"
    old.mkdir(parents=True)
    if change == "renamed fork":
        git(old, "init")
        git(old, "commit", "--allow-empty", "-m", "Start")
        git(old, "remote", "add", "origin", "https://example.com/ada/starter.git")
    Memory(memory.path, project=old).add("The shop deploys on Fridays.")
    old.parent.rename(new.parent)
    if change == "renamed fork":
        git(new, "remote", "set-url", "origin", "https://example.com/ada/shop.git")
    monkeypatch.chdir(new)
    (problem,) = [problem for problem in memory.doctor() if problem.path == "project"]
    settings = memory.path / "memnotes.toml"
    text = settings.read_text(encoding="utf-8").partition("\n[projects]")[0]
    alias = problem.remedy.partition("memnotes.toml: ")[2]
    settings.write_text(f"{text}\n[projects]\n{alias}\n", encoding="utf-8")
    assert found(memory) == []
    assert Memory(memory.path, project=new).search("deploys")
