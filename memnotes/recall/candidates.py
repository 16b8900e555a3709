"""Turning scores into the passages that a caller may be shown."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import date
from functools import cache
from heapq import nlargest
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.model import NoteInfo
from memnotes.notes.traces import Traces
from memnotes.notes.view import View
from memnotes.text import words
from memnotes.text.dates import from_iso, local_day


class Candidate(NamedTuple):
    """A passage with its note. `reasons` say how it came by its score."""

    passage: StoredPassage
    note: NoteInfo
    score: float
    reasons: tuple[str, ...] = ()

    @property
    def when(self) -> date | None:
        written = self.passage.time or self.note.date
        return from_iso(written) if written else None

    @property
    def day(self) -> date | None:
        return local_day(when) if (when := self.when) else None

    @property
    def speaker(self) -> str | None:
        return self.passage.speaker or self.passage.role or self.note.speaker

    def scaled(self, factor: float) -> Candidate:
        return Candidate(self.passage, self.note, self.score * factor, self.reasons)


def is_topic_list(candidate: Candidate) -> bool:
    """Tell whether this is a generated summary's list of topics, which states nothing."""
    return (
        candidate.passage.kind == catalog.SUMMARY
        and candidate.passage.heading == "Topics"
        and not candidate.note.edited
    )


def rank_order(candidate: Candidate) -> tuple[float, str, int]:
    """Return a sort key, best first, that does not depend on how the index was built."""
    return -round(candidate.score, 9), candidate.note.path, candidate.passage.position


class VisiblePassages:
    """Gives the passages of a view, except those that are forgotten or withheld."""

    def __init__(
        self,
        view: View,
        wanted: Callable[[NoteInfo], bool] | None = None,
        admits: Callable[[Candidate], bool] | None = None,
    ) -> None:
        self.view = view
        self.traces = Traces(view)
        self._index = view.unscoped
        self.in_other_projects: set[int] = set()
        self._wanted = wanted
        self._admits = admits
        self._holds: dict[int, bool] = {}
        self.is_speaker = cache(self._is_speaker)
        self.fact_turns = cache(self._fact_turns)

    def best(
        self, scores: Mapping[int, float], batch: int, terms: Collection[str] = ()
    ) -> Iterator[Candidate]:
        """Give the best first, loading `batch` at a time, since the caller rarely wants more.

        A passage may owe its score to forgotten words. So one that has lost some is given only if
        the rest has one of the `terms`.
        """
        files, tiebreaks = self._index.columns.file, self._index.columns.tiebreak
        done = 0
        while done < len(scores):
            floor = nlargest(done + batch, scores.values())[-1]
            ahead = [number for number, score in scores.items() if score >= floor]
            ahead.sort(key=lambda number: (scores[number], tiebreaks[number], number), reverse=True)
            in_batch = ahead[done : done + batch]
            self._index.load_notes(files[number] for number in in_batch)
            numbers = [number for number in in_batch if self.holds_note(files[number])]
            loaded = self._index.passages(numbers)
            for passage in self.shown(loaded[number] for number in numbers):
                is_whole = passage == loaded[passage.number]
                if is_whole or any(term in terms for term in words.terms(passage.text)):
                    yield self.candidate(passage, scores[passage.number])
            done += batch
            batch *= 4

    def shown(self, passages: Iterable[StoredPassage]) -> Iterator[StoredPassage]:
        """Give those that may be shown, with `[forgotten]` in place of any withheld words."""
        for passage in passages:
            if self.holds_note(passage.file):
                visible = self.traces.visible(self._index.note(passage.file), passage)
                if visible and self._is_wanted(visible):
                    yield visible

    def holds(self, passage: StoredPassage) -> bool:
        """Say whether a passage may be shown whole."""
        return passage in self.shown([passage])

    def candidate(self, passage: StoredPassage, score: float = 0.0) -> Candidate:
        """Join a passage that this class gave with its note."""
        return Candidate(passage, self._index.note(passage.file), score)

    def at(self, file: int, positions: Iterable[int]) -> Iterator[StoredPassage]:
        return self.shown(self._index.passages_at(file, positions))

    def of_turn(self, turn: str) -> Iterator[StoredPassage]:
        """Give a turn's passages, from every conversation that has it."""
        return self.shown(self._index.passages_of_turn(turn))

    def of_exchange(self, file: int, exchange: int) -> list[StoredPassage]:
        """List the lines of an exchange in a coding session that may be shown whole."""
        return list(filter(self.holds, self._index.passages_of_exchange(file, exchange)))

    def start_of_exchange(self, file: int, exchange: int) -> StoredPassage | None:
        (first,) = self._index.passages_of_exchange(file, exchange, limit=1)
        return first if self.holds(first) else None

    def actions(self, kind: str) -> Iterator[StoredPassage]:
        """Give what coding agents did, of one kind, if it may be shown whole."""
        return filter(self.holds, self._index.actions(kind))

    def containing(self, text: str) -> Iterator[StoredPassage]:
        """Scan for a text, in the passages that may be shown whole."""
        return filter(self.holds, self._index.passages_containing(text))

    def turns_with_facts_of(self, speaker_terms: Collection[str]) -> Iterator[StoredPassage]:
        return self.shown(self._index.turns_with_facts_of(speaker_terms))

    def files_dated(self, first: date, last: date) -> Iterator[int]:
        return filter(self.holds_note, self._index.files_dated(first, last))

    def _is_wanted(self, passage: StoredPassage) -> bool:
        note = self._index.note(passage.file)
        if not self.view.was_said(passage.time):
            return False
        # A summary covers its whole conversation, so it could tell of turns after the date.
        if self.view.as_of and passage.kind == catalog.SUMMARY and self._went_on_later(note):
            return False
        return self._admits is None or self._admits(Candidate(passage, note, 0.0))

    def whole(self, note: NoteInfo, score: float, reason: str) -> list[Candidate]:
        """Return all the passages of a note that may be shown, each with the same score."""
        passages = self.shown(self.view.passages(note))
        return [Candidate(passage, note, score, (reason,)) for passage in passages]

    def holds_note(self, file: int) -> bool:
        """Say whether a note may be shown, and count it if only its project hides it."""
        if file not in self._holds:
            note, view = self._index.note(file), self.view
            eligible = not note.forgotten and (self._wanted is None or self._wanted(note))
            self._holds[file] = eligible and view.sees(note)
            is_callers = eligible and view.scope.sees_owner(note)
            if is_callers and not view.scope.sees(note, view.vault.layout.projects):
                self.in_other_projects.add(file)
        return self._holds[file]

    def _is_speaker(self, word: str) -> bool:
        return any(map(self._index.is_speaker, words.terms(word)))

    def _fact_turns(self, note: NoteInfo) -> set[str]:
        return {origin.turn for origin in self.view.origins_in(note)}

    def _went_on_later(self, session: NoteInfo) -> bool:
        transcripts = self.view.with_id(session.conversation or "")
        passages = (said for note in transcripts for said in self.view.passages(note))
        return not all(self.view.was_said(said.time) for said in passages)
