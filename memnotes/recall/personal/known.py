"""Ranking the user's own statements for one request."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from operator import mul
from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.index.cues.classifier import Reading
from memnotes.index.cues.statements import (
    SURE_LIMIT,
    is_one_statement,
    is_sure_limit,
    similarities,
    topics_of,
)
from memnotes.index.cues.statements_cache import statements_in
from memnotes.index.cues.table import words_in
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.pack import bare_statement
from memnotes.recall.personal.request import Request

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder

# Sizes are in characters, and each statement also costs a heading.
_ROOM, _SMALL_PROFILE, _HEADING_CHARS = 540, 1000, 32
_MOST_LIMITS, _MOST_POSSIBLE_LIMITS = 20, 2
_LEAST_STATEMENTS, _MOST_ANSWERS = 2, 3
# The share of a similarity that comes from the embedding model, if there is one.
_MODEL_SHARE = 0.7
# A statement must be this similar to a request, and this near to the best statement.
_LEAST_SIMILARITY, _LEAST_SHARE_OF_BEST = 0.08, 0.35
# The same for the answer to a question about the person, where a wrong one misleads more.
_LEAST_ANSWER_SIMILARITY, _LEAST_ANSWER_SHARE = 0.25, 0.75
# Added to the similarity of a statement that has the topic of such a question.
_TOPIC_BONUS = 0.2
# Taken from the similarity of a passage that may not be about the user, and added for a limit.
_DOUBT_COST, _LIMIT_BONUS = 0.1, 0.04
# A small profile goes whole only if its statements and the request are this likely to be personal.
_CERTAIN, _CERTAIN_REQUEST = 0.8, 0.75
_BATCH = 32
_MY_NOUN = r"\bmy (\w+)"
_LEAST_SYNONYM_SIMILARITY = 0.39


class KnownAboutUser:
    """The user's statements that hold now, each scored by its nearness to one request."""

    def __init__(
        self, request: Request, visible: VisiblePassages, embedder: Embedder | None
    ) -> None:
        self._request = request
        self._visible = visible
        index = visible.view.unscoped
        statements = statements_in(index)
        self._statements = {statement.number: statement for statement in statements}
        self._scores = similarities(request.reading, statements)
        if embedder and statements:
            by_model, _ = embedder.similarities(index, request.text, 1)
            for number, score in self._scores.items():
                # A passage that still waits to be embedded has exactly 0.
                if by_model[number]:
                    self._scores[number] += _MODEL_SHARE * (float(by_model[number]) - score)
        if request.is_recall:
            topics = topics_of(request.reading)
            for statement in statements:
                self._scores[statement.number] += _TOPIC_BONUS * topics[statement.topic]
        else:
            for statement in statements:
                self._scores[statement.number] -= _DOUBT_COST * (1 - statement.certainty)
                self._scores[statement.number] += _LIMIT_BONUS * is_sure_limit(statement.limits)

    def limits(self) -> list[Candidate]:
        """List the allergies, diets and conditions that could make an answer unsafe."""
        sure, possible = {}, {}
        for number, statement in self._statements.items():
            chances = [statement.limits.get(risk, 0.0) for risk in self._request.risks]
            chance = max(chances, default=0.0)
            if chance >= SURE_LIMIT:
                sure[number] = self._scores[number]
            elif chance:
                possible[number] = chance
        return [
            *islice(self._best(sure, "a limit that the answer must respect"), _MOST_LIMITS),
            *islice(self._best(possible, "perhaps a limit on the answer"), _MOST_POSSIBLE_LIMITS),
        ]

    def answers(self) -> list[Candidate]:
        """List the statements that may answer a question about the user."""
        near = list(islice(self._near(_LEAST_ANSWER_SIMILARITY, 0), _MOST_ANSWERS))
        return [
            found
            for found in near
            if (found.score >= _LEAST_ANSWER_SHARE * near[0].score or self._may_end(found, near[0]))
            and not _is_about_someone_else(found.passage.text, self._request.text)
        ]

    def background(self, given: list[Candidate]) -> list[Candidate]:
        """List the nearest statements that fit beside those `given`, or all if they are few."""
        chosen: list[Candidate] = []
        used = sum(map(_cost, given))
        for candidate in self._near(_LEAST_SIMILARITY, _LEAST_SHARE_OF_BEST):
            if any(candidate.passage == other.passage for other in given):
                continue
            used += _cost(candidate)
            # However much is given already, the best statements still go with it.
            if used > _ROOM and len(chosen) >= _LEAST_STATEMENTS:
                break
            chosen.append(candidate)
        if self._request.certainty < _CERTAIN_REQUEST:
            return chosen
        taken = {candidate.passage for candidate in [*given, *chosen]}
        return chosen + [other for other in self._small_profile() if other.passage not in taken]

    def _may_end(self, other: Candidate, answer: Candidate) -> bool:
        """Say whether a statement has an answer's topic and is no older, as a change would."""
        first, second = (self._statements.get(one.passage.number) for one in (other, answer))
        if not (first and second and other.day and answer.day):
            return False
        return first.topic == second.topic and other.day >= answer.day

    def _small_profile(self) -> list[Candidate]:
        """List all that is surely about the user, or nothing if that is too much."""
        certain = {
            number: score
            for number, score in self._scores.items()
            if self._statements[number].certainty >= _CERTAIN
        }
        profile, used = [], 0
        for candidate in self._best(certain, "part of a small profile"):
            if candidate.note.type in ("fact", "core", "transcript"):
                profile.append(candidate)
                used += _cost(candidate)
            if used > _SMALL_PROFILE:
                return []
        return profile

    def _near(self, least: float, least_share_of_best: float) -> Iterator[Candidate]:
        """Give the statements that are near enough to the request, best first."""
        near = {number: score for number, score in self._scores.items() if score >= least}
        best = 0.0
        for candidate in self._best(near, "about the user, and near the request in meaning"):
            best = max(best, candidate.score)
            if candidate.score < least_share_of_best * best:
                return
            yield candidate

    def _best(self, scores: dict[int, float], reason: str) -> Iterator[Candidate]:
        """Give the statements that hold now, best first, without repeats."""
        said: list[str] = []
        for found in self._visible.best(scores, _BATCH):
            candidate = self._source_turn(found) or self._what_holds(found)
            if candidate and not any(_wording(candidate) in earlier for earlier in said):
                said.append(_wording(candidate))
                yield candidate._replace(reasons=(reason,))

    def _what_holds(self, candidate: Candidate) -> Candidate | None:
        """Cut a passage down to what the user said of themselves and is still true."""
        view = self._visible.view
        passage, note = candidate.passage, candidate.note
        if not passage.turn:
            speaker = (note.speaker or "").casefold()
            is_own = speaker in ("", (view.scope.user or "").casefold())
            return candidate if is_own and view.is_current(note) else None
        if self._visible.traces.gave_a_forgotten_fact(note, passage):
            return None
        current, outdated = self._visible.traces.current_and_outdated(note, passage)
        told = [said for said in self._statements[passage.number].sentences if said in current]
        if not told:
            return None
        if not outdated and is_one_statement(passage.text):
            return candidate
        return candidate._replace(passage=passage._replace(text=" … ".join(told)))

    def _source_turn(self, fact: Candidate) -> Candidate | None:
        """Find the short turn that a fact quotes, which may add a reason or an exception."""
        view = self._visible.view
        if fact.passage.turn or not self._what_holds(fact):
            return None
        for origin in view.origins(fact.note):
            passages = self._visible.of_turn(origin.turn)
            scores = {each.number: fact.score for each in passages if each.kind == catalog.USER}
            for turn in self._visible.best(scores, _BATCH):
                if _has_the_words_of(fact, turn) and self._holds_as_a_whole(turn):
                    return turn
        return None

    def _holds_as_a_whole(self, turn: Candidate) -> bool:
        return (
            is_one_statement(turn.passage.text)
            and not self._visible.traces.outdated_by(turn.note, turn.passage)
            and not self._visible.traces.gave_a_forgotten_fact(turn.note, turn.passage)
        )


def _is_about_someone_else(statement: str, question: str) -> bool:
    """Say whether a statement is about "my dog" or "my son", and the question about "my cat"."""
    told = re.match(_MY_NOUN, statement.lower())
    asked = re.search(_MY_NOUN, question.lower())
    if not (told and asked) or asked[1] in statement.lower():
        return False
    topics = Reading(statement).chances("topics")
    similarity = sum(map(mul, Reading(told[1]).vector, Reading(asked[1]).vector))
    return topics["pets"] + topics["people"] > 0.5 and similarity < _LEAST_SYNONYM_SIMILARITY


def _has_the_words_of(fact: Candidate, turn: Candidate) -> bool:
    """Extraction may repeat a subject or leave words out, so their order is not compared."""
    return set(words_in(_wording(fact))) <= set(words_in(turn.passage.text))


def _wording(candidate: Candidate) -> str:
    return bare_statement(candidate.passage.text).strip(" .!")


def _cost(candidate: Candidate) -> int:
    return len(candidate.passage.text) + _HEADING_CHARS
