"""Opening the back end that the settings name."""

from __future__ import annotations

from memnotes.errors import SettingsError
from memnotes.llm.backend import Backend
from memnotes.settings import Settings


def open_backend(settings: Settings) -> Backend:
    """Nothing is loaded, checked or sent until the first call, so that what works offline is saved first."""
    if settings.llm == "anthropic":
        from memnotes.llm.anthropic_api import AnthropicBackend

        return AnthropicBackend(settings)
    if settings.llm == "command":
        from memnotes.llm.command import CommandBackend

        return CommandBackend(settings)
    problem = (
        "this needs a model"
        if settings.llm == "none"
        else f"there is no LLM back end {settings.llm!r}"
    )
    raise SettingsError(
        f"{problem}; choose anthropic or command with --llm, or: memnotes config llm anthropic"
    )


def chosen_backend(settings: Settings, llm: str | None) -> Backend | None:
    """The back end that `llm` names, else the one in the settings. None stands for offline."""
    name = llm or settings.llm
    return None if name == "none" else open_backend(settings._replace(llm=name))
