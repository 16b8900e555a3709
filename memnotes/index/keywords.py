"""BM25 scores. Deleted passages are not counted, so an updated index scores as a new one does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress, islice
from math import log
from operator import mul, not_

from memnotes.index import postings
from memnotes.index.statistics import Statistics
from memnotes.text import languages, words

_MOST_VARIANTS = 3
_SHORTEST_VARIANT = 4
# BM25's k1 and b.
_SATURATION = 0.9
_LENGTH_EFFECT = 0.4


class Keywords:
    """Looks up terms, and keeps what it has read, as the parts of one prompt share many terms.

    With `skip_work`, the passages of coding sessions are neither found nor counted.
    """

    def __init__(
        self, index: Statistics, field: str = postings.TEXT, *, skip_work: bool = False
    ) -> None:
        self._index = index
        self._field = field
        # A passage counts if its byte here is not zero. Dead passages are of kind zero.
        self.counted = index.columns.kind.tobytes()
        self.passage_count, self._mean_length = index.passage_count, index.mean_length
        if skip_work and index.columns.exchange.tobytes().strip(b"\0"):
            self._leave_out_work()
        self._found: dict[str, dict[int, float]] = {}
        self._foreign_stems: dict[str, list[str]] = {}

    def include_inflections(self, text: str) -> None:
        """Let each word of a query also match its other forms in the vault's languages."""
        if not self._languages:
            return
        for word in languages.words_in(text):
            terms = words.terms(word)
            if len(terms) == 1 and terms[0] not in self._foreign_stems:
                self._foreign_stems[terms[0]] = self.foreign_stems(word)
                self._found.pop(terms[0], None)

    def foreign_stems(self, word: str) -> list[str]:
        """Return the index terms of a word's stems in the vault's languages besides English."""
        return languages.stem_terms(word, self._languages)

    def passages_with(self, term: str) -> dict[int, float]:
        """Return how often each living passage has the term, by the passage's number."""
        if term not in self._found:
            found: dict[int, float] = {}
            for form in (term, *self._foreign_stems.get(term, ())):
                found.update(zip(*self._index.postings.find(form, self._field), strict=True))
            counted = self.counted
            if len(counted) != self.passage_count:
                found = {number: count for number, count in found.items() if counted[number]}
            self._found[term] = found
        return self._found[term]

    def passages_with_all(self, terms: Iterable[str]) -> set[int]:
        return set.intersection(*(set(self.passages_with(term)) for term in terms))

    def variants(self, term: str, *, misspelt_too: bool = True) -> list[str]:
        """Find the vault's longer and shorter forms of a term, such as "mentorship" for "mentor".

        A term that the vault has in no form may be misspelt, and gets the terms that are one typing
        error away.
        """
        if len(term) < _SHORTEST_VARIANT or not term.isalpha() or words.is_unspaced(term):
            return []
        terms_from = self._index.postings.terms_from
        is_known = bool(self.passages_with(term))
        is_long = len(term) > _SHORTEST_VARIANT
        # Many words start with any four letters by chance: "port", "Porto".
        forms = sorted(set(terms_from(term)) - {term}) if is_long or not is_known else []
        forms += [term[:end] for end in range(_SHORTEST_VARIANT, len(term))]
        found = self._first_living(forms)
        if misspelt_too and is_long and not (found or is_known):
            near = sorted(set(terms_from(term[:3])))
            found = self._first_living([other for other in near if _one_typo_apart(term, other)])
        return found

    def foreign_variants(self, term: str) -> list[str]:
        """Find longer and shorter forms of a word that is not English.

        A note such as "Rechnungen bezahlen" is too short to show its language, so it has no stems.
        """
        if languages.is_english(term):
            return []
        forms = self.variants(term, misspelt_too=False)
        return [form for form in forms if not languages.is_english(form)]

    def rarity(self, term: str) -> float:
        """Return BM25's inverse document frequency of a term."""
        return self.rarity_of(len(self.passages_with(term)))

    def rarity_of(self, count: int) -> float:
        return log(1 + (max(0, self.passage_count - count) + 0.5) / (count + 0.5))

    def scores(self, weights: Mapping[str, float]) -> dict[int, float]:
        """Return the BM25 score of each passage that has one of the weighted terms."""
        totals: dict[int, float] = {}
        lengths = self._index.columns.length
        fixed = _SATURATION * (1 - _LENGTH_EFFECT)
        per_term = _SATURATION * _LENGTH_EFFECT / self._mean_length
        so_far = totals.get
        for term, weight in weights.items():
            most = weight * self.rarity(term) * (_SATURATION + 1)
            for number, count in self.passages_with(term).items():
                score = most * count / (count + fixed + per_term * lengths[number])
                totals[number] = so_far(number, 0.0) + score
        return totals

    @cached_property
    def _languages(self) -> list[str]:
        marks = set(self._index.postings.terms_from(languages.LANGUAGE_MARK))
        return sorted(mark.removeprefix(languages.LANGUAGE_MARK) for mark in marks)

    def _leave_out_work(self) -> None:
        columns = self._index.columns
        self.counted = bytes(map(mul, columns.kind, map(not_, columns.exchange)))
        self.passage_count = len(self.counted) - self.counted.count(0)
        total_length = sum(compress(columns.length, self.counted))
        self._mean_length = max(1.0, total_length / max(1, self.passage_count))

    def _first_living(self, terms: list[str]) -> list[str]:
        living = (term for term in terms if term.isalpha() and self.passages_with(term))
        return list(islice(living, _MOST_VARIANTS))


def _one_typo_apart(first: str, second: str) -> bool:
    """Tell whether dropping at most one letter from each word makes them equal."""
    return not _shortened(first).isdisjoint(_shortened(second))


def _shortened(word: str) -> set[str]:
    return {word, *(word[:cut] + word[cut + 1 :] for cut in range(len(word)))}
