"""Full disks, read-only vaults and damaged caches."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from faults.processes import SEEDS, command, needs_fork, restorer
from support import files, write
from sync.machines import clones, dinner, path_of, settle

from memnotes import Memory, places

pytestmark = needs_fork
NOBODY = 65534
LONG = "I keep bees. " * 800


def refusal(*arguments, before=lambda: None):
    ended = command(*arguments, before=before)
    assert ended.status == 1, ended
    return ended.stderr


def with_much_to_write(home):
    a, b = clones(home)
    a.ingest(dinner())
    b.add(LONG)
    b.sync()
    (home / "chat.json").write_text(json.dumps(dinner(LONG, "Good.")))
    return a, b


def limit_file_size():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))


def test_a_write_that_is_cut_off_loses_nothing(home):
    a, b = with_much_to_write(home)
    before = files(a.path)
    for arguments in (("add", LONG), ("ingest", "chat.json")):
        assert "File too large" in refusal(*arguments, before=limit_file_size)
    assert "File size limit" in refusal("sync", before=limit_file_size)
    assert files(a.path) == before
    shutil.rmtree(places.cache_root())
    assert "sesame" in command("context", "allergic", before=limit_file_size).stdout
    settle(a, b)


@pytest.fixture
def small_disk(home):
    disk = home / "a"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(home, small_disk):
    a, b = with_much_to_write(home)
    before = files(a.path)
    filler = small_disk / ".git" / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(small_disk).free))
    for arguments in (
        ("add", "I row."),
        ("ingest", "chat.json"),
        ("forget", "--purge", "-y", path_of(a, "sesame")),
    ):
        assert "No space left on device; free some space" in refusal(*arguments)
    assert "sesame" in command("context", "allergic").stdout
    # With a little more room each time, the sync fails at a later step.
    while (ended := command("sync")).status:
        assert "space" in ended.stderr, ended.stderr
        assert before.items() <= files(a.path).items()
        os.truncate(filler, filler.stat().st_size - 4096 * (1 if SEEDS[1:] else 4))
    filler.unlink()
    settle(a, b)


@pytest.fixture
def top(monkeypatch):
    """Root may write anywhere, so a child becomes a user who must be able to reach its home."""
    top = Path(tempfile.mkdtemp())
    monkeypatch.setenv("HOME", str(top))
    monkeypatch.chdir(top)
    yield top
    subprocess.run(["chmod", "-R", "u+w", top], check=True)
    shutil.rmtree(top)


def make_read_only(folder, top):
    subprocess.run(["chmod", "-R", "a+rX,a-w", folder], check=True)
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", str(NOBODY), top], check=True)


def drop_privileges():
    if os.geteuid() == 0:
        os.setuid(NOBODY)


@pytest.mark.parametrize("read_only", ["cache", "folder"])
def test_a_purge_names_what_it_cannot_change(top, read_only):
    memory = Memory.init(top / "vault")
    memory.ingest(dinner())
    fact, before = path_of(memory, "sesame"), files(memory.path)
    cache = Path(places.cache_folder(str(memory.path)))
    make_read_only(cache if read_only == "cache" else (memory.path / fact).parent, top)
    error = refusal("forget", fact, "--purge", "--yes", before=drop_privileges)
    if read_only == "cache":
        assert "catalog.sqlite" in error and f"delete {cache}" in error
        assert b"sesame" not in b"".join(files(memory.path).values()).lower()
    else:
        assert "nothing was purged" in error
        assert files(memory.path) == before


def test_a_read_only_vault_gives_a_clear_error_and_is_still_read(top):
    memory = Memory.init(top / "vault", git=True)
    memory.ingest(dinner())
    memory.confirm(path_of(memory, "sesame"))
    memory.sync()
    (top / "chat.json").write_text(json.dumps(dinner(id="another")))
    fact, before = path_of(memory, "sesame"), files(memory.path)
    memory.context("allergic"), memory.doctor()
    shutil.rmtree(places.cache_root())
    make_read_only(top, top)
    for arguments in (
        ("add", "I row."),
        ("ingest", "chat.json"),
        ("forget", fact),
        ("confirm", fact),
        ("sync",),
    ):
        assert "check that the vault is writable" in refusal(*arguments, before=drop_privileges)
    assert "sesame" in command("context", "allergic", before=drop_privileges).stdout
    assert "read-only" in command("doctor", before=drop_privileges).stdout
    assert files(memory.path) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_any_damaged_cache_file_is_rebuilt(memory, tmp_path, seed):
    rng = random.Random(seed)
    memory.ingest(dinner())
    for number in range(60):
        write(memory, f"{number}.md", f"Market note {number} on sesame.\n")
        if number == 50:
            memory.search("sesame")
    expected = memory.search("sesame market Lisbon", 100)
    cache = Path(places.cache_folder(str(memory.path)))
    restore = restorer(cache, tmp_path / "saved")
    stored = files(cache)
    assert len(stored) > 1 and len(expected) > 60
    for path, data in stored.items():
        cuts = [0, 1, len(data) - 1, *(rng.randrange(len(data) + 1) for _ in range(3))]
        for damaged in [None, b"made by another version" * 99, *(data[:cut] for cut in cuts)]:
            restore()
            (cache / path).unlink() if damaged is None else (cache / path).write_bytes(damaged)
            assert list(memory.search("sesame market Lisbon", 100)) == list(expected), (
                path,
                damaged and len(damaged),
            )
            assert memory.warnings == []


def test_a_catalog_of_another_version_is_replaced(memory):
    memory.add("I have a cat.")
    memory.search("cat")
    (catalog,) = Path(places.cache_root()).rglob("catalog.sqlite")
    with closing(sqlite3.connect(catalog)) as database:
        database.executescript("UPDATE passages SET text = 'a stale cat'; PRAGMA user_version = 7")
    assert [hit.text for hit in memory.search("cat")] == ["I have a cat."]
    assert b"stale" not in catalog.read_bytes()
