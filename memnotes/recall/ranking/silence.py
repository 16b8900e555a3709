"""Deciding whether the vault has anything on a question. An irrelevant memory harms the answer.

Each of the best matches gets odds of being worth recalling, mostly from how many of the question's
rarer words it has. training/ranking/fit.py fits the weights, and the bar that the odds must reach.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from math import inf, log
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.ranking.matching import Matches
from memnotes.recall.ranking.query import Question
from memnotes.recall.ranking.signals import Signals
from memnotes.recall.ranking.weights import Fitted
from memnotes.text import languages, words
from memnotes.text.english import THIS_PROJECT
from memnotes.text.vocabulary import FRAMING_WEIGHT, english_rarity

# How many of the best matches by words are looked at, and how many by meaning.
DEPTH, _DEPTH_BY_MEANING = 12, 4
# What is said once is in this many passages: its turn, its fact and its summary.
_SAID_ONCE = 3
_OFTEN = 8
_USERS_KINDS = (catalog.USER, catalog.NAMED, catalog.STATEMENT)
_LEAST_DISTINCTNESS = 0.3
_VARIANT_SHARE = 0.6
# A turn in another language must have half of a prompt's words, or this many telling ones.
_ENOUGH_FOREIGN_WEIGHT = 2.6
# A larger vault has more matches by chance. The weights were fitted within these passage counts.
_SMALL_VAULT, _LARGE_VAULT = 50, 10_000
# A prompt this short that names a speaker is about them.
_SHORT_QUESTION_CHARS = 200
_SHARE = "share of the words"
_FIRST_PERSON = {"i", "i'm", "i've", "i'd", "i'll", "my", "we", "we're", "we've", "our"}
_OUR_PROJECT = rf"\b{THIS_PROJECT}\b"
_NAME = r"(?<=[\w,] )[A-Z][\w+#]+|\b\w+(?:[_/.]\w+|-\d+)+|\b[a-z]+[A-Z]\w+"


class Verdict(NamedTuple):
    """`margin` is by how much the log-odds of the best match pass the bar."""

    margin: float
    reason: str

    @property
    def fits(self) -> bool:
        return self.margin >= 0


def judge(matches: Matches, fitted: Fitted) -> Verdict:
    if verdict := verdict_by_rule(matches):
        return verdict
    best = Verdict(-inf, "no chat, fact or note has any of its words")
    if matches.by_words:
        best = Verdict(-inf, "chats, facts and notes have only its everyday words")
    elif not matches.by_meaning:
        return best
    for signals in Coverage(matches).of_best_matches():
        odds = sum(fitted.silence.get(name, 0.0) * value for name, value in signals.items())
        margin = odds - fitted.bar
        if margin > best.margin:
            side = "above" if margin >= 0 else "below"
            share = f"the best match has {signals[_SHARE]:.0%} of its words"
            best = Verdict(margin, f"{share} and scores {abs(margin):.1f} {side} the bar")
    return best


def verdict_by_rule(matches: Matches) -> Verdict | None:
    """Decide the questions that have no words to weigh. Return None for any other."""
    question = matches.question
    has_telling_word = 1 in question.terms.values()
    is_about_us = question.about_the_past or question.about_assistant
    if question.period and is_about_us and not has_telling_word:
        return Verdict(0, f"it asks about {question.period.phrase}")
    if question.speakers and len(question.text) <= _SHORT_QUESTION_CHARS:
        return Verdict(0, "it asks about someone who speaks in the vault")
    if not has_topic(question):
        return Verdict(-inf, "it has no topic, only everyday words")
    return None


def has_topic(question: Question) -> bool:
    """Everyday words are a topic in "where do I work?" and as keywords, but not in "try again"."""
    weights = list(question.terms.values())
    if 1 in weights or question.speakers or (weights and question.about_assistant):
        return True
    if max(weights, default=0) <= FRAMING_WEIGHT:
        return False
    if question.about_the_past or question.names_own_thing or _is_foreign(question):
        return True
    return len(words.tokens(question.text)) == len(weights) and FRAMING_WEIGHT not in weights


class Coverage:
    """Works out the signs that a question's best matches are worth recalling."""

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        question = self._question = matches.question
        self._telling = {term for term, weight in question.terms.items() if weight == 1}
        self._weights = {
            term: weight * self._distinctness(term) for term, weight in question.terms.items()
        }
        self._total = sum(self._weights.values())
        asked = question.text.lower()
        is_first_person = not _FIRST_PERSON.isdisjoint(words.tokens(asked))
        is_first_person |= bool(re.search(_OUR_PROJECT, asked))
        self._is_personal = is_first_person or question.about_assistant or question.about_the_past
        self._names = set(words.terms(" ".join(re.findall(_NAME, question.text))))
        self._is_foreign = _is_foreign(question)
        self._of_question = self._question_signals()

    def of_best_matches(self) -> Iterator[Signals]:
        matches = self._matches
        by_meaning = matches.by_meaning[:_DEPTH_BY_MEANING]
        for passage in dict.fromkeys(matches.by_words[:DEPTH] + by_meaning):
            if passage in by_meaning or self._shares_the_topic(passage):
                yield self._of_question | self._passage_signals(passage)

    def _question_signals(self) -> Signals:
        question, keywords = self._question, self._matches.keywords
        unknown = {
            term
            for term in self._telling
            if not (keywords.passages_with(term) or self._matches.variants[term])
        }
        is_about_us = question.about_the_past or question.about_assistant
        size = min(max(keywords.passage_count, _SMALL_VAULT), _LARGE_VAULT)
        return {
            "is personal": self._is_personal,
            "length of the prompt": log(1 + self._total),
            "has a name that the vault lacks": not unknown.isdisjoint(self._names),
            "is cut from a longer paragraph": question.is_excerpt and not is_about_us,
            "share of the words that the user uses": self._share_used_by_the_user(),
            "size of the vault": log(size / _SMALL_VAULT) / 3,
        }

    def _share_used_by_the_user(self) -> float:
        """Weigh the terms by how often they come up in facts and in what people said."""
        keywords = self._matches.keywords
        used = 0.0
        if not any(kind in keywords.counted for kind in _USERS_KINDS):
            return used
        for term, weight in self._weights.items():
            kinds = bytes(map(keywords.counted.__getitem__, keywords.passages_with(term)))
            count = sum(map(kinds.count, _USERS_KINDS))
            used += weight * min(1.0, log(1 + count) / log(1 + _OFTEN))
        return used / self._total

    def _shares_the_topic(self, passage: StoredPassage) -> bool:
        found = self._matches.terms_in(passage) | self._matches.variants_in(passage)
        if self._telling and self._telling.isdisjoint(found):
            return False
        if passage.kind in (catalog.STATEMENT, catalog.PROSE) or not self._is_foreign:
            return True
        # Two requests share polite words, and in other languages those may pass for a topic.
        if not self._telling and re.search("[?？]", passage.text):
            return False
        return self._weight(found) >= min(self._total / 2, _ENOUGH_FOREIGN_WEIGHT)

    def _passage_signals(self, passage: StoredPassage) -> Signals:
        matches = self._matches
        own = matches.terms_in(passage)
        similar = matches.variants_in(passage) - own
        shared = {
            term: weight if term in own else weight * _VARIANT_SHARE
            for term, weight in self._weights.items()
            if term in own or term in similar
        }
        rare = sum(weight * english_rarity(term) for term, weight in shared.items())
        in_title = self._weight(words.terms(passage.labels))
        is_note = passage.kind == catalog.PROSE
        signals: Signals = {
            _SHARE: sum(shared.values()) / self._total,
            "words in common": log(1 + sum(shared.values())),
            "rare words in common": log(1 + rare),
            "phrases in common": log(1 + matches.phrases_in(passage)),
            "share of the words in the title": in_title / self._total,
            "has a name of the prompt": not self._names.isdisjoint(own),
            "is a fact": passage.kind == catalog.STATEMENT,
            "is a note": is_note,
            "is a note, for a personal prompt": is_note and self._is_personal,
            "is the assistant's": passage.kind == catalog.ASSISTANT,
        }
        if matches.by_meaning:
            signals["similarity in meaning"] = 4 * matches.similarity(passage)
        return signals

    def _weight(self, terms: Collection[str]) -> float:
        return sum(weight for term, weight in self._weights.items() if term in terms)

    def _distinctness(self, term: str) -> float:
        """Return 1 for a term that the vault has once or never, and less for a frequent one."""
        if term.isdigit() and len(term) < 3:
            return _LEAST_DISTINCTNESS
        keywords = self._matches.keywords
        rarity = min(1.0, keywords.rarity(term) / keywords.rarity_of(_SAID_ONCE))
        return _LEAST_DISTINCTNESS + (1 - _LEAST_DISTINCTNESS) * rarity


def _is_foreign(question: Question) -> bool:
    is_unspaced = any(map(words.is_unspaced, question.terms))
    return is_unspaced or bool(languages.languages_of(question.text))
