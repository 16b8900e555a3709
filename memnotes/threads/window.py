"""The part of a thread that is sent to a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from memnotes.llm import shapes
from memnotes.llm.shapes import Message
from memnotes.threads.steps import StoredMessage
from memnotes.threads.thinking import RequestLog

SUMMARY_LEAD = "A summary of the earlier part of this conversation:\n"


@dataclass(frozen=True)
class Window:
    """As much of a thread as fits. `tokens` is a cautious estimate for all of it, in either shape.

    `system` and `messages` are as they were given, less any thinking that cannot be sent back.
    `summary` stands for the messages that were folded, and `turns` has the ids of the turns that
    are here word for word. `warnings` says if a model failed to summarise.
    """

    system: tuple[Message, ...] = ()
    summary: str = ""
    messages: tuple[Message, ...] = ()
    tokens: int = 0
    turns: frozenset[str] = frozenset()
    warnings: tuple[str, ...] = ()
    # For each message, the digest of the request that it answered, where that is known.
    _requests: tuple[str | None, ...] = field(default=(), compare=False, repr=False)
    _log: RequestLog = field(default_factory=RequestLog, compare=False, repr=False)

    def for_anthropic(self, context: str = "") -> dict[str, Any]:
        """Return arguments for `messages.create`.

        `context` goes after the system prompt, and comes on top of the budget.
        """
        system = self._anthropic_system(context)
        stored = [StoredMessage(message) for message in summary_messages(self.summary)]
        requests = self._requests[: len(self.messages)]
        for message, request in zip_longest(self.messages, requests):
            stored.append(StoredMessage(message, request=request))
        messages = shapes.for_anthropic(self._log.checked(system, stored))
        return {"system": system, "messages": messages} if system else {"messages": messages}

    def for_openai(self, context: str = "") -> dict[str, Any]:
        """Return arguments for `chat.completions.create`.

        `context` goes after the system prompt, and comes on top of the budget.
        """
        messages = list(self.system)
        if context:
            messages.append({"role": "system", "content": context})
        messages += [*summary_messages(self.summary), *self.messages]
        return {"messages": shapes.for_openai(messages)}

    def _anthropic_system(self, context: str) -> str | list[shapes.Block]:
        """Join the system prompts and the context. Blocks are kept, for their cache markers."""
        contents = [message["content"] for message in self.system] + [context]
        if any(isinstance(content, list) for content in contents):
            return [block for content in contents for block in shapes.blocks_of(content)]
        return "\n\n".join(filter(None, contents))


def summary_messages(summary: str) -> list[Message]:
    """Return the message that carries a summary, if there is one.

    It is not in the system prompt, since it is made of what anyone said, and has no more authority.
    """
    return [{"role": "user", "content": SUMMARY_LEAD + summary}] if summary else []
