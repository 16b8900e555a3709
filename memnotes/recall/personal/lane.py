"""Choosing what the user has said about themselves, for a prompt that needs it.

"Book me a flight" shares no word with "I hate layovers", so the general ranking cannot join them.
Here the prompt alone decides whether to speak, and only the user's statements compete, by meaning.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from memnotes.index import catalog
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.pack import bare_statement

if TYPE_CHECKING:
    from memnotes.index.vectors import Embedder
    from memnotes.recall.personal.request import Request

# Sizes are in characters, and each statement also costs a heading.
_ROOM, _SMALL_PROFILE, _HEADING_CHARS = 650, 900, 32
_MOST_LIMITS, _LEAST_BESIDE_LIMITS, _MOST_ANSWERS = 20, 2, 3
# The share of a similarity that comes from the embedding model, if there is one.
_MODEL_SHARE = 0.7
# A statement must be this similar to a request, and this near to the best statement.
_LEAST_SIMILARITY, _LEAST_SHARE_OF_BEST = 0.08, 0.35
# The same for the answer to a question about the person, where a wrong one misleads more.
_LEAST_ANSWER_SIMILARITY, _LEAST_ANSWER_SHARE = 0.25, 0.75
# Taken from the similarity of a passage that may not be about the user, and added for a limit.
_DOUBT_COST, _LIMIT_BONUS = 0.1, 0.04
_CERTAIN = 0.8
# This many of the general ranking's passages go first, in case the size given holds only a few.
_LEADING_MATCHES = 2
_BATCH = 32


def with_personal(
    prompt: str, visible: VisiblePassages, ranked: list[Candidate], embedder: Embedder | None
) -> list[Candidate]:
    """Add what the prompt needs to know about the user to the passages that match it."""
    kinds = visible.view.unscoped.columns.kind.tobytes()
    if catalog.STATEMENT not in kinds and catalog.USER not in kinds:
        return ranked
    from memnotes.recall.personal.request import request_in

    request = request_in(prompt, in_project=visible.view.scope.project is not None)
    if request is None:
        return ranked
    lane = _Lane(request, visible, embedder)
    limits = lane.limits()
    if request.is_recall:
        merged = [*ranked, *lane.answers()]
    else:
        background = lane.background(limits) if request.is_personal else []
        merged = [*ranked[:_LEADING_MATCHES], *background, *ranked[_LEADING_MATCHES:]]
    return [*limits, *merged]


class _Lane:
    def __init__(
        self, request: Request, visible: VisiblePassages, embedder: Embedder | None
    ) -> None:
        from memnotes.index.cues.statements import similarities, statements_in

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
        for statement in statements if not request.is_recall else ():
            self._scores[statement.number] -= _DOUBT_COST * (1 - statement.certainty)
            self._scores[statement.number] += _LIMIT_BONUS * bool(statement.limits)

    def limits(self) -> list[Candidate]:
        """List the allergies, diets and conditions that could make an answer unsafe."""
        numbers = [
            statement.number
            for statement in self._statements.values()
            if self._request.risks.intersection(statement.limits)
        ]
        found = self._best(numbers, "a limit that the answer must respect")
        return list(islice(found, _MOST_LIMITS))

    def answers(self) -> list[Candidate]:
        near = self._near(_LEAST_ANSWER_SIMILARITY, _LEAST_ANSWER_SHARE)
        return list(islice(near, _MOST_ANSWERS))

    def background(self, given: list[Candidate]) -> list[Candidate]:
        """List the statements nearest to the request, and then all others if they are few."""
        chosen: list[Candidate] = []
        used = sum(map(_cost, given))
        for candidate in self._near(_LEAST_SIMILARITY, _LEAST_SHARE_OF_BEST):
            if any(candidate.passage == other.passage for other in given):
                continue
            used += _cost(candidate)
            # However many limits there are, the best other statements still go with them.
            if used > _ROOM and len(chosen) >= _LEAST_BESIDE_LIMITS:
                break
            chosen.append(candidate)
        taken = {candidate.passage for candidate in [*given, *chosen]}
        return chosen + [other for other in self._small_profile() if other.passage not in taken]

    def _small_profile(self) -> list[Candidate]:
        """List all that is surely about the user, or nothing if that is too much."""
        numbers = [each.number for each in self._statements.values() if each.certainty >= _CERTAIN]
        profile, used = [], 0
        for candidate in self._best(numbers, "part of a small profile"):
            if candidate.note.type in ("fact", "core", "transcript"):
                profile.append(candidate)
                used += _cost(candidate)
            if used > _SMALL_PROFILE:
                return []
        return profile

    def _near(self, least: float, least_share_of_best: float) -> Iterator[Candidate]:
        numbers = [number for number, score in self._scores.items() if score >= least]
        best = 0.0
        for candidate in self._best(numbers, "about the user, and near the request in meaning"):
            best = max(best, candidate.score)
            if candidate.score < least_share_of_best * best:
                return
            yield candidate

    def _best(self, numbers: Iterable[int], reason: str) -> Iterator[Candidate]:
        """Give the statements that hold now, best first, and each thing that was said once."""
        said: list[str] = []
        scores = {number: self._scores[number] for number in numbers}
        for found in filter(self._holds, self._visible.best(scores, _BATCH)):
            candidate = self._excerpt(self._as_it_was_said(found))
            wording = _wording(candidate)
            if not any(wording in earlier for earlier in said):
                said.append(wording)
                yield candidate._replace(reasons=(reason,))

    def _holds(self, candidate: Candidate) -> bool:
        """Tell whether a statement is the user's own and has not been replaced."""
        view, note = self._visible.view, candidate.note
        if note.speaker and note.speaker.casefold() != (view.scope.user or "").casefold():
            return False
        is_outdated = self._visible.traces.outdated_by(note, candidate.passage)
        return view.is_current(note) and not is_outdated

    def _as_it_was_said(self, fact: Candidate) -> Candidate:
        """Give a fact's short turn in its place, as the turn may add a reason or an exception."""
        view = self._visible.view
        for origin in view.origins(fact.note) if not fact.passage.turn else ():
            for passage in view.unscoped.passages_of_turn(origin.turn):
                statement = self._statements.get(passage.number)
                turn = Candidate(passage, view.unscoped.note(passage.file), fact.score)
                is_whole = statement is not None and not statement.text
                says_it = is_whole and _wording(fact) in _wording(turn)
                if says_it and self._visible.holds(passage) and self._holds(turn):
                    return turn
        return fact

    def _excerpt(self, candidate: Candidate) -> Candidate:
        text = self._statements[candidate.passage.number].text or candidate.passage.text
        return candidate._replace(passage=candidate.passage._replace(text=text))


def _wording(candidate: Candidate) -> str:
    return bare_statement(candidate.passage.text).strip(" .!")


def _cost(candidate: Candidate) -> int:
    return len(candidate.passage.text) + _HEADING_CHARS
