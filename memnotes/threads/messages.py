"""Checking the messages that a caller gives, and changing the texts in them."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from memnotes.errors import InputError
from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.model import SPOKEN_ROLES
from memnotes.text.encoding import unix_lines
from memnotes.text.redact import MARK
from memnotes.text.safe import one_line

RECALLED_TEXT = "[recalled notes, not stored]"
ROLES = (*SPOKEN_ROLES, *shapes.SYSTEM_ROLES, "tool")

# An SDK's response also has an id, usage and more, which no request may hold.
_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "refusal")
_STRUCTURE_KEYS = ("role", "type", "id", "tool_use_id", "tool_call_id", "signature")
_ARGUMENT_KEYS = ("input", "arguments")
# Neither API takes these blocks back. The calls among them are also in "tool_calls".
_LANGCHAIN_ONLY = ("reasoning", "function_call", "tool_call", "tool_call_chunk")
_MAX_DEPTH = 50
_LONGEST_SECRET = 500

# Takes a text and, within a tool's arguments, its key. Returns the text that takes its place.
Rewrite = Callable[[str, str], str]


def from_langchain(given: Any) -> list[Any]:
    """Convert a LangChain message with LangChain's own converter. Anything else stays as it is.

    A message with several tool results becomes several messages.
    """
    # Whoever holds such a message has imported its module.
    langchain = sys.modules.get("langchain_core.messages")
    if langchain is None or not isinstance(given, langchain.BaseMessage):
        return [given]
    try:
        converted = langchain.convert_to_openai_messages([given])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = one_line(str(error), 100)
        raise InputError(f"cannot add this {type(given).__name__}: {cause}") from None
    for message in converted:
        if message["role"] == "tool":
            message.pop("name", None)  # OpenAI's tool messages have no name.
        if isinstance(message["content"], list):
            blocks = message["content"]
            message["content"] = [
                block for block in blocks if block.get("type") not in _LANGCHAIN_ONLY
            ]
    # Tool results must follow their calls directly.
    return sorted(converted, key=lambda message: message["role"] != "tool")


def checked(given: Any) -> Message:
    """Return a message as plain JSON, from a mapping or an SDK's object. Raises InputError."""
    try:
        fields = json.loads(json.dumps(given, default=_plain, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"a message must be made of JSON values ({one_line(str(error), 100)})"
        ) from None
    if not isinstance(fields, dict) or fields.get("role") not in ROLES:
        raise InputError(f'a message needs a "role", one of {", ".join(ROLES)}, and a "content"')
    message = {
        key: value for key, value in fields.items() if key == "content" or (key in _KEYS and value)
    }
    if fault := _fault(message):
        raise InputError(f"cannot add this {message['role']} message: {fault}")

    content = message.get("content")
    if isinstance(content, list):
        message["content"] = [block for block in content if not _is_blank_text(block)]
    if message["role"] == "tool":
        return {**message, "content": message.get("content") or ""}
    if content and isinstance(content, str) and not content.strip():
        message["content"] = None
    if not any(message.get(key) for key in ("content", "tool_calls", "refusal")):
        raise InputError("there is nothing to add: the message is empty")
    return message


def cleaning(clean: Callable[[str], str]) -> Rewrite:
    """Return a rewrite that cleans each text.

    A text that holds no secret stays exactly as it is, since a tool may depend on its spacing.
    """

    def is_changed(text: str, cleaned: str) -> bool:
        return cleaned.strip() != unix_lines(text).strip()

    def rewrite(key: str, text: str) -> str:
        cleaned = clean(text)
        if is_changed(text, cleaned):
            return cleaned or RECALLED_TEXT
        if not key or len(text) > _LONGEST_SECRET or "\n" in text:
            return text
        # "hunter2" is a secret only beside its key.
        pair = f'{key}: "{text}"'
        return MARK if is_changed(pair, clean(pair)) else text

    return rewrite


def rewritten(message: Message, rewrite: Rewrite) -> Message:
    """Return the message with every text rewritten, except its roles, types and ids.

    Thinking is signed, so if any of it would change, all of the message's thinking goes.
    """
    changed: Message = _rewrite_value(message, rewrite, "", in_arguments=False)
    thinking = shapes.blocks_of_type(message, *shapes.THINKING)
    if thinking == shapes.blocks_of_type(changed, *shapes.THINKING):
        return changed
    return shapes.without_thinking(changed)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if not hasattr(value, "model_dump"):
        raise TypeError(f"{type(value).__name__} is not one")
    return value.model_dump(mode="json", exclude_none=True)


def _is_blank_text(block: shapes.Block) -> bool:
    return block["type"] == "text" and not block["text"].strip()


def _fault(message: Message) -> str | None:
    """Return what is wrong with a message, or None."""
    if _is_too_deep(message, _MAX_DEPTH):
        return f"it is nested over {_MAX_DEPTH} deep"
    if not _is_content(message.get("content")):
        return 'its "content" must be text, or a list of blocks that each have a "type"'
    if not all(isinstance(message.get(key, ""), str) for key in ("name", "refusal")):
        return 'its "name" and "refusal" must be text'
    calls = message.get("tool_calls", [])
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        return '"tool_calls" must be a list of calls'

    role = message["role"]
    calls = calls + shapes.blocks_of_type(message, "tool_use")
    results = shapes.blocks_of_type(message, "tool_result")
    needs_assistant = bool(calls) or "refusal" in message
    if (needs_assistant and role != "assistant") or (results and role != "user"):
        return "tool calls come from the assistant, and results from the user or a tool"

    ids = [call.get("id") for call in calls] + [result.get("tool_use_id") for result in results]
    if role == "tool":
        ids.append(message.get("tool_call_id"))
    if not all(name and isinstance(name, str) for name in ids) or len(set(ids)) < len(ids):
        return "each tool call and result needs the call's own id"
    return None


def _is_content(content: Any) -> bool:
    if isinstance(content, list):
        return all(map(_is_block, content))
    return content is None or isinstance(content, str)


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict) or not isinstance(block.get("type"), str):
        return False
    if block["type"] == "text":
        return isinstance(block.get("text"), str)
    return block["type"] != "tool_result" or _is_content(block.get("content"))


