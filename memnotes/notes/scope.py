"""Who sees which notes. This is the only place that decides it."""

from __future__ import annotations

from memnotes.errors import InputError
from memnotes.model import NoteInfo
from memnotes.text.safe import storable
from memnotes.vault.project import Aliases, Project


class Scope:
    """The project, user and agent of a caller. With no project, every project is seen."""

    def __init__(
        self, project: Project | None = None, user: str | None = None, agent: str | None = None
    ) -> None:
        self.project = project
        self.user = _checked_name(user)
        self.agent = _checked_name(agent)
        self._matches: dict[tuple[str, str | None], bool] = {}
        self._inherited: dict[tuple[str, str | None], bool] = {}

    def sees(self, note: NoteInfo, aliases: Aliases) -> bool:
        """Tell whether this caller may be shown the note."""
        if not self.sees_owner(note):
            return False
        if self.project is None or not note.project or self._is_ours(note, aliases):
            return True
        key = (note.project, note.project_root)
        if key not in self._inherited:
            self._inherited[key] = self.project.inherits(*key)
        return self._inherited[key]

    def sees_owner(self, note: NoteInfo) -> bool:
        """Tell whether the note would be seen with no project in force."""
        return note.user in (None, self.user) and note.agent in (None, self.agent)

    def owns(self, note: NoteInfo, aliases: Aliases) -> bool:
        """Tell whether a note written in this scope may repeat or replace that one."""
        same_project = self._is_ours(note, aliases) if note.project else self.project is None
        return same_project and (note.user, note.agent) == (self.user, self.agent)

    def is_carried_by(self, note: NoteInfo) -> bool:
        """Tell whether a note is seen because of this scope, and not because it is everyone's."""
        pairs = ((note.project, self.project), (note.user, self.user), (note.agent, self.agent))
        return all(theirs or not ours for theirs, ours in pairs)

    def without_project(self) -> Scope:
        """Give the scope of the same user and agent in any project."""
        return Scope(None, self.user, self.agent)

    def keys(self) -> dict[str, str | None]:
        """Give the frontmatter of a note written in this scope."""
        return {
            "scope_project": self.project.name if self.project else None,
            "scope_user": self.user,
            "scope_agent": self.agent,
            "mn_project_root": self.project.root_commit if self.project else None,
        }

    def _is_ours(self, note: NoteInfo, aliases: Aliases) -> bool:
        key = (note.project or "", note.project_root)
        if key not in self._matches:
            self._matches[key] = self.project is not None and self.project.matches(*key, aliases)
        return self._matches[key]


def _checked_name(name: str | None) -> str | None:
    """Turn a name or a numeric id into text. An empty name is refused, as it means everyone."""
    if name is None:
        return None
    if cleaned := storable(str(name)).strip():
        return cleaned
    raise InputError(
        "the name of a user or an agent cannot be empty; leave it out for the global scope"
    )
