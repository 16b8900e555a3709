"""Messages as Anthropic's and OpenAI's APIs take them. Either is read, and one already in the right shape is kept."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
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
_DATA_URL = re.compile(r"data:([\w/.+-]+);base64,")


def blocks_of(content: Any) -> list[Block]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def text_of(message: Message) -> str:
    """What was said, without tool calls and results."""
    return _joined(blocks_of(message.get("content")))


def calls_in(message: Message) -> list[Block]:
    """As Anthropic's blocks."""
    calls = [block for block in blocks_of(message.get("content")) if block["type"] == "tool_use"]
    return calls + [_tool_use(call) for call in message.get("tool_calls") or ()]


def results_in(message: Message) -> list[Block]:
    """As Anthropic's blocks."""
    if message["role"] == "tool":
        return [
            {
                "type": "tool_result",
                "tool_use_id": message["tool_call_id"],
                "content": message["content"],
            }
        ]
    return [block for block in blocks_of(message.get("content")) if block["type"] == "tool_result"]


def tokens_of(message: Message) -> int:
    """A cautious count that holds for both shapes."""
    if isinstance(message.get("content"), str) and message.keys() == {"role", "content"}:
        return _MESSAGE_TOKENS + estimate_tokens(message["content"])
    return _MESSAGE_TOKENS + max(_tokens([_anthropic(message)]), _tokens(_openai(message)))


def for_anthropic(messages: Iterable[Message]) -> list[Message]:
    """All results of one round of calls go in one user message, ahead of any text."""
    shaped: list[Message] = []
    for message in map(_anthropic, messages):
        before = blocks_of(shaped[-1]["content"]) if shaped and message["role"] == "user" else []
        if before and before[-1]["type"] == "tool_result" and isinstance(message["content"], list):
            shaped[-1] = {"role": "user", "content": before + message["content"]}
        elif message["content"]:
            shaped.append(message)
    return shaped


def for_openai(messages: Iterable[Message]) -> list[Message]:
    return [shaped for message in messages for shaped in _openai(message)]


def _anthropic(message: Message) -> Message:
    if message["role"] == "tool":
        return {"role": "user", "content": list(map(_anthropic_block, results_in(message)))}
    content = message.get("content") or message.get("refusal")
    if isinstance(content, str) and not message.get("tool_calls"):
        return {"role": message["role"], "content": content}
    blocks = blocks_of(content) + [_tool_use(call) for call in message.get("tool_calls") or ()]
    return {"role": message["role"], "content": list(map(_anthropic_block, blocks))}


def _anthropic_block(block: Block) -> Block:
    if block["type"] == "image_url":
        url = str(_inner(block, "image_url").get("url"))
        if data := _DATA_URL.match(url):
            return {
                "type": "image",
                "source": {"type": "base64", "media_type": data[1], "data": url[data.end() :]},
            }
        return {"type": "image", "source": {"type": "url", "url": url}}
    if block["type"] == "refusal":
        return {"type": "text", "text": block.get("refusal") or "[refused]"}
    if key := {"tool_use": "id", "tool_result": "tool_use_id"}.get(block["type"]):
        # Other providers put dots and colons in ids.
        return {
            **block,
            key: re.sub(r"[^A-Za-z0-9_-]", lambda char: f"_{ord(char[0]):x}", block[key]),
        }
    return _left_out(block) if block["type"] in _OPENAI_ONLY else block


def _tool_use(call: Block) -> Block:
    function = _inner(call, "function") or _inner(call, "custom")
    given = function.get("arguments", function.get("input"))
    with suppress(ValueError, TypeError, RecursionError):
        given = json.loads(given or "{}")
    arguments = given if isinstance(given, dict) else {"input": given}
    return {"type": "tool_use", "id": call["id"], "name": function.get("name"), "input": arguments}


def _openai(message: Message) -> list[Message]:
    content = message.get("content")
    if not isinstance(content, list):
        return [message]
    shaped = [
        {"role": "tool", "tool_call_id": block["tool_use_id"], "content": _result_text(block)}
        for block in content
        if block["type"] == "tool_result"
    ]
    parts = [
        _openai_part(block)
        for block in content
        if block["type"] not in ("tool_use", "tool_result", *THINKING)
    ]
    if calls := [_tool_call(block) for block in content if block["type"] == "tool_use"]:
        calls += message.get("tool_calls") or ()
        return [{**message, "content": _joined(parts) or None, "tool_calls": calls}]
    return (
        [*shaped, {**message, "content": parts or None}]
        if parts or message.get("tool_calls")
        else shaped
    )


def _openai_part(block: Block) -> Block:
    source = _inner(block, "source")
    if block["type"] == "image" and source.get("type") in ("base64", "url"):
        url = source.get("url") or f"data:{source.get('media_type')};base64,{source.get('data')}"
        return {"type": "image_url", "image_url": {"url": url}}
    if block["type"] == "text":
        return {"type": "text", "text": block["text"]}
    return block if block["type"] in ("image_url", "refusal", *_OPENAI_ONLY) else _left_out(block)


def _tool_call(block: Block) -> Block:
    function = {
        "name": block.get("name"),
        "arguments": json.dumps(block.get("input", {}), ensure_ascii=False),
    }
    return {"id": block["id"], "type": "function", "function": function}


def _result_text(result: Block) -> str:
    parts = blocks_of(result.get("content"))
    return _joined([part if part["type"] == "text" else _left_out(part) for part in parts])


def _left_out(block: Block) -> Block:
    return {"type": "text", "text": f"[{block['type']} left out]"}


def _joined(blocks: Iterable[Block]) -> str:
    return "\n\n".join(block["text"] for block in blocks if block["type"] == "text")


def _inner(block: Block, key: str) -> Block:
    return value if isinstance(value := block.get(key), dict) else {}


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
