"""A caller's current statements, and which of them are near each other. The index finds those, not all pairs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from memnotes.index.store import Index
from memnotes.model import STATEMENT_TYPES, NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.remember.findings import StoredFact
from memnotes.remember.known import StoredFacts
from memnotes.text import words
from memnotes.vault.project import Project

T = TypeVar("T")
# A word in more notes than this tells none of them apart, and looking it up for each would cost all pairs.
_COMMON = 200


class OwnStatements:
    """As the index was when this was made."""

    def __init__(self, index: Index, scope: Scope) -> None:
        self.vault = index.vault
        self.scope = scope
        self.facts = StoredFacts(index)
        self._index = index
        self.notes = self.read(self._own)

    @staticmethod
    def scope_of(note: NoteInfo) -> Scope:
        return Scope(
            Project.as_recorded(note.project, note.project_root) if note.project else None,
            note.user,
            note.agent,
        )

    def read(self, use: Callable[[View], T]) -> T:
        return self._index.read(
            lambda snapshot: use(View(self.vault, snapshot, self.scope)), refresh=False
        )

    def nearest(self, among: Sequence[StoredFact]) -> dict[StoredFact, list[StoredFact]]:
        """For each, the nearest of the others that have its scope and its speaker."""
        groups: dict[tuple[str | None, ...], list[StoredFact]] = defaultdict(list)
        for known in among:
            groups[known.note.project, known.note.project_root, known.note.speaker].append(known)
        counts = Counter(term for known in among for term in set(words.terms(known.text)))
        found = {}
        for group in groups.values():
            members = set(group)
            queries = [_without_common_words(known.text, counts) for known in group]
            near = self.facts.stored_near(queries, self.scope_of(group[0].note))
            for known, others in zip(group, near, strict=True):
                found[known] = [
                    other for other in others if other in members and other is not known
                ]
        return found

    def _own(self, view: View) -> list[StoredFact]:
        """A named user sees the global notes too, but has no say over them."""
        notes = view.notes(*STATEMENT_TYPES)
        own = (
            note for note in notes if (note.user, note.agent) == (self.scope.user, self.scope.agent)
        )
        # People make a note by copying another, id and all, and a link could then mean either.
        single = (note for note in own if len(view.unscoped.notes_with_id(note.id)) == 1)
        return [self.facts.describe(view, note) for note in single if view.is_current(note)]


def _without_common_words(text: str, counts: Counter[str]) -> str:
    held = {
        word: min(map(counts.__getitem__, terms))
        for word in words.tokens(text)
        if (terms := words.terms(word))
    }
    rare = [word for word, count in held.items() if count <= _COMMON]
    return " ".join(rare) if 0 < len(rare) < len(held) else text
