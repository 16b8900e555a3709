"""A caller's current statements, and which of them are near each other. The index finds those, not all pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from memnotes.index.store import Index
from memnotes.model import STATEMENT_TYPES, NoteInfo
from memnotes.recall.scope import Scope
from memnotes.recall.view import View
from memnotes.remember.known import Known, KnownFacts
from memnotes.vault.project import Project

T = TypeVar("T")


class Kin:
    """As the index was when this was made."""

    def __init__(self, index: Index, scope: Scope) -> None:
        self.vault = index.vault
        self.scope = scope
        self.facts = KnownFacts(index)
        self._index = index
        self.notes = self.read(self._own)

    @staticmethod
    def scope_of(note: NoteInfo) -> Scope:
        return Scope(
            Project.as_recorded(note.project, note.project_root) if note.project else None, note.user, note.agent
        )

    def read(self, use: Callable[[View], T]) -> T:
        return self._index.read(lambda snapshot: use(View(self.vault, snapshot, self.scope)), refresh=False)

    def nearest(self, among: Sequence[Known]) -> dict[Known, list[Known]]:
        """For each, the nearest of the others that have its scope and its speaker."""
        groups: dict[tuple[str | None, ...], list[Known]] = defaultdict(list)
        for known in among:
            groups[known.note.project, known.note.project_root, known.note.speaker].append(known)
        found = {}
        for group in groups.values():
            members = set(group)
            near = self.facts.stored_near([known.text for known in group], self.scope_of(group[0].note))
            for known, others in zip(group, near, strict=True):
                found[known] = [other for other in others if other in members and other is not known]
        return found

    def _own(self, view: View) -> list[Known]:
        """A named user sees the global notes too, but has no say over them."""
        notes = view.remembered(note for kind in STATEMENT_TYPES for note in view.index.notes(kind))
        own = (note for note in notes if (note.user, note.agent) == (self.scope.user, self.scope.agent))
        # People make a note by copying another, id and all, and a link could then mean either.
        single = (note for note in own if len(view.index.notes_with_id(note.id)) == 1)
        return [self.facts.describe(view, note) for note in single if view.is_current(note)]
