"""Listing whole notes, with their end dates, confidence and other derived values."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memnotes.errors import InputError, VaultError
from memnotes.index.keywords import Keywords
from memnotes.index.snapshot import Snapshot
from memnotes.model import STATEMENT_TYPES, USUAL_CONFIDENCE, NoteInfo
from memnotes.notes.traces import Traces
from memnotes.notes.view import View, age_order, start_of
from memnotes.recall.filters import Filters
from memnotes.recall.work.files import that_changed
from memnotes.text import words
from memnotes.text.dates import from_iso, instant


@dataclass(frozen=True)
class Note:
    """A note as it reads now. `path` is relative to the vault, and `text` is the whole body."""

    path: str
    id: str
    type: str
    title: str
    text: str
    date: dt.date | None = None
    tags: tuple[str, ...] = ()
    current: bool = True
    pinned: bool = False
    forgotten: bool = False
    valid_from: dt.date | None = None
    valid_to: dt.date | None = None
    confidence: float = USUAL_CONFIDENCE
    confirmations: int = 0
    successes: int = 0
    failures: int = 0
    project: str | None = None
    user: str | None = None
    agent: str | None = None
    frontmatter: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


def load_notes(view: View, infos: Iterable[NoteInfo]) -> list[Note]:
    """Read whole notes, without their forgotten text. A file that has just gone is left out."""
    traces = Traces(view)
    notes = []
    for info in infos:
        with suppress(VaultError):
            notes.append(_load_note(view, info, traces))
    return notes


def select_notes(
    view: View,
    filters: Filters,
    *,
    history: bool = False,
    forgotten: bool = False,
    file: str | os.PathLike[str] | None = None,
) -> list[NoteInfo]:
    """List the notes that pass the filters, newest first. With `file`, those that changed it."""
    if file and not filters.types:
        filters = filters._replace(types=("session",))
    found = []
    for note in view.notes(forgotten_too=forgotten):
        passes = filters.admits_kind(note) and filters.admits_date(note.date)
        is_wanted = passes and bool(note.forgotten) == forgotten
        if is_wanted and (history or forgotten or view.is_current(note)):
            found.append(note)
    if file:
        found = that_changed(view, found, os.fspath(file))
    return sorted(found, key=lambda note: -age_order(note._replace(valid_from=None))[0])


def unreviewed(view: View, since: dt.date) -> list[NoteInfo]:
    """List the statements that were written since a day and that nobody has confirmed.

    The time of the file counts, since an import writes facts with old dates.
    """

    def is_recent(note: NoteInfo) -> bool:
        with suppress(OSError):
            return os.path.getmtime(view.vault.locate(note.path)) >= instant(since)
        return False

    notes = select_notes(view, Filters(STATEMENT_TYPES))
    return [note for note in notes if is_recent(note) and not view.is_confirmed(note)]


def matching(view: View, query: str | None, *, forgotten_too: bool) -> list[NoteInfo]:
    """List the notes of the caller's scope that match a query, or with no query all of them."""
    scope, aliases = view.scope, view.vault.layout.projects
    # The view hides a file that outlived its purge, and that must be found to be purged again.
    index = view.unscoped
    if query is not None:
        found = _with_all_words(index, query)
    elif scope.project or scope.user or scope.agent:
        found = index.notes()
    else:
        raise InputError("say what to forget: notes, a --query, or a --project, --user or --agent")
    found = [note for note in found if scope.sees(note, aliases) and scope.is_carried_by(note)]
    return [note for note in found if forgotten_too or not note.forgotten]


def _with_all_words(index: Snapshot, query: str) -> list[NoteInfo]:
    """Find the notes that have all of a query's words in one passage.

    A conversation is left out if a matching fact came from it, because forgetting the fact also
    withholds the words that it came from.
    """
    terms = [term for token in words.tokens(query) for term in words.word_terms(token)]
    if not terms:
        return []
    files = {index.columns.file[number] for number in Keywords(index).passages_with_all(terms)}
    found = sorted(map(index.note, files), key=lambda note: note.path)
    covered = {origin.conversation for note in found for origin in index.origins_of(note.id)}
    return [
        note
        for note in found
        if note.type not in ("session", "transcript") or note.conversation not in covered
    ]


def _load_note(view: View, info: NoteInfo, traces: Traces) -> Note:
    file = view.file(info)
    record = view.track_record(info)
    title = traces.title(info)
    return Note(
        path=info.path,
        id=info.id,
        type=info.type,
        title=title,
        text=traces.visible_body(file).strip("\n"),
        date=_date(info.date),
        tags=tuple(info.tags.split()),
        current=view.is_current(info),
        pinned=bool(info.pinned),
        forgotten=bool(info.forgotten),
        valid_from=_date(start_of(info)),
        valid_to=view.valid_to(info),
        confidence=record.confidence,
        confirmations=record.confirmations,
        successes=record.successes,
        failures=record.failures,
        project=info.project,
        user=info.user,
        agent=info.agent,
        frontmatter=file.values if title == info.title else {**file.values, "title": title},
    )


def _date(written: str | None) -> dt.date | None:
    return from_iso(written) if written else None
