"""The signs that a passage answers a question. Each signal runs from about 0 to 1.

`--explain` prints their names, and training/ranking/fit.py fits their weights.
"""

from __future__ import annotations

import re
from collections import defaultdict
from math import exp, log

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.candidates import Candidate
from memnotes.recall.ranking.matching import Matches
from memnotes.text import words

Signals = dict[str, float]

_FIRST_PERSON = r"\b(?:[Ii]|[Mm]y|[Ww]e|[Oo]ur|me)\b"
# A turn this short is never cut into passages.
_SHORT_REPLY_CHARS = 250
_NAME_SIGNAL = "gives a name"
# What a question asks for, and the sign that a passage gives it. Each is compiled only if needed.
_ANSWER_FORMS = {
    "gives a time": (
        r"\bwhen\b|\bhow long\b|\b(?:what|which|many) (?:year|month|day|week|date|time)s?\b",
        r"(?i)\b(?:yesterday|ago|last|next|recently|tomorrow|tonight|today|since|weekend"
        r"|[a-z]{3,6}day|years?|months?|weeks?|january|february|march|april|may \d+|june|july"
        r"|august|[a-z]{3,6}mber|october|(?:19|20)\d\d)\b",
    ),
    "gives an amount": (
        r"\bhow (?:many|much|old|often)\b",
        r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|second|third|fourth"
        r"|another)\b",
    ),
    _NAME_SIGNAL: (r"\b(?:where|who|which|name[ds]?|called)\b", r"(?<=[a-z,] )[\"“]?[A-Z][a-z]+"),
    "gives a preference": (
        r"\b(?:should|suggest|recommend|can you|how (?:can|do|would)|help me)\b",
        r"(?i)\b(?:prefer|always|never|rather|hate)\b",
    ),
}


