"""Messages in the shapes of Anthropic's and OpenAI's APIs.

Every function here reads either shape. A message that already has the wanted shape is kept.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from memnotes.text.tokens import estimate_tokens

Message = dict[str, Any]
Block = dict[str, Any]

SYSTEM_ROLES = ("system", "developer")
THINKING = ("thinking", "redacted_thinking")

_MESSAGE_TOKENS = 5
# What an API charges for a picture does not follow from its bytes; this is about the most for one.
_IMAGE_TOKENS = 1600
_FILE_CHARS_PER_TOKEN = 20
_OPENAI_ONLY = ("input_audio", "file")
_CALL_ID_KEYS = {"tool_use": "id", "tool_result": "tool_use_id"}
_DATA_URL = re.compile(r"data:([\w/.+-]+);base64,")


def blocks_of(content: Any) -> list[Block]:
    """Return a message's content as a list of blocks, also if it is plain text or empty."""
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def blocks_of_type(message: Mapping[str, Any], *types: str) -> list[Block]:
    return [block for block in blocks_of(message.get("content")) if block["type"] in types]


def text_of(message: Mapping[str, Any]) -> str:
    """Return what was said, without tool calls and results."""
    return _joined_text(blocks_of(message.get("content")))


def calls_in(message: Message) -> list[Block]:
    """Return the message's tool calls, as Anthropic's blocks."""
    return blocks_of_type(message, "tool_use") + _converted_calls(message)


def results_in(message: Message) -> list[Block]:
    """Return the message's tool results, as Anthropic's blocks."""
    if message["role"] != "tool":
        return blocks_of_type(message, "tool_result")
    call_id = message["tool_call_id"]
    return [{"type": "tool_result", "tool_use_id": call_id, "content": message["content"]}]


def without_thinking(message: Message) -> Message:
    if not blocks_of_type(message, *THINKING):
        return message
    content = [block for block in message["content"] if block["type"] not in THINKING]
    return {**message, "content": content}


def tokens_of(message: Message) -> int:
    """Return a cautious count of tokens that holds for both shapes."""
    if isinstance(message.get("content"), str) and message.keys() == {"role", "content"}:
        return _MESSAGE_TOKENS + estimate_tokens(message["content"])
    return _MESSAGE_TOKENS + max(_tokens(_to_anthropic(message)), _tokens(_to_openai(message)))


def for_anthropic(messages: Iterable[Message]) -> list[Message]:
    """Convert messages. All results of one round of calls go in one message, ahead of any text."""
    shaped: list[Message] = []
    for message in map(_to_anthropic, messages):
        is_user_blocks = message["role"] == "user" and isinstance(message["content"], list)
        if is_user_blocks and shaped and _ends_with_result(shaped[-1]):
            shaped[-1] = {"role": "user", "content": shaped[-1]["content"] + message["content"]}
        elif message["content"]:
            shaped.append(message)
    return shaped


def for_openai(messages: Iterable[Message]) -> list[Message]:
    """Convert messages. Each tool result becomes a message of its own, and thinking is dropped."""
    return [shaped for message in messages for shaped in _to_openai(message)]


def _ends_with_result(message: Message) -> bool:
    return bool(blocks_of(message["content"])[-1]["type"] == "tool_result")


def _to_anthropic(message: Message) -> Message:
    if message["role"] == "tool":
        return {"role": "user", "content": list(map(_anthropic_block, results_in(message)))}
    content = message.get("content") or message.get("refusal")
    if isinstance(content, str) and not message.get("tool_calls"):
        return {"role": message["role"], "content": content}
    blocks = blocks_of(content) + _converted_calls(message)
    return {"role": message["role"], "content": list(map(_anthropic_block, blocks))}


