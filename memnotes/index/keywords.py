"""BM25 over the living passages, term by term, so that an updated index scores as a rebuilt one does."""

from __future__ import annotations

from collections.abc import Mapping
from math import log

from memnotes.index import postings
from memnotes.index.snapshot import Snapshot

_MOST_VARIANTS = 3
_SATURATION = 0.9
_LENGTH_EFFECT = 0.4


class Keywords:
    """Keeps what it has read, as the parts of one prompt share many terms."""

    def __init__(self, index: Snapshot, field: str = postings.TEXT) -> None:
        self._index = index
        self._field = field
        self._found: dict[str, dict[int, float]] = {}

    def passages_with(self, term: str) -> dict[int, float]:
        """How often each living passage has the term, by the passage's number."""
        if term not in self._found:
            numbers, frequencies = self._index.postings.find(term, self._field)
            found = dict(zip(numbers, frequencies, strict=True))
            kinds = self._index.columns.kind
            if len(kinds) != self._index.passage_count:
                found = {number: frequency for number, frequency in found.items() if kinds[number]}
            self._found[term] = found
        return self._found[term]

    def variants(self, term: str) -> list[str]:
        """Forms that stemming leaves apart ("mentor", "mentorship"), or for an unknown term a slip of the finger."""
        if len(term) < 4 or not (term.isalpha() and term.isascii()):
            return []
        postings = self._index.postings
        # Many words start with any four letters by chance: "port", "Porto".
        starting = (
            set(postings.terms_from(term))
            if len(term) > 4 or not self.passages_with(term)
            else set()
        )
        longer = sorted(other for other in starting if other.isalpha() and other != term)
        found = [
            other
            for other in [*longer, *(term[:end] for end in range(4, len(term)))]
            if self.passages_with(other)
        ]
        if not found and not self.passages_with(term) and len(term) > 4:
            near = sorted(set(postings.terms_from(term[:3])))
            found = [
                other
                for other in near
                if _one_slip_apart(term, other) and self.passages_with(other)
            ]
        return found[:_MOST_VARIANTS]

    def rarity(self, term: str) -> float:
        return self.rarity_of(len(self.passages_with(term)))

    def rarity_of(self, count: int) -> float:
        return log(1 + (max(0, self._index.passage_count - count) + 0.5) / (count + 0.5))

    def scores(self, weights: Mapping[str, float]) -> dict[int, float]:
        totals: dict[int, float] = {}
        lengths = self._index.columns.length
        fixed = _SATURATION * (1 - _LENGTH_EFFECT)
        per_term = _SATURATION * _LENGTH_EFFECT / self._index.mean_length
        so_far = totals.get
        for term, weight in weights.items():
            most = weight * self.rarity(term) * (_SATURATION + 1)
            for number, count in self.passages_with(term).items():
                totals[number] = so_far(number, 0.0) + most * count / (
                    count + fixed + per_term * lengths[number]
                )
        return totals


def _one_slip_apart(first: str, second: str) -> bool:
    """Whether dropping at most one letter from each makes them equal."""
    shortened = [
        {word, *(word[:cut] + word[cut + 1 :] for cut in range(len(word)))}
        for word in (first, second)
    ]
    return not shortened[0].isdisjoint(shortened[1])
