"""Who sees which notes. This is the only place that decides it."""

from __future__ import annotations

from collections.abc import Mapping

from memnotes.errors import InputError
from memnotes.model import NoteInfo
from memnotes.text.safe import storable
from memnotes.vault.project import Project


class Scope:
    """A caller. With no project, the notes of every project are seen."""

    def __init__(
        self, project: Project | None = None, user: str | None = None, agent: str | None = None
    ) -> None:
        self.project = project
        # Programs pass numeric ids, and neither 0 nor an empty name may slip into meaning "everyone".
        self.user, self.agent = (
            None if name is None else storable(str(name)).strip() for name in (user, agent)
        )
        if "" in (self.user, self.agent):
            raise InputError(
                "the name of a user or an agent cannot be empty; leave it out for the global scope"
            )
        self._matches: dict[tuple[str, str | None], bool] = {}

    def sees(self, note: NoteInfo, aliases: Mapping[str, tuple[str, ...]]) -> bool:
        return self.sees_owner(note) and (
            self.project is None or not note.project or self._is_ours(note, aliases)
        )

    def sees_owner(self, note: NoteInfo) -> bool:
        """Whether the note would be seen with no project in force."""
        return note.user in (None, self.user) and note.agent in (None, self.agent)

    def owns(self, note: NoteInfo, aliases: Mapping[str, tuple[str, ...]]) -> bool:
        """Whether a note written in this scope would stand beside that one, and so may repeat or replace it."""
        same_project = self._is_ours(note, aliases) if note.project else self.project is None
        return same_project and (note.user, note.agent) == (self.user, self.agent)

    def is_carried_by(self, note: NoteInfo) -> bool:
        """Whether a note that is seen is so because of this scope, and not because it is everyone's."""
        pairs = ((note.project, self.project), (note.user, self.user), (note.agent, self.agent))
        return all(theirs or not ours for theirs, ours in pairs)

    def without_project(self) -> Scope:
        return Scope(None, self.user, self.agent)

    def keys(self) -> dict[str, str | None]:
        """The frontmatter of a note written in this scope."""
        return {
            "scope_project": self.project.name if self.project else None,
            "scope_user": self.user,
            "scope_agent": self.agent,
            "mn_project_root": self.project.root_commit if self.project else None,
        }

    def _is_ours(self, note: NoteInfo, aliases: Mapping[str, tuple[str, ...]]) -> bool:
        key = (note.project or "", note.project_root)
        if key not in self._matches:
            self._matches[key] = self.project is not None and self.project.matches(*key, aliases)
        return self._matches[key]
