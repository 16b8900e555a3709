"""Whatever happens to the files, the next answer shows it."""

import json
import os
import random
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support import write

from memnotes import Memory
from memnotes.model import Turn
from memnotes.vault.transcript import format_turns

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inotify")
WORDS = ["apple", "berry", "cedar", "delta", "ember", "fjord", "grape", "heron"]
PORTABLE = """
import memnotes.watch.watcher as w
w._Watcher._events = lambda self: w.ObservedChanges(self._vault, self._wake)
"""
# Answers must not depend on a background update having run.
NO_BACKGROUND = (
    "import memnotes.watch.watcher as w\nw._PAUSE_SECONDS = w._LONGEST_DELAY_SECONDS = 3600\n"
)
WATCH_LIMIT = """
import ctypes, errno, memnotes.watch.inotify as i
add = i.inotify_add_watch
def limited(descriptor, path, mask):
    if b"too-many" not in path:
        return add(descriptor, path, mask)
    ctypes.set_errno(errno.ENOSPC)
    return -1
i.inotify_add_watch = limited
"""


# Every vault counts as large, and each folder that the command itself scans is named.
SCAN_EARLY = """
import sys, memnotes.watch.early_scan as early, memnotes.index.store as store
early._count_children = lambda catalog: 3
scan = store.scan
def telling(vault, folders):
    print("scan", folders if folders is None else sorted(folders), file=sys.stderr)
    return scan(vault, folders)
store.scan = telling
"""


def edit_at_random(memory, chance, step):
    text = " ".join(chance.choices(WORDS, k=6)) + ".\n"
    notes = sorted(memory.path.glob("n/**/*.md"))
    kinds = ["write", "same size", "append", "rename", "move folder", "atomic", "delete", "write"]
    kind = kinds[step % len(kinds)]
    note = chance.choice(notes) if notes else None
    if kind == "write" or not note:
        write(memory, f"n/{chance.choice('abc')}/{step}.md", text)
    elif kind == "same size":
        before = note.stat()
        note.write_text(text, encoding="utf-8")
        os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif kind == "append":
        with open(memory.path / "transcripts/2026-01-01-chat.md", "a", encoding="utf-8") as file:
            file.write(format_turns([Turn(f"{step:012x}", "user", text)]))
    elif kind == "rename":
        note.rename(chance.choice(notes).with_name(f"renamed{step}.md"))
    elif kind == "move folder":
        note.parent.rename(memory.path / f"n/moved{step}")
    elif kind == "atomic":
        write(memory, ".saving", text).replace(note)
    else:
        note.unlink()


@pytest.mark.parametrize(
    ("seed", "prelude"), [(1, ""), (2, NO_BACKGROUND)], ids=["usual", "no background"]
)
def test_the_watcher_an_updated_index_and_a_rebuilt_one_agree(
    rig, memory, home, monkeypatch, seed, prelude
):
    def answer(other):
        hits = [(hit.path, hit.line, hit.score, hit.text) for hit in other.search(query, 50)]
        return hits, other.context(query, budget=1000).text

    def with_cache(name):
        with monkeypatch.context() as patch:
            patch.setenv("MEMNOTES_CACHE", str(home / name))
            return Memory(memory.path)

    chance = random.Random(seed)
    for number in range(12):
        write(
            memory,
            f"n/{'abc'[number % 3]}/first{number}.md",
            " ".join(chance.choices(WORDS, k=6)) + ".\n",
        )
    rig.start(prelude=prelude)
    updated, rebuilt = with_cache("updated"), with_cache("rebuilt")
    for step in range(16):
        edit_at_random(memory, chance, step)
        query = " ".join(chance.sample(WORDS, 2))
        block = rig.warm("context", query, "--budget", 1000)[1].decode()
        hits = json.loads(rig.warm("search", query, "-n", 50, "--json")[1])
        warm = [(hit["path"], hit["line"], hit["score"], hit["text"]) for hit in hits]
        rebuilt.reindex()
        assert warm
        assert block
        assert (warm, block) == answer(updated) == answer(rebuilt), step


