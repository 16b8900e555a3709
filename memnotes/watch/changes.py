"""How a watcher learns that files have changed: by looking again and again, or from watchdog's observer."""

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
    """No events at all, which is polling. Subclasses that know more save the index some scanning."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault

    def descriptors(self) -> list[int]:
        """Those that become readable when there is something to collect."""
        return []

    def collect(self) -> bool:
        """Take in what has happened so far. Returns whether any of it calls for an update."""
        return False

    def folders(self) -> frozenset[str] | None:
        """Where the index may differ from the files, as of `collect`. None means anywhere."""
        return None

    def arm(self) -> None:
        """Before an update: make sure that no later change is missed. Raises OSError if that cannot be done."""

    def settle(self) -> None:
        """After an update that reached the index on disk."""

    def close(self) -> None:
        """Stop listening."""


class ObservedChanges(Changes):
    """For macOS, Windows and BSD. Events come late there, so they start updates, but every answer scans."""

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

    def arm(self) -> None:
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
        """Runs in the observer's thread."""
        is_folder = event.is_directory
        if event.event_type in ("opened", "closed_no_write") or (
            is_folder and event.event_type == "modified"
        ):
            return
        paths = (os.fsdecode(path) for path in (event.src_path, event.dest_path) if path)
        inside = (
            path.removeprefix(self.vault.root).replace(os.sep, "/").lstrip("/") for path in paths
        )
        if any(matters(self.vault, f"{path}/" if is_folder else path) for path in inside):
            self._folders_changed |= is_folder
            self._has_news = True
            self._wake()


def matters(vault: Vault, path: str) -> bool:
    """Whether a change to a file, or to a folder (ending in `/`), can change the index."""
    if path in (VAULT_MARKER, "/"):
        return True
    try:
        return path.lower().endswith(("/", ".jsonl", *NOTE_SUFFIXES)) and not is_skipped(
            vault, path
        )
    except VaultError:  # A bad ignore pattern, which the update reports.
        return True


def identity(path: str) -> tuple[int, int] | None:
    """What tells a file or folder from one that took its place."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
