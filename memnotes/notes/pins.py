"""Pinning notes. A model's pins make room for each other, and the user's pins always stay."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from memnotes.errors import InputError
from memnotes.model import NoteInfo, NoteRef
from memnotes.notes.view import View, ViewReader
from memnotes.text.tokens import estimate_tokens
from memnotes.vault.files import Vault
from memnotes.vault.frontmatter import splice

BY_MODEL = "model"
_HEADING_TOKENS = 20

# The keys to set, by path.
Changes = dict[str, dict[str, Any]]


def pin(vault: Vault, read: ViewReader, note: NoteRef, *, by_model: bool) -> list[str]:
    """Pin a note, and return the paths of those that were unpinned to make room."""
    changed = _carry_out(vault, read, note, partial(_plan_pin, by_model=by_model))
    return changed[:-1]  # The last one is the pinned note itself.


def unpin(vault: Vault, read: ViewReader, note: NoteRef, *, by_model: bool) -> None:
    _carry_out(vault, read, note, partial(_plan_unpin, by_model=by_model))


def _carry_out(
    vault: Vault, read: ViewReader, note: NoteRef, plan: Callable[[View, NoteInfo], Changes]
) -> list[str]:
    with vault.writing():
        changes = read(lambda view: plan(view, view.find(note, forgotten=False)))
        for path, keys in changes.items():
            vault.edit(path, partial(splice, changes=keys))
    return list(changes)


def _plan_pin(view: View, note: NoteInfo, *, by_model: bool) -> Changes:
    """Plan the pinning of a note. For a model, its oldest pins are undone until this one fits."""
    if not by_model:
        return {note.path: {"pinned": True, "mn_pinned_by": None, "mn_pinned_at": None}}
    if note.pinned:
        return {}

    def cost(pinned: NoteInfo) -> int:
        return estimate_tokens(view.text(pinned)) + _HEADING_TOKENS

    def pinned_at(pinned: NoteInfo) -> str:
        return view.file(pinned).text("mn_pinned_at") or ""

    others = [other for other in view.pinned_and_standing() if other.pinned]
    others = [other for other in others if view.is_current(other)]
    layout = view.vault.layout
    excess = sum(map(cost, [*others, note])) - layout.budget * layout.pinned_share
    changes: Changes = {}
    for other in sorted((other for other in others if other.pinned_by == BY_MODEL), key=pinned_at):
        if excess > 0:
            changes |= _plan_unpin(view, other, by_model=True)
            excess -= cost(other)
    if excess > 0:
        raise InputError(
            f"{note.path} does not fit in the pinned budget beside the user's own pins; "
            "leave it unpinned",
            path=note.path,
        )
    at = datetime.now(UTC).isoformat(timespec="microseconds")
    return changes | {note.path: {"pinned": True, "mn_pinned_by": BY_MODEL, "mn_pinned_at": at}}


def _plan_unpin(view: View, note: NoteInfo, *, by_model: bool) -> Changes:
    if not note.pinned:
        return {}
    if by_model:
        refuse_user_pins([note], "unpin")
    # A core note is pinned unless it says otherwise.
    pinned_by_place = "core" in (note.type, view.vault.layout.role_of(note.path))
    return {
        note.path: {
            "pinned": False if pinned_by_place else None,
            "mn_pinned_by": None,
            "mn_pinned_at": None,
        }
    }


def refuse_user_pins(notes: Iterable[NoteInfo], action: str) -> None:
    for note in notes:
        if note.pinned and note.pinned_by != BY_MODEL:
            raise InputError(
                f"the user pinned {note.path}, so only the user can {action} it; "
                "tell them what changed",
                path=note.path,
            )
