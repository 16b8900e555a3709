"""What speaks for or against a passage as the answer to a question. Each signal runs from about 0 to 1."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import pairwise
from math import exp, log

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.candidates import Candidate
from memnotes.recall.ranking.matching import Matches
from memnotes.text import words

Signals = dict[str, float]

_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our|me)\b")
_REACTION = ("wow", "that", "sounds", "congrat", "glad", "great", "awesome", "cool", "nice")
# What a question asks for, and the sign that a passage gives it. These are compiled only if they are needed.
_ANSWER_FORMS = {
    "gives a time": (
        r"\bwhen\b|\bhow long\b|\b(?:what|which|many) (?:year|month|day|week|date|time)s?\b",
        r"(?i)\b(?:yesterday|ago|last|next|recently|tomorrow|tonight|today|since|weekend|[a-z]{3,6}day|years?|months?"
        r"|weeks?|january|february|march|april|may \d+|june|july|august|[a-z]{3,6}mber|october|(?:19|20)\d\d)\b",
    ),
    "gives an amount": (
        r"\bhow (?:many|much|old|often)\b",
        r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|second|third|fourth|another)\b",
    ),
    "gives a name": (r"\b(?:where|who|which|name[ds]?|called)\b", r"(?<=[a-z,] )[\"“]?[A-Z][a-z]+"),
    "gives a preference": (
        r"\b(?:should|suggest|recommend|can you|how (?:can|do|would)|help me)\b",
        r"(?i)\b(?:prefer|always|never|rather|hate)\b",
    ),
}


class Evidence:
    """The signals of the passages that one question reaches."""

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        self._question = matches.question
        top = (
            max((matches.scores.get(seed.number, 0.0) for seed in matches.seeds), default=0.0)
            or 1.0
        )
        self._match = {
            place: matches.scores.get(found.number, 0.0) / top
            for place, found in matches.passages.items()
        }
        self._terms = {place: matches.terms_in(found) for place, found in matches.passages.items()}
        for place, found in matches.passages.items():
            # A fact is said once, in few words: "I moved to Oslo" has to do for "where do I live?".
            if found.kind == catalog.STATEMENT:
                self._terms[place] |= {
                    term
                    for term, others in matches.instances.items()
                    if matches.has_any(found, others)
                }
        present = {
            term: weight
            for term, weight in matches.weights.items()
            if matches.keywords.passages_with(term)
        }
        self._shares = {term: weight / sum(present.values()) for term, weight in present.items()}
        self._nearest = max(map(matches.similarity, matches.nearest), default=0.0) or 1.0
        asked = self._question.text.lower()
        self._forms = {
            name: re.compile(sign)
            for name, (asks, sign) in _ANSWER_FORMS.items()
            if re.search(asks, asked)
        }
        scores: dict[int, list[float]] = defaultdict(list)
        terms: dict[int, set[str]] = defaultdict(set)
        for place, score in self._match.items():
            scores[place[0]].append(score)
            terms[place[0]] |= self._terms[place]
        others = (
            place
            for place, found in matches.passages.items()
            if found.kind not in (catalog.ASSISTANT, catalog.SUMMARY)
        )
        self._said_by_others = {term for place in others for term in self._terms[place]}
        self._best_in_note = {
            file: sorted(found, reverse=True)[:3] for file, found in scores.items()
        }
        self._note_cover = {file: self._cover(found) for file, found in terms.items()}

    def of(self, candidate: Candidate) -> Signals:
        passage = candidate.passage
        setting = self._in_conversation(candidate) if passage.turn else self._in_note(passage)
        return (
            self._wording(passage)
            | setting
            | self._circumstances(candidate)
            | self._meaning(passage)
        )

    def _wording(self, passage: StoredPassage) -> Signals:
        matches, file, position = self._matches, passage.file, passage.position
        own = self._terms[file, position]
        before = own.union(*(self._terms.get((file, position - step), ()) for step in (1, 2)))
        around = before.union(*(self._terms.get((file, position + step), ()) for step in (1, 2)))
        pairs = (
            self._question.pairs.intersection(pairwise(words.terms(passage.text)))
            if len(own) > 1
            else ()
        )
        signals = {
            "matches the words": self._match[file, position] ** 0.5,
            "has a phrase": min(2, len(pairs)) / 2,
            "has a near word": matches.share_by_variants(passage, own),
            "covers it with what precedes": self._cover(before),
            "covers it with its neighbours": self._cover(around),
            "its note covers it": self._note_cover[file],
        }
        for name, sign in self._forms.items():
            found = sign.findall(passage.text)
            is_name = name == "gives a name"
            signals[name] = any(
                not is_name or not matches.visible.is_speaker(word) for word in found
            )
        return signals

    def _in_conversation(self, candidate: Candidate) -> Signals:
        passage, question = candidate.passage, self._question
        file, position, text = passage.file, passage.position, passage.text.lower()
        previous = self._matches.passages.get((file, position - 1))
        continues = previous.turn == passage.turn if previous else passage.joint != "\n"
        is_reply = bool(previous and not continues and "?" in previous.text[-160:])
        match = self._match.get
        by_assistant = passage.kind == catalog.ASSISTANT
        is_at_a_match = bool(
            match((file, position)) or match((file, position - 1)) or self._matches.nearest
        )
        return {
            "answers a matching question": match((file, position - 1), 0.0) * is_reply,
            "continues a match": match((file, position - 1), 0.0) * continues,
            "follows a match": match((file, position - 2), 0.0),
            "precedes a match": match((file, position + 1), 0.0),
            "its note matches": sum(self._best_in_note[file]) / 3,
            "matches in the first person": match((file, position), 0.0)
            * min(3, len(_FIRST_PERSON.findall(text)))
            / 3,
            "gave a fact": passage.turn in self._matches.visible.fact_turns(candidate.note),
            "opens the conversation": exp(-position / 5),
            "is deep in a turn": continues,
            "is a reaction": text.startswith(_REACTION),
            "is long": log(min(max(len(text), 60), 450) / 200),
            "is the assistant's": by_assistant and not question.about_assistant,
            "has what only the assistant said": by_assistant
            * self._cover(self._terms[file, position] - self._said_by_others),
            "changes the subject": passage.kind == catalog.USER
            and not (match((file, position)) or is_reply or continues),
            "is the assistant's, as asked": by_assistant
            and question.about_assistant
            and is_at_a_match,
        }

    def _in_note(self, passage: StoredPassage) -> Signals:
        """Written notes stand alone, so their own match earns what its setting earns a turn."""
        match = self._match.get
        file, position = passage.file, passage.position
        previous = self._matches.passages.get((file, position - 1))
        same_section = bool(previous and previous.heading == passage.heading)
        return {
            "stands alone": match((file, position), 0.0),
            "its note matches": 0.8 * self._best_in_note[file][0],
            "continues a match": 0.5 * match((file, position - 1), 0.0) * same_section,
            "gave a fact": passage.kind == catalog.STATEMENT,
            "is a summary": passage.kind == catalog.SUMMARY,
        }

    def _circumstances(self, candidate: Candidate) -> Signals:
        question = self._question
        signals: Signals = {}
        if question.speakers and (name := candidate.passage.speaker or candidate.note.speaker):
            signals["is someone else's"] = question.speakers.isdisjoint(words.terms(name))
        if question.period and (day := candidate.day):
            # People tell of a day in the days after it.
            gap = question.period.days_from(day)
            signals |= {
                "is in the period": gap == 0,
                "is near the period": exp(-gap / 8 if gap > 0 else gap / 3),
            }
        return signals

    def _meaning(self, passage: StoredPassage) -> Signals:
        matches = self._matches
        if not matches.nearest:
            return {}

        def nearness(step: int) -> float:
            other = (
                matches.passages.get((passage.file, passage.position + step))
                if passage.turn
                else passage
            )
            return max(0.0, matches.similarity(other) / self._nearest) if other else 0.0

        return {
            "is near in meaning": 2 * matches.similarity(passage),
            "follows that meaning": nearness(-1) ** 2,
            "precedes that meaning": nearness(1) ** 2,
        }

    def _cover(self, terms: set[str]) -> float:
        return sum(share for term, share in self._shares.items() if term in terms)
