"""Reads Gemini CLI sessions: one JSON object, or JSON Lines that are a log of changes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial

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
from memnotes.sources.formats import gemini_tools
from memnotes.sources.records import Conversation, Message, Record, Skipped
from memnotes.sources.source import Source
from memnotes.sources.turns import SLASH_COMMAND, say, settle
from memnotes.sources.work.steps import CallReader, arrange, slash_command
from memnotes.text.dates import instant
from memnotes.text.encoding import decode

FORMAT = "gemini-cli"

_REFERENCED_FILES = "--- Content from referenced files ---"
_CANNED_REPLIES = ("Got it. Thanks for the additional context!", "Got it. Thanks for the context!")


def recognises(item: Item) -> bool:
    has_message_keys = "id" in item and "content" in item and "role" not in item
    is_message = has_message_keys and kind(item) in ("user", "gemini")
    return is_message or _is_header(item) or bool(child(item, "$set"))


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    session = _Session()
    for item in items:
        if _is_header(item) and session.meta.get("sessionId") not in (None, item["sessionId"]):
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
        self._done: dict[str, list[Message]] = {}
        self._owner_of_call: dict[str, str] = {}
        self._not_understood: dict[str, int] = {}
        self._first_ids: dict[str, str] = {}
        self._rewound: list[Message] = []
        self._compressed_at: date | None = None

    def apply(self, item: Item) -> None:
        """Apply one record. A `$patch` only trims what the model sees, so it takes nothing back."""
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
            self._arranged(self._messages.items()),
            string(self.meta, "sessionId"),
            string(self.meta, "summary"),
            when(self.meta, "startTime"),
            _project_root(source),
            rewound=tuple(self._rewound),
            not_understood=sum(self._not_understood.values()),
        )
        return settle(source, lambda: conversation)

    def _arranged(self, entries: Iterable[tuple[str, Message | None]]) -> tuple[Message, ...]:
        """Order the messages and actions, without the slash commands that got no answer."""
        steps: list[Message] = []
        command = None
        for key, message in entries:
            if message and message.is_aside:
                command = message
                continue
            found = [*filter(None, [message]), *self._done.get(key, [])]
            is_prompt = bool(message and message.role == "user")
            if command and found and not is_prompt:
                steps.append(command)
            command = None if found else command
            steps += found
        return arrange(steps)

    def _is_part_of_compression(self, item: Item) -> bool:
        """Recognise a compression's snapshot, canned reply and copies, which share one time."""
        time = when(item, "timestamp")
        text = "".join(text_blocks(item.get("content"))).strip()
        if text in _CANNED_REPLIES and kind(item) == "gemini":
            self._compressed_at = time
            self._drop_snapshot()
        elif "$patch" in item:
            self._compressed_at = None
        if not (self._compressed_at and time):
            return False
        return abs(instant(time) - instant(self._compressed_at)) <= 1

    def _drop_snapshot(self) -> None:
        last = next(reversed(self._messages), "")
        message = self._messages.get(last)
        if message and "<state_snapshot>" in message.text:
            self._messages[last] = None

    def _put(self, item: Item) -> None:
        key = string(item, "id") or f"#{len(self._messages)}"
        if key in self._first_ids:
            return
        self._messages[key] = _message(item)
        # A message is written again whenever one of its calls moves on.
        calls = CallReader()
        self._done[key] = []
        for call in children(item, "toolCalls"):
            call_id = string(call, "id")
            if call_id and self._owner_of_call.setdefault(call_id, key) != key:
                continue
            words, describe = gemini_tools.typed_words(call), partial(gemini_tools.actions_of, call)
            time = when(call, "timestamp") or when(item, "timestamp")
            self._done[key] += calls.read(words, describe, time, call_id)
        self._not_understood[key] = calls.not_understood

    def _merge(self, items: list[Item]) -> None:
        """Add what is new, since compression repeats recent turns under new ids."""
        if not items:
            return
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
            removed.append(self._messages.popitem())
            if removed[-1][0] == target:
                break
        self._rewound += self._arranged(reversed(removed))


def _message(item: Item) -> Message | None:
    role = kind(item)
    text = "".join(text_blocks(item.get("displayContent")) or text_blocks(item.get("content")))
    time, key = when(item, "timestamp"), string(item, "id")
    if role == "user":
        text = cut_tags(text, "session_context", "hook_context")
        text = text.partition(_REFERENCED_FILES)[0].strip()
        if text.startswith("<state_snapshot>"):
            return None
        if name := SLASH_COMMAND.match(text):
            return slash_command(name[0].strip(), text[name.end() :].strip(), time, key)
    elif text.strip() in _CANNED_REPLIES:
        return None
    return say(role, text, time, key)


def _project_root(source: Source) -> str | None:
    """Read the project's folder from the file that Gemini CLI keeps beside `chats`."""
    if source.path is None or source.path.absolute().parent.name != "chats":
        return None
    marker = source.path.absolute().parent.parent / ".project_root"
    try:
        if marker.is_file():
            return tidy(decode(marker.read_bytes()).text) or None
    except OSError:
        pass
    return None
