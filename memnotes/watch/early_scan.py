"""Finding a large vault's changed folders on a second processor, when no watcher is running.

A query's process spends most of its time on imports, and then scans the vault. A child process
does that scan during the imports. Like a watcher, it only names the folders that differ from the
index, and the index reads those again under its lock.
"""

from __future__ import annotations

import marshal
import os
import signal
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache

from memnotes import places
from memnotes.vault.files import Vault
from memnotes.vault.lock import lock_folder
from memnotes.vault.scan import UNSETTLED, scan

# A smaller catalog holds under about 1,500 notes, which take less time to scan than a fork saves.
_LEAST_CATALOG_BYTES = 1_500_000


@contextmanager
def scanning(root: str) -> Iterator[Callable[[], set[str] | None]]:
    """Start the scan, and yield a function that waits for the changed folders.

    That returns None if there was no scan, or if it failed. Use this only in a process that has
    one thread and answers one query, since the result is not kept current.
    """
    catalog = os.path.join(places.cache_folder(root), "index", "catalog.sqlite")
    started = None
    with suppress(OSError):
        if _can_fork_to_another_processor() and os.path.getsize(catalog) >= _LEAST_CATALOG_BYTES:
            started = _start_child(root, catalog)
    if started is None:
        yield lambda: None
        return
    child, pipe = started

    @cache
    def result() -> set[str] | None:
        with open(pipe, "rb") as stream, suppress(EOFError, ValueError):
            folders: set[str] | None = marshal.loads(stream.read())
            return folders
        return None

    try:
        yield result
    finally:
        # If whoever started us ignores SIGCHLD, the child is already gone.
        with suppress(ChildProcessError):
            if not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _can_fork_to_another_processor() -> bool:
    """Allow only Linux: Windows has no fork, and macOS's libraries are unsafe after one."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


def _start_child(root: str, catalog: str) -> tuple[int, int]:
    """Return the child's process id, and the pipe from which to read its result."""
    reading, writing = os.pipe()
    child = os.fork()
    if child:
        os.close(writing)
        return child, reading
    try:
        os.close(reading)
        with open(writing, "wb") as stream:
            stream.write(marshal.dumps(_changed_folders(root, catalog)))
    finally:
        # After any failure the parent scans by itself, and reports what is wrong.
        os._exit(0)


def _changed_folders(root: str, catalog: str) -> set[str] | None:
    with lock_folder(os.path.dirname(catalog), 0), closing(sqlite3.connect(catalog)) as database:
        stored = dict(database.execute("SELECT folder, listing FROM folders"))
    changed = set()
    for folder, listing in scan(Vault(root)):
        old = stored.pop(os.fsencode(folder), None)
        if old is None or marshal.loads(old) != listing or UNSETTLED in listing.values():
            changed.add(folder)
    # Only a full scan takes a folder that is gone out of the index.
    return None if stored else changed
