"""Whether the vault has anything on a question. An irrelevant memory harms the answer, so doubt means silence.

The test is how much of the question's weight a passage and its neighbours cover. That is a share, so it means the
same in a vault of five notes as in one of 100,000.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.query import owned_phrases
from memnotes.text import words
from memnotes.text.vocabulary import FRAMING_WEIGHT

_LOOKED_AT = 24
# What is said once is in this many passages: its turn, its fact and its summary.
_SAID_ONCE = 3
_FIRST_PERSON = re.compile(r"\b(?:i|me|my|we|our|us)\b", re.IGNORECASE)
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w+#]+|\b\w+(?:[_/.]\w+|-\d+)+|\b[a-z]+[A-Z]\w+")

# The share that must be covered. The assistant has said something about most things, so its words must cover more.
_BAR, _ASSISTANT_EXTRA = 0.48, 0.2
# It is lower for a prompt in the first person, lower still if a fact meets it, and for "did I…?".
_PERSONAL_BAR, _NOTED_BAR, _PAST_BAR = 0.42, 0.3, 0.2
# A long prompt is about the vault once this many rare words' worth of it meet in one place.
_ENOUGH_WEIGHT = 2.6
_ENOUGH_SIMILARITY = 0.46


class Verdict(NamedTuple):
    fits: bool
    reason: str
    cover: float = 0.0


def judge(matches: Matches) -> Verdict:
    question = matches.question
    is_about_us = question.about_the_past or question.about_assistant
    if question.speakers:
        return Verdict(True, "it names someone who speaks in the vault", 1.0)
    if not _has_topic(matches) and not (is_about_us and question.period):
        return Verdict(False, "it has no topic, only everyday words")
    coverage = _Coverage(matches)
    if is_about_us and question.period and not coverage.telling:
        return Verdict(True, f"it asks about {question.period.phrase}", 1.0)
    best = Verdict(False, "none of its words is in the vault")
    for seed in matches.seeds[:_LOOKED_AT]:
        verdict = coverage.judge(seed)
        if verdict.fits:
            return verdict
        best = max(best, verdict, key=lambda found: found.cover)
    if (
        similarity := max(map(matches.similarity, matches.nearest), default=0.0)
    ) >= _ENOUGH_SIMILARITY:
        return Verdict(True, f"a passage is near it in meaning ({similarity:.2f})", similarity)
    return best


def _has_topic(matches: Matches) -> bool:
    """Everyday words are a topic in "where do I work?", or alone, as someone would search; not in "try again"."""
    question = matches.question
    weights = list(question.terms.values())
    if 1 in weights or (weights and question.about_assistant):
        return True
    is_keywords = len(words.tokens(question.text)) == len(weights) and FRAMING_WEIGHT not in weights
    is_personal = question.about_the_past or bool(question.owned)
    is_personal |= not question.text.isascii()
    return max(weights, default=0) > FRAMING_WEIGHT and (is_personal or is_keywords)


class _Coverage:
    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        question = self._question = matches.question
        self.telling = {term for term, weight in question.terms.items() if weight == 1}
        self._weights = {
            term: weight * self._distinctness(term) for term, weight in question.terms.items()
        }
        self._total = sum(self._weights.values())
        self._names = self.telling.intersection(words.terms(" ".join(_NAME.findall(question.text))))
        owned = ([term for term in phrase if term in self.telling] for phrase in question.owned)
        self._owned = {phrase[0] for phrase in owned if phrase}
        # "My forklift" is news to the vault, whatever else the prompt has in common with it.
        self._owns_a_stranger = bool(self._owned) and not any(map(self._is_known, self._owned))

    def judge(self, seed: StoredPassage) -> Verdict:
        matches = self._matches
        around = matches.index.passages_between(seed.file, seed.position - 1, seed.position + 1)
        near = list(matches.visible.shown(around))
        found = self._found_in(near)
        if self.telling and self.telling.isdisjoint(found):
            return Verdict(False, "only its everyday words are in the vault", 0.001)
        by_assistant = seed.kind == catalog.ASSISTANT
        if not by_assistant and not self._question.about_the_past:
            found = self._found_in(
                [passage for passage in near if passage.kind != catalog.ASSISTANT]
            )
        weight = (sum(found.values()) + sum(self._found_in([seed]).values())) / 2
        cover, bar = weight / self._total, self._bar(seed)
        if not by_assistant and self._is_about_own_thing(seed):
            return Verdict(True, "it asks about something of the user's own", max(cover, _BAR))
        fits = cover >= bar or weight >= _ENOUGH_WEIGHT * (1.5 if by_assistant else 1)
        return Verdict(
            fits, f"the best passages cover {cover:.0%} of it, and {bar:.0%} is needed", cover
        )

    def _bar(self, seed: StoredPassage) -> float:
        question = self._question
        extra = _ASSISTANT_EXTRA if seed.kind == catalog.ASSISTANT else 0.0
        if self._owns_a_stranger:
            return _BAR + extra
        if question.about_the_past or question.about_assistant:
            return _PAST_BAR
        is_personal = bool(_FIRST_PERSON.search(question.text))
        is_named = self._matches.has_any(seed, self._names)
        if (
            seed.kind == catalog.STATEMENT and (is_personal or is_named or not question.is_question)
        ) or (is_personal and is_named and not extra):
            return _NOTED_BAR
        return (
            _PERSONAL_BAR if is_personal or is_named or not question.is_question else _BAR
        ) + extra

    def _is_about_own_thing(self, seed: StoredPassage) -> bool:
        if not self._matches.has_any(seed, self._owned):
            return False
        theirs = {term for phrase in owned_phrases(words.tokens(seed.text)) for term in phrase}
        return seed.kind in (catalog.STATEMENT, catalog.PROSE) or not self._owned.isdisjoint(theirs)

    def _found_in(self, passages: Sequence[StoredPassage]) -> dict[str, float]:
        """The weight that each term earns: in full, or in part for a near word or a thing of its kind."""
        matches, found = self._matches, {}
        for term, weight in self._weights.items():
            for share, forms in (
                (1.0, [term]),
                (0.6, matches.variants[term]),
                (0.5, matches.instances[term]),
            ):
                if forms and any(matches.has_any(passage, forms) for passage in passages):
                    found[term] = weight * share
                    break
        return found

    def _is_known(self, term: str) -> bool:
        matches = self._matches
        return any(
            map(
                matches.keywords.passages_with,
                [term, *matches.variants[term], *matches.instances[term]],
            )
        )

    def _distinctness(self, term: str) -> float:
        """1 for a term that was said once, or never. Two characters that straddle a word's end mean nothing."""
        keywords = self._matches.keywords
        if (
            not keywords.passages_with(term)
            and words.is_unspaced(term)
            and self._question.terms[term] < 1
        ):
            return 0.15
        return 0.3 + 0.7 * min(1.0, keywords.rarity(term) / keywords.rarity_of(_SAID_ONCE))
