"""Commands that change how a note is weighed: confirmations, outcomes and pins."""

from __future__ import annotations

import click

from memnotes.cli.notes import note_argument
from memnotes.cli.options import with_memory
from memnotes.cli.output import say
from memnotes.memory import Memory


@click.command("confirm")
@note_argument
@with_memory()
def confirm_note(memory: Memory, note: str) -> None:
    """Say that a note is still true, which raises its confidence.

    \b
    Example:
      memnotes confirm moved-to-lisbon
    """
    found = memory.confirm(note)
    say(f"Confirmed {found.path}; its confidence is {found.confidence}.")


@click.command()
@note_argument
@click.argument("result", type=click.Choice(["success", "failure"]))
@with_memory()
def outcome(memory: Memory, note: str, result: str) -> None:
    """Record whether a procedure worked. Its success rate shows in context and moves its rank.

    \b
    Example:
      memnotes outcome deploy-with-make success
    """
    found = memory.outcome(note, success=result == "success")
    say(f"{found.path} has worked {found.successes} of {found.successes + found.failures} times.")


@click.command()
@note_argument
@with_memory()
def pin(memory: Memory, note: str) -> None:
    """Put a note in every context.

    \b
    Example:
      memnotes pin allergic-to-sesame
    """
    memory.pin(note)
    say(f"Pinned {memory.get(note).path}")


@click.command()
@note_argument
@with_memory()
def unpin(memory: Memory, note: str) -> None:
    """Recall a pinned note only when it is relevant.

    \b
    Example:
      memnotes unpin allergic-to-sesame
    """
    memory.unpin(note)
    say(f"Unpinned {memory.get(note).path}")
