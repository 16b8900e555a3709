"""What memnotes needs of a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

Json = Mapping[str, Any]

# The part of a model's context that is kept free for its reply.
REPLY_SHARE = 0.25


class Reply(NamedTuple):
    """An assistant's message, as Anthropic content blocks."""

    content: list[dict[str, Any]]

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [block for block in self.content if block.get("type") == "tool_use"]


class Backend(Protocol):
    """A way to call a model.

    A call raises LLMAccessError if further calls would fail too, and LLMError otherwise.
    `input_tokens` and `output_tokens` are running totals. `context_tokens` is the most that a
    prompt and its reply may take together, or None if that is large enough to ignore.
    """

    input_tokens: int
    output_tokens: int
    context_tokens: int | None
    has_tools: bool

    def complete(self, instructions: str, prompt: str, schema: Json) -> dict[str, Any]:
        """Return a JSON object with the schema's required keys, each of the right type.

        Values below the top level are not checked.
        """

    def chat(
        self,
        system: str,
        messages: Sequence[Json],
        tools: Sequence[Json],
        on_text: Callable[[str], None],
    ) -> Reply:
        """Answer messages, and pass the text to `on_text` as it comes.

        The messages and the tools are in Anthropic's shape.
        """
