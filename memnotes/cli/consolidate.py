"""The `consolidate` command."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

import click

from memnotes.cli.options import json_option, llm_option, with_memory
from memnotes.cli.output import plural, say, show, show_json
from memnotes.memory import Memory
from memnotes.text.safe import one_line

if TYPE_CHECKING:
    from memnotes.remember.consolidate.proposals import Proposal

_VERBS = {"merge": "merge into", "forget": "forget", "generalise": "add"}


@click.command()
@click.option("--apply", is_flag=True, help="Make the changes. Without it, they are only shown.")
@llm_option
@json_option
@with_memory()
def consolidate(memory: Memory, apply: bool, llm: str | None, as_json: bool) -> None:
    """Merge near-duplicates, and forget stale episodes.

    With a model, it also finds the general facts behind repeated episodes. It only adds notes and
    forgets notes, so every change can be undone.

    \b
    Example:
      memnotes consolidate
      memnotes consolidate --apply
    """
    proposals = memory.consolidate(apply=apply, llm=llm)
    if as_json:
        show_json([dataclasses.asdict(proposal) for proposal in proposals])
    elif proposals:
        show("\n\n".join(map(_describe, proposals)))
    if not proposals:
        say("There is nothing to consolidate.")
    elif not apply:
        count = plural(len(proposals), "change")
        say(f"{count} proposed, and nothing changed. Add --apply to make them.")


def _describe(proposal: Proposal) -> str:
    lines = [
        f"{_VERBS[proposal.action]}: {one_line(proposal.text, 200)}",
        f"  why: {proposal.reason}",
    ]
    lines += [f"  from: {one_line(path)}" for path in proposal.notes]
    if proposal.undo:
        lines.append(f"  undo: {one_line(proposal.undo)}")
    return "\n".join(lines)
