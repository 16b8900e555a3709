"""Changes on Linux, known exactly.

The kernel queues an event before the write that caused it returns, so emptying the queue before an
answer finds every edit saved until then. This uses watchdog's inotify bindings but not its
observer, whose threads deliver events late, and which would also spend watches on `.git`.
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
from memnotes.watch.changes import Changes, affects_index, identity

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
# The kernel's queue holds far less than this. The limit is for a writer that never pauses.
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
    """Changes from inotify.

    Changed folders are kept until `mark_indexed`, so none is lost if an update fails, or if it
    fills a caller's other cache.
    """

    def __init__(self, vault: Vault, own_folder: str) -> None:
        super().__init__(vault)
        self._own_folder = own_folder
        self._descriptor: int | None = None
        self._root: tuple[int, int] | None = None
        self._watches: dict[int, str] = {}
        self._pending: set[str] | None = None
        self._is_listening = False

    def descriptors(self) -> list[int]:
        return [] if self._descriptor is None else [self._descriptor]

    def collect(self) -> bool:
        has_news = False
        for watch, mask, name in self._read():
            has_news |= self._notice(watch, mask, name)
        # Moving a folder above the vault gives no event.
        if identity(self.vault.root) != self._root:
            self._start_over()
            return True
        return has_news

    def folders(self) -> frozenset[str] | None:
        return None if self._pending is None else frozenset(self._pending)

    def listen(self) -> None:
        """Set all watches anew after any change to the folders; following moves is less sure."""
        if self._is_listening:
            return
        self.close()
        _require_local(self.vault.root)
        self._descriptor = _checked(inotify_init())
        os.set_blocking(self._descriptor, False)
        os.set_inheritable(self._descriptor, False)
        self._root = identity(self.vault.root)
        self._add(self._own_folder, In.IN_DELETE | _GONE)
        self._watch_tree()
        self._is_listening = bool(self._watches)

    def mark_indexed(self) -> None:
        if self._is_listening:
            self._pending = set()

    def close(self) -> None:
        descriptor = self._descriptor
        self._descriptor = None
        self._watches = {}
        if descriptor is not None:
            os.close(descriptor)

    def _notice(self, watch: int, mask: int, name: str) -> bool:
        """Take in one event, and say whether it calls for an update."""
        folder = self._watches.get(watch)
        if folder is None or not name:
            # Events were lost, or this one is about a watched folder itself, or about our own.
            self._start_over()
            return True
        is_folder = mask & In.IN_ISDIR
        path = f"{folder}{name}/" if is_folder else f"{folder}{name}"
        if not affects_index(self.vault, path):
            return False
        if is_folder or path == places.VAULT_MARKER:
            self._start_over()
        elif self._pending is not None:
            self._pending.add(folder)
        return True

    def _start_over(self) -> None:
        """Have the next update set the watches again, and scan everything."""
        self._is_listening = False
        self._pending = None

    def _watch_tree(self) -> None:
        """Watch each folder and then list it, so a new one is in the listing or in an event."""
        waiting = [""]
        while waiting:
            folder = waiting.pop()
            full = os.path.join(self.vault.root, folder)
            watch = self._add(full, _WRITES)
            if watch is None:
                continue
            first_name = self._watches.setdefault(watch, folder)
            if first_name != folder and os.path.isdir(os.path.join(self.vault.root, first_name)):
                raise OSError(errno.ELOOP, f"{folder} is in the vault twice")
            with suppress(OSError), os.scandir(full) as entries:
                for entry in entries:
                    child = f"{folder}{entry.name}/"
                    if entry.is_dir(follow_symlinks=False) and affects_index(self.vault, child):
                        waiting.append(child)

    def _add(self, folder: str, mask: int) -> int | None:
        """Add a watch, unless the folder is gone or closed; its parent tells if that changes."""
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
    """Return the type of any network or user-space file system that holds part of the vault."""
    kinds = {}
    for line in filter(None, mount_table.split("\n")):
        _device, escaped_point, kind, *_ = line.split(" ")
        point = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), escaped_point)
        kinds[point] = kind
    holder = max((point for point in kinds if places.is_within(root, point)), key=len, default=None)
    for point, kind in kinds.items():
        if (point == holder or places.is_within(point, root)) and _SHARED.fullmatch(kind):
            return kind
    return None
