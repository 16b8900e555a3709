"""What a reader yields."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass


@dataclass(frozen=True)
class Message:
    """What a person ("user") or an assistant said. `key` is the source's own id for it, if it has a stable one."""

    role: str
    text: str
    name: str | None = None
    time: dt.date | None = None
    key: str | None = None


@dataclass(frozen=True)
class Conversation:
    """The branch that the user kept. `rewound` holds messages that the source says were taken back."""

    format: str
    messages: tuple[Message, ...]
    id: str | None = None
    title: str | None = None
    date: dt.date | None = None
    cwd: str | None = None
    remote: str | None = None
    rewound: tuple[Message, ...] = ()
    # True where a fork copies messages, keys and all, into a conversation with another id.
    forks_share_keys: bool = False


@dataclass(frozen=True)
class ForeignMemory:
    """Another tool's memory. `key` is the same on any machine and at any path; links stay `[[links]]` in the text."""

    format: str
    key: str
    text: str
    type: str = "fact"
    title: str | None = None
    date: dt.date | None = None
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    expires: dt.date | None = None
    cwd: str | None = None
    user: str | None = None
    agent: str | None = None


@dataclass(frozen=True)
class Document:
    """A file's text as Markdown. `name` is its base name; each page of a PDF opens with `## Page N`."""

    format: str
    name: str
    text: str
    title: str | None = None
    date: dt.date | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Skipped:
    """Something left out. `failed` marks bad input, as against a thing that is rightly not a memory."""

    source: str
    reason: str
    failed: bool = False


Record = Conversation | ForeignMemory | Document | Skipped
