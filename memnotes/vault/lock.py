"""A lock between threads and processes that the system releases when its holder dies."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from memnotes import places

# What this process is called when another one waits for it. It holds no argument of the user's.
program_name = os.path.basename(sys.argv[0]) if sys.argv else ""

_HEARTBEAT_SECONDS = 0.3
_SILENT_WAIT_SECONDS = 2.0
_SHORTEST_PAUSE_SECONDS = 0.005
# Trying more often uses processor time, by which a watcher that waits would seem to be working.
_LONGEST_PAUSE_SECONDS = 0.05
_held = threading.local()

# Takes the lock. Unless it is told to block, it raises BlockingIOError or TimeoutError.
_Acquire = Callable[[bool], object]


@contextmanager
def lock_folder(
    folder: str, timeout: float | None = None, *, heartbeat: bool = False
) -> Iterator[bool]:
    """Hold an existing folder exclusively. A thread may nest holds; the outermost yields True.

    With no `timeout`, it waits as long as it takes, and soon logs a warning that names the holder.
    Otherwise it raises TimeoutError after that many seconds. With `heartbeat`, the holder keeps
    touching the folder and the seconds count from the last touch, so only a stuck holder times out.
    """
    held_folders: set[str] = _held.__dict__.setdefault("folders", set())
    if folder in held_folders:
        yield False
        return
    with ExitStack() as stack:
        acquire = _open_lock(folder, stack)
        if timeout is None:
            _wait_and_tell(acquire, folder)
            stack.enter_context(_named_as_holder(folder))
        else:
            _wait(acquire, folder, timeout, heartbeat)
        if heartbeat:
            os.utime(folder)
            released = threading.Event()
            stack.callback(released.set)
            threading.Thread(target=_keep_touching, args=(folder, released), daemon=True).start()
        held_folders.add(folder)
        stack.callback(held_folders.discard, folder)
        yield True


def _open_lock(folder: str, stack: ExitStack) -> _Acquire:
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


def _wait(acquire: _Acquire, folder: str, timeout: float, heartbeat: bool) -> None:
    last_touch = None
    waiting_since = time.monotonic()
    pause = _SHORTEST_PAUSE_SECONDS
    while True:
        with suppress(BlockingIOError, TimeoutError):
            acquire(False)
            return
        touch = os.stat(folder).st_mtime_ns if heartbeat else None
        if touch != last_touch:
            last_touch = touch
            waiting_since = time.monotonic()
        elif time.monotonic() - waiting_since >= timeout:
            raise TimeoutError(f"{folder} is in use")
        time.sleep(pause)
        pause = min(pause * 1.2, _LONGEST_PAUSE_SECONDS)


def _wait_and_tell(acquire: _Acquire, folder: str) -> None:
    try:
        _wait(acquire, folder, _SILENT_WAIT_SECONDS, heartbeat=False)
    except TimeoutError:
        import logging

        # Unless the program has set up logging, this goes to standard error.
        logging.getLogger("memnotes").warning(
            "Waiting for %s to finish writing in %s. If it is suspended, resume it or end it.",
            _holder_of(folder),
            folder,
        )
        acquire(True)


def _holder_file(folder: str) -> str:
    return places.cache_folder(folder) + ".holder"


def _holder_of(folder: str) -> str:
    holder = ""
    with suppress(OSError), open(_holder_file(folder), encoding="utf-8", errors="replace") as file:
        holder = file.readline(200)
    return holder or "another process"


@contextmanager
def _named_as_holder(folder: str) -> Iterator[None]:
    """Leave this process's name for those who wait. The lock works without it."""
    with suppress(OSError):
        os.makedirs(places.cache_root(), mode=0o700, exist_ok=True)
        with open(_holder_file(folder), "w", encoding="utf-8", errors="replace") as file:
            file.write(f"process {os.getpid()} ({program_name})")
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(_holder_file(folder))


def _keep_touching(folder: str, released: threading.Event) -> None:
    while not released.wait(_HEARTBEAT_SECONDS):
        with suppress(OSError):
            os.utime(folder)
