"""A lock between threads and processes that the system releases when its holder dies."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from memnotes import places

_HEARTBEAT_SECONDS = 0.3
_held = threading.local()


@contextmanager
def lock_folder(
    folder: str, timeout: float | None = None, *, heartbeat: bool = False
) -> Iterator[bool]:
    """Hold an existing folder exclusively; yields whether this is the outermost hold, as a thread may nest them.

    Raises TimeoutError after `timeout` seconds, if given. With `heartbeat`, a holder keeps touching the folder, and
    those seconds count from the last touch. So a busy holder is waited for, and a stopped one is not.
    """
    mine: set[str] = _held.__dict__.setdefault("folders", set())
    if folder in mine:
        yield False
        return
    with ExitStack() as stack:
        acquire = _acquirer(folder, stack)
        if timeout is None:
            acquire(True)
        else:
            _wait(acquire, folder, timeout, heartbeat)
        if heartbeat:
            os.utime(folder)
            released = threading.Event()
            stack.callback(released.set)
            threading.Thread(target=_keep_touching, args=(folder, released), daemon=True).start()
        mine.add(folder)
        stack.callback(mine.discard, folder)
        yield True


def _acquirer(folder: str, stack: ExitStack) -> Callable[[bool], object]:
    """A function that takes the lock, and unless told to block raises BlockingIOError or TimeoutError."""
    if sys.platform == "win32":
        from filelock import FileLock

        os.makedirs(places.cache_root(), exist_ok=True)
        lock = FileLock(places.cache_folder(folder) + ".lock")
        return lambda block: stack.enter_context(lock.acquire(-1 if block else 0))
    # filelock takes longer to import than a whole query takes to answer.
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    return lambda block: fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if block else fcntl.LOCK_NB))


def _wait(acquire: Callable[[bool], object], folder: str, timeout: float, heartbeat: bool) -> None:
    touched, since = None, time.monotonic()
    while True:
        with suppress(BlockingIOError, TimeoutError):
            acquire(False)
            return
        if heartbeat and touched != (touched := os.stat(folder).st_mtime_ns):
            since = time.monotonic()
        elif time.monotonic() - since >= timeout:
            raise TimeoutError(f"{folder} is in use")
        time.sleep(0.005)


def _keep_touching(folder: str, released: threading.Event) -> None:
    while not released.wait(_HEARTBEAT_SECONDS):
        with suppress(OSError):
            os.utime(folder)
