"""Reads the plain transcript, and the message lists of OpenAI, Anthropic and LangChain."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from memnotes.errors import InputError
from memnotes.sources.fields import Item, kind, listed, paragraphs, string, text_blocks
from memnotes.sources.jsonstream import END_OF_LIST
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source
from memnotes.sources.turns import ROLES, finish, join_replies, say, settle
from memnotes.text.dates import parse_date

FORMAT = "messages"

_UNSPOKEN_ROLES = ("system", "developer", "tool", "function", "remove")
_SHAPE = 'write it as {"messages": [{"role": "user", "content": "..."}]}'


def recognises(item: Item) -> bool:
    item = _folded(item)
    return _is_message(item) or item.get("messages") == [] or any(map(_is_message, _entries(item)))


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    for number, transcript in enumerate(_transcripts(items), 1):
        which = f"conversation {number}" if number > 1 else None
        yield settle(source, partial(_conversation, transcript), which)


def read_messages(data: Mapping[str, Any] | Sequence[Any]) -> Conversation:
    """Read a plain transcript or a list of messages that is in memory, or raise InputError."""
    transcript = _folded(data) if isinstance(data, Mapping) else {"messages": list(data)}
    entries = [_from_langchain(entry) for entry in listed(transcript.get("messages"))]
    conversation = finish(_conversation({**transcript, "messages": entries or None}))
    if not conversation.messages:
        raise InputError(f"the transcript has no text from a user or an assistant; {_SHAPE}")
    return conversation


def _from_langchain(entry: Any) -> Any:
    """Turn a LangChain message into a plain one. Any other entry stays as it is."""
    if not (hasattr(entry, "type") and hasattr(entry, "content")):
        return entry
    # The type of a piece of a streamed message is its class's name, such as "AIMessageChunk".
    role = getattr(entry, "role", None) or str(entry.type).removesuffix("MessageChunk")
    return {"role": role, "content": entry.content, "name": getattr(entry, "name", None)}


def _transcripts(items: Iterator[Item]) -> Iterator[Item]:
    """Yield each transcript. Loose messages make one transcript, up to the end of their list."""
    loose: list[Item] = []
    for item in items:
        fields = _folded(item)
        if loose and (item is END_OF_LIST or "messages" in fields):
            yield {"messages": loose}
            loose = []
        if "messages" in fields:
            yield fields
        elif _is_message(fields):
            # Only the prose is held until the list ends, as tool data may be most of the file.
            text = _text(fields) if kind(fields, "role") in ROLES else None
            loose.append({**fields, "content": text, "tool_calls": None})
    if loose:
        yield {"messages": loose}


def _conversation(transcript: Item) -> Conversation:
    entries = list(_entries(transcript))
    if transcript.get("messages") != [] and not any(map(_is_message, entries)):
        raise InputError(f"no message has a role and content; {_SHAPE}")
    messages = join_replies(_message(entry, number) for number, entry in enumerate(entries, 1))
    strange = {kind(entry, "role") for entry in entries} - {*ROLES, *_UNSPOKEN_ROLES, ""}
    if strange and not any(message.role == "user" for message in messages):
        raise InputError(
            f"{min(strange)[:40]!r} is not a role; "
            'use "user" or "assistant", and "name" for the speaker'
        )
    date = _date(transcript, ("date", "created_at", "created"), "its date")
    return Conversation(
        FORMAT, messages, string(transcript, "id"), string(transcript, "title"), date
    )


def _message(entry: Item, number: int) -> Message | None:
    role = kind(entry, "role")
    if role not in ROLES:
        return None
    time = _date(
        entry, ("time", "timestamp", "created_at", "date"), f"the time of message {number}"
    )
    return say(role, _text(entry), time, name=string(entry, "name"))


def _text(entry: Item) -> str:
    return paragraphs(text_blocks(entry.get("content", entry.get("parts", entry.get("text")))))


def _date(item: Item, keys: tuple[str, ...], what: str) -> dt.date | None:
    for key in keys:
        value = item.get(key)
        if value is not None and str(value).strip():
            try:
                return parse_date(value)
            except InputError as error:
                raise InputError(f"{what}: {error}") from None
    return None


def _entries(transcript: Item) -> Iterator[Item]:
    return (
        _folded(entry) for entry in listed(transcript.get("messages")) if isinstance(entry, Mapping)
    )


def _is_message(item: Item) -> bool:
    role = kind(item, "role")
    if role in ROLES:
        return any(key in item for key in ("content", "parts", "text"))
    return bool(role) and "content" in item


def _folded(item: Item) -> Item:
    """Put the keys in lower case, since people write this format by hand."""
    return {str(key).strip().lower(): value for key, value in item.items()}
