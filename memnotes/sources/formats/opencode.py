"""Reads OpenCode's SQLite database, read-only and one session at a time."""

from __future__ import annotations

import datetime as dt
import os
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from memnotes.errors import InputError
from memnotes.model import Action
from memnotes.sources.fields import (
    Item,
    child,
    children,
    flag,
    kind,
    listed,
    parsed,
    string,
    text_blocks,
    when,
)
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source
from memnotes.sources.turns import say, settle
from memnotes.sources.work.shell import command_actions
from memnotes.sources.work.steps import CallReader, arrange, patch_edits, required, to_do
from memnotes.vault import actions

if TYPE_CHECKING:
    import sqlite3

FORMAT = "opencode"

_SQLITE_HEADER = b"SQLite format 3\0"
_OWN_COLUMN = b"time_compacting"
# A session with a parent is a sub-agent's.
_SESSIONS = """SELECT id, title, directory, time_created, revert FROM session
    WHERE parent_id IS NULL ORDER BY time_created, id"""
_MESSAGES = """SELECT id, time_created, data FROM message
    WHERE session_id = ? ORDER BY time_created, id"""
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
_FEEDBACK = "this specific tool call with the following feedback: "
_TASK_RESULT = re.compile(r"<task_result>(.*)</task_result>", re.DOTALL)
# `opencode run` puts quotation marks around a prompt that has a space.
_QUOTED_PROMPT = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)


def recognises(source: Source) -> bool:
    is_ours = source.name.startswith("opencode") or _OWN_COLUMN in source.head
    return source.head.startswith(_SQLITE_HEADER) and is_ours


def read(source: Source) -> Iterator[Record]:
    import sqlite3

    if source.path is None:
        raise InputError("a database cannot be read from a pipe or an archive; give its path")
    try:
        with closing(_open(source.path)) as database:
            for row in database.execute(_SESSIONS).fetchall():
                yield settle(source, partial(_conversation, database, dict(row)), row["id"])
    except sqlite3.Error as error:
        raise InputError(f"it is not an OpenCode database, or is damaged ({error})") from None


def _open(path: Path) -> sqlite3.Connection:
    """Open it for reading. In a read-only folder, SQLite must be told that nobody writes to it."""
    import sqlite3

    path = path.resolve()
    can_share = os.access(path.parent, os.W_OK) or os.path.exists(f"{path}-wal")
    mode = "mode=ro" if can_share else "immutable=1"
    database = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)
    database.row_factory = sqlite3.Row
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def _conversation(database: sqlite3.Connection, session: Item) -> Conversation:
    undone_from = string(parsed(session["revert"]), "messageID")
    calls = CallReader()
    kept: list[Message | None] = []
    rewound: list[Message | None] = []
    steps = kept
    for row in database.execute(_MESSAGES, (session["id"],)):
        if row["id"] == undone_from:
            steps = rewound
        parts = (parsed(data) for (data,) in database.execute(_PARTS, (row["id"],)))
        steps += _steps(dict(row), parts, calls)
    title = string(session, "title") or ""
    if title.startswith("New session - "):
        title = ""
    return Conversation(
        FORMAT,
        arrange(kept),
        string(session, "id"),
        title or None,
        when(session, "time_created"),
        string(session, "directory"),
        rewound=arrange(rewound),
        forks_share_keys=True,
        not_understood=calls.not_understood,
    )


def _steps(row: Item, parts: Iterator[Item], calls: CallReader) -> Iterator[Message | None]:
    """Read one message. Its time is its key, as a fork's copies keep the time but not the id."""
    message, key, time = parsed(row["data"]), str(row["time_created"]), when(row, "time_created")
    if not message:
        calls.not_understood += 1
    if message.get("summary") is True:
        return
    for part in parts:
        if not part:
            calls.not_understood += 1
        elif kind(part) == "text":
            yield _said(kind(message, "role"), part, time, key)
        elif kind(part) == "tool":
            words, call_key = _typed_words(part), f"{key}:{string(part, 'callID')}"
            yield from calls.read(words, partial(_actions_of, part), time, call_key)


def _said(role: str, part: Item, time: dt.date | None, key: str) -> Message | None:
    is_being_written = child(part, "time").keys() == {"start"}
    if is_being_written or flag(part, "synthetic") or flag(part, "ignored"):
        return None
    text = string(part, "text") or ""
    if role == "user" and (quoted := _QUOTED_PROMPT.fullmatch(text)):
        text = quoted[1].replace('\\"', '"')
    return say(role, text, time, key)


def _typed_words(part: Item) -> str:
    state = child(part, "state")
    if part.get("tool") == "question" and kind(state, "status") == "completed":
        answers = listed(child(state, "metadata").get("answers"))
        return "\n".join(text for answer in answers for text in text_blocks(answer))
    return (string(state, "error") or "").partition(_FEEDBACK)[2]


def _actions_of(part: Item) -> list[Action]:
    name, state = part.get("tool"), child(part, "state")
    given, output = child(state, "input"), string(state, "output") or ""
    if kind(state, "status") != "completed":
        return []
    if name == "bash":
        failed = string(child(state, "metadata"), "exit") not in (None, "0")
        description = string(given, "description") or ""
        return command_actions(required(given, "command"), description, output, failed=failed)
    if name in ("edit", "multiedit", "write"):
        return [Action(actions.EDIT, required(given, "filePath"))]
    if name in ("apply_patch", "patch"):
        return patch_edits(required(given, "patchText"))
    if name == "todowrite":
        return [to_do(children(given, "todos"))]
    if name == "task" and (report := _TASK_RESULT.search(output)):
        return [Action(actions.REPORT, report[1])]
    return []
