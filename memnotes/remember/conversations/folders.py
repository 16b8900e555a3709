"""Uses a work session's folders to find its projects, its edits' paths and what is excluded."""

from __future__ import annotations

import ntpath
import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from memnotes import places
from memnotes.model import ACTION_ROLE
from memnotes.remember.conversations.alignment import SourceTurns
from memnotes.sources.records import Conversation, Message
from memnotes.vault import actions
from memnotes.vault.project import Project, repository_of

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
# Agents make their worktrees in such folders, and often delete them before the import.
_WORKTREE = re.compile(r".*[\\/]\.?worktrees[\\/][^\\/]+")


class Folders:
    """Caches what each folder is, for one batch. `chosen` is the project that the caller named."""

    def __init__(
        self, chosen: Project | None, aliases: Mapping[str, tuple[str, ...]], exclude: Sequence[str]
    ) -> None:
        self._chosen = chosen
        self._aliases = aliases
        self._has_exclusions = bool(exclude)
        self._project_at = cache(Project)
        self._root_of = cache(_root_of)
        self.is_excluded = cache(lambda folder: places.is_excluded(folder, exclude))

    def project(self, folder: str | None, remote: str | None = None) -> Project | None:
        """Give the project that something from this folder is filed under."""
        if self._chosen or not folder:
            return self._chosen
        return self._project_at(folder, remote)

    def share_project(self, earlier: str, later: str) -> bool:
        """Tell whether a session that went from one folder to the other stayed in its project."""
        if self._chosen:
            return True
        first, second = self._project_at(earlier, None), self._project_at(later, None)
        if _relative(later, earlier) and not second.folder:
            return True
        if _relative(earlier, later) and not first.folder:
            return True
        is_one_checkout = bool(first.folder) and first.folder == second.folder
        return is_one_checkout or first.is_same(second, self._aliases)

    def with_project_paths(self, conversation: Conversation) -> list[Message]:
        """Give the messages, with the path of each edit made relative to the project's root."""
        began_in = conversation.cwd or (self._chosen.folder if self._chosen else None)
        if not began_in:
            return list(conversation.messages)
        root = self._root_of(began_in) or began_in
        messages = []
        for message in conversation.messages:
            folder = message.folders[0] if message.folders else began_in
            if message.role == "user" and not message.is_aside:
                root = self._root_of(folder) or (root if _relative(folder, root) else folder)
            is_edit = message.role == ACTION_ROLE and message.name == actions.EDIT
            messages.append(_edit_in_project(message, folder, root) if is_edit else message)
        return messages

    def excluded_turns(self, source: SourceTurns) -> set[str]:
        """Find the exchanges that touched an excluded folder. A request made outside it stays."""
        found: set[str] = set()
        if not self._has_exclusions:
            return found
        for exchange in source.exchanges():
            inside = {
                turn.id for turn in exchange if any(map(self.is_excluded, source.folders[turn.id]))
            }
            if inside:
                found |= inside | {turn.id for turn in exchange[1:]}
        return found


def _edit_in_project(edit: Message, folder: str, root: str) -> Message:
    """Make an edit's path relative to the root. A file outside it keeps its whole path."""
    paths = ntpath if _WINDOWS_PATH.match(folder) else posixpath
    path = paths.normpath(paths.join(folder, edit.text))
    text = _relative(path, root) or path
    return replace(edit, text=text, folders=(folder, *edit.folders, path))


def _root_of(folder: str) -> str | None:
    """Find the root of the checkout that holds a folder, or held it."""
    if not os.path.isdir(folder) and (worktree := _WORKTREE.match(folder)):
        return worktree[0]
    return repository_of(folder) if os.path.isabs(folder) else None


def _relative(path: str, folder: str) -> str | None:
    """Give a path from a folder above it, with forward slashes, for either system's paths."""
    if _WINDOWS_PATH.match(folder):
        path, folder = path.replace("\\", "/"), folder.replace("\\", "/")
        is_inside = path.lower().startswith(folder.lower().rstrip("/") + "/")
    else:
        is_inside = path.startswith(folder.rstrip("/") + "/")
    return path[len(folder.rstrip("/")) + 1 :] if is_inside else None
