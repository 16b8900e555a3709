"""Opening the back end that the user chose."""

from __future__ import annotations

from collections.abc import Callable

from memnotes.errors import SettingsError
from memnotes.llm.backend import Backend
from memnotes.settings import Settings, with_backend

# The name of a back end, or a function from a prompt to a reply. None stands for the llm setting.
Model = str | Callable[[str], str] | None


def open_backend(settings: Settings, llm: Model = None) -> Backend:
    """Return the back end that `llm` or the settings name. Raises SettingsError if there is none.

    Nothing is checked or sent until the first call, so that what works offline is saved first.
    """
    chosen = settings.llm if llm in (None, "") else llm
    if callable(chosen):
        from memnotes.llm.function import FunctionBackend

        return FunctionBackend(settings, chosen)
    if not isinstance(chosen, str):
        raise SettingsError(
            "llm must be the name of a back end, or a function from a prompt to a reply; "
            f"got {type(chosen).__name__}"
        )
    settings = with_backend(settings, chosen)
    if chosen == "anthropic":
        from memnotes.llm.anthropic_api import AnthropicBackend

        return AnthropicBackend(settings)
    if chosen in ("openai", "ollama"):
        from memnotes.llm.openai_api import OpenAIBackend

        return OpenAIBackend(settings)
    if chosen == "command":
        from memnotes.llm.command import CommandBackend

        return CommandBackend(settings)
    problem = "this needs a model" if chosen == "none" else f"there is no LLM back end {chosen!r}"
    raise SettingsError(
        f"{problem}; choose openai, ollama, anthropic or command with --llm, "
        "or with: memnotes config llm NAME"
    )


def chosen_backend(settings: Settings, llm: Model) -> Backend | None:
    """Like `open_backend`, but return None if the user chose to work offline."""
    chosen = settings.llm if llm in (None, "") else llm
    return None if chosen == "none" else open_backend(settings, llm)
