"""What memnotes needs of a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

Json = Mapping[str, Any]


class Reply(NamedTuple):
    """An assistant's message, as Anthropic content blocks."""

    content: list[dict[str, Any]]

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [block for block in self.content if block.get("type") == "tool_use"]


class Backend(Protocol):
    """Calls raise LLMAccessError if further calls would fail too, else LLMError. Token counts are running totals."""

    input_tokens: int
    output_tokens: int
    has_tools: bool

    def complete(self, instructions: str, prompt: str, schema: Json) -> dict[str, Any]:
        """A JSON object with the schema's required keys, each of the right type. Deeper values are unchecked."""

    def chat(
        self,
        system: str,
        messages: Sequence[Json],
        tools: Sequence[Json],
        on_text: Callable[[str], None],
    ) -> Reply:
        """Answer Anthropic-shaped messages, and pass the text to `on_text` as it comes."""
