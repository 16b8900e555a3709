"""Several clones of one vault, with a real git remote between them."""

import os
import subprocess
from pathlib import Path

from support import chat, files

from memnotes import Memory, places

IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
# In two pieces, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
OPENING = (
    "I'm allergic to sesame.",
    "Noted, no sesame for you. Shall we plan dinner?",
    "Yes. I live in Lisbon.",
    "Then try the market hall.",
)


def git(folder, *arguments, check=True):
    command = ["git", "-C", str(folder), *IDENTITY, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", stdin=subprocess.DEVNULL
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout.strip()


def new_remote(home, *options):
    git(home, "init", "--bare", *options, "remote.git")
    return home / "remote.git"


def clones(home, count=2):
    remote = new_remote(home)
    first = Memory.init(home / "a", remote=str(remote))
    first.sync()
    return [
        first,
        *(Memory.init(home / name, remote=str(remote)) for name in "bcdefg"[: count - 1]),
    ]


def settle(*machines):
    """Sync each in turn until all have everything. Returns the conflicts that were reported."""
    reports = [machine.sync() for machine in (*machines, *machines[:-1])]
    assert [report.failure for report in reports if report.failure] == []
    for machine in machines:
        assert files(machine.path) == files(machines[0].path)
        assert_at_rest(machine.path)
    return [conflict for report in reports for conflict in report.conflicts]


def assert_at_rest(root):
    assert git(root, "status", "--porcelain") == ""
    assert [
        *(root / ".git").rglob("*.lock"),
        *(root / ".git").glob("MERGE_HEAD"),
        *root.glob(".git/memnotes/*"),
    ] == []
    assert not [path for path, data in files(root).items() if b"<<<<<<<" in data]


def dinner(*more, **details):
    return chat(
        *OPENING,
        *more,
        **{"id": "dinner", "date": "2026-03-15", "title": "Sesame allergy", **details},
    )


def path_of(machine, word, type="fact"):
    (path,) = [note.path for note in machine.notes(type=type, history=True) if word in note.text]
    return path


def edit(machine, path, old, new):
    file = machine.path / path
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def traces(machine, word):
    """The files of the vault and of its cache that hold a word in their name or content."""
    found = {**files(machine.path), **files(Path(places.cache_folder(str(machine.path))))}
    return [
        path for path, data in found.items() if word.encode() in (os.fsencode(path) + data).lower()
    ]


def hook(git_folder, name, script):
    file = git_folder / "hooks" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file
