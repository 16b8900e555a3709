"""Narrowing a search or a list by type, tag, date and folder."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Collection
from typing import NamedTuple

from memnotes.errors import InputError
from memnotes.model import NOTE_TYPES, NoteInfo
from memnotes.text.dates import from_iso, local_day
from memnotes.vault import names
from memnotes.vault.files import Vault


class Filters(NamedTuple):
    """A note must have one of the types and all of the tags; `travel` also finds `travel/japan`.

    `folder` is how its path must start.
    """

    types: Collection[str] = ()
    tags: Collection[str] = ()
    since: dt.date | None = None
    until: dt.date | None = None
    folder: str = ""

    def checked(self) -> Filters:
        if unknown := set(self.types) - set(NOTE_TYPES):
            raise InputError(
                f"there is no type {min(unknown)!r}; the types are {', '.join(NOTE_TYPES)}"
            )
        return self

    def admits_kind(self, note: NoteInfo) -> bool:
        if not note.path.startswith(self.folder):
            return False
        if self.types and note.type not in self.types:
            return False
        return all(_has_tag(note, tag) for tag in self.tags)

    def admits_date(self, written: str | None) -> bool:
        if not written:
            return not (self.since or self.until)
        day = local_day(from_iso(written))
        return local_day(self.since or day) <= day <= local_day(self.until or day)


def folder_prefix(vault: Vault, folder: str | os.PathLike[str] | None) -> str:
    """Return how the paths of a folder's notes start, or "" if no folder is given.

    The folder is counted from the vault's root, or failing that from the working folder.
    """
    if folder is None:
        return ""
    root = os.path.realpath(vault.root)
    for start in (root, os.curdir):
        path = os.path.realpath(os.path.join(start, folder))
        if os.path.isdir(path) and f"{path}{os.sep}".startswith(root + os.sep):
            return f"{path}{os.sep}".removeprefix(root + os.sep).replace(os.sep, "/")
    raise InputError(f"the vault has no folder {folder}", path=os.fspath(folder))


def _has_tag(note: NoteInfo, wanted: str) -> bool:
    start = f"{names.tag_key(wanted)}/"
    return any(f"{tag}/".startswith(start) for tag in note.tags.split())
