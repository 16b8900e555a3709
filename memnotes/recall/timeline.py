"""The timeline: conversations, episodes and changes by date, derived from the notes when read."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memnotes.errors import InputError
from memnotes.model import NoteInfo
from memnotes.notes.traces import Traces
from memnotes.notes.view import View, age_order, start_of
from memnotes.text.dates import from_iso, local_day


@dataclass(frozen=True)
class TimelineEntry:
    """Something that happened on a day, and the `path` of its note.

    `kind` is "conversation", "episode", "fact" for a new fact, "change" for a note that took the
    place of the texts in `replaces`, or "ended" for the last day of a fact. `current` is False
    if the note no longer holds.
    """

    date: dt.date
    kind: str
    text: str
    path: str
    replaces: tuple[str, ...]
    current: bool


class Happening(NamedTuple):
    """A timeline entry before its texts are loaded."""

    day: dt.date
    kind: str
    note: NoteInfo
    replaced: tuple[NoteInfo, ...] = ()


def timeline(view: View, since: dt.date | None, until: dt.date | None) -> list[TimelineEntry]:
    """List what happened from one day to another, oldest first."""
    first = local_day(since) if since else dt.date.min
    last = local_day(until) if until else dt.date.max
    if first > last:
        raise InputError(f"the timeline would start on {first}, after its end on {last}")
    traces = Traces(view)
    return [
        TimelineEntry(
            date=day,
            kind=kind,
            text=traces.title(note) if kind == "conversation" else view.text(note),
            path=note.path,
            replaces=tuple(map(view.text, replaced)),
            current=not view.has_ended(note),
        )
        for day, kind, note, replaced in happenings(view)
        if first <= day <= last
    ]


def happenings(view: View) -> list[Happening]:
    """List everything that has a date, oldest first."""
    found = [*_conversations(view), *_statements(view)]
    return sorted(found, key=lambda each: (each.day, each.kind == "ended", age_order(each.note)))


def _conversations(view: View) -> Iterator[Happening]:
    """Give each conversation once: by its summary, or by its transcript if it has none."""
    summaries = view.notes("session")
    summarised = {note.conversation for note in summaries}
    transcripts = [note for note in view.notes("transcript") if note.id not in summarised]
    for note in summaries + transcripts:
        if note.date:
            yield Happening(_day(note.date), "conversation", note)


def _statements(view: View) -> Iterator[Happening]:
    """Give each fact and episode on its first day, each change, and each fact's end."""
    notes = view.notes("fact", "episode", "procedure", "core")
    replaced: dict[str, list[NoteInfo]] = {}
    for note in notes:
        successors = view.successors(note)
        if successors:
            replaced.setdefault(successors[0].path, []).append(note)
        elif note.type == "fact" and view.has_ended(note) and (end := view.valid_to(note)):
            yield Happening(local_day(end), "ended", note)
    for note in notes:
        start = start_of(note)
        if start and note.path in replaced:
            yield Happening(_day(start), "change", note, tuple(replaced[note.path]))
        elif start and note.type in ("fact", "episode"):
            yield Happening(_day(start), note.type, note)


def _day(written: str) -> dt.date:
    return local_day(from_iso(written))