@linux_only
def test_an_early_scan_misses_no_kind_of_edit(rig, memory):
    chance = random.Random(3)
    for number in range(6):
        write(memory, f"n/{'abc'[number % 3]}/first{number}.md", " ".join(WORDS[number:]))
    memory.reindex()
    arguments = ["search", " ".join(WORDS), "-n", 50, "--json"]
    scans = []
    for step in range(8):
        edit_at_random(memory, chance, step)
        _, output, scanned = rig.run(*arguments, prelude=SCAN_EARLY)
        scans.append(scanned)
        memory.reindex()
        expected = [(hit.path, hit.text) for hit in memory.search(arguments[1], 50)]
        assert [(hit["path"], hit["text"]) for hit in json.loads(output)] == expected
    # Only the step that moved a folder needed a full scan.
    assert [step for step, scanned in enumerate(scans) if b"scan None" in scanned] == [4]


@linux_only
def test_an_early_scan_that_fails_costs_no_answer(rig, memory):
    memory.reindex()
    write(memory, "a.md", "The kettle is blue.")
    _, output, scanned = rig.run(
        "search", "kettle", prelude=f"{SCAN_EARLY}early.list_folder = None"
    )
    assert b"blue" in output and scanned == b"scan None\n"


@pytest.mark.parametrize(
    ("options", "prelude"),
    [([], ""), (["--poll"], ""), ([], PORTABLE)],
    ids=["events", "polling", "observer"],
)
def test_the_index_follows_without_any_query(rig, memory, home, options, prelude):
    rig.start(
        *options, prelude=f"import memnotes.watch.watcher as w\nw._POLL_SECONDS = 0.1\n{prelude}"
    )
    note = write(memory, "a/b/note.md", "The kettle is blue.")
    write(memory, "bad.md", b"\x00\xff\xfe---\n: [")
    rig.until(lambda: "a/b/note.md" in rig.indexed())
    note.rename(note.with_suffix(".md~"))  # As Vim saves.
    note.write_text("The kettle is green.", encoding="utf-8")
    assert rig.found("green") == ["a/b/note.md"]
    (rig.root / "a").rename(home / "away")
    rig.until(lambda: "a/b/note.md" not in rig.indexed())
    (home / "away").rename(rig.root / "back")
    rig.until(lambda: "back/b/note.md" in rig.indexed())
    write(memory, "back/b/more.md", "More.")
    rig.until(lambda: "back/b/more.md" in rig.indexed())
    assert ("by polling" in rig.log) == bool(options)


@pytest.mark.parametrize("prelude", ["", PORTABLE], ids=["events", "observer"])
def test_the_vault_is_replaced(rig, memory, home, prelude):
    write(memory, "old.md", "The kettle is blue.")
    rig.start(prelude=prelude)
    shutil.copytree(rig.root, home / "copy")
    (home / "copy/old.md").rename(home / "copy/new.md")
    rig.root.rename(home / "gone")
    assert b"is not a vault" in rig.warm("--vault", rig.root, "search", "kettle")[2]
    (home / "copy").rename(rig.root)
    assert rig.found("kettle") == ["new.md"]
    for name in ("later.md", "last.md"):
        write(memory, name, "Later.")
        rig.until(lambda name=name: name in rig.indexed())


def test_changes_to_the_ignore_patterns_are_followed(rig, memory):
    write(memory, "memnotes.toml", 'ignore = ["drafts/"]')
    write(memory, "drafts/a.md", "The kettle is blue.")
    rig.start()
    assert rig.found("kettle") == []
    write(memory, "memnotes.toml", "ignore = [")
    rig.until(lambda: "not valid TOML" in rig.log)
    write(memory, "memnotes.toml", "")
    rig.until(lambda: "drafts/a.md" in rig.indexed())
    write(memory, "drafts/b.md", "The kettle is new.")
    assert rig.found("kettle") == ["drafts/a.md", "drafts/b.md"]


