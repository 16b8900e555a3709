"""The layers pass these values to each other.

A `date` may be a `datetime`, with or without a zone.
"""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

NOTE_TYPES = ("core", "fact", "procedure", "episode", "session", "transcript", "document", "note")
STATEMENT_TYPES = ("fact", "procedure", "episode")
ADDABLE_TYPES = (*STATEMENT_TYPES, "core", "note", "document")
SPOKEN_ROLES = ("user", "assistant")
ACTION_ROLE = "action"
# The sources whose conversations are work with a coding agent.
WORK_FORMATS = ("claude-code", "codex", "gemini-cli", "opencode", "copilot", "aider")
USUAL_CONFIDENCE = 0.8

# Is called with how much is done, and how much there is.
OnProgress = Callable[[int, int], None]


class HasPath(Protocol):
    """A `Note`, a `Hit` or an `Added` names its note by its `path`."""

    @property
    def path(self) -> str: ...


# A note itself, or its path, its id, or a unique start of its file name or id.
NoteRef = str | os.PathLike[str] | HasPath


class Problem(NamedTuple):
    """A problem says what is wrong with one file, and how to repair it.

    `severity` is "error", "warning", or "info" when nothing needs repair.
    """

    path: str
    line: int | None
    message: str
    remedy: str
    severity: str = "warning"


class Turn(NamedTuple):
    """A turn is one message of a transcript. With `is_json`, it is JSON and is never recalled."""

    id: str
    role: str
    text: str
    name: str | None = None
    time: dt.date | None = None
    is_json: bool = False
    line: int = 0


class Action(NamedTuple):
    """An action is something that a coding agent did. `vault/actions.py` lists the kinds.

    Only a command has a `description`, and only a failed one has an excerpt of its `error`.
    """

    kind: str
    text: str
    description: str = ""
    error: str = ""


class NoteInfo(NamedTuple):
    """This holds a note's metadata as flat values that the index can store.

    Dates are ISO 8601, and `tags` is separated by spaces.
    """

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
    confidence: float = USUAL_CONFIDENCE
    project: str | None = None
    project_root: str | None = None
    user: str | None = None
    agent: str | None = None
    conversation: str | None = None
    speaker: str | None = None
    is_work: bool = False
    branch: str | None = None


@dataclass(frozen=True)
class Recalled:
    """This is one passage of a context. Pass its `key` in `exclude` to avoid getting it twice."""

    path: str
    line: int
    title: str
    type: str
    date: dt.date | None
    score: float
    text: str
    speaker: str | None
    pinned: bool
    outdated: bool
    key: str


@dataclass(frozen=True)
class Context:
    """A context is the memory recalled for one prompt.

    `text` is the block to put in the prompt, and may be empty. `elsewhere` counts the matches that
    belong to other projects.
    """

    text: str = ""
    tokens: int = 0
    parts: tuple[Recalled, ...] = ()
    explanation: tuple[str, ...] = ()
    elsewhere: int = 0

    def with_prompt(self, prompt: str) -> str:
        """Return the block followed by the prompt, for a model that takes one text."""
        return f"{self.text}\n{prompt}" if self.text else prompt
