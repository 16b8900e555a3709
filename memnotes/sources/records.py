"""The records that readers yield."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass

from memnotes.model import SPOKEN_ROLES


@dataclass(frozen=True)
class Message:
    """What a user or an assistant said, or an action, whose kind is then the `name`.

    `key` is the source's own id for it, if it has a stable one. `folders` holds the folder in
    which it was said, and then any others that the agent worked in meanwhile.
    The last three fields let a turn keep the id that it has in a transcript without actions.
    """

    role: str
    text: str
    name: str | None = None
    time: dt.date | None = None
    key: str | None = None
    folders: tuple[str, ...] = ()
    git_branch: str | None = None
    # The user typed this into a tool's dialogue or after a slash command, not as a prompt.
    is_aside: bool = False
    # Only asides stand between this reply and the one before it.
    resumes_reply: bool = False
    # The whole prompt, for a plan or another agent's message that the host sent as the user's.
    sent_as: str | None = None


@dataclass(frozen=True)
class Conversation:
    """The messages that the user kept. `rewound` holds those that were taken back."""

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
    # True for a fork that may open with a copy of its parent, in messages that have no keys.
    replays_parent: bool = False
    # How many of its records were skipped because they could not be understood.
    not_understood: int = 0

    @property
    def spoken(self) -> list[Message]:
        """List the messages that are not actions."""
        return [message for message in self.messages if message.role in SPOKEN_ROLES]


@dataclass(frozen=True)
class ForeignMemory:
    """Another tool's memory. Its `key` is the same on any machine and at any path."""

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
    """A file's text as Markdown. Each page of a PDF opens with `## Page N`."""

    format: str
    name: str
    text: str
    title: str | None = None
    date: dt.date | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Skipped:
    """Something that was left out. `failed` is true if the cause is bad input."""

    source: str
    reason: str
    failed: bool = False


Record = Conversation | ForeignMemory | Document | Skipped
