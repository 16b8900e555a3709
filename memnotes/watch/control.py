"""Finding, starting and stopping a vault's watcher from another process."""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from contextlib import suppress
from typing import IO, Any, NamedTuple

from memnotes import __version__, places
from memnotes.errors import VaultError
from memnotes.vault.lock import lock_folder
from memnotes.watch import wire

STARTING, EVENTS, POLLING = "starting", "events", "polling"
_STATUS_NAME, _LOG_NAME = "status.json", "watch.log"
_STOP_SECONDS = 20
_LOOK_AGAIN_SECONDS = 0.02


class WatcherStatus(NamedTuple):
    """A running watcher. `mode` is "starting" until it answers, then "events" or "polling"."""

    pid: int
    mode: str
    version: str


def watcher_status(root: str | os.PathLike[str]) -> WatcherStatus | None:
    """Return the status of a vault's watcher, or None if none is running."""
    found = _read_status(root)
    return WatcherStatus(*(found[name] for name in WatcherStatus._fields)) if found else None


def start_watcher(root: str, *, poll: bool = False) -> WatcherStatus:
    """Start a watcher that outlives this process, and wait until it answers."""
    import subprocess

    folder = wire.watcher_folder(root)
    make_private(folder)
    command = [sys.executable, "-m", "memnotes", "--vault", root, "watch"]
    if poll:
        command.append("--poll")
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    with open(log_file(root), "w+", encoding="utf-8", errors="replace") as log:
        # Python imports from its working folder, so that must not be a stranger's repository.
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder,
            env={**os.environ, **absolute_places()},
            start_new_session=True,
            creationflags=flags,
        )
        while True:
            has_ended = child.poll() is not None
            status = watcher_status(root)
            if status and status.mode != STARTING:
                return status
            if has_ended and not status:
                log.seek(0)
                cause = log.read().strip().rpartition("\n")[2].removeprefix("error: ")
                raise VaultError(
                    f"the watcher did not start: {cause or 'run `memnotes watch` to see why'}"
                )
            time.sleep(_LOOK_AGAIN_SECONDS)


def stop_watcher(root: str) -> int | None:
    """Stop the watcher and wait until it is gone. Returns its process id, if there was one."""
    found = _read_status(root)
    if not found:
        return None
    pid: int = found["pid"]
    if found.get("host") != _host():
        raise VaultError(
            f"the watcher of {root} runs on another machine or in another container; stop it there",
            path=root,
        )
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        if sys.platform != "win32":
            os.kill(pid, signal.SIGCONT)  # A suspended process handles no signal.
    deadline = time.monotonic() + _STOP_SECONDS
    while (status := watcher_status(root)) and status.pid == pid:
        if time.monotonic() > deadline:
            raise VaultError(f"the watcher did not stop; end it with: kill -9 {pid}")
        time.sleep(_LOOK_AGAIN_SECONDS)
    return pid


def log_file(root: str) -> str:
    """Return the file that gets a detached watcher's messages."""
    return os.path.join(wire.watcher_folder(root), _LOG_NAME)


def absolute_places() -> dict[str, str]:
    """Return variables that keep the cache and the settings in place in any working folder."""
    return {"MEMNOTES_CACHE": places.cache_root(), "MEMNOTES_CONFIG": places.config_file()}


def make_private(folder: str) -> None:
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if not wire.is_private(folder):
        raise VaultError(
            f"{folder} must be a folder that only you can open; delete it, or set MEMNOTES_CACHE"
        )


def publish_status(folder: str, mode: str) -> IO[str]:
    """Announce this process as the watcher, for as long as the returned file stays open."""
    path = status_file(folder)
    file = open(f"{path}.tmp", "w", encoding="utf-8")  # noqa: SIM115
    json.dump({**WatcherStatus(os.getpid(), mode, __version__)._asdict(), "host": _host()}, file)
    file.flush()
    if sys.platform == "win32":
        file.close()
    else:
        import fcntl

        # It is locked before it gets its name, so an unlocked status file is a dead watcher's.
        fcntl.flock(file, fcntl.LOCK_EX)
    places.retry_while_open(os.replace, f"{path}.tmp", path)
    return file


def status_file(folder: str) -> str:
    return os.path.join(folder, _STATUS_NAME)


def _read_status(root: str | os.PathLike[str]) -> dict[str, Any] | None:
    folder = wire.watcher_folder(os.path.realpath(root))
    if not wire.is_private(folder):
        return None
    try:
        found = json.loads(_living_status(folder))
    except (OSError, ValueError):
        return None
    is_complete = isinstance(found, dict) and found.keys() >= set(WatcherStatus._fields)
    return found if is_complete else None


def _living_status(folder: str) -> bytes:
    """Return the status file's bytes, or none if its writer has died."""
    if sys.platform == "win32":
        with suppress(TimeoutError), lock_folder(folder, 0.2):
            return b""
        with open(status_file(folder), "rb") as file:
            return file.read()
    import fcntl

    while True:
        with open(status_file(folder), "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read()
            # It is also unlocked if the watcher has just published another.
            if os.path.samestat(os.fstat(file.fileno()), os.stat(status_file(folder))):
                return b""


def _host() -> str:
    """Name the machine or container in which our process ids hold. Others may share the cache."""
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id", encoding="ascii") as boot:
        return f"{boot.read().strip()} {os.readlink('/proc/self/ns/pid')}"
    return sys.platform  # A Mac's host name changes with the network.
