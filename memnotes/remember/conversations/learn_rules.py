"""Turning a remark into a standing instruction once it has been made in two work sessions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memnotes.index.keywords import Keywords
from memnotes.index.store import Index
from memnotes.model import NoteInfo, Turn
from memnotes.notes.scope import Scope
from memnotes.notes.view import View, read_view
from memnotes.recall.candidates import VisiblePassages
from memnotes.remember.extract.compare import relation
from memnotes.remember.extract.offline import possible_rules
from memnotes.remember.findings import Statement
from memnotes.text import words

# Marks an instruction that was kept because it recurs, and not for its wording.
RECURS_KEY = "mn_recurs"
_MOST_PASSAGES = 200
_MOST_PASSAGES_IN_A_REMARK = 2


class _Remark(NamedTuple):
    text: str
    turn: Turn
    transcript: NoteInfo


class RecurringRules:
    """Finds recurring remarks in the index, and among the sessions of one batch."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._in_batch: dict[str, list[_Remark]] = defaultdict(list)

    def find(self, turns: Sequence[Turn], transcript: NoteInfo, scope: Scope) -> list[Statement]:
        """Give the remarks in these turns that were also made in another session of the scope."""
        by_id = {turn.id: turn for turn in turns}
        found = []
        for statement in possible_rules(turns):
            remark = _Remark(statement.text, by_id[statement.turns[0]], transcript)
            terms = set(words.terms(remark.text))
            earlier = [other for term in terms for other in self._in_batch[term]]
            earlier += self._stored(terms, scope)
            aliases = self._index.vault.layout.projects
            if any(
                scope.owns(each.transcript, aliases) and _recurs(each, remark) for each in earlier
            ):
                found.append(statement)
            for term in terms:
                self._in_batch[term].append(remark)
        return found

    def _stored(self, terms: set[str], scope: Scope) -> list[_Remark]:
        def look_up(view: View) -> list[_Remark]:
            return list(_remarks_with(view, terms))

        return read_view(self._index, scope, look_up, refresh=False) if terms else []


def _remarks_with(view: View, terms: set[str]) -> Iterator[_Remark]:
    """Give the possible rules in the users' turns that have all of the terms."""
    visible = VisiblePassages(view, lambda note: note.is_work)
    numbers = sorted(Keywords(view.statistics).passages_with_all(terms))[-_MOST_PASSAGES:]
    for passage, note, _, _ in visible.best(dict.fromkeys(numbers, 1.0), _MOST_PASSAGES):
        if passage.role != "user" or not passage.turn:
            continue
        pieces = [each for each in visible.of_turn(passage.turn) if each.file == passage.file]
        if len(pieces) <= _MOST_PASSAGES_IN_A_REMARK:
            turn = Turn(passage.turn, "user", " ".join(each.text for each in pieces))
            yield from (_Remark(each.text, turn, note) for each in possible_rules([turn]))


def _recurs(earlier: _Remark, remark: _Remark) -> bool:
    """A resumed session copies turns, and a task may be pasted twice. Neither is a recurrence."""
    if earlier.transcript.conversation == remark.transcript.conversation:
        return False
    if earlier.turn.id == remark.turn.id:
        return False
    is_copy = earlier.turn.text.split() == remark.turn.text.split()
    if is_copy and len(remark.turn.text) > 2 * len(remark.text):
        return False
    return relation(earlier.text, remark.text) == "same"
