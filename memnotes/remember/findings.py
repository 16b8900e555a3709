"""What reading a conversation finds, whether offline or with a model."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass
from math import inf

from memnotes.model import NoteInfo
from memnotes.text.cleaning import without_remote_images
from memnotes.text.safe import one_line

# The confidence of a note that was extracted, or that a model added.
AUTOMATIC_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Statement:
    """One fact, procedure or episode that stands alone, with the ids of the turns it came from.

    A `personal` statement is true of the person wherever they work, so it gets no project.
    A `standing` one is an instruction for all later conversations. `repeats`, `replaces` and
    `related` are the ids of notes that a model pointed at.
    """

    text: str
    type: str = "fact"
    turns: tuple[str, ...] = ()
    personal: bool = True
    standing: bool = False
    valid_from: dt.date | None = None
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    importance: float | None = None
    repeats: str | None = None
    replaces: str | None = None
    related: tuple[str, ...] = ()


@dataclass(frozen=True)
class Summary:
    """A conversation in brief. Every item is one line."""

    title: str
    overview: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    preferences: tuple[str, ...] = ()
    # A coding session has these in place of the lists above: each heading with its items.
    sections: tuple[tuple[str, tuple[str, ...]], ...] = ()


@dataclass(eq=False)
class StoredFact:
    """A stored fact. It held from `start` until `end`, in epoch seconds."""

    note: NoteInfo
    text: str
    start: float
    end: float = inf
    confirmed: tuple[dt.date, ...] = ()


def format_summary(summary: Summary) -> str:
    sections = {
        "Summary": summary.overview,
        "Topics": [", ".join(summary.topics)] if summary.topics else [],
        "Decisions": summary.decisions,
        "Action items": summary.actions,
        "Preferences": summary.preferences,
        **dict(summary.sections),
    }
    written = []
    for heading, items in sections.items():
        if items:
            lines = "".join(f"- {without_remote_images(one_line(item))}\n" for item in items)
            written.append(f"## {heading}\n{lines}")
    return "\n".join(written)
