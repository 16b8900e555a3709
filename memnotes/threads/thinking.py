"""Which of Claude's thinking blocks may be sent back.

A thinking block is signed together with all that came before it: the system prompt, the tools and
the earlier messages. Anthropic's API answers 400 if any of that has changed, but it allows blocks
to be left out from the start. So a window leaves out the thinking of finished turns, and within a
tool loop it keeps the same start for as long as it can (see `fitting.py`).
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.threads.steps import StoredMessage
from memnotes.vault import names


def has_thinking(message: Message) -> bool:
    return bool(shapes.blocks_of_type(message, *shapes.THINKING))


def starts_turn(message: Message) -> bool:
    """Tell whether a message ends any tool loop. A message with tool results goes on with it."""
    return message["role"] != "assistant" and not shapes.results_in(message)


def without_thinking(stored: Iterable[StoredMessage]) -> list[StoredMessage]:
    """Return the messages without their thinking. One that held nothing else is dropped."""
    kept = []
    for item in stored:
        message = shapes.without_thinking(item.message)
        if message.get("content") != [] or message.get("tool_calls"):
            kept.append(item._replace(message=message))
    return kept


def without_finished_thinking(stored: Sequence[StoredMessage]) -> list[StoredMessage]:
    """Return the messages with only the thinking of the turn under way."""
    starts = [number for number, item in enumerate(stored) if starts_turn(item.message)]
    start = starts[-1] if starts else 0
    return [*without_thinking(stored[:start]), *stored[start:]]


class RequestLog:
    """Notices when the caller changes a request's start in mid-loop, as by another context.

    `last` is the digest of the last request made from a window. The thread stores it with the
    reply, and gives it back in `StoredMessage.request`.
    """

    def __init__(self) -> None:
        self.last: str | None = None

    def checked(self, system: Any, stored: Sequence[StoredMessage]) -> list[Message]:
        """Return a request's messages, less any thinking that was signed under another prefix."""
        digest = names.derived_id(json.dumps(system))
        valid_from = 0
        for number, item in enumerate(stored):
            if item.request not in (None, digest) and has_thinking(item.message):
                valid_from = number + 1
            for kept in without_thinking([item]):
                digest = names.derived_id(digest, json.dumps(kept.message))
        self.last = digest
        valid = [*without_thinking(stored[:valid_from]), *stored[valid_from:]]
        return [item.message for item in valid]
