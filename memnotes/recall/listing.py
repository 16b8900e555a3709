"""Whole notes, with what is derived when they are read."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memnotes.errors import InputError, VaultError
from memnotes.index.keywords import Keywords
from memnotes.model import STATEMENT_TYPES, USUAL_CONFIDENCE, NoteInfo
from memnotes.notes.clauses import WITHHELD_TEXT as WITHHELD_TEXT
from memnotes.notes.traces import Traces
from memnotes.notes.view import View, age_order, start_of
from memnotes.recall.search import Filters
from memnotes.text import words
from memnotes.text.dates import from_iso, instant
from memnotes.vault import log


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
    """The text that a forgotten fact came from is withheld here too. A file that has just gone is passed over."""
    traces = Traces(view)
    notes = []
    for info in infos:
        with suppress(VaultError):
            notes.append(_load_note(view, info, traces))
    return notes


def unreviewed(view: View, since: dt.date) -> list[NoteInfo]:
    """What was written lately and nobody has confirmed. File times count, as an import writes old facts today."""

    def is_recent(note: NoteInfo) -> bool:
        with suppress(OSError):
            return os.path.getmtime(view.vault.locate(note.path)) >= instant(since)
        return False

    notes = filter(is_recent, select_notes(view, Filters(STATEMENT_TYPES)))
    return [
        note for note in notes if not any(event.kind == log.CONFIRM for event in view.events(note))
    ]


def matching(view: View, query: str | None, *, forgotten_too: bool) -> list[NoteInfo]:
    """Of the notes that carry the caller's scope, those with all of a query's words in one passage, or else all.

    A conversation is listed only where no fact that matches came from it, since forgetting that withholds its text.
    """
    scope, aliases = view.scope, view.vault.layout.projects
    if query is None:
        if not (scope.project or scope.user or scope.agent):
            raise InputError(
                "say what to forget: notes, a --query, or a --project, --user or --agent"
            )
        found = view.unscoped.notes()
    else:
        keywords = Keywords(view.unscoped)
        holders = [
            set(keywords.passages_with(term))
            for token in words.tokens(query)
            for term in words.word_terms(token)
        ]
        files = (
            {view.unscoped.columns.file[number] for number in set.intersection(*holders)}
            if holders
            else set()
        )
        found = sorted(map(view.unscoped.note, files), key=lambda note: note.path)
        covered = {origin.conversation for note in found for origin in view.origins(note)}
        found = [
            note
            for note in found
            if note.type not in ("session", "transcript") or note.conversation not in covered
        ]
    found = [note for note in found if scope.sees(note, aliases) and scope.is_carried_by(note)]
    return [note for note in found if forgotten_too or not note.forgotten]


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


def select_notes(
    view: View, filters: Filters, *, history: bool = False, forgotten: bool = False
) -> list[NoteInfo]:
    """Newest first."""
    found = [
        note
        for note in view.notes(forgotten_too=forgotten)
        if bool(note.forgotten) == forgotten
        and filters.admits_kind(note)
        and filters.admits_date(note.date)
    ]
    found = [note for note in found if history or forgotten or view.is_current(note)]
    return sorted(found, key=lambda note: -age_order(note._replace(valid_from=None))[0])


def _date(written: str | None) -> dt.date | None:
    return from_iso(written) if written else None