def _anthropic_block(block: Block) -> Block:
    kind = block["type"]
    if kind == "image_url":
        return _anthropic_image(str(_nested(block, "image_url").get("url")))
    if kind == "refusal":
        return {"type": "text", "text": block.get("refusal") or "[refused]"}
    if kind in _CALL_ID_KEYS:
        # Other providers put dots and colons in ids, which Anthropic's API refuses.
        key = _CALL_ID_KEYS[kind]
        safe_id = re.sub(r"[^A-Za-z0-9_-]", lambda char: f"_{ord(char[0]):x}", block[key])
        return {**block, key: safe_id}
    if kind in _OPENAI_ONLY:
        return _left_out(block)
    return block


def _anthropic_image(url: str) -> Block:
    source = {"type": "url", "url": url}
    if prefix := _DATA_URL.match(url):
        source = {"type": "base64", "media_type": prefix[1], "data": url[prefix.end() :]}
    return {"type": "image", "source": source}


def _converted_calls(message: Message) -> list[Block]:
    return [_anthropic_call(call) for call in message.get("tool_calls") or ()]


def _anthropic_call(call: Block) -> Block:
    function = _nested(call, "function") or _nested(call, "custom")
    given = function.get("arguments", function.get("input"))
    with suppress(ValueError, TypeError, RecursionError):
        given = json.loads(given or "{}")
    arguments = given if isinstance(given, dict) else {"input": given}
    return {"type": "tool_use", "id": call["id"], "name": function.get("name"), "input": arguments}


def _to_openai(message: Message) -> list[Message]:
    content = message.get("content")
    if not isinstance(content, list):
        return [message]
    calls, results, parts = [], [], []
    for block in content:
        if block["type"] == "tool_use":
            calls.append(_openai_call(block))
        elif block["type"] == "tool_result":
            results.append(_openai_result(block))
        elif block["type"] not in THINKING:
            parts.append(_openai_part(block))
    if calls:
        calls += message.get("tool_calls") or ()
        return [{**message, "content": _joined_text(parts) or None, "tool_calls": calls}]
    if parts or message.get("tool_calls"):
        return [*results, {**message, "content": parts or None}]
    return results


def _openai_part(block: Block) -> Block:
    source = _nested(block, "source")
    if block["type"] == "image" and source.get("type") in ("base64", "url"):
        url = source.get("url") or f"data:{source.get('media_type')};base64,{source.get('data')}"
        return {"type": "image_url", "image_url": {"url": url}}
    if block["type"] == "text":
        return {"type": "text", "text": block["text"]}
    if block["type"] in ("image_url", "refusal", *_OPENAI_ONLY):
        return block
    return _left_out(block)


def _openai_call(block: Block) -> Block:
    arguments = json.dumps(block.get("input", {}), ensure_ascii=False)
    function = {"name": block.get("name"), "arguments": arguments}
    return {"id": block["id"], "type": "function", "function": function}


def _openai_result(result: Block) -> Message:
    parts = blocks_of(result.get("content"))
    texts = [part if part["type"] == "text" else _left_out(part) for part in parts]
    return {"role": "tool", "tool_call_id": result["tool_use_id"], "content": _joined_text(texts)}


def _left_out(block: Block) -> Block:
    return {"type": "text", "text": f"[{block['type']} left out]"}


def _joined_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(block["text"] for block in blocks if block["type"] == "text")


def _nested(block: Block, key: str) -> Block:
    """Return the object under a key, or an empty one if something else stands there."""
    value = block.get(key)
    return value if isinstance(value, dict) else {}


def _tokens(value: Any) -> int:
    if isinstance(value, list):
        return sum(map(_tokens, value))
    if not isinstance(value, dict):
        return estimate_tokens(str(value))
    # A tool's arguments are text to the model, whatever keys they have.
    if value.get("type") == "tool_use":
        return estimate_tokens(json.dumps(value, ensure_ascii=False))
    if value.get("type") in ("image", "image_url"):
        return _IMAGE_TOKENS
    if value.get("type") in ("base64", *_OPENAI_ONLY):
        return _IMAGE_TOKENS + len(str(value)) // _FILE_CHARS_PER_TOKEN
    return sum(estimate_tokens(key) + _tokens(item) for key, item in value.items())
