"""A kill at every step: no half-written note, no lock, and the same vault after another run."""

import itertools
import json
import os
import re
import signal

import pytest
from faults.processes import SEEDS, at_each_step, command, killed_at, needs_fork, restorer
from support import files, write
from sync.machines import assert_at_rest, clones, dinner, edit, git, hook, path_of, settle, traces

pytestmark = needs_fork
_BY_CHANCE = re.compile(rb"(?<=id: )\S+|(?<=-)[0-9a-f]{8}(?=\.md)")


def notes(root, blur=False):
    """Without the logs, which hold the time. `blur` hides the ids that `add` draws at random."""
    found = {
        path.encode(): data
        for path, data in files(root).items()
        if not path.startswith(("log/", ".memnotes"))
    }
    return (
        {_BY_CHANCE.sub(b"", path): _BY_CHANCE.sub(b"", data) for path, data in found.items()}
        if blur
        else found
    )


def answers(memory):
    return sorted(
        (hit.type, hit.text) for hit in memory.search("sesame Lisbon cat chess market", 50)
    )


@pytest.fixture
def kill_everywhere(home, tmp_path):
    def check(memory, *arguments, blur=False, stride=1, then=lambda: None):
        arguments = ("--vault", memory.path, *arguments)
        restore, before = restorer(home, tmp_path / "saved"), notes(memory.path, blur)
        assert command(*arguments).status == 0
        after, expected = notes(memory.path, blur), answers(memory)
        whole = {*before.values(), *after.values()}
        for step in itertools.count(0, stride):
            restore()
            if command(*arguments, before=killed_at(step)).status != -signal.SIGKILL:
                break
            assert set(notes(memory.path, blur).values()) <= whole, step
            assert not list(home.rglob("*.lock")) and not list(home.rglob("MERGE_HEAD")), step
            again = command(*arguments)
            was_done = "no note matches" in again.stderr
            assert again.status == 0 or was_done, (step, again.stderr)
            assert notes(memory.path, blur) == after, step
            assert answers(memory) == expected, step
            assert not (memory.path / ".memnotes.tmp").exists()
            then()
        return step

    return check


def test_add(memory, kill_everywhere):
    memory.add("I play chess.")
    assert kill_everywhere(memory, "add", "I have a cat.", "--date", "2026-03-15", blur=True) > 5


def test_ingest(home, memory, kill_everywhere):
    (home / "chat.json").write_text(json.dumps(dinner()))
    assert kill_everywhere(memory, "ingest", "chat.json") > 20


def test_forget_a_conversation(memory, kill_everywhere):
    memory.ingest(dinner())
    assert kill_everywhere(memory, "forget", memory.notes(type="session")[0].path) > 20


def test_purge(memory, kill_everywhere):
    memory.ingest(dinner())

    def nothing_is_left():
        assert traces(memory, "sesame") == []

    assert (
        kill_everywhere(
            memory,
            "forget",
            "--purge",
            "--yes",
            path_of(memory, "sesame"),
            stride=1 if SEEDS[1:] else 3,
            then=nothing_is_left,
        )
        > 20
    )


def test_reindex(memory, kill_everywhere):
    memory.ingest(dinner())
    assert kill_everywhere(memory, "reindex") > 5


@pytest.fixture
def diverged(home):
    """Give two machines a conflict, a move, a purge and new notes. The first has pushed."""
    a, b = clones(home)
    a.ingest(dinner())
    chess = a.add("I play chess.").path
    write(a, "list.md", "one\ntwo\n")
    settle(a, b)
    a.purge(path_of(a, "sesame"))
    a.forget(chess)
    edit(a, "list.md", "one", "uno")
    a.sync()
    edit(b, chess, "play chess", "play chess daily")
    edit(b, "list.md", "one", "eins")
    b.add("I have a cat.")
    return a, b


def test_sync(home, diverged, kill_everywhere):
    b = diverged[1]

    def all_is_pushed():
        assert_at_rest(b.path)
        assert git(home / "remote.git", "rev-parse", "HEAD") == git(b.path, "rev-parse", "HEAD")
        assert traces(b, "sesame") == []

    assert kill_everywhere(b, "sync", stride=1 if SEEDS[1:] else 13, then=all_is_pushed) > 40


def test_edits_between_a_killed_sync_and_the_next_are_kept(diverged):
    a, b = diverged

    def once_the_list_has_arrived(*_):
        if list(b.path.glob("list-conflict-*")):
            os.kill(os.getpid(), signal.SIGKILL)

    assert (
        command(
            "--vault", b.path, "sync", before=lambda: at_each_step(once_the_list_has_arrived)
        ).status
        < 0
    )
    assert "cut short" in command("--vault", b.path, "doctor").stdout
    edit(b, "list.md", "two", "zwei")
    b.add("I row on Sundays.")
    settle(b, a)
    text = "".join(note.text for note in a.notes())
    assert [word for word in ("uno", "eins", "zwei", "Sundays", "cat") if word not in text] == []
    assert traces(a, "sesame") == traces(b, "sesame") == []


def test_git_dying_with_the_sync_leaves_no_lock_for_the_next(home):
    (a,) = clones(home, 1)
    a.add("I have a cat.")
    hook(a.path / ".git", "reference-transaction", 'rm "$0"; kill -9 $PPID $SYNC_PID')
    assert command("sync", before=lambda: os.environ.update(SYNC_PID=str(os.getpid()))).status < 0
    assert list(a.path.rglob("*.lock"))
    assert a.sync().pushed
    assert_at_rest(a.path)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
@pytest.mark.parametrize("arguments", [("add", "I row."), ("ingest", "chat.json"), ("sync",)])
def test_notes_and_their_folders_are_flushed_before_success(home, arguments):
    a, b = clones(home)
    b.add("I have a cat.")
    b.sync()
    (home / "chat.json").write_text(json.dumps(dinner()))
    before = files(a.path)

    def record(what, descriptor):
        if what == "fsync":
            print(f"flushed {os.fstat(descriptor).st_ino}.")

    ended = command(*arguments, before=lambda: at_each_step(record))
    new = [a.path / path for path in files(a.path).keys() - before.keys()]
    assert new and ended.status == 0
    for file in new:
        flushed = ended.stdout.partition(f"flushed {file.stat().st_ino}.")[2]
        assert f"flushed {file.parent.stat().st_ino}." in flushed
