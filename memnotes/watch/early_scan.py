"""Finding a large vault's changed folders on other processors, when no watcher is running.

A query's process spends most of its time on imports, and then scans the vault. Child processes do
that scan during the imports. Like a watcher, they only name the folders that differ from the index,
and the index reads those again under its lock.
"""

from __future__ import annotations

import marshal
import os
import signal
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from typing import BinaryIO

from memnotes import places
from memnotes.vault.files import Vault
from memnotes.vault.lock import lock_folder
from memnotes.vault.scan import UNSETTLED, list_folder

# A smaller catalog holds under about 1,500 notes, which take less time to scan than a fork saves.
_LEAST_CATALOG_BYTES = 1_500_000
# One child scans about this much, some 20,000 notes, in the time that the imports take.
_CATALOG_BYTES_PER_CHILD = 20_000_000

# Each indexed folder's listing, as the catalog stores it.
_Stored = dict[str, bytes]


@contextmanager
def scanning(root: str) -> Iterator[Callable[[], set[str] | None]]:
    """Start the scan, and yield a function that waits for the changed folders.

    That returns None if there was no scan, or if it failed. Use this only in a process that has
    one thread and answers one query, since the result is not kept current.
    """
    catalog = os.path.join(places.cache_folder(root), "index", "catalog.sqlite")
    with ExitStack() as children:
        stored: _Stored = {}
        pipes = []
        with suppress(OSError, TypeError, sqlite3.Error):
            if count := _count_children(catalog):
                stored = _stored_listings(catalog)
                shares = [list(stored)[first::count] for first in range(count)]
                pipes = [children.enter_context(_child(root, stored, share)) for share in shares]
        yield cache(lambda: _collect(pipes, stored))


def _count_children(catalog: str) -> int:
    """Use them only on Linux: Windows has no fork, and macOS's libraries are unsafe after one."""
    if sys.platform != "linux":
        return 0
    processors = len(os.sched_getaffinity(0))
    size = os.path.getsize(catalog)
    if processors == 1 or size < _LEAST_CATALOG_BYTES:
        return 0
    return min(processors, 1 + size // _CATALOG_BYTES_PER_CHILD)


def _stored_listings(catalog: str) -> _Stored:
    with lock_folder(os.path.dirname(catalog), 0), closing(sqlite3.connect(catalog)) as database:
        rows = database.execute("SELECT folder, listing FROM folders")
        return {os.fsdecode(folder): listing for folder, listing in rows}


@contextmanager
def _child(root: str, stored: _Stored, share: list[str]) -> Iterator[BinaryIO]:
    """Scan some folders in a child process, and yield the pipe that will hold its result."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pipe.write(marshal.dumps(_scan_share(Vault(root), stored, share)))
        finally:
            # After any failure the parent scans by itself, and reports what is wrong.
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            yield pipe
    finally:
        # If whoever started us ignores SIGCHLD, the child is already gone.
        with suppress(ChildProcessError):
            if not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _scan_share(vault: Vault, stored: _Stored, pending: list[str]) -> tuple[list[str], list[str]]:
    """Scan these folders and any new ones below them. Return the changed ones, and all seen."""
    changed, seen = [], []
    while pending:
        folder = pending.pop()
        listing, subfolders = list_folder(vault, folder)
        is_same = folder in stored and marshal.loads(stored[folder]) == listing
        if not is_same or UNSETTLED in listing.values():
            changed.append(folder)
        seen += subfolders
        pending += [subfolder for subfolder in subfolders if subfolder not in stored]
    return changed, seen


def _collect(pipes: list[BinaryIO], stored: _Stored) -> set[str] | None:
    if not pipes or "" not in stored:
        return None
    all_changed: set[str] = set()
    gone = stored.keys() - {""}
    for pipe in pipes:
        try:
            changed, seen = marshal.loads(pipe.read())
        except (EOFError, ValueError):
            return None
        all_changed.update(changed)
        gone.difference_update(seen)
    # Only a full scan takes a folder that is gone out of the index.
    return None if gone else all_changed
