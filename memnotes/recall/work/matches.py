"""Finding the exchanges and the single lines of coding sessions that share words with a prompt."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice, pairwise
from math import log

from memnotes.index import catalog
from memnotes.index.keywords import Keywords
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.candidates import VisiblePassages
from memnotes.text import words
from memnotes.text.vocabulary import FRAMING_WEIGHT, weights_in

# A transcript's number in the index, and the exchange's number in the transcript.
Exchange = tuple[int, int]

# Of a long prompt only the two ends are read, as that is where people put the question.
_LONGEST_PROMPT = 2000
_MOST_TERMS = 48
_WHOLE_NAME_WEIGHT = 0.7
_NUMBER_WEIGHT = 0.15
# In a script without spaces, a pair of characters that the vault lacks often spans two words.
_UNKNOWN_PAIR_SHARE = 0.3
# What another form counts for when the vault lacks the word, as "authenticate" for "auth".
_VARIANT_SHARE = 0.5
_MOST_TERMS_WITH_VARIANTS = 16

_ASKS_HOW = re.compile(r"(?i)\b(?:command|run|how (?:to|do|can)|type)\b")
_ASKS_WHY = re.compile(r"(?i)\b(?:why|was|were|reason|cause|how come|again)\b")
_ASKS_WHERE = re.compile(r"(?i)\b(?:files?|where)\b")
# These words say what kind of answer is wanted, and not what it is about.
_WHICH_COMMAND = re.compile(r"(?i)\b(?:which|what(?:'s| is)?(?: the)?) command\b")


class WorkMatches:
    """A prompt's matches in every project. `best_exchanges` keeps to the caller's.

    `weights` says how much each term of the prompt tells, from 0 to 1. `terms_in` gives each
    matching passage's terms, each with the weight that it earns there.
    """

    def __init__(self, prompt: str, visible: VisiblePassages) -> None:
        self.prompt = prompt[:_LONGEST_PROMPT]
        self.asks_how = bool(_ASKS_HOW.search(self.prompt))
        self.asks_why = bool(_ASKS_WHY.search(self.prompt))
        self.asks_where = bool(_ASKS_WHERE.search(self.prompt))
        self.visible = visible
        self.statistics = visible.view.statistics
        self.keywords = Keywords(self.statistics)
        self.keywords.include_inflections(self.prompt)
        self.lengths = self.statistics.exchange_lengths()
        self.session_lengths: Counter[int] = Counter()
        for (file, _), length in self.lengths.items():
            self.session_lengths[file] += length
        self.weights: dict[str, float] = {}
        self.terms_in: dict[int, dict[str, float]] = defaultdict(dict)
        self.exchange_scores: dict[Exchange, float] = defaultdict(float)
        self.session_scores: dict[int, float] = defaultdict(float)
        self._session_weights: dict[int, float] = defaultdict(float)
        self._lines: dict[Exchange, list[StoredPassage]] = {}
        self.pairs = set(pairwise(words.terms(self.prompt)[:_MOST_TERMS]))
        terms = prompt_terms(_WHICH_COMMAND.sub("", prompt))
        for term, weight in terms.items():
            self._add_term(term, weight, may_vary=len(terms) <= _MOST_TERMS_WITH_VARIANTS)
        self.total_weight = sum(self.weights.values()) or 1.0
        # The share of the prompt's weight that each matching passage has.
        self.covers = {
            number: sum(found.values()) / self.total_weight
            for number, found in self.terms_in.items()
        }
        self.best_cover = max(self.covers.values(), default=0.0)
        self.session_covers = {
            file: weight / self.total_weight for file, weight in self._session_weights.items()
        }

    def lines_of(self, exchange: Exchange) -> list[StoredPassage]:
        if exchange not in self._lines:
            self._lines[exchange] = self.visible.of_exchange(*exchange)
        return self._lines[exchange]

    def best_exchanges(self, count: int) -> list[Exchange]:
        seen = (key for key in self._ranked_exchanges if self._has_lines(key))
        return list(islice(seen, count))

    def _has_lines(self, exchange: Exchange) -> bool:
        return self.visible.holds_note(exchange[0]) and bool(self.lines_of(exchange))

    @cached_property
    def _ranked_exchanges(self) -> list[Exchange]:
        """Rank by the exchange's own words, by its session's, and by its best line."""
        files, exchanges = self.statistics.columns.file, self.statistics.columns.exchange
        best_lines: dict[Exchange, float] = defaultdict(float)
        for number, cover in self.covers.items():
            key = files[number], exchanges[number]
            best_lines[key] = max(best_lines[key], cover * self.total_weight)

        def order(key: Exchange) -> tuple[float, int]:
            score = self.exchange_scores[key] + self.session_scores[key[0]] / 2
            # Ties go by length, which does not depend on how the index was built.
            return -round(score + 0.4 * best_lines[key], 9), self.lengths.get(key, 0)

        return sorted(best_lines, key=order)

    def _add_term(self, term: str, weight: float, *, may_vary: bool) -> None:
        variants = []
        if not self.keywords.passages_with(term):
            if words.is_unspaced(term):
                weight *= _UNKNOWN_PAIR_SHARE
            elif may_vary and weight == 1:
                variants = self.keywords.variants(term)
        columns = self.statistics.columns
        in_exchanges: dict[Exchange, float] = defaultdict(float)
        shares: dict[int, float] = {}
        for form, share in (*((variant, _VARIANT_SHARE) for variant in variants), (term, 1.0)):
            for number, count in self.keywords.passages_with(form).items():
                if columns.exchange[number] and columns.kind[number] != catalog.SUMMARY:
                    in_exchanges[columns.file[number], columns.exchange[number]] += count * share
                    shares[number] = share
        weight *= rarity(len(in_exchanges), len(self.lengths))
        self.weights[term] = weight
        for number, share in shares.items():
            self.terms_in[number][term] = weight * share
        in_sessions: dict[int, float] = defaultdict(float)
        # This is BM25, with the usual length of an exchange and of a session in characters.
        for key, count in in_exchanges.items():
            in_sessions[key[0]] += count
            needed = 0.8 + 0.8 * self.lengths.get(key, 0) / 2000
            self.exchange_scores[key] += weight * count / (count + needed)
        for file, count in in_sessions.items():
            needed = 0.8 + 2.4 * self.session_lengths[file] / 13_000
            self.session_scores[file] += weight * count / (count + needed)
            self._session_weights[file] += weight * min(count, 1)


def rarity(count: int, total: int) -> float:
    """Return 1 for a term in one exchange or none, and less the more exchanges have it.

    A small vault cannot show that a term is common, so it is taken to have some more exchanges.
    """
    total += 30
    return float((log(1 + total / max(1, count)) / log(1 + total)) ** 0.6)


def prompt_terms(prompt: str) -> dict[str, float]:
    """Weigh a prompt's terms by what they tell in any vault. A shared number is no match."""
    if len(prompt) > _LONGEST_PROMPT:
        prompt = f"{prompt[: _LONGEST_PROMPT // 2]} {prompt[-_LONGEST_PROMPT // 2 :]}"
    terms = weights_in(prompt)
    # Everyday words, such as "line" or "error", tell more about code than they do in a chat.
    terms |= {term: weight**0.5 for term, weight in terms.items() if weight >= FRAMING_WEIGHT}
    for token in words.tokens(prompt):
        for term in () if words.is_unspaced(token) else words.extra_terms(token):
            terms.setdefault(term, _WHOLE_NAME_WEIGHT)
    found = [
        (term, weight if any(map(str.isalpha, term)) else _NUMBER_WEIGHT)
        for term, weight in terms.items()
        if weight
    ]
    if len(found) > _MOST_TERMS:
        found = found[: _MOST_TERMS // 2] + found[-_MOST_TERMS // 2 :]
    return dict(found)
