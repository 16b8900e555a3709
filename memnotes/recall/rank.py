"""Ranking: keyword scores, then what is true of conversations in general, then each note's own standing."""

from __future__ import annotations

from itertools import islice

from memnotes.recall.candidates import Candidate, Shelf, rank_order
from memnotes.recall.keywords import Keywords
from memnotes.recall.query import Question


def rank(
    question: Question,
    shelf: Shelf,
    keywords: Keywords,
    depth: int,
    embedder: object = None,
    *,
    with_neighbours: bool = True,
) -> list[Candidate]:
    scores = keywords.scores(question.terms | question.extras)
    kinds = shelf.view.index.columns.kind
    weights = [0, 1, 1, 1 if question.about_assistant else 0.4, 1, 0.5]
    scores = {n: s * weights[kinds[n]] for n, s in scores.items()}
    return sorted(islice(shelf.best(scores, depth), depth), key=rank_order)
