from __future__ import annotations

from typing import Any

from memnotes.recall.candidates import Candidate, Shelf
from memnotes.recall.keywords import Keywords
from memnotes.recall.query import questions_in
from memnotes.recall.rank import rank

Embedder = Any


def relevant_to(
    prompt: str, shelf: Shelf, room: float, fill: bool, embedder: Embedder | None
) -> tuple[list[Candidate], list[str]]:
    k = Keywords(shelf.view.index)
    return [c for q in questions_in(prompt, shelf.view) for c in rank(q, shelf, k, 100 if fill else 8)], []
