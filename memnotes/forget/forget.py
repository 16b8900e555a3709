"""Forgetting moves a note to `forgotten/`, and restoring moves it back with its bytes unchanged."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from functools import partial

from memnotes.errors import InputError
from memnotes.model import NoteInfo, NoteRef
from memnotes.notes.pins import refuse_user_pins
from memnotes.notes.view import CONVERSATION_TYPES, WRONG_KEY, View, ViewReader
from memnotes.vault import frontmatter, names
from memnotes.vault.files import Vault
from memnotes.vault.note import NoteFile

# Marks a fact that was forgotten only because its conversation was, and so is restored with it.
_WENT_WITH_KEY = "mn_forgotten_with"
# Holds a note's old path, if its name was already taken in `forgotten/`.
_OLD_PATH_KEY = "mn_from"


def forget(
    vault: Vault, read: ViewReader, notes: Iterable[NoteRef], *, by_model: bool, wrong: bool
) -> list[str]:
    with vault.writing():
        every, named = read(partial(with_companions, notes=notes))
        return forget_notes(vault, every, named, by_model=by_model, wrong=wrong)


def restore(vault: Vault, read: ViewReader, notes: Iterable[NoteRef]) -> list[str]:
    find = partial(with_companions, notes=notes, forgotten=True)
    with vault.writing():
        return _restore_notes(vault, *read(find))


def with_companions(
    view: View, notes: Iterable[NoteRef], *, forgotten: bool | None = None, purged: bool = False
) -> tuple[list[NoteInfo], list[NoteInfo]]:
    """Return the named notes after the rest of their conversations, and the named notes alone.

    The rest of a conversation is its two files, and the notes taken from it. The named notes come
    last, so that a run that is cut short can be run again.
    """
    named = dict.fromkeys(view.find(note, forgotten=forgotten, purged=purged) for note in notes)
    conversations = {
        note.conversation for note in named if note.type in CONVERSATION_TYPES and note.conversation
    }
    companions = []
    for conversation in sorted(conversations):
        for part in view.unscoped.notes_of_conversation(conversation):
            if part not in named and view.scope.sees_owner(part):
                companions.append(part)
    return [*companions, *named], list(named)


def forget_notes(
    vault: Vault,
    notes: Sequence[NoteInfo],
    named: Sequence[NoteInfo],
    *,
    by_model: bool = False,
    wrong: bool = False,
) -> list[str]:
    """Move notes to `forgotten/`, and return their new paths.

    A note that is dropped as `wrong` leaves the text that it came from in recall.
    """
    if by_model:
        refuse_user_pins(notes, "forget")
    if wrong:
        _refuse_conversations(named)
    chosen = set(named)
    moved = []
    for note in notes:
        if note.forgotten:
            if note in chosen:
                _set_wrong(vault, note.path, wrong)
            continue
        keys: dict[str, str | bool | None] = {}
        if wrong:
            keys[WRONG_KEY] = True
        if note not in chosen and note.type not in CONVERSATION_TYPES:
            keys[_WENT_WITH_KEY] = note.conversation
        target = f"{vault.layout.folders['forgotten']}/{note.path}"
        if vault.exists(target):
            target = _other_name(target)
            keys[_OLD_PATH_KEY] = note.path
        _set_keys(vault, note.path, keys)
        vault.move(note.path, target)
        if not wrong:
            # A note that was moved back by hand may still have the mark.
            _set_wrong(vault, target, False)
        moved.append(target)
    return moved


def _restore_notes(vault: Vault, notes: Sequence[NoteInfo], named: Sequence[NoteInfo]) -> list[str]:
    """Move notes back, and return their paths. A note whose name is taken gets another."""
    chosen = set(named)
    moved = []
    for note in notes:
        if not note.forgotten:
            continue
        file = NoteFile(note.path, vault.read(note.path), vault.layout)
        if not (note in chosen or note.type in CONVERSATION_TYPES or file.text(_WENT_WITH_KEY)):
            continue
        target = vault.layout.unforgotten(note.path)
        old_path = file.text(_OLD_PATH_KEY)
        if old_path and posixpath.dirname(old_path) == posixpath.dirname(target):
            target = old_path
        if vault.exists(target):
            target = _other_name(target)
        vault.move(note.path, target)
        added_keys = file.values.keys() & {_WENT_WITH_KEY, _OLD_PATH_KEY, WRONG_KEY}
        _set_keys(vault, target, dict.fromkeys(added_keys))
        moved.append(target)
    return moved


def _refuse_conversations(notes: Sequence[NoteInfo]) -> None:
    for note in notes:
        if note.type in CONVERSATION_TYPES:
            raise InputError(
                f"{note.path} is a conversation, and only a note can be dropped as wrong; "
                "edit it, or forget the conversation",
                path=note.path,
            )


def _set_wrong(vault: Vault, path: str, wrong: bool) -> None:
    if NoteFile(path, vault.read(path), vault.layout).values.get(WRONG_KEY):
        if not wrong:
            _set_keys(vault, path, {WRONG_KEY: None})
    elif wrong:
        _set_keys(vault, path, {WRONG_KEY: True})


def _other_name(path: str) -> str:
    start, _, suffix = path.rpartition(".")
    return f"{start} ({names.random_id()[:4]}).{suffix}"


def _set_keys(vault: Vault, path: str, keys: dict[str, str | bool | None]) -> None:
    if keys:
        vault.edit(path, lambda text: frontmatter.splice(text, keys))
