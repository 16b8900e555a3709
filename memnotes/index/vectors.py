"""Passage vectors: which passages are embedded when, and how near each one is to a text.

Embedding is slow, so a passage may wait for it, and until then only keywords find it.
"""

from __future__ import annotations

import hashlib
import os
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from memnotes.index import catalog
from memnotes.index.embedding import SCALE, Model
from memnotes.index.snapshot import Snapshot
from memnotes.index.vectors_cache import VectorCache, text_of
from memnotes.model import OnProgress

if TYPE_CHECKING:
    from memnotes.index.store import Index

# The kinds of passage, in the order in which they are embedded.
_ORDER = (
    catalog.STATEMENT,
    catalog.SUMMARY,
    catalog.USER,
    catalog.NAMED,
    catalog.PROSE,
    catalog.ASSISTANT,
)
# A prompt embeds no more than this much of what waits, which takes about 0.1 s.
_MOST_PASSAGES_PER_PROMPT, _MOST_CHARS_PER_PROMPT = 40, 3000
# Prompts would take too long to work off more than this, so they then embed only facts.
_LARGEST_BACKLOG_FOR_PROMPTS = 400
_BATCH = 200
_ROWS_AT_ONCE = 1024
_models: dict[str, Model] = {}


class Embedder:
    """Embeds passages and compares them with texts. A process loads each model once.

    Raises SettingsError if the model cannot be loaded.

    `waiting` is how many passages had no vector after the last use.
    """

    def __init__(self, model: str, cache: str) -> None:
        remembered = os.path.join(cache, f"{_short_hash(model)}.json")
        if model not in _models:
            _models[model] = Model(model, remembered)
        self._model = _models[model]
        self._model.remember(remembered)
        self._folder = os.path.join(cache, _short_hash(f"{model} {self._model.description.size}"))
        self._embed_query = lru_cache(maxsize=16)(self._model.embed)
        self._opened: tuple[Snapshot, VectorCache] | None = None
        self.waiting = 0

    def similarities(
        self, index: Snapshot, text: str, most: int
    ) -> tuple[NDArray[np.float32], dict[int, float]]:
        """Give each passage's similarity to the text by its number, and the `most` nearest.

        A similarity is a cosine on the default model's scale, and 0 for a passage with no vector.
        """
        cache = self._for_prompt(index)
        query = self._embed_query(text).astype(np.float32)
        found = np.zeros(len(index.columns.kind), np.float32)
        for base, vectors in cache.vectors.items():
            for start in range(0, len(vectors), _ROWS_AT_ONCE):
                rows = vectors[start : start + _ROWS_AT_ONCE].astype(np.float32)
                found[base + start : base + start + len(rows)] = rows @ query
        found = self._model.calibrated(found / np.float32(SCALE**2)) * cache.usable
        floor = np.partition(found, -most)[-most] if len(found) > most else 0
        nearest = np.flatnonzero((found >= floor) & (found > 0))
        return found, {int(number): float(found[number]) for number in nearest}

    def catch_up(
        self, index: Index, most: int | None = None, progress: OnProgress | None = None
    ) -> int:
        """Embed the passages that wait, or `most` of them, and return how many that was.

        Each batch is kept if this is stopped. The index is locked only between batches,
        so prompts go on being answered.
        """
        done = 0
        embedded: dict[int, tuple[str, NDArray[np.int8]]] = {}
        while True:
            count = _BATCH if most is None else min(_BATCH, most - done)
            step = partial(self._store_and_take, embedded=embedded, count=count)
            texts = index.read(step, refresh=not done)
            if not texts:
                return done
            if progress:
                total = done + self.waiting
                progress(done, total if most is None else min(most, total))
            embedded = {number: (text, self._model.embed(text)) for number, text in texts.items()}
            done += len(texts)

    def _store_and_take(
        self, index: Snapshot, embedded: dict[int, tuple[str, NDArray[np.int8]]], count: int
    ) -> dict[int, str]:
        """Store a finished batch, and return the texts of the next one by their numbers."""
        cache = VectorCache(self._folder, index, self._model.description.dimensions)
        # A passage may have been edited or purged while the index was not locked.
        unchanged = [
            number
            for number, passage in index.passages(embedded).items()
            if text_of(passage) == embedded[number][0]
        ]
        cache.store({number: embedded[number] for number in unchanged})
        texts = self._next_texts(index, cache, count)
        return texts if cache.is_saved else {}

    def _for_prompt(self, index: Snapshot) -> VectorCache:
        """Open the vectors, once for a prompt, and embed a little of what waits."""
        if self._opened and self._opened[0] is index:
            return self._opened[1]
        cache = VectorCache(self._folder, index, self._model.description.dimensions)
        has_backlog = len(cache.waiting()) > _LARGEST_BACKLOG_FOR_PROMPTS
        kinds = (catalog.STATEMENT,) if has_backlog else _ORDER
        texts = self._next_texts(index, cache, _MOST_PASSAGES_PER_PROMPT, kinds)
        embedded, chars = {}, 0
        for number, text in texts.items():
            if chars >= _MOST_CHARS_PER_PROMPT:
                break
            embedded[number] = (text, self._model.embed(text))
            chars += len(text)
        cache.store(embedded)
        self.waiting -= len(embedded)
        self._opened = (index, cache)
        return cache

    def _next_texts(
        self, index: Snapshot, cache: VectorCache, count: int, order: tuple[int, ...] = _ORDER
    ) -> dict[int, str]:
        """Choose what to embed next: by kind, and within a kind what was indexed last."""
        waiting = cache.waiting()[::-1]
        self.waiting = len(waiting)
        kinds = np.frombuffer(index.columns.kind, np.uint8)[waiting]
        numbers = np.concatenate([waiting[kinds == kind] for kind in order])[:count].tolist()
        passages = index.passages(numbers)
        return {number: text_of(passages[number]) for number in numbers}


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
