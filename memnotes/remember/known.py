"""The existing facts nearest to a new one, found through the index and not by comparing it with every note."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from heapq import nlargest
from math import inf

from memnotes.dates import from_iso, instant
from memnotes.index import postings, words
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import NoteInfo
from memnotes.recall.ranking.keywords import Keywords
from memnotes.recall.scope import Scope
from memnotes.recall.view import View, age_order
from memnotes.remember.rules.compare import cue_words
from memnotes.vault import log

NEAREST = 12
_CUE_WEIGHT = 0.5
# Of the facts written in one batch, only the newest with each term are looked at, so that a batch stays linear.
_NEWEST_PER_TERM = 40
_MOST_TERMS = 40


@dataclass(eq=False)
class Known:
    """A stored fact. It held from `start` until `end`, in epoch seconds."""

    note: NoteInfo
    text: str
    start: float
    end: float = inf
    confirmed: tuple[date, ...] = ()


class KnownFacts:
    """For one batch of writes: the index as it was when the batch began, and what the batch has added."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._has_stored = index.read(Snapshot.has_statements)
        self._by_id: dict[str, Known] = {}
        self._added: dict[tuple[str, str], list[str]] = defaultdict(list)

    def stored_near(self, texts: Sequence[str], scope: Scope) -> list[list[Known]]:
        """For each text, its nearest facts of that scope in the index, forgotten and replaced ones too."""

        def look_up(snapshot: Snapshot) -> list[list[Known]]:
            view, keywords = View(self._index.vault, snapshot, scope), Keywords(snapshot, postings.STATEMENT)
            return [self._nearest(view, keywords.scores(_weights(text))) for text in texts]

        return self._index.read(look_up, refresh=False) if self._has_stored and texts else [[] for _ in texts]

    def added_near(self, text: str, scope: Scope) -> list[Known]:
        owner = _owner(scope)
        scores: dict[str, float] = dict.fromkeys(self._added.get((owner, text.casefold()), [])[-NEAREST:], _MOST_TERMS)
        for term, weight in _weights(text).items():
            holders = self._added.get((owner, term), [])
            for note_id in holders[-_NEWEST_PER_TERM:]:
                scores[note_id] = scores.get(note_id, 0) + weight / len(holders) ** 0.5
        return [self._by_id[note_id] for note_id in nlargest(NEAREST, scores, key=scores.__getitem__)]

    def add(self, known: Known, scope: Scope) -> None:
        self._by_id[known.note.id] = known
        owner = _owner(scope)
        for key in {*words.terms(known.text), known.text.casefold()}:
            self._added[owner, key].append(known.note.id)

    def with_id(self, note_id: str) -> Known | None:
        """Among those met so far."""
        return self._by_id.get(note_id)

    def describe(self, view: View, note: NoteInfo) -> Known:
        if note.id not in self._by_id:
            start, last = age_order(note)[0], view.valid_to(note)
            end = instant(last) if last else start if view.has_ended(note) else inf
            text = view.index.text_of(note.path)
            self._by_id[note.id] = Known(note, text, start, end, _confirmations(view, note))
        return self._by_id[note.id]

    def _nearest(self, view: View, scores: dict[int, float]) -> list[Known]:
        files, tiebreaks = view.index.columns.file, view.index.columns.tiebreak
        found: dict[str, Known] = {}
        for depth in (4 * NEAREST, len(scores)):
            for number in nlargest(depth, scores, key=lambda number: (scores[number], tiebreaks[number])):
                note = view.index.note(files[number])
                if view.scope.owns(note, view.vault.layout.projects) and view.sees(note):
                    found[note.id] = self.describe(view, note)
                    if len(found) == NEAREST:
                        return list(found.values())
        return list(found.values())


def _weights(text: str) -> dict[str, float]:
    own = dict.fromkeys(words.terms(text)[:_MOST_TERMS], 1.0)
    return dict.fromkeys(words.terms(" ".join(sorted(cue_words(text[:1000])))), _CUE_WEIGHT) | own


def _owner(scope: Scope) -> str:
    return repr((scope.project and scope.project.name, scope.user, scope.agent))


def _confirmations(view: View, note: NoteInfo) -> tuple[date, ...]:
    logged = [event.at for event in view.index.events_of(note.id) if event.kind == log.CONFIRM]
    conversations = {origin.conversation for origin in view.index.origins_of(note.id)} - {note.conversation}
    said = [other.date for name in conversations for other in view.index.notes_with_id(name) if other.date]
    return tuple(map(from_iso, logged + said))
