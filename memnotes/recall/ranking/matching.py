"""Which passages a question reaches: those that match it, and their neighbours."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.index.keywords import Keywords
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.candidates import VisiblePassages
from memnotes.recall.ranking.kinds import instances_of
from memnotes.recall.ranking.query import Question

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

_REACH = 2
_INSTANCE_WEIGHT, _VARIANT_WEIGHT = 0.3, 0.5
# Assistants write at length and echo the user, so by keywords alone they would crowd everything else out.
_ASSISTANT_SHARE = 0.55
_SUMMARY_SHARE = 0.6
_MOST_DATED_NOTES, _MOST_UNMATCHED = 12, 40
# Below this cosine, two texts have nothing to do with each other.
_LEAST_SIMILARITY = 0.2


class Matches:
    """`passages` holds all that are reached, by note and position. `seeds` and `nearest` matched, best first.

    With `loosely`, near words and things of the kind that is asked about match too.
    """

    def __init__(
        self,
        question: Question,
        visible: VisiblePassages,
        keywords: Keywords,
        depth: int,
        embedder: Embedder | None = None,
        *,
        loosely: bool = True,
    ) -> None:
        self.question = question
        self.visible = visible
        self.keywords = keywords
        self.index = visible.view.unscoped
        keywords.include_inflections(question.text)
        self.weights = {
            term: weight * keywords.rarity(term) for term, weight in question.terms.items()
        }
        self.instances = {term: instances_of(term) if loosely else [] for term in question.terms}
        find_variants = keywords.variants if loosely else keywords.foreign_variants
        self.variants = {term: find_variants(term) for term in question.terms}
        self.scores = self._score()
        self.seeds = self._best(self.scores, depth)
        self.nearest: list[StoredPassage] = []
        if embedder:
            self._similarities, near = embedder.similarities(self.index, question.topic, 8 * depth)
            near = {
                number: cosine
                for number, cosine in near.items()
                if cosine > _LEAST_SIMILARITY and keywords.counted[number]
            }
            self.nearest = self._best(near, depth // 2, softness=0.5)
        self.passages: dict[tuple[int, int], StoredPassage] = {}
        self._add(self.seeds + self.nearest)

    def widen(self) -> None:
        """Add the passages around the matches, and those of the people and days that the question names."""
        places: dict[int, set[int]] = {}
        for (file, position), passage in self.passages.items():
            reach = _REACH if passage.turn else passage.kind != catalog.SUMMARY
            places.setdefault(file, set()).update(
                range(max(0, position - reach), position + reach + 1)
            )
        for file, positions in places.items():
            missing = [position for position in positions if (file, position) not in self.passages]
            self._add(self.visible.shown(self.index.passages_at(file, missing)))
        if self.question.speakers and len(self.seeds) < _MOST_UNMATCHED:
            # With little else to go on, what someone said of themselves is the best there is on them.
            told = self.index.turns_with_facts_of(self.question.speakers)
            self._add(islice(self.visible.shown(told), _MOST_UNMATCHED - len(self.seeds)))
        if period := self.question.period and self.question.period.latest(self.visible.view.today):
            dated = self.index.files_dated(period.first - timedelta(1), period.last + timedelta(7))
            for file in islice(filter(self.visible.holds_note, dated), _MOST_DATED_NOTES):
                self._add(self.visible.shown(self.index.passages_at(file, range(_MOST_UNMATCHED))))

    def similarity(self, passage: StoredPassage) -> float:
        return float(self._similarities[passage.number]) if self.nearest else 0.0

    def terms_in(self, passage: StoredPassage) -> set[str]:
        return {
            term for term in self.weights if passage.number in self.keywords.passages_with(term)
        }

    def has_any(self, passage: StoredPassage, terms: Iterable[str]) -> bool:
        return any(passage.number in self.keywords.passages_with(term) for term in terms)

    def share_by_variants(self, passage: StoredPassage, found: set[str]) -> float:
        """The share of the question's weight that the passage has only in a near form."""
        near = [
            term
            for term, others in self.variants.items()
            if others and self.has_any(passage, others)
        ]
        return (
            sum(self.weights[term] for term in near if term not in found)
            / sum(self.weights.values())
            if near
            else 0
        )

    def _score(self) -> dict[int, float]:
        question = self.question
        weights = {
            other: _INSTANCE_WEIGHT for others in self.instances.values() for other in others
        }
        for term, others in self.variants.items():
            weights |= dict.fromkeys(others, _VARIANT_WEIGHT * question.terms[term])
        scores = self.keywords.scores(weights | question.terms | question.extras)
        # Among people who talk to each other, a name marks who is addressed. Anywhere else it is a topic.
        kinds = self.index.columns.kind
        for number, score in self.keywords.scores(
            dict.fromkeys(sorted(question.speakers), 1.0)
        ).items():
            if kinds[number] not in (catalog.NAMED, catalog.SUMMARY):
                scores[number] = scores.get(number, 0.0) + score
        return scores

    def _best(
        self, scores: dict[int, float], depth: int, softness: float = 1
    ) -> list[StoredPassage]:
        shares = {catalog.SUMMARY: _SUMMARY_SHARE**softness}
        if not self.question.about_assistant:
            shares[catalog.ASSISTANT] = _ASSISTANT_SHARE**softness
        kinds = self.index.columns.kind
        if any(kind in kinds.tobytes() for kind in shares):
            scores = {
                number: score * shares.get(kinds[number], 1) for number, score in scores.items()
            }
        best = self.visible.best(scores, depth, self.question.terms)
        return [found.passage for found in islice(best, depth)]

    def _add(self, passages: Iterable[StoredPassage]) -> None:
        self.passages.update(
            {
                (passage.file, passage.position): passage
                for passage in passages
                if self.keywords.counted[passage.number]
            }
        )
