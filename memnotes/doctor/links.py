"""Checking how notes refer to each other: ids, links and chains of replacement."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache

from memnotes.errors import VaultError
from memnotes.index.snapshot import Link
from memnotes.model import NoteInfo, Problem
from memnotes.notes.view import View
from memnotes.text.encoding import decode, unix_lines
from memnotes.vault import names


class LinkCheck:
    """Checks notes one by one. `unindexed` names the files that are no notes, but may be linked."""

    def __init__(self, view: View, unindexed: Collection[str]) -> None:
        self._view = view
        self._unindexed = unindexed
        # Thousands of notes may share a name or an id, so each is looked up once.
        self._is_named = cache(lambda name: bool(view.unscoped.notes_named(name)))
        self._first_with_id = cache(lambda note_id: view.with_id(note_id)[0].path)

    def problems_of(self, note: NoteInfo) -> Iterator[Problem]:
        if self._view.is_purged(note.id):
            message = "a note with this id was purged, so this file is never recalled"
            remedy = "destroy it with `memnotes forget --purge`, or give it another id to keep it"
            yield Problem(note.path, None, message, remedy, "error")
            return
        yield from self._shared_id(note)
        if not note.forgotten:
            links = self._view.written_links(note)
            yield from self._broken_links(note, links)
            yield from self._cycle(note, links)

    def _shared_id(self, note: NoteInfo) -> Iterator[Problem]:
        # Without an id of its own, a forgotten note shares one with the note that took its path.
        if note.id == names.path_id(self._view.vault.layout.unforgotten(note.path)):
            return
        first = self._first_with_id(note.id)
        if first != note.path:
            message = f"it has the same id as {first}"
            remedy = "delete one of the two, or remove the id line from the copy"
            yield Problem(note.path, self._line_of_id(note), message, remedy, "error")

    def _broken_links(self, note: NoteInfo, links: list[Link]) -> Iterator[Problem]:
        for link in links:
            # A session's transcript may have been kept out of git.
            may_be_elsewhere = note.type == "session" and link.kind == "source"
            if not (may_be_elsewhere or self._leads_somewhere(link.target)):
                message = f"the link [[{link.target}]] leads to no note"
                yield Problem(note.path, link.line, message, "correct it, or write that note")

    def _leads_somewhere(self, target: str) -> bool:
        name = posixpath.basename(target)
        if name in self._unindexed or self._is_named(name):
            return True
        return bool(self._view.unscoped.linked_notes(target))

    def _cycle(self, note: NoteInfo, links: list[Link]) -> Iterator[Problem]:
        replacing = [link for link in links if link.kind in ("supersedes", "superseded_by")]
        if not replacing:
            return
        replaces_itself = any(self._view.follow(link.target) == note for link in replacing)
        if replaces_itself or self._view.in_cycle(note):
            message = "it is in a cycle of notes that replace each other"
            remedy = "remove one `supersedes` or `superseded_by` in the cycle"
            yield Problem(note.path, replacing[0].line, message, remedy, "error")

    def _line_of_id(self, note: NoteInfo) -> int | None:
        with suppress(VaultError):
            text = unix_lines(decode(self._view.vault.read(note.path, scanned=True)).text)
            for number, line in enumerate(text.lower().split("\n"), 1):
                if line.startswith("id:"):
                    return number
        return None
