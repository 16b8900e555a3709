"""A caller's current statements, and which of them are near each other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from memnotes.index.store import Index
from memnotes.model import STATEMENT_TYPES, NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.view import View, read_view
from memnotes.remember.findings import StoredFact
from memnotes.remember.known import StoredFacts
from memnotes.text import words
from memnotes.vault.project import Project

T = TypeVar("T")
# A word in more notes than this tells none of them apart. Looking it up for each of them would
# amount to comparing all pairs.
_COMMON = 200


class OwnStatements:
    """The caller's facts, procedures and episodes, as the index had them when this was made."""

    def __init__(self, index: Index, scope: Scope) -> None:
        self.vault = index.vault
        self.scope = scope
        self.facts = StoredFacts(index)
        self._index = index
        self.notes = self.read(self._own)

    @staticmethod
    def scope_of(note: NoteInfo) -> Scope:
        project = Project.as_recorded(note.project, note.project_root) if note.project else None
        return Scope(project, note.user, note.agent)

    def read(self, use: Callable[[View], T]) -> T:
        return read_view(self._index, self.scope, use, refresh=False)

    def nearest(self, among: Sequence[StoredFact]) -> dict[StoredFact, list[StoredFact]]:
        """For each note, return the nearest of the others that have its scope and its speaker."""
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
        found = []
        for note in view.notes(*STATEMENT_TYPES):
            # A named user sees the global notes too, but has no say over them.
            is_own = (note.user, note.agent) == (self.scope.user, self.scope.agent)
            if is_own and view.is_current(note) and not _shares_its_id(view, note):
                found.append(self.facts.describe(view, note))
        return found


def _shares_its_id(view: View, note: NoteInfo) -> bool:
    """People make a note by copying another, id and all. A link could then mean either."""
    return view.statistics.count_with_id(note.id) != 1


def _without_common_words(text: str, counts: Counter[str]) -> str:
    """Return a text's rare words, or the whole text if all or none of its words are rare."""
    notes_with = {}
    for word in words.tokens(text):
        if terms := words.terms(word):
            notes_with[word] = min(counts[term] for term in terms)
    rare = [word for word, count in notes_with.items() if count <= _COMMON]
    return " ".join(rare) if 0 < len(rare) < len(notes_with) else text
