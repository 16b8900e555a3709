"""Forgetting moves a note aside, with its bytes as they were, and restoring moves it back."""

from __future__ import annotations

from collections.abc import Sequence

from memnotes.model import NoteInfo
from memnotes.notes.pins import refuse_user_pins
from memnotes.notes.view import View
from memnotes.vault import frontmatter, names
from memnotes.vault.files import Vault
from memnotes.vault.note import NoteFile

_CONVERSATION_TYPES = ("session", "transcript")
# On a fact that went only because its conversation did, and so comes back with it.
_WENT_WITH = "mn_forgotten_with"


def with_companions(view: View, notes: Sequence[NoteInfo]) -> list[NoteInfo]:
    """A session or a transcript stands for the whole conversation: both files, and the notes taken from it.

    The notes that were named come last, so that a run that is cut short can be run again.
    """
    conversations = {
        note.conversation
        for note in notes
        if note.type in _CONVERSATION_TYPES and note.conversation
    }
    parts = [
        part for name in sorted(conversations) for part in view.unscoped.notes_of_conversation(name)
    ]
    return [part for part in parts if part not in notes and view.scope.sees_owner(part)] + list(
        dict.fromkeys(notes)
    )


def forget_notes(
    vault: Vault, notes: Sequence[NoteInfo], named: Sequence[NoteInfo], *, by_model: bool = False
) -> list[str]:
    """Returns where they are now."""
    if by_model:
        refuse_user_pins(notes, "forget")
    moved = []
    for note in notes:
        if not note.forgotten:
            keys = (
                {}
                if note in named or note.type in _CONVERSATION_TYPES
                else {_WENT_WITH: note.conversation}
            )
            target = f"{vault.layout.folders['forgotten']}/{note.path}"
            if vault.exists(target):
                target, keys = _beside(target), {**keys, "mn_from": note.path}
            _set(vault, note.path, keys)
            vault.move(note.path, target)
            moved.append(target)
    return moved


def restore_notes(vault: Vault, notes: Sequence[NoteInfo], named: Sequence[NoteInfo]) -> list[str]:
    """Returns where they are now: where they were, or beside it if that name has been taken."""
    moved = []
    for note in notes:
        file = NoteFile(note.path, vault.read(note.path), vault.layout)
        if note.forgotten and (
            note in named or note.type in _CONVERSATION_TYPES or file.text(_WENT_WITH)
        ):
            target = vault.layout.unforgotten(note.path)
            if (came_from := file.text("mn_from")) and came_from.rpartition("/")[
                0
            ] == target.rpartition("/")[0]:
                target = came_from
            target = _beside(target) if vault.exists(target) else target
            vault.move(note.path, target)
            _set(
                vault, target, {key: None for key in (_WENT_WITH, "mn_from") if key in file.values}
            )
            moved.append(target)
    return moved


def _beside(path: str) -> str:
    start, _, suffix = path.rpartition(".")
    return f"{start} ({names.random_id()[:4]}).{suffix}"


def _set(vault: Vault, path: str, keys: dict[str, str | None]) -> None:
    if keys:
        vault.edit(path, lambda text: frontmatter.splice(text, keys))
