"""How a watcher learns that files have changed: by polling, or from watchdog's observer."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from memnotes.errors import VaultError
from memnotes.places import VAULT_MARKER
from memnotes.vault.files import Vault
from memnotes.vault.scan import NOTE_SUFFIXES, is_skipped

if TYPE_CHECKING:
    from watchdog.events import FileSystemEvent
    from watchdog.observers.api import BaseObserver


class Changes:
    """A source of changes. This one has no events, so the watcher polls and scans everything."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault

    def descriptors(self) -> list[int]:
        """Return the file descriptors that become readable when there is something to collect."""
        return []

    def collect(self) -> bool:
        """Take in what has happened so far. Returns whether any of it calls for an update."""
        return False

    def folders(self) -> frozenset[str] | None:
        """Return the folders that had changed at the last `collect`, or None if any may have."""
        return None

    def listen(self) -> None:
        """Start listening before an update, so that no later change is missed. Raises OSError."""

    def mark_indexed(self) -> None:
        """Forget the collected changes, once an update has stored them in the index on disk."""

    def close(self) -> None:
        """Stop listening."""


class ObservedChanges(Changes):
    """Changes on macOS, Windows and BSD. Events come late there, so every answer scans too."""

    def __init__(self, vault: Vault, wake: Callable[[], None]) -> None:
        super().__init__(vault)
        self._wake = wake
        self._observer: BaseObserver | None = None
        self._watched: tuple[int, int] | None = None
        self._has_news = False
        # An observer can lose track of a folder that is moved away and back.
        self._folders_changed = False

    def collect(self) -> bool:
        if not self._has_news:
            return identity(self.vault.root) != self._watched
        self._has_news = False
        return True

    def listen(self) -> None:
        from watchdog.events import FileSystemEventHandler
        from watchdog.observers import Observer

        root = identity(self.vault.root)
        # Replacing the root silences an observer, which goes on looking alive.
        is_alive = self._observer and all(each.is_alive() for each in self._observer.emitters)
        if root == self._watched and is_alive and not self._folders_changed:
            return
        self.close()
        self._folders_changed = False
        if root:
            handler = FileSystemEventHandler()
            handler.dispatch = self._notice  # type: ignore[method-assign]
            self._observer = Observer()
            self._observer.schedule(handler, self.vault.root, recursive=True)
            self._observer.start()
        self._watched = root

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
        self._observer = None

    def _notice(self, event: FileSystemEvent) -> None:
        """Take in one event. This runs in the observer's thread."""
        is_read = event.event_type in ("opened", "closed_no_write")
        # A folder is "modified" along with any file in it, which has an event of its own.
        if is_read or (event.is_directory and event.event_type == "modified"):
            return
        for full_path in filter(None, (event.src_path, event.dest_path)):
            inside = os.fsdecode(full_path).removeprefix(self.vault.root)
            path = inside.replace(os.sep, "/").lstrip("/")
            if affects_index(self.vault, f"{path}/" if event.is_directory else path):
                self._folders_changed |= event.is_directory
                self._has_news = True
                self._wake()
                return


def affects_index(vault: Vault, path: str) -> bool:
    """Say whether a change to a file, or to a folder (ending in `/`), can change the index."""
    if path in (VAULT_MARKER, "/"):
        return True
    if not path.lower().endswith(("/", ".jsonl", *NOTE_SUFFIXES)):
        return False
    try:
        return not is_skipped(vault, path)
    except VaultError:  # A bad ignore pattern, which the update reports.
        return True


def identity(path: str) -> tuple[int, int] | None:
    """Return the device and inode, which tell a file from another that took its place."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