class Evidence:
    """Works out the signals of the passages that one question reaches."""

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        self._question = matches.question
        self._shares = _shares_of_terms(matches)
        self._best_similarity = max(map(matches.similarity, matches.by_meaning), default=1.0)
        asked = self._question.text.lower()
        self._answer_forms = {
            name: re.compile(sign)
            for name, (asks, sign) in _ANSWER_FORMS.items()
            if re.search(asks, asked)
        }
        # By note and position: the keyword score as a share of the best one, and the terms held.
        self._match: dict[tuple[int, int], float] = defaultdict(float)
        self._terms: dict[tuple[int, int], set[str]] = defaultdict(set)
        self._scores_in_note: dict[int, list[float]] = defaultdict(list)
        self._terms_in_note: dict[int, set[str]] = defaultdict(set)
        self._said_by_others: set[str] = set()
        best = max((matches.scores[found.number] for found in matches.by_words), default=1.0)
        for place, passage in matches.passages.items():
            self._match[place] = matches.scores.get(passage.number, 0.0) / best
            self._terms[place] = matches.terms_in(passage)
            self._scores_in_note[passage.file].append(self._match[place])
            self._terms_in_note[passage.file] |= self._terms[place]
            if passage.kind not in (catalog.ASSISTANT, catalog.SUMMARY):
                self._said_by_others |= self._terms[place]
        for scores in self._scores_in_note.values():
            scores.sort(reverse=True)

    def of(self, candidate: Candidate) -> Signals:
        passage = candidate.passage
        signals = self._wording(passage) | self._circumstances(candidate)
        if passage.turn:
            signals |= self._in_conversation(candidate)
        else:
            signals |= self._in_note(passage)
        if self._matches.by_meaning:
            signals |= self._meaning(passage)
        return signals

    def _wording(self, passage: StoredPassage) -> Signals:
        file, position = passage.file, passage.position
        own = self._terms[file, position]
        so_far = own | self._terms[file, position - 1] | self._terms[file, position - 2]
        around = so_far | self._terms[file, position + 1] | self._terms[file, position + 2]
        signals = {
            "matches the words": self._match[file, position] ** 0.5,
            "has the words, with the text before it": self._cover(so_far),
            "has the words, with the text around it": self._cover(around),
            "its note has the words": self._cover(self._terms_in_note[file]),
            "has a phrase of the prompt": min(2, self._matches.phrases_in(passage)) / 2,
        }
        for name, sign in self._answer_forms.items():
            found = sign.findall(passage.text)
            if name == _NAME_SIGNAL:
                found = [word for word in found if not self._matches.visible.is_speaker(word)]
            signals[name] = bool(found)
        return signals

    def _in_conversation(self, candidate: Candidate) -> Signals:
        passage = candidate.passage
        file, position, text = passage.file, passage.position, passage.text
        previous = self._matches.passages.get((file, position - 1))
        continues = previous.turn == passage.turn if previous else passage.joint != "\n"
        is_reply = bool(previous and not continues and "?" in previous.text[-160:])
        match, match_before = self._match[file, position], self._match[file, position - 1]
        first_person = min(3, len(re.findall(_FIRST_PERSON, text))) / 3
        signals: Signals = {
            "answers a matching question": match_before * is_reply,
            "comes just before a match": self._match[file, position + 1],
            "its conversation matches": sum(self._scores_in_note[file][:3]) / 3,
            "matches in the first person": match * first_person,
            "ends in a question": text.endswith("?"),
            "a fact came from it": passage.turn in self._matches.visible.fact_turns(candidate.note),
            "is early in its conversation": exp(-position / 5),
            "is not the start of its turn": continues,
            "is long": length_signal(text),
        }
        if passage.kind == catalog.USER:
            signals["changes the subject"] = not (match or is_reply or continues)
        elif passage.kind == catalog.ASSISTANT:
            is_short = not continues and len(text) < _SHORT_REPLY_CHARS
            only_here = self._terms[file, position] - self._said_by_others
            signals["has words that only the assistant used"] = self._cover(only_here)
            signals["is the assistant's reply to a match"] = match_before * (not continues)
            signals["is a short reply of the assistant"] = is_short
            signals["is the assistant's"] = not self._question.about_assistant
        return signals

    def _in_note(self, passage: StoredPassage) -> Signals:
        file, position = passage.file, passage.position
        if passage.kind == catalog.SUMMARY:
            return {}
        signals = {
            "is a note": 1,
            "is a matching note": self._match[file, position],
            "is early in its note": exp(-position / 3),
        }
        if passage.labels:
            signals["its title has the words"] = self._cover(set(words.terms(passage.labels)))
        return signals

    def _circumstances(self, candidate: Candidate) -> Signals:
        question = self._question
        signals: Signals = {}
        speaker = candidate.passage.speaker or candidate.note.speaker
        if question.speakers and speaker:
            signals["is said by someone else"] = question.speakers.isdisjoint(words.terms(speaker))
        if question.period and candidate.day:
            # People tell of a day in the days after it.
            gap = question.period.days_from(candidate.day)
            signals["is in the period"] = gap == 0
            signals["is near the period"] = exp(-gap / 8 if gap > 0 else gap / 3)
        return signals

    def _meaning(self, passage: StoredPassage) -> Signals:
        signals = {"has a similar meaning": 2 * self._matches.similarity(passage)}
        if passage.turn:
            signals["follows a turn with a similar meaning"] = self._nearness(passage, -1)
            signals["precedes a turn with a similar meaning"] = self._nearness(passage, 1)
        return signals

    def _nearness(self, passage: StoredPassage, step: int) -> float:
        neighbour = self._matches.passages.get((passage.file, passage.position + step))
        if not neighbour:
            return 0.0
        return max(0.0, self._matches.similarity(neighbour) / self._best_similarity) ** 2

    def _cover(self, terms: set[str]) -> float:
        if not terms:
            return 0.0
        return sum(share for term, share in self._shares.items() if term in terms)


def length_signal(text: str) -> float:
    return log(min(max(len(text), 60), 450) / 200)


def _shares_of_terms(matches: Matches) -> dict[str, float]:
    """Share out 1 among the question's terms that the vault has. A rarer term gets more."""
    keywords = matches.keywords
    weights = {
        term: weight * keywords.rarity(term)
        for term, weight in matches.question.terms.items()
        if keywords.passages_with(term) or matches.variants[term]
    }
    total = sum(weights.values())
    return {term: weight / total for term, weight in weights.items()}
