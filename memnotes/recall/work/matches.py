"""Finding the exchanges and the single lines of coding sessions that share words with a prompt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from math import log
from typing import TypeVar

from memnotes.index.keywords import Keywords
from memnotes.recall.candidates import VisiblePassages
from memnotes.text import words
from memnotes.text.vocabulary import weight_of

# A transcript's number in the index, and the exchange's number in the transcript.
Exchange = tuple[int, int]
Key = TypeVar("Key")

# Of a long prompt only the two ends are read, as that is where people put the question.
_LONGEST_PROMPT = 2000
_MOST_TERMS = 48
_WHOLE_NAME_WEIGHT = 0.7
_NUMBER_WEIGHT = 0.15
_SATURATION = 1.4
_LENGTH_EFFECT = 0.6


class WorkMatches:
    """A prompt's matches in every project. `best_exchanges` keeps to the caller's.

    `weights` says how much each term of the prompt tells, from 0 to 1. `line_cover` and
    `exchange_cover` give the share of that weight which a passage or an exchange has.
    """

    def __init__(self, prompt: str, visible: VisiblePassages) -> None:
        self.visible = visible
        self.index = visible.view.unscoped
        self.lengths = self.index.exchange_lengths()
        self.weights: dict[str, float] = {}
        self.line_cover: dict[int, float] = defaultdict(float)
        self.exchange_cover: dict[Exchange, float] = defaultdict(float)
        self.exchange_score: dict[Exchange, float] = defaultdict(float)
        self.session_cover: dict[int, float] = defaultdict(float)
        self._mean_length = sum(self.lengths.values()) / len(self.lengths)
        self.keywords = Keywords(self.index)
        for term, weight in prompt_terms(prompt).items():
            self._add_term(term, weight)
        self.total_weight = sum(self.weights.values())
        _divide(self.line_cover, self.total_weight)
        _divide(self.exchange_cover, self.total_weight)
        _divide(self.session_cover, self.total_weight)
        _divide(self.exchange_score, max(self.exchange_score.values(), default=0))

    def best_exchanges(self, count: int) -> list[Exchange]:
        ranked = self._ranked(self.exchange_score)
        return list(islice((key for key in ranked if self.visible.holds_note(key[0])), count))

    def exchange_of(self, number: int) -> Exchange:
        return self.index.columns.file[number], self.index.columns.exchange[number]

    def _add_term(self, term: str, weight: float) -> None:
        files, exchanges = self.index.columns.file, self.index.columns.exchange
        counts: dict[Exchange, float] = defaultdict(float)
        lines = []
        for number, count in self.keywords.passages_with(term).items():
            if exchanges[number]:
                counts[files[number], exchanges[number]] += count
                lines.append(number)
        weight *= rarity(len(counts), len(self.lengths))
        self.weights[term] = weight
        for number in lines:
            self.line_cover[number] += weight
        for file in {file for file, _ in counts}:
            self.session_cover[file] += weight
        for exchange, count in counts.items():
            relative_length = self.lengths.get(exchange, 0) / self._mean_length
            needed = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
            self.exchange_score[exchange] += weight * count / (count + needed)
            self.exchange_cover[exchange] += weight

    def _ranked(self, scores: Mapping[Exchange, float]) -> Iterable[Exchange]:
        """Sort best first. Ties go by length, which does not depend on how the index was built."""
        return sorted(scores, key=lambda key: (-round(scores[key], 9), self.lengths.get(key, 0)))


def rarity(count: int, total: int) -> float:
    """Return 1 for a term in one exchange or none, and less the more exchanges have it.

    A small vault cannot show that a term is common, so it is taken to have some more exchanges.
    """
    total += 30
    return log(1 + total / max(1, count)) / log(1 + total)


def prompt_terms(prompt: str) -> dict[str, float]:
    """Weigh a prompt's terms by what they tell in any vault. A shared number is no match."""
    if len(prompt) > _LONGEST_PROMPT:
        prompt = f"{prompt[: _LONGEST_PROMPT // 2]} {prompt[-_LONGEST_PROMPT // 2 :]}"
    terms: dict[str, float] = {}
    for token in words.tokens(prompt):
        for term in words.word_terms(token):
            terms[term] = _NUMBER_WEIGHT if term.isdigit() else weight_of(term)
        for term in words.extra_terms(token):
            is_number = not any(map(str.isalpha, term))
            terms.setdefault(term, _NUMBER_WEIGHT if is_number else _WHOLE_NAME_WEIGHT)
    found = list(terms.items())
    if len(found) > _MOST_TERMS:
        found = found[: _MOST_TERMS // 2] + found[-_MOST_TERMS // 2 :]
    return dict(found)


def _divide(values: dict[Key, float], divisor: float) -> None:
    for key in values:
        values[key] /= divisor