@linux_only
def test_lost_events_and_a_big_checkout(rig, memory):
    write(memory, "quiet/a.md", "The kettle is blue.")
    noise = [write(memory, name, "") for name in ("x.txt", "y.txt")]
    process = rig.start()
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    queue_length = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text(encoding="utf-8"))
    for number in range(queue_length + 10):
        os.utime(noise[number % 2])
    write(memory, "quiet/a.md", "The kettle is green.")
    process.send_signal(signal.SIGCONT)
    assert rig.found("green") == ["quiet/a.md"]
    for number in range(2000):
        write(memory, f"checkout/{number % 20}/{number}.md", f"Item{number}x.")
    assert rig.found("item1999x") == ["checkout/19/1999.md"]
    assert len(rig.indexed()) == 2001


@linux_only
@pytest.mark.parametrize("at_start", [True, False])
def test_the_watch_limit_leads_to_polling(rig, memory, at_start):
    if at_start:
        (rig.root / "too-many").mkdir()
    process = rig.start(prelude=WATCH_LIMIT)
    (rig.root / "too-many").mkdir(exist_ok=True)
    rig.until(lambda: rig.mode(process) == "polling")
    assert (
        "the watch limit is reached (raise fs.inotify.max_user_watches); polling instead" in rig.log
    )
    write(memory, "too-many/a.md", "The kettle is blue.")
    assert rig.found("kettle") == ["too-many/a.md"]


@pytest.mark.parametrize("fault", ["update", "cache"])
def test_an_update_that_misses_the_disk_loses_no_change(rig, memory, home, fault):
    faults = {
        "update": "import memnotes.index.update as owner\n"
        "name, failing = 'apply_changes', lambda: 1 / 0",
        "cache": "from memnotes.index.store import Index as owner\n"
        "name, failing = '_lock', lambda: False",
    }
    prelude = f"""
{faults[fault]}
import os
real = getattr(owner, name)
def once(*arguments, **options):
    if not os.path.exists({str(home / "fault")!r}):
        return real(*arguments, **options)
    os.unlink({str(home / "fault")!r})
    return failing()
setattr(owner, name, once)
"""
    write(memory, "a/note.md", "The kettle is blue.")
    rig.start(prelude=prelude)
    (home / "fault").touch()
    write(memory, "a/note.md", "The kettle is green.")
    rig.until(lambda: not (home / "fault").exists())
    assert rig.found("green") == ["a/note.md"]


@linux_only
def test_only_changed_folders_are_scanned_and_reads_wake_nothing(rig, memory, home):
    def wakings():
        status = Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8")
        return [
            line
            for line in status.splitlines()
            if "ctxt_switches" in line or line.startswith("State")
        ]

    tell_scans = """
import sys, memnotes.index.store as store
scan = store.scan
def telling(vault, folders):
    print("scan", folders and sorted(folders), file=sys.__stderr__)
    return scan(vault, folders)
store.scan = telling
"""
    notes = [
        write(memory, path, "The kettle is blue.")
        for path in ("a/one.md", "b/two.md", ".git/three.md")
    ]
    process = rig.start(prelude=tell_scans)
    rig.until(lambda: "Watching" in rig.log and "sleeping" in wakings()[0])
    rig.cold("search", "kettle")  # Time for its threads to come to rest.
    asleep = wakings()
    for note in notes:
        note.read_text(encoding="utf-8")
    write(memory, ".git/objects/four.md", "Hidden.")
    assert b"blue" in rig.cold("search", "kettle")[1]
    assert wakings() == asleep
    write(memory, "b/two.md", "The kettle is green.")
    assert rig.found("green") == ["b/two.md"]
    assert "scan ['b/']" in rig.log
    assert rig.log.count("scan None") == 1


@linux_only
@pytest.mark.parametrize(
    ("root", "kind"),
    [
        ("/home/a", None),
        ("/net work/v", "nfs4"),
        ("/net work/local/v", None),
        ("/srv", "fuse.sshfs"),
        ("/win", None),
    ],
)
def test_file_systems_that_change_unseen(root, kind):
    from memnotes.watch.inotify import shared_file_system

    mounts = [
        "/ ext4",
        r"/net\040work nfs4",
        r"/net\040work/local xfs",
        "/srv/far fuse.sshfs",
        "/win fuseblk",
    ]
    table = "".join(f"device {mount} rw 0 0\n" for mount in mounts)
    assert shared_file_system(root, table) == kind
