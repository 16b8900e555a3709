"""The stored facts that are nearest to a new one, found through the index."""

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
from memnotes.notes.view import View, age_order, read_view
from memnotes.remember.extract.compare import cue_terms
from memnotes.remember.findings import StoredFact
from memnotes.text import words
from memnotes.text.dates import from_iso, instant
from memnotes.vault import log

NEAREST = 12
_CUE_WEIGHT = 0.3
# Of the facts written in one batch, only the newest with each term are looked at. This keeps the
# time of a batch in proportion to its size.
_NEWEST_PER_TERM = 40
_MOST_TERMS = 40


class FactGroup:
    """Facts that are searched in memory, without the index."""

    def __init__(self) -> None:
        self._holders: dict[str, list[StoredFact]] = defaultdict(list)

    def add(self, fact: StoredFact) -> None:
        for key in {*words.terms(fact.text), fact.text.casefold()}:
            self._holders[key].append(fact)

    def nearest(self, text: str) -> list[StoredFact]:
        if not self._holders:
            return []
        identical = self._holders.get(text.casefold(), [])[-NEAREST:]
        scores: dict[StoredFact, float] = dict.fromkeys(identical, _MOST_TERMS)
        for term, weight in _weights(text).items():
            holders = self._holders.get(term, [])
            for fact in holders[-_NEWEST_PER_TERM:]:
                scores[fact] = scores.get(fact, 0) + weight / len(holders) ** 0.5
        return nlargest(NEAREST, scores, key=scores.__getitem__)


class StoredFacts:
    """The facts in the index when a batch of writes began, and those that the batch has added."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._has_stored = index.read(Snapshot.has_statements)
        self._by_id: dict[str, StoredFact] = {}
        self._added: dict[str, FactGroup] = defaultdict(FactGroup)

    def stored_near(self, texts: Sequence[str], scope: Scope) -> list[list[StoredFact]]:
        """Give each text's nearest stored facts in a scope, forgotten and replaced ones too."""

        def look_up(view: View) -> list[list[StoredFact]]:
            keywords = Keywords(view.statistics, postings.STATEMENT)
            return [self._nearest(view, keywords.scores(_weights(text))) for text in texts]

        if not (self._has_stored and texts):
            return [[] for _ in texts]
        return read_view(self._index, scope, look_up, refresh=False)

    def added_near(self, text: str, scope: Scope) -> list[StoredFact]:
        """Give a text's nearest facts among those that this batch has added."""
        return self._added[_owner(scope)].nearest(text)

    def add(self, known: StoredFact, scope: Scope) -> None:
        self._by_id[known.note.id] = known
        self._added[_owner(scope)].add(known)

    def with_id(self, note_id: str) -> StoredFact | None:
        """Find a fact among those that this batch has met so far."""
        return self._by_id.get(note_id)

    def describe(self, view: View, note: NoteInfo) -> StoredFact:
        if note.id not in self._by_id:
            self._by_id[note.id] = stored_fact(view, note)
        return self._by_id[note.id]

    def _nearest(self, view: View, scores: dict[int, float]) -> list[StoredFact]:
        tiebreaks = view.statistics.columns.tiebreak
        found: dict[str, StoredFact] = {}

        def rank(number: int) -> tuple[float, int]:
            return scores[number], tiebreaks[number]

        # The best few matches are usually enough, and spare sorting them all.
        for depth in (4 * NEAREST, len(scores)):
            for number in nlargest(depth, scores, key=rank):
                note = view.note_of(number)
                if not (note and view.scope.owns(note, view.vault.layout.projects)):
                    continue
                fact = self.describe(view, note)
                # A note that was dropped as wrong does not stop the user from saying its words.
                if not view.was_wrong(note):
                    found[note.id] = fact
                if len(found) == NEAREST:
                    return list(found.values())
        return list(found.values())


def stored_fact(view: View, note: NoteInfo) -> StoredFact:
    start = age_order(note)[0]
    end = inf
    if last := view.valid_to(note):
        end = instant(last)
    elif view.has_ended(note):
        end = start
    return StoredFact(note, view.text(note), start, end, _confirmations(view, note))


def _weights(text: str) -> dict[str, float]:
    own = dict.fromkeys(words.terms(text)[:_MOST_TERMS], 1.0)
    return dict.fromkeys(sorted(cue_terms(text)), _CUE_WEIGHT) | own


def _owner(scope: Scope) -> str:
    return repr((scope.project and scope.project.name, scope.user, scope.agent))


def _confirmations(view: View, note: NoteInfo) -> tuple[date, ...]:
    logged = [event.at for event in view.events(note) if event.kind == log.CONFIRM]
    conversations = {origin.conversation for origin in view.origins(note)} - {note.conversation}
    said = [other.date for name in conversations for other in view.with_id(name) if other.date]
    return tuple(map(from_iso, logged + said))
