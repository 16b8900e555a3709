"""The existing facts nearest to a new one, found through the index and not by comparing it with every note."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from heapq import nlargest
from math import inf

from memnotes.index import postings
from memnotes.index.keywords import Keywords
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.view import View, age_order
from memnotes.remember.extract.rules.compare import cue_words
from memnotes.remember.findings import StoredFact
from memnotes.text import words
from memnotes.text.dates import from_iso, instant
from memnotes.vault import log

NEAREST = 12
_CUE_WEIGHT = 0.5
# Of the facts written in one batch, only the newest with each term are looked at, so that a batch stays linear.
_NEWEST_PER_TERM = 40
_MOST_TERMS = 40


class StoredFacts:
    """For one batch of writes: the index as it was when the batch began, and what the batch has added."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._has_stored = index.read(Snapshot.has_statements)
        self._by_id: dict[str, StoredFact] = {}
        self._added: dict[tuple[str, str], list[str]] = defaultdict(list)

    def stored_near(self, texts: Sequence[str], scope: Scope) -> list[list[StoredFact]]:
        """For each text, its nearest facts of that scope in the index, forgotten and replaced ones too."""

        def look_up(snapshot: Snapshot) -> list[list[StoredFact]]:
            view, keywords = (
                View(self._index.vault, snapshot, scope),
                Keywords(snapshot, postings.STATEMENT),
            )
            return [self._nearest(view, keywords.scores(_weights(text))) for text in texts]

        return (
            self._index.read(look_up, refresh=False)
            if self._has_stored and texts
            else [[] for _ in texts]
        )

    def added_near(self, text: str, scope: Scope) -> list[StoredFact]:
        owner = _owner(scope)
        scores: dict[str, float] = dict.fromkeys(
            self._added.get((owner, text.casefold()), [])[-NEAREST:], _MOST_TERMS
        )
        for term, weight in _weights(text).items():
            holders = self._added.get((owner, term), [])
            for note_id in holders[-_NEWEST_PER_TERM:]:
                scores[note_id] = scores.get(note_id, 0) + weight / len(holders) ** 0.5
        return [
            self._by_id[note_id] for note_id in nlargest(NEAREST, scores, key=scores.__getitem__)
        ]

    def add(self, known: StoredFact, scope: Scope) -> None:
        self._by_id[known.note.id] = known
        owner = _owner(scope)
        for key in {*words.terms(known.text), known.text.casefold()}:
            self._added[owner, key].append(known.note.id)

    def with_id(self, note_id: str) -> StoredFact | None:
        """Among those met so far."""
        return self._by_id.get(note_id)

    def describe(self, view: View, note: NoteInfo) -> StoredFact:
        if note.id not in self._by_id:
            start, last = age_order(note)[0], view.valid_to(note)
            end = instant(last) if last else start if view.has_ended(note) else inf
            text = view.text(note)
            self._by_id[note.id] = StoredFact(note, text, start, end, _confirmations(view, note))
        return self._by_id[note.id]

    def _nearest(self, view: View, scores: dict[int, float]) -> list[StoredFact]:
        files, tiebreaks = view.unscoped.columns.file, view.unscoped.columns.tiebreak
        found: dict[str, StoredFact] = {}
        for depth in (4 * NEAREST, len(scores)):
            for number in nlargest(
                depth, scores, key=lambda number: (scores[number], tiebreaks[number])
            ):
                note = view.unscoped.note(files[number])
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
    logged = [event.at for event in view.events(note) if event.kind == log.CONFIRM]
    conversations = {origin.conversation for origin in view.origins(note)} - {note.conversation}
    said = [other.date for name in conversations for other in view.with_id(name) if other.date]
    return tuple(map(from_iso, logged + said))