def _is_too_deep(value: Any, levels: int) -> bool:
    if levels < 0:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list) and any(_is_too_deep(item, levels - 1) for item in value)


def _rewrite_value(value: Any, rewrite: Rewrite, key: str, *, in_arguments: bool) -> Any:
    if isinstance(value, list):
        return [_rewrite_value(item, rewrite, key, in_arguments=in_arguments) for item in value]
    if isinstance(value, dict):
        if in_arguments:
            return _rewrite_arguments(value, rewrite)
        return _rewrite_fields(value, rewrite)
    if isinstance(value, str):
        return rewrite(key if in_arguments else "", value)
    # A password may be given as a number.
    if in_arguments and type(value) is int and "pass" in key.lower():
        return MARK if rewrite(key, str(value)) == MARK else value
    return value


def _rewrite_fields(fields: Mapping[str, Any], rewrite: Rewrite) -> dict[str, Any]:
    has_encoded_data = fields.get("type") in ("base64", "redacted_thinking")
    changed = {}
    for key, value in fields.items():
        if key in _STRUCTURE_KEYS or (key == "data" and has_encoded_data):
            changed[key] = value
        else:
            changed[key] = _rewrite_value(value, rewrite, key, in_arguments=key in _ARGUMENT_KEYS)
    return changed


def _rewrite_arguments(arguments: Mapping[str, Any], rewrite: Rewrite) -> dict[str, Any]:
    """Rewrite all of a tool's arguments, keys included, since any of them may hold a secret."""
    return {
        rewrite("", key): _rewrite_value(value, rewrite, key, in_arguments=True)
        for key, value in arguments.items()
    }
