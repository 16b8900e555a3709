"""The index as others use it: always current, one user at a time, and rebuilt when damaged."""

from __future__ import annotations

import marshal
import os
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TypeVar

from memnotes import places
from memnotes.errors import VaultError, WriteError
from memnotes.index import catalog
from memnotes.index.postings import DamagedIndexError, Postings
from memnotes.index.snapshot import Snapshot
from memnotes.model import OnProgress
from memnotes.vault.files import Vault
from memnotes.vault.lock import lock_folder
from memnotes.vault.scan import UNSETTLED, Listing, scan

T = TypeVar("T")
# Returns the folders ("" or "a/b/") that may have changed since it was last called.
# None means that all must be scanned.
ChangedFolders = Callable[[], Collection[str] | None]

# For each vault that this process watches: where its changes come from, in place of a scan.
watched: dict[str, ChangedFolders] = {}
CATALOG_FILE, POSTINGS_FOLDER = "catalog.sqlite", "whoosh"
# After this long with no sign of life, the lock's holder is stuck, and an index in memory answers.
_PATIENCE_SECONDS = 3
_MOST_FILES_NAMED = 4


class Index:
    """A vault's cache. Deleting it loses nothing."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.folder = os.path.join(places.cache_folder(vault.root), "index")
        self.vectors_folder = os.path.join(places.cache_folder(vault.root), "vectors")

    def read(
        self,
        use: Callable[[Snapshot], T],
        *,
        refresh: bool = True,
        progress: OnProgress | None = None,
    ) -> T:
        """Update the index, then call `use`, which may run twice and so must only read.

        A batch of writes keeps track of its own changes, and passes `refresh=False` from then on.
        """
        self.vault.reload()
        with ExitStack() as stack:
            if self._lock(stack):
                for _ in range(2):
                    try:
                        with self._opened(self.folder, refresh, progress) as snapshot:
                            return use(snapshot)
                    except (DamagedIndexError, sqlite3.DatabaseError, OSError):
                        self._erase(self.folder)
        # The cache is full, read-only or stuck. Reading must still work.
        with self._opened(None, refresh, progress) as snapshot:
            return use(snapshot)

    @contextmanager
    def erased(self) -> Iterator[None]:
        """Keep the cache empty while notes are destroyed, so that it is never their only copy.

        Raises WriteError afterwards if some of the cache could not be deleted.
        """
        with ExitStack() as stack:
            self._lock(stack)
            left = self._erase(self.folder) + self._erase(self.vectors_folder)
            yield
        if left:
            cache = os.path.dirname(self.folder)
            some = ", ".join(os.path.relpath(path, cache) for path in left[:_MOST_FILES_NAMED])
            raise WriteError(
                f"the text is purged from the vault, but is still in the cache, which cannot be "
                f"written ({some}); delete {cache}",
                path=cache,
            )

    def erase_if_damaged(self, folder: str, check: Callable[[str], None]) -> str | None:
        """Check one of the cache's folders while nobody uses it. Return what was wrong with it."""
        with ExitStack() as stack:
            try:
                if self._lock(stack):
                    check(folder)
            except (DamagedIndexError, sqlite3.DatabaseError, OSError) as error:
                self._erase(folder)
                return str(error)
        return None

    def rebuild(self, progress: OnProgress | None = None) -> tuple[int, int]:
        """Index every file from nothing. Return how many notes and passages there are."""
        with ExitStack() as stack:
            self._lock(stack)
            self._erase(self.folder)
            self.vault.reload()
            try:
                with self._opened(self.folder, True, progress) as snapshot:
                    return snapshot.note_count(), snapshot.passage_count
            except (DamagedIndexError, sqlite3.DatabaseError, OSError) as error:
                remedy = "free some space, or set MEMNOTES_CACHE to another folder"
                raise VaultError(
                    f"cannot write the index in {self.folder}: {error}; {remedy}", path=self.folder
                ) from error

    def _lock(self, stack: ExitStack) -> bool:
        try:
            os.makedirs(os.path.dirname(self.folder), mode=0o700, exist_ok=True)
            os.makedirs(self.folder, exist_ok=True)
            stack.enter_context(lock_folder(self.folder, _PATIENCE_SECONDS, heartbeat=True))
        except OSError:
            return False
        return True

    @staticmethod
    def _erase(top: str) -> list[str]:
        """Delete the files in a folder, and list what could not be deleted.

        The folder stays, as it is the lock. The catalog goes first, as it vouches for the rest.
        """
        left = []

        def keep(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                left.append(error.filename)

        for folder, _, files in os.walk(top, onerror=keep):
            for name in sorted(files):
                try:
                    os.unlink(os.path.join(folder, name))
                except OSError as error:
                    keep(error)
        return left

    @contextmanager
    def _opened(
        self, folder: str | None, refresh: bool, progress: OnProgress | None
    ) -> Iterator[Snapshot]:
        path = os.path.join(folder, CATALOG_FILE) if folder else ":memory:"
        with (
            closing(catalog.connect(path, self.vault.layout)) as database,
            closing(Postings(folder and os.path.join(folder, POSTINGS_FOLDER))) as postings,
        ):
            postings.use(catalog.load_segments(database))
            is_new = not database.execute("SELECT 1 FROM folders LIMIT 1").fetchone()
            if refresh or is_new:
                watcher = watched.get(self.vault.root)
                changed_folders = watcher() if watcher else None
                self._update(database, postings, None if is_new else changed_folders, progress)
            database.execute("BEGIN")  # Or each look-up would lock the file anew.
            yield Snapshot(database, postings, folder)

    def _update(
        self,
        database: sqlite3.Connection,
        postings: Postings,
        folders: Collection[str] | None,
        progress: OnProgress | None,
    ) -> None:
        listings, changed, removed = self._differences(database, folders)
        if not (listings or changed):
            return
        from memnotes.index.update import apply_changes

        with database:
            rewritten = apply_changes(
                self.vault, database, postings, sorted(changed), removed, progress
            )
            for folder, listing in listings.items():
                database.execute("DELETE FROM folders WHERE folder = ?", (os.fsencode(folder),))
                if listing is not None:
                    database.execute(
                        "INSERT INTO folders VALUES (?, ?)",
                        (os.fsencode(folder), marshal.dumps(listing)),
                    )
        if rewritten:
            postings.keep_only(catalog.load_segments(database))

    def _differences(
        self, database: sqlite3.Connection, folders: Collection[str] | None
    ) -> tuple[dict[str, Listing | None], list[str], list[str]]:
        """Return the listings to store, the files to read, and the files to remove.

        The listing of a folder that is gone is None.
        """
        listings: dict[str, Listing | None] = {}
        changed: list[str] = []
        removed: list[str] = []
        seen = set()
        for folder, listing in scan(self.vault, folders):
            seen.add(folder)
            stored = _stored_listing(database, folder)
            if listing != stored or UNSETTLED in listing.values():
                old = stored or {}
                for name, signature in listing.items():
                    if not signature or signature != old.get(name):
                        changed.append(folder + name)
                removed += [folder + name for name in old.keys() - listing.keys()]
            if listing != stored:
                listings[folder] = listing
        if folders is None:
            rows = database.execute("SELECT folder FROM folders")
            indexed = {os.fsdecode(row[0]) for row in rows}
            for folder in indexed - seen:
                removed += [folder + name for name in _stored_listing(database, folder) or ()]
                listings[folder] = None
        return listings, changed, removed


def _stored_listing(database: sqlite3.Connection, folder: str) -> Listing | None:
    row = database.execute(
        "SELECT listing FROM folders WHERE folder = ?", (os.fsencode(folder),)
    ).fetchone()
    try:
        return marshal.loads(row[0]) if row else None
    except (ValueError, EOFError, TypeError) as error:
        raise DamagedIndexError("a folder's listing is unreadable") from error
