"""The plugin for the `llm` command.

`llm` loads it on every run, so the rest of memnotes is imported only when it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import llm

if TYPE_CHECKING:
    from memnotes.agents.tool_spec import ToolSpec
    from memnotes.memory import Memory


@llm.hookimpl
def register_fragment_loaders(register: Callable[..., None]) -> None:
    register("memnotes", load_context)


@llm.hookimpl
def register_tools(register: Callable[..., None]) -> None:
    from memnotes.agents.tools import TOOLS

    for spec in TOOLS.values():
        register(_tool(spec, partial(_call, spec.name)))
    register(Memnotes)


def load_context(query: str) -> list[llm.Fragment]:
    """Load what memnotes recalls for a query, or a briefing if it is empty: -f memnotes:QUERY"""
    text = _open_memory().context(query).text
    return [llm.Fragment(text, f"memnotes:{query}")] if text else []  # type: ignore[no-untyped-call]


class Memnotes(llm.Toolbox):  # type: ignore[no-untyped-call]
    """All the memory tools at once: -T Memnotes, or -T 'Memnotes(read_only=true)'"""

    def __init__(
        self,
        read_only: bool = False,
        project: str | None = None,
        user: str | None = None,
        agent: str | None = None,
    ) -> None:
        from memnotes.agents.tools import Toolbox

        self._toolbox = Toolbox(_open_memory(project, user, agent), read_only)

    def tools(self) -> Iterator[llm.Tool]:
        specs = self._toolbox.tools.values()
        for spec, function in zip(specs, self._toolbox.functions(), strict=True):
            yield _tool(spec, function)


def _tool(spec: ToolSpec, implementation: Callable[..., str]) -> llm.Tool:
    return llm.Tool(spec.name, spec.description, spec.schema(), implementation, plugin="memnotes")


def _call(name: str, /, **arguments: Any) -> str:
    from memnotes.agents.tools import Toolbox

    return Toolbox(_open_memory()).call(name, arguments)


def _open_memory(
    project: str | None = None, user: str | None = None, agent: str | None = None
) -> Memory:
    """Open the vault and the project that `memnotes context` would use here."""
    from memnotes import places
    from memnotes.memory import Memory
    from memnotes.vault.project import repository_here

    root = places.find_vault()
    if root and not project:
        project = repository_here(root)
    return Memory(root, project=project, user=user, agent=agent)
