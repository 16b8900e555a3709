"""A thread's messages as a transcript's turns, and back.

A plain message is one text turn. Any other message is a json turn, in which `mn_turn` stands for
each spoken text. That text is a turn of its own, so that it is recalled, forgotten and purged like
any other.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from memnotes.errors import InputError
from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.model import SPOKEN_ROLES, Turn
from memnotes.text.dates import now
from memnotes.text.encoding import unix_lines
from memnotes.threads.messages import ROLES, checked
from memnotes.threads.steps import StoredMessage
from memnotes.threads.thinking import has_thinking
from memnotes.vault import names, transcript

_TEXT_KEY = "mn_turn"
_REQUEST_KEY = "mn_request"


def new_turn(role: str, text: str = "", name: str | None = None, *, is_json: bool = False) -> Turn:
    """Make a turn. Its id is random, so two machines can add to one thread without a clash."""
    turn_id = names.random_id()[: transcript.TURN_ID_LENGTH]
    return Turn(turn_id, role, text, name, now(), is_json)


def turns_of(message: Message, request: str | None = None) -> list[Turn]:
    """Return the turns that store a message. `request` is the digest of what it answered."""
    role, name, content = message["role"], message.get("name"), message.get("content")
    if isinstance(content, str) and message.keys() <= {"role", "content", "name"}:
        return [new_turn(role, unix_lines(content).strip(), name)]
    turns = []

    def with_text_moved_out(holder: Message, key: str) -> Message:
        turns.append(new_turn(role, unix_lines(holder[key]).strip(), name))
        others = {other: value for other, value in holder.items() if other != key}
        return {**others, _TEXT_KEY: turns[-1].id}

    record = dict(message)
    if role in SPOKEN_ROLES and content:
        if isinstance(content, str):
            record = with_text_moved_out(message, "content")
        else:
            record["content"] = [
                with_text_moved_out(block, "text") if block["type"] == "text" else block
                for block in content
            ]
    if request and has_thinking(message):
        record[_REQUEST_KEY] = request
    # UTF-8 cannot hold a lone surrogate.
    text = json.dumps(record, ensure_ascii=False).encode(errors="replace").decode()
    json_role = "tool" if shapes.results_in(message) else role
    return [*turns, new_turn(json_role, text, name, is_json=True)]


def messages_of(turns: Sequence[Turn]) -> list[StoredMessage]:
    """Return the messages that turns store.

    A json turn that was edited beyond use is passed over, and its text turns stand alone.
    """
    texts = {turn.id: turn.text for turn in turns if not turn.is_json and turn.text.strip()}
    from_json = {}
    for turn in turns:
        if turn.is_json and turn.role in ROLES and (stored := _read_json(turn, texts)):
            from_json[turn.id] = stored
    used = {turn_id for stored in from_json.values() for turn_id in stored.turns}

    found = []
    for turn in turns:
        is_message = turn.role in (*SPOKEN_ROLES, *shapes.SYSTEM_ROLES)
        if turn.id in from_json:
            found.append(from_json[turn.id])
        elif is_message and turn.id in texts and turn.id not in used:
            message = {"role": turn.role, "content": turn.text}
            if turn.name:
                message["name"] = turn.name
            found.append(StoredMessage(message, (turn.id,)))
    return found


def _read_json(turn: Turn, texts: Mapping[str, str]) -> StoredMessage | None:
    text_ids = []

    def put_text_back(holder: Any, key: str) -> None:
        if isinstance(holder, dict) and _TEXT_KEY in holder:
            text_ids.append(str(holder.pop(_TEXT_KEY)))
            holder[key] = texts.get(text_ids[-1], "")

    try:
        record = json.loads(turn.text)
        put_text_back(record, "content")
        if isinstance(record, dict) and isinstance(record.get("content"), list):
            for block in record["content"]:
                put_text_back(block, "text")
        message = checked(record)
    except (ValueError, RecursionError, InputError):
        return None
    return StoredMessage(message, (*text_ids, turn.id), record.get(_REQUEST_KEY))
