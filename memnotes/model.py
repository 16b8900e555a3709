"""The values that the layers pass to each other. A `date` may be a `datetime`, with or without a zone."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

NOTE_TYPES = ("core", "fact", "procedure", "episode", "session", "transcript", "document", "note")
STATEMENT_TYPES = ("fact", "procedure", "episode")
SPOKEN_ROLES = ("user", "assistant")


class Problem(NamedTuple):
    """Something wrong with one file. `severity` is "error" or "warning"."""

    path: str
    line: int | None
    message: str
    remedy: str
    severity: str = "warning"


class Turn(NamedTuple):
    """One stored turn of a transcript. With `is_json`, the text is JSON, and is never recalled."""

    id: str
    role: str
    text: str
    name: str | None = None
    time: dt.date | None = None
    is_json: bool = False
    line: int = 0


class NoteInfo(NamedTuple):
    """What a note's file says of it, flat enough to index. Dates are ISO 8601, and `tags` is separated by spaces."""

    path: str
    id: str
    type: str
    title: str
    date: str | None = None
    tags: str = ""
    valid_from: str | None = None
    valid_to: str | None = None
    expires: str | None = None
    pinned: bool = False
    pinned_by: str | None = None
    standing: bool = False
    forgotten: bool = False
    edited: bool = False
    importance: float = 0.5
    confidence: float = 1.0
    project: str | None = None
    project_root: str | None = None
    user: str | None = None
    agent: str | None = None
    conversation: str | None = None
    speaker: str | None = None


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
    confidence: float = 1.0
    confirmations: int = 0
    successes: int = 0
    failures: int = 0
    project: str | None = None
    user: str | None = None
    agent: str | None = None
    frontmatter: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
