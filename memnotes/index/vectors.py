"""Passage vectors: cached by content, and laid out in one file for each segment so that they load at once."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

import numpy as np
from numpy.typing import NDArray

from memnotes.index.embedding import SCALE, Model
from memnotes.index.postings import Segment
from memnotes.index.snapshot import Snapshot

Progress = Callable[[int, int], None] | None
_ROWS_AT_ONCE = 4096
_COMMIT_EVERY = 200
_models: dict[str, Model] = {}


class Embedder:
    """Raises SettingsError if the model cannot be had. A process loads each model once."""

    def __init__(self, model: str, cache: str) -> None:
        if model not in _models:
            _models[model] = Model(model)
        self._model = _models[model]
        self._folder = os.path.join(
            cache, hashlib.sha256(self._model.identity.encode()).hexdigest()[:16]
        )

    def similarities(
        self, index: Snapshot, text: str, most: int
    ) -> tuple[NDArray[np.float32], dict[int, float]]:
        """Each passage's cosine with the text, by its number; and about `most` living passages that are nearest."""
        query = self._model.embed(text).astype(np.float32)
        found = np.zeros(len(index.columns.kind), np.float32)
        for segment, vectors in self.prepare(index).items():
            for start in range(0, segment.length, _ROWS_AT_ONCE):
                rows = vectors[start : start + _ROWS_AT_ONCE]
                found[segment.base + start : segment.base + start + len(rows)] = (
                    rows.astype(np.float32) @ query
                )
        found *= (np.frombuffer(index.columns.kind, np.uint8) > 0) / np.float32(SCALE**2)
        floor = np.partition(found, -most)[-most] if len(found) > most else 0
        return found, {
            int(number): float(found[number])
            for number in np.flatnonzero((found >= floor) & (found > 0))
        }

    def prepare(
        self, index: Snapshot, progress: Progress = None
    ) -> dict[Segment, NDArray[np.int8]]:
        """Embed whatever is new."""
        return {
            segment: self._of_segment(index, segment, progress)
            for segment in index.postings.segments
        }

    def _of_segment(
        self, index: Snapshot, segment: Segment, progress: Progress
    ) -> NDArray[np.int8]:
        shape = (segment.length, self._model.dimensions)
        path = os.path.join(self._folder, f"{segment.name}.int8")
        with suppress(OSError, ValueError):
            return np.memmap(path, np.int8, "r", shape=shape)
        vectors = np.zeros(shape, np.int8)
        try:
            os.makedirs(self._folder, exist_ok=True)
            self._fill(
                vectors, index, segment, os.path.join(self._folder, "by-content.sqlite"), progress
            )
        except (OSError, sqlite3.DatabaseError):
            with suppress(OSError):
                os.unlink(os.path.join(self._folder, "by-content.sqlite"))
            self._fill(vectors, index, segment, ":memory:", progress)
        with suppress(OSError):
            in_use = {f"{other.name}.int8" for other in index.postings.segments}
            for name in os.listdir(self._folder):
                if name.endswith(".int8") and name not in in_use:
                    os.unlink(os.path.join(self._folder, name))
            vectors.tofile(path)
        return vectors

    def _fill(
        self,
        vectors: NDArray[np.int8],
        index: Snapshot,
        segment: Segment,
        cache: str,
        progress: Progress,
    ) -> None:
        with closing(sqlite3.connect(cache)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (content BLOB PRIMARY KEY, vector BLOB)"
            )
            for done, passage in enumerate(
                index.passages_numbered(segment.base, segment.length), 1
            ):
                text = " ".join(f"{passage.labels} {passage.text}".split())
                content = hashlib.blake2b(text.encode(), digest_size=16).digest()
                row = database.execute(
                    "SELECT vector FROM vectors WHERE content = ?", (content,)
                ).fetchone()
                vector = row[0] if row else self._model.embed(text).tobytes()
                if not row:
                    database.execute("INSERT INTO vectors VALUES (?, ?)", (content, vector))
                vectors[passage.number - segment.base] = np.frombuffer(vector, np.int8)
                if done % _COMMIT_EVERY == 0:
                    database.commit()
                    if progress:
                        progress(done, segment.length)
            database.commit()
