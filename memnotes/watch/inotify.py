"""Changes on Linux, known exactly.

The kernel queues an event before the write that caused it returns, so emptying the queue before an answer finds
every edit saved until then. That takes watchdog's inotify bindings without its observer, whose threads hold events
back, and which would also spend watches on `.git`.
"""

from __future__ import annotations

import ctypes
import errno
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from watchdog.observers.inotify_c import InotifyConstants as In
from watchdog.observers.inotify_c import inotify_add_watch, inotify_init

from memnotes import places
from memnotes.vault.files import Vault
from memnotes.watch.changes import Changes, identity, matters

_GONE = In.IN_DELETE_SELF | In.IN_MOVE_SELF
# Reads are not asked for, so our own never wake us.
_WRITES = (
    In.IN_MODIFY
    | In.IN_CLOSE_WRITE
    | In.IN_ATTRIB
    | In.IN_CREATE
    | In.IN_DELETE
    | In.IN_MOVE
    | _GONE
)
_EVENT = struct.Struct("iIII")
_READ_BYTES = 1 << 20
# The kernel's queue holds far less than this many reads, so a writer that never pauses cannot keep us here.
_MOST_READS = 16
_HARMLESS = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENAMETOOLONG)
_LIMITS = {
    errno.ENOSPC: "the watch limit is reached (raise fs.inotify.max_user_watches)",
    errno.EMFILE: "the limit of watchers is reached (raise fs.inotify.max_user_instances)",
}
# These can change without this kernel's knowledge.
_SHARED = re.compile(
    r"nfs\d?|cifs|smb3|9p|afs|ceph|lustre|gpfs|gfs2|ocfs2|drvfs|virtiofs|vboxsf|prl_fs|fuse(\..*)?"
)


class InotifyChanges(Changes):
    """Changed folders are kept until `settle`, so an update that fails, or that fills another cache, loses none."""

    def __init__(self, vault: Vault, own_folder: str) -> None:
        super().__init__(vault)
        self._own_folder = own_folder
        self._descriptor: int | None = None
        self._root: tuple[int, int] | None = None
        self._watches: dict[int, str] = {}
        self._pending: set[str] | None = None
        self._is_armed = False

    def descriptors(self) -> list[int]:
        return [] if self._descriptor is None else [self._descriptor]

    def collect(self) -> bool:
        has_news = False
        for watch, mask, name in self._read():
            folder = self._watches.get(watch)
            path = f"{folder}{name}{'/' if mask & In.IN_ISDIR else ''}"
            if (
                folder is None or not name
            ):  # Lost events, or news of a watched folder itself, or of our own.
                self._doubt()
            elif not matters(self.vault, path):
                continue
            elif mask & In.IN_ISDIR or path == places.VAULT_MARKER:
                self._doubt()
            elif self._pending is not None:
                self._pending.add(folder)
            has_news = True
        if (
            identity(self.vault.root) != self._root
        ):  # Moving a folder above the vault gives no event.
            self._doubt()
            return True
        return has_news

    def folders(self) -> frozenset[str] | None:
        return None if self._pending is None else frozenset(self._pending)

    def arm(self) -> None:
        """Watches are made anew after any change to the folders, which is simpler than following moves, and surer."""
        if self._is_armed:
            return
        self.close()
        _require_local(self.vault.root)
        self._descriptor = _checked(inotify_init())
        os.set_blocking(self._descriptor, False)
        os.set_inheritable(self._descriptor, False)
        self._root = identity(self.vault.root)
        self._add(self._own_folder, In.IN_DELETE | _GONE)
        self._watch_tree()
        self._is_armed = bool(self._watches)

    def settle(self) -> None:
        if self._is_armed:
            self._pending = set()

    def close(self) -> None:
        descriptor, self._descriptor, self._watches = self._descriptor, None, {}
        if descriptor is not None:
            os.close(descriptor)

    def _doubt(self) -> None:
        self._is_armed, self._pending = False, None

    def _watch_tree(self) -> None:
        """Each folder is watched before it is listed, so a new one shows in the listing or in an event."""
        waiting = [""]
        while waiting:
            folder = waiting.pop()
            full = os.path.join(self.vault.root, folder)
            if (watch := self._add(full, _WRITES)) is None:
                continue
            if self._watches.setdefault(watch, folder) != folder and os.path.isdir(
                self._full(watch)
            ):
                raise OSError(errno.ELOOP, f"{folder} is in the vault twice")
            with suppress(OSError), os.scandir(full) as entries:
                children = [
                    f"{folder}{entry.name}/"
                    for entry in entries
                    if entry.is_dir(follow_symlinks=False)
                ]
                waiting += [child for child in children if matters(self.vault, child)]

    def _full(self, watch: int) -> str:
        return os.path.join(self.vault.root, self._watches[watch])

    def _add(self, folder: str, mask: int) -> int | None:
        """None for a folder that is gone or closed to us; its parent tells when that changes."""
        assert self._descriptor is not None
        watch = inotify_add_watch(self._descriptor, os.fsencode(folder), mask | In.IN_ONLYDIR)
        return None if watch < 0 and ctypes.get_errno() in _HARMLESS else _checked(watch)

    def _read(self) -> Iterator[tuple[int, int, str]]:
        if self._descriptor is None:
            return
        for _ in range(_MOST_READS):
            try:
                data = os.read(self._descriptor, _READ_BYTES)
            except BlockingIOError:
                return
            end = 0
            while end < len(data):
                watch, mask, _, length = _EVENT.unpack_from(data, end)
                end += _EVENT.size + length
                yield watch, mask, os.fsdecode(data[end - length : end].rstrip(b"\0"))
        yield -1, In.IN_Q_OVERFLOW, ""


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, _LIMITS.get(code) or os.strerror(code))
    return result


def _require_local(root: str) -> None:
    table = ""
    with suppress(OSError), open("/proc/self/mounts", "rb") as file:
        table = os.fsdecode(file.read())
    if kind := shared_file_system(root, table):
        raise OSError(
            errno.EREMOTE,
            f"the vault is on a {kind} file system, which does not report every change",
        )


def shared_file_system(root: str, mount_table: str) -> str | None:
    """The type of a network or user-space file system that holds the vault, or a part of it."""
    rows = (line.split(" ") for line in mount_table.split("\n") if line)
    kinds = {
        re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]): row[2] for row in rows
    }
    holder = max((point for point in kinds if places.is_within(root, point)), key=len, default=None)
    used = (
        kind for point, kind in kinds.items() if point == holder or places.is_within(point, root)
    )
    return next(filter(_SHARED.fullmatch, used), None)
