"""A lock between threads and processes that the system releases when its holder dies."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from memnotes import places

_held = threading.local()


@contextmanager
def lock_folder(folder: str, timeout: float | None = None) -> Iterator[bool]:
    """Hold an existing folder exclusively, without writing in it; yields whether this is the outermost hold.

    A thread may take a lock that it already holds. Raises TimeoutError after `timeout` seconds, if given.
    """
    mine: set[str] = _held.__dict__.setdefault("folders", set())
    if folder in mine:
        yield False
        return
    with ExitStack() as stack:
        _acquire(folder, timeout, stack)
        mine.add(folder)
        stack.callback(mine.discard, folder)
        yield True


def _acquire(folder: str, timeout: float | None, stack: ExitStack) -> None:
    if sys.platform == "win32":
        from filelock import FileLock

        os.makedirs(places.cache_root(), exist_ok=True)
        stack.enter_context(FileLock(places.cache_folder(folder) + ".lock", -1 if timeout is None else timeout))
    else:
        # filelock takes longer to import than a whole query takes to answer.
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        deadline = time.monotonic() + (timeout or 0)
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if timeout is None else fcntl.LOCK_NB))
                return
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"{folder} is in use") from None
                time.sleep(0.005)
