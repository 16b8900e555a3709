"""Gemini CLI sessions: one JSON object, or JSON Lines that are replayed as a log of changes."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from memnotes.sources.fields import (
    Item,
    child,
    children,
    cut_tags,
    kind,
    string,
    text_blocks,
    tidy,
    when,
)
from memnotes.sources.records import Conversation, Message, Record, Skipped
from memnotes.sources.source import Source
from memnotes.sources.turns import SLASH_COMMAND, join_replies, say, settle
from memnotes.text.dates import instant
from memnotes.text.encoding import decode

FORMAT = "gemini-cli"

_REFERENCED_FILES = "--- Content from referenced files ---"
_CANNED_REPLIES = ("Got it. Thanks for the additional context!", "Got it. Thanks for the context!")


def recognises(item: Item) -> bool:
    is_message = (
        kind(item) in ("user", "gemini")
        and "id" in item
        and "content" in item
        and "role" not in item
    )
    return is_message or _is_header(item) or bool(child(item, "$set"))


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    session = _Session()
    for item in items:
        if (
            _is_header(item)
            and session.meta.get("sessionId", item["sessionId"]) != item["sessionId"]
        ):
            yield session.record(source)
            session = _Session()
        session.apply(item)
    yield session.record(source)


def _is_header(item: Item) -> bool:
    return "sessionId" in item and ("projectHash" in item or "startTime" in item)


class _Session:
    def __init__(self) -> None:
        self.meta: dict[str, object] = {}
        # Every id is kept, also without a message, as a rewind may name any of them.
        self._messages: dict[str, Message | None] = {}
        self._first_ids: dict[str, str] = {}
        self._rewound: list[Message] = []
        self._compressed_at: date | None = None

    def apply(self, item: Item) -> None:
        if "$rewindTo" in item:
            self._rewind(string(item, "$rewindTo") or "")
        elif changes := item if _is_header(item) else child(item, "$set"):
            self.meta.update({key: value for key, value in changes.items() if key != "messages"})
            self._merge(children(changes, "messages"))
        elif self._is_part_of_compression(item):
            self._merge([item])
        else:
            self._put(item)

    def record(self, source: Source) -> Record:
        if kind(self.meta, "kind") == "subagent":
            return Skipped(source.label, "it is a subagent's session")
        conversation = Conversation(
            FORMAT,
            join_replies(self._messages.values()),
            string(self.meta, "sessionId"),
            string(self.meta, "summary"),
            when(self.meta, "startTime"),
            _project_root(source),
            rewound=tuple(self._rewound),
        )
        return settle(source, lambda: conversation)

    def _is_part_of_compression(self, item: Item) -> bool:
        """Newer versions log it as plain messages: a snapshot, a canned reply, then copies, all with one time."""
        if (
            "".join(text_blocks(item.get("content"))).strip() in _CANNED_REPLIES
            and kind(item) == "gemini"
        ):
            self._compressed_at = when(item, "timestamp")
            snapshot = next(reversed(self._messages), None)
            if (
                snapshot
                and (message := self._messages[snapshot])
                and "<state_snapshot>" in message.text
            ):
                self._messages[snapshot] = None
        elif "$patch" in item:
            self._compressed_at = None
        time = when(item, "timestamp")
        return bool(
            self._compressed_at and time and abs(instant(time) - instant(self._compressed_at)) <= 1
        )

    def _put(self, item: Item) -> None:
        key = string(item, "id")
        if key not in self._first_ids:
            self._messages[key or f"#{len(self._messages)}"] = _message(item)

    def _merge(self, items: list[Item]) -> None:
        """Compression repeats recent turns under new ids, and leaves out older ones that were still said."""
        known = {
            (message.role, message.text): key for key, message in self._messages.items() if message
        }
        for item in items:
            key, message = string(item, "id"), _message(item)
            if key in self._messages:
                continue
            if key and message and (first := known.get((message.role, message.text))):
                self._first_ids[key] = first
            else:
                self._put(item)

    def _rewind(self, target: str) -> None:
        target = self._first_ids.get(target, target)
        removed = []
        while self._messages:
            key, message = self._messages.popitem()
            removed.append(message)
            if key == target:
                break
        self._rewound += join_replies(reversed(removed))


def _message(item: Item) -> Message | None:
    role = kind(item)
    text = "".join(text_blocks(item.get("displayContent")) or text_blocks(item.get("content")))
    if role == "user":
        text = (
            cut_tags(text, "session_context", "hook_context")
            .partition(_REFERENCED_FILES)[0]
            .strip()
        )
        if text.startswith("<state_snapshot>") or SLASH_COMMAND.match(text):
            return None
    elif text.strip() in _CANNED_REPLIES:
        return None
    return say(role, text, when(item, "timestamp"), string(item, "id"))


def _project_root(source: Source) -> str | None:
    if source.path is None or (folder := source.path.absolute().parent).name != "chats":
        return None
    marker = folder.parent / ".project_root"
    try:
        return tidy(decode(marker.read_bytes()).text) or None if marker.is_file() else None
    except OSError:
        return None
