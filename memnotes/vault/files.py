"""The only code that reads and writes a vault's files.

A write is atomic and flushed to disk, and never overwrites a change that it has not seen.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from memnotes import places
from memnotes.errors import ConflictError, VaultError, WriteError
from memnotes.text.encoding import decode
from memnotes.vault.layout import read_layout
from memnotes.vault.lock import lock_folder

MAX_NOTE_BYTES = 10_000_000
MAX_TRANSCRIPT_BYTES = 200_000_000
# Writers take turns, so one name serves, and the next writer clears what a killed one left.
STAGING_NAME = ".memnotes.tmp"

_FLUSHED_SINGLY = 40
_READ_FLAGS = (
    os.O_RDONLY
    | getattr(os, "O_NONBLOCK", 0)
    | getattr(os, "O_NOFOLLOW", 0)
    | getattr(os, "O_BINARY", 0)
)
_REMEDIES = {errno.ENOSPC: "free some space", errno.ENAMETOOLONG: "use a shorter name"}


class Vault:
    """A folder of notes. Every `path` is relative to it, with `/`."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.path.realpath(os.path.expanduser(root))
        self.layout = read_layout(self.root)
        self._bulk = threading.local()

    def reload(self) -> None:
        self.layout = read_layout(self.root)

    def locate(self, path: str) -> str:
        """Return the full path. Raises VaultError if it leads outside, even through a symlink."""
        full = inner = os.path.normpath(os.path.join(self.root, path))
        # The root is real already, so unless there is a symlink below it, so is the path.
        while len(inner) > len(self.root) and not os.path.islink(inner):
            inner = os.path.dirname(inner)
        # Windows has junctions too, which are not symlinks.
        may_lead_outside = inner != self.root or sys.platform == "win32"
        if may_lead_outside and not places.is_within(os.path.realpath(full), self.root):
            raise VaultError(
                f"{path} leads outside the vault; remove the symlink or choose another path",
                path=path,
            )
        return full

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.root, path))

    def size_limit(self, path: str) -> int:
        role = self.layout.role_of(self.layout.unforgotten(path))
        return MAX_TRANSCRIPT_BYTES if role in ("transcript", "log", "document") else MAX_NOTE_BYTES

    def read(self, path: str, *, scanned: bool = False) -> bytes:
        """Return a file's bytes. A `scanned` path is known to pass through no symlink."""
        full = f"{self.root}/{path}" if scanned else self.locate(path)
        try:
            with open(os.open(full, _READ_FLAGS), "rb", buffering=0) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):
                    raise VaultError(f"{path} is not a regular file", path=path)
                if status.st_size > MAX_NOTE_BYTES and status.st_size > self.size_limit(path):
                    raise VaultError(
                        f"{path} is over the limit of {self.size_limit(path) // 10**6} MB",
                        path=path,
                    )
                return file.readall()
        except OSError as error:
            raise VaultError(f"cannot read {path}: {error.strerror}", path=path) from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, so that reading and then writing is one step. It may nest."""
        with lock_folder(self.root) as outermost:
            if outermost:
                with suppress(OSError):
                    os.unlink(os.path.join(self.root, STAGING_NAME))
            yield

    @contextmanager
    def flushing_in_bulk(self) -> Iterator[None]:
        """Flush this thread's new files together at the end, apart from the first few.

        Flushing each one would take most of a big import's time. A file is still whole or absent
        after a kill, and one that replaces another is always flushed first.
        """
        self._bulk.created = created = list[str]()
        try:
            yield
        finally:
            del self._bulk.created
            _flush_files(created[_FLUSHED_SINGLY:])

    def create(self, path: str, content: str | bytes) -> None:
        """Write a new file. Raises ConflictError if the path is taken."""
        created: list[str] = getattr(self._bulk, "created", [])
        with self._staged(path, content, flush=len(created) < _FLUSHED_SINGLY) as (staged, full):
            _rename_without_overwriting(staged, full, path)
        created.append(full)

    def replace(self, path: str, old: bytes, new: bytes) -> None:
        """Rewrite a file, keeping its permissions. Raises ConflictError unless it holds `old`."""
        with self._staged(path, new) as (staged, full):
            if self.read(path) != old:
                raise ConflictError(
                    f"{path} changed while memnotes was working on it; try again", path=path
                )
            status = os.stat(full)
            os.chmod(staged, stat.S_IMODE(status.st_mode))
            if sys.platform != "win32":
                with suppress(OSError):
                    os.chown(staged, status.st_uid, status.st_gid)
            places.retry_while_open(os.replace, staged, full)

    def edit(self, path: str, change: Callable[[str], str]) -> bool:
        """Rewrite a file's text in its own encoding. Returns whether it changed."""
        with self.writing():
            old = self.read(path)
            decoded = decode(old)
            text = change(decoded.text)
            if text == decoded.text:
                return False
            if decoded.encode(decoded.text) != old:
                raise VaultError(
                    f"{path} holds bytes that are not text, which would be lost; save it as UTF-8",
                    path=path,
                )
            self.replace(path, old, decoded.encode(text))
            return True

    def move(self, source: str, target: str) -> None:
        """Move a file. Raises ConflictError if the target is taken."""
        with self._changing(target) as full:
            if os.path.lexists(full):
                raise ConflictError(
                    f"{target} already exists; move or rename it first", path=target
                )
            places.retry_while_open(os.rename, self.locate(source), full)
            flush_folder(os.path.dirname(self.locate(source)))

    def delete(self, path: str) -> None:
        with self._changing(path) as full, suppress(FileNotFoundError):
            places.retry_while_open(os.unlink, full)

    @contextmanager
    def _changing(self, path: str, *, flush: bool = True) -> Iterator[str]:
        full = self.locate(path)
        try:
            with self.writing():
                _make_folder(os.path.dirname(full))
                yield full
                if flush:
                    flush_folder(os.path.dirname(full))
        except OSError as error:
            remedy = _REMEDIES.get(error.errno or 0, "check that the vault is writable")
            raise WriteError(
                f"cannot write {path}: {error.strerror}; {remedy}, and try again", path=path
            ) from error
        except UnicodeEncodeError as error:
            raise WriteError(
                f"cannot write {path}: this locale has no such file names;"
                " set PYTHONUTF8=1, and try again",
                path=path,
            ) from error

    @contextmanager
    def _staged(
        self, path: str, content: str | bytes, *, flush: bool = True
    ) -> Iterator[tuple[str, str]]:
        data = content.encode() if isinstance(content, str) else content
        if len(data) > MAX_NOTE_BYTES and len(data) > self.size_limit(path):
            raise VaultError(
                f"{path} would be over the limit of {self.size_limit(path) // 10**6} MB; split it",
                path=path,
            )
        staged = os.path.join(self.root, STAGING_NAME)
        with self._changing(path, flush=flush) as full:
            try:
                with open(staged, "xb") as file:
                    file.write(data)
                    file.flush()
                    if flush:
                        os.fsync(file.fileno())
                yield staged, full
            finally:
                with suppress(OSError):
                    os.unlink(staged)


def _rename_without_overwriting(staged: str, full: str, path: str) -> None:
    try:
        os.link(staged, full)
    except OSError:
        if os.path.lexists(full):
            raise ConflictError(f"{path} already exists, and was left alone", path=path) from None
        os.rename(staged, full)  # Some file systems have no hard links.


def _make_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        _make_folder(os.path.dirname(folder))
        os.makedirs(folder, exist_ok=True)
        flush_folder(os.path.dirname(folder))


def _flush_files(paths: list[str]) -> None:
    if paths and sys.platform == "linux":
        os.sync()  # Only Linux waits for this to finish.
        return
    for path in paths:
        with suppress(FileNotFoundError), open(path, "r+b") as file:
            os.fsync(file.fileno())
    for folder in set(map(os.path.dirname, paths)):
        flush_folder(folder)


def flush_folder(folder: str) -> None:
    """Flush a folder's entries to disk, on the systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
