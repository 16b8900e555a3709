"""Where passage vectors are kept: by their text, and again in one file for each index segment.

Those kept by text survive a new index, and the files load quickly. Both change only while the
index is locked.
"""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import numpy as np
from numpy.typing import NDArray

from memnotes.index import catalog
from memnotes.index.postings import Segment
from memnotes.index.snapshot import Snapshot, StoredPassage

# A segment's file has one byte a passage that says whether it has a vector, and then the vectors.
_SUFFIX = ".vectors"
_BY_TEXT = "by-content.sqlite"


def text_of(passage: StoredPassage) -> str:
    """Return what is embedded for a passage."""
    return " ".join(f"{passage.labels} {passage.text}".split())


class VectorCache:
    """The vectors of one state of the index. If nothing can be saved, they live in memory.

    `vectors` holds each segment's by its first passage number. By number, `wanted` says whether
    a passage should have a vector, and `usable` whether it also has one.
    """

    def __init__(self, folder: str, index: Snapshot, dimensions: int) -> None:
        self._folder = folder
        self._index = index
        self._dimensions = dimensions
        self.is_saved = index.folder is not None
        is_alive = np.frombuffer(index.columns.kind, np.uint8) != catalog.DEAD
        # Coding sessions are large, and are searched by keywords only.
        self.wanted: NDArray[np.bool_] = is_alive & (np.asarray(index.columns.exchange) == 0)
        self.usable = np.zeros_like(self.wanted)
        self.vectors: dict[int, NDArray[np.int8]] = {}
        self._marks: dict[int, NDArray[np.int8]] = {}
        for segment in index.postings.segments:
            data = self._open(segment)
            marks = self._marks[segment.base] = data[: segment.length]
            self.vectors[segment.base] = data[segment.length :].reshape(-1, dimensions)
            self.usable[segment.base : segment.base + segment.length] = marks
        self.usable &= self.wanted

    def waiting(self) -> NDArray[np.intp]:
        """Give the numbers of the passages that should have a vector and have none."""
        return np.flatnonzero(self.wanted & ~self.usable)

    def store(self, embedded: Mapping[int, tuple[str, NDArray[np.int8]]]) -> None:
        """Keep the vectors of passages, which are given by number as a text and its vector."""
        if not embedded:
            return
        for number, (_, vector) in embedded.items():
            base = max(base for base in self.vectors if base <= number)
            self.vectors[base][number - base] = vector
            self._marks[base][number - base] = 1
            self.usable[number] = True
        rows = [(_digest(text), vector.tobytes()) for text, vector in embedded.values()]
        with suppress(OSError, sqlite3.DatabaseError), self._by_text() as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)

    def _open(self, segment: Segment) -> NDArray[np.int8]:
        path = os.path.join(self._folder, segment.name + _SUFFIX)
        size = segment.length * (1 + self._dimensions)
        with suppress(OSError, ValueError):
            if os.path.getsize(path) == size:
                return np.memmap(path, np.int8, "r+")
        data = np.zeros(size, np.int8)
        with suppress(OSError, sqlite3.DatabaseError):
            self._copy_known_vectors(segment, data)
        if self.is_saved:
            try:
                self._remove_old_files()
                data.tofile(path)
                return np.memmap(path, np.int8, "r+")
            except OSError:
                self.is_saved = False
        return data

    def _copy_known_vectors(self, segment: Segment, data: NDArray[np.int8]) -> None:
        vectors = data[segment.length :].reshape(-1, self._dimensions)
        query = "SELECT vector FROM vectors WHERE content = ?"
        with self._by_text() as database:
            for passage in self._index.passages_numbered(segment.base, segment.length):
                if not self.wanted[passage.number]:
                    continue
                row = database.execute(query, (_digest(text_of(passage)),)).fetchone()
                if row and len(row[0]) == self._dimensions:
                    place = passage.number - segment.base
                    vectors[place] = np.frombuffer(row[0], np.int8)
                    data[place] = 1

    def _remove_old_files(self) -> None:
        in_use = {segment.name + _SUFFIX for segment in self._index.postings.segments}
        for name in os.listdir(self._folder):
            if name not in in_use and not name.startswith(_BY_TEXT):
                with suppress(OSError):
                    os.unlink(os.path.join(self._folder, name))

    @contextmanager
    def _by_text(self) -> Iterator[sqlite3.Connection]:
        """Open the vectors that are kept by their text. A damaged file is deleted."""
        os.makedirs(self._folder, exist_ok=True)
        path = os.path.join(self._folder, _BY_TEXT)
        try:
            with closing(sqlite3.connect(path, timeout=0.1)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (content BLOB PRIMARY KEY, vector BLOB)"
                )
                database.execute("BEGIN")
                yield database
        except sqlite3.DatabaseError as error:
            # A full disk or a busy file is an OperationalError, and no reason to lose the vectors.
            if not isinstance(error, sqlite3.OperationalError):
                os.unlink(path)
            raise


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
