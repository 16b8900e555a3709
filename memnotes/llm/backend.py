"""What memnotes needs of a model, and the choice of back end."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from memnotes.errors import SettingsError
from memnotes.settings import Settings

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
        self, system: str, messages: Sequence[Json], tools: Sequence[Json], on_text: Callable[[str], None]
    ) -> Reply:
        """Answer Anthropic-shaped messages, and pass the text to `on_text` as it comes."""


def open_backend(settings: Settings) -> Backend:
    """Nothing is loaded, checked or sent until the first call, so that what works offline is saved first."""
    if settings.llm == "anthropic":
        from memnotes.llm.anthropic_api import AnthropicBackend

        return AnthropicBackend(settings)
    if settings.llm == "command":
        from memnotes.llm.command import CommandBackend

        return CommandBackend(settings)
    problem = "this needs a model" if settings.llm == "none" else f"there is no LLM back end {settings.llm!r}"
    raise SettingsError(f"{problem}; choose anthropic or command with --llm, or: memnotes config llm anthropic")


def chosen_backend(settings: Settings, llm: str | None) -> Backend | None:
    """The back end that `llm` names, else the one in the settings. None stands for offline."""
    name = llm or settings.llm
    return None if name == "none" else open_backend(settings._replace(llm=name))
