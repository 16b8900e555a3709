"""A thread's messages as a transcript's turns, and back.

A plain message is one text turn. Any other is a json turn, in which `mn_turn` stands for each text that was
spoken. That text is a turn of its own, so that it is recalled, forgotten and purged like any other.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from memnotes.errors import InputError
from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.model import SPOKEN_ROLES, Turn
from memnotes.text.dates import now
from memnotes.text.encoding import unix_lines
from memnotes.text.redact import MARK
from memnotes.text.safe import one_line
from memnotes.threads.window import StoredMessage
from memnotes.vault import names, transcript

RECALLED_TEXT = "[recalled notes, not stored]"

_ROLES = (*SPOKEN_ROLES, *shapes.SYSTEM_ROLES, "tool")
# An SDK's response also has an id, usage and more, which no request may hold.
_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "refusal")
_STRUCTURE = ("role", "type", "id", "tool_use_id", "tool_call_id", "signature", "mn_turn")
_ARGUMENTS = ("input", "arguments")
_REFERENCE = "mn_turn"
_MAX_DEPTH = 50
_LONGEST_SECRET = 500

# From a key and its text to the text that takes its place.
Rewrite = Callable[[str, str], str]


def checked(given: Any) -> Message:
    """A message as plain JSON, from a mapping or an SDK's object. Raises InputError."""
    try:
        fields = json.loads(json.dumps(given, default=_plain, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"a message must be made of JSON values ({one_line(str(error), 100)})"
        ) from None
    if not isinstance(fields, dict) or fields.get("role") not in _ROLES:
        raise InputError(f'a message needs a "role", one of {", ".join(_ROLES)}, and a "content"')
    message = {
        key: value for key, value in fields.items() if key in _KEYS and (value or key == "content")
    }
    if fault := _fault(message):
        raise InputError(f"cannot add this {message['role']} message: {fault}")
    if isinstance(content := message.get("content"), list):
        message["content"] = [
            block for block in content if block["type"] != "text" or block["text"].strip()
        ]
    elif content and not content.strip() and message["role"] != "tool":
        message["content"] = None
    if message["role"] == "tool":
        return {**message, "content": message.get("content") or ""}
    if not any(map(message.get, ("content", "tool_calls", "refusal"))):
        raise InputError("there is nothing to add: the message is empty")
    return message


def cleaning(clean: Callable[[str], str]) -> Rewrite:
    """Text that holds no secret stays exactly as it is, since a tool may depend on its spacing."""

    def rewrite(key: str, text: str) -> str:
        cleaned = clean(text)
        if cleaned.strip() != unix_lines(text).strip():
            return cleaned or RECALLED_TEXT
        # "hunter2" is a secret only beside its key.
        pair = f'{key}: "{text}"'
        is_secret = (
            key
            and len(text) <= _LONGEST_SECRET
            and "\n" not in text
            and clean(pair) != unix_lines(pair).strip()
        )
        return MARK if is_secret else text

    return rewrite


def rewritten(message: Message, rewrite: Rewrite) -> Message:
    """With every text changed but those that hold it together. Thinking is signed, so it stays whole or goes."""
    changed: Message = _walk(message, rewrite, "", False)
    if isinstance(message.get("content"), list):
        pairs = zip(message["content"], changed["content"], strict=True)
        changed["content"] = [
            new for old, new in pairs if old["type"] not in shapes.THINKING or new == old
        ]
    return changed


def turns_of(message: Message) -> list[Turn]:
    """Ids are random, so that two machines which append to one thread never choose the same."""
    role, content, time = message["role"], message.get("content"), now()
    turns: list[Turn] = []

    def add(role: str, text: str, *, is_json: bool = False) -> str:
        turn_id = names.random_id()[: transcript.TURN_ID_LENGTH]
        turns.append(
            Turn(turn_id, role, unix_lines(text).strip(), message.get("name"), time, is_json)
        )
        return turn_id

    def without(holder: Message, key: str) -> Message:
        return {
            **{name: value for name, value in holder.items() if name != key},
            _REFERENCE: add(role, holder[key]),
        }

    if isinstance(content, str) and message.keys() <= {"role", "content", "name"}:
        add(role, content)
        return turns
    if role in SPOKEN_ROLES and content and isinstance(content, str):
        message = without(message, "content")
    elif role in SPOKEN_ROLES and content:
        message = {
            **message,
            "content": [without(b, "text") if b["type"] == "text" else b for b in content],
        }
    text = json.dumps(message, ensure_ascii=False).encode(errors="replace").decode()
    add("tool" if shapes.results_in(message) else role, text, is_json=True)
    return turns


def messages_of(turns: Sequence[Turn]) -> list[StoredMessage]:
    """A json turn that was edited beyond use is passed over, and the text beside it stands alone."""
    texts = {turn.id: turn.text for turn in turns if not turn.is_json and turn.text.strip()}
    read = {
        turn.id: _from_json(turn, texts) for turn in turns if turn.is_json and turn.role in _ROLES
    }
    within = {turn for said in read.values() if said for turn in said.turns}
    found = []
    for turn in turns:
        if said := read.get(turn.id):
            found.append(said)
        elif (
            turn.id in texts
            and turn.id not in within
            and turn.role in (*SPOKEN_ROLES, *shapes.SYSTEM_ROLES)
        ):
            name = {"name": turn.name} if turn.name else {}
            found.append(
                StoredMessage({"role": turn.role, "content": turn.text, **name}, (turn.id,))
            )
    return found


def _from_json(turn: Turn, texts: Mapping[str, str]) -> StoredMessage | None:
    used = []

    def filled(holder: Any, key: str) -> Any:
        if isinstance(holder, dict) and _REFERENCE in holder:
            used.append(str(holder.pop(_REFERENCE)))
            holder[key] = texts.get(used[-1], "")
        return holder

    with suppress(ValueError, RecursionError, InputError):
        message = filled(json.loads(turn.text), "content")
        if isinstance(message, dict) and isinstance(message.get("content"), list):
            message["content"] = [filled(block, "text") for block in message["content"]]
        return StoredMessage(checked(message), (*used, turn.id))
    return None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if not hasattr(value, "model_dump"):
        raise TypeError(f"{type(value).__name__} is not one")
    return value.model_dump(mode="json", exclude_none=True)


def _fault(message: Message) -> str | None:
    content, calls, role = message.get("content"), message.get("tool_calls", []), message["role"]
    if _is_too_deep(message, _MAX_DEPTH):
        return f"it is nested over {_MAX_DEPTH} deep"
    if not _is_content(content):
        return 'its "content" must be text, or a list of blocks that each have a "type"'
    if not all(isinstance(message.get(key, ""), str) for key in ("name", "refusal")):
        return 'its "name" and "refusal" must be text'
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        return '"tool_calls" must be a list of calls'
    uses, results = (
        [b for b in shapes.blocks_of(content) if b["type"] == kind]
        for kind in ("tool_use", "tool_result")
    )
    if ((calls or uses or "refusal" in message) and role != "assistant") or (
        results and role != "user"
    ):
        return "tool calls come from the assistant, and results from the user or a tool"
    ids = [call.get("id") for call in calls + uses] + [
        result.get("tool_use_id") for result in results
    ]
    ids += [message.get("tool_call_id")] if role == "tool" else []
    if not all(name and isinstance(name, str) for name in ids) or len(set(ids)) < len(ids):
        return "each tool call and result needs the call's own id"
    return None


def _is_content(content: Any) -> bool:
    if not isinstance(content, list):
        return content is None or isinstance(content, str)
    return all(
        isinstance(block, dict)
        and isinstance(block.get("type"), str)
        and (block["type"] != "text" or isinstance(block.get("text"), str))
        and (block["type"] != "tool_result" or _is_content(block.get("content")))
        for block in content
    )


def _is_too_deep(value: Any, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_is_too_deep(item, levels - 1) for item in items)


def _walk(value: Any, rewrite: Rewrite, key: str, in_arguments: bool) -> Any:
    """Within a tool's arguments no key is structure, and the keys themselves are anyone's text."""
    if isinstance(value, list):
        return [_walk(item, rewrite, key, in_arguments) for item in value]
    if isinstance(value, dict):
        is_encoded = value.get("type") in ("base64", "redacted_thinking")
        kept = () if in_arguments else (*_STRUCTURE, *["data"] * is_encoded)
        return {
            rewrite("", name) if in_arguments else name: (
                item
                if name in kept
                else _walk(item, rewrite, name, in_arguments or name in _ARGUMENTS)
            )
            for name, item in value.items()
        }
    if isinstance(value, str):
        return rewrite(key if in_arguments else "", value)
    is_pin = (
        in_arguments
        and type(value) is int
        and rewrite(key, str(value)) == MARK
        and "pass" in key.lower()
    )
    return MARK if is_pin else value
