"""Keeping memory true: reviewing, confirming, pinning and forgetting."""

from __future__ import annotations

import datetime as dt

import click

from memnotes.cli.notes import note_argument, note_line, open_editor
from memnotes.cli.options import complete_note, with_memory, yes_option
from memnotes.cli.output import can_ask, confirm, day_text, plural, say, show, styled, write
from memnotes.memory import Memory

_MOST_MATCHES = 50


@click.command()
@click.option(
    "--since", metavar="DATE", help="Notes written from this day on. Default: the last 7 days."
)
@with_memory()
def review(memory: Memory, since: str | None) -> None:
    """Walk through what was learned lately: keep, edit or forget.

    Keeping a note confirms it, so it is not asked about again. With no terminal, the notes are only listed.

    \b
    Example:
      memnotes review --since 2026-03-01
    """
    notes = memory.unreviewed(since or dt.date.today() - dt.timedelta(7))
    if not notes:
        say("There is nothing to review.")
    if not can_ask():
        write("".join(f"{note_line(note)}\n" for note in notes))
        return
    for number, note in enumerate(notes, 1):
        write(
            styled(
                f"\n{number}/{len(notes)}  {note.type}, {day_text(note.date)}, {note.path}\n",
                dim=True,
            )
        )
        show(note.text)
        choices = click.Choice(list("kefsq"), case_sensitive=False)
        answer = click.prompt(
            "[k]eep, [e]dit, [f]orget, [s]kip, [q]uit", "k", type=choices, show_choices=False
        )
        if answer == "q":
            break
        if answer == "e":
            open_editor(memory, note.path)
        if answer in "ke":
            memory.confirm(note.path)
        elif answer == "f":
            memory.forget(note.path)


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


@click.command()
@click.argument("notes", nargs=-1, shell_complete=complete_note)
@click.option("--query", metavar="TEXT", help="The notes that hold all of these words.")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Every note of the --project, --user or --agent given.",
)
@click.option(
    "--purge", is_flag=True, help="Destroy them and their traces, in place of moving them aside."
)
@yes_option
@with_memory()
def forget(
    memory: Memory,
    notes: tuple[str, ...],
    query: str | None,
    everything: bool,
    purge: bool,
    yes: bool,
) -> None:
    """Stop recalling notes, and the text that they came from.

    They move to forgotten/, and `restore` brings them back. A session or a transcript stands for its whole
    conversation. A query or a scope first shows what it matches, and asks.

    \b
    Example:
      memnotes forget lives-in-berlin
      memnotes forget --query "old address" --purge
      memnotes forget --all --user ada
    """
    if bool(notes) + bool(query) + everything > 1:
        raise click.UsageError("give notes, or --query, or --all")
    chosen = list(notes)
    if not notes:
        matches = memory.matching(query, forgotten_too=purge)
        if not matches:
            say("Nothing matches.")
            return
        for note in matches:
            click.echo(note_line(note), err=True)
        chosen = [note.path for note in matches]
    if purge:
        plan = memory.purge(*chosen, dry_run=True)
        for verb, paths in (("destroy", plan.deleted), ("remove traces from", plan.edited)):
            for path in paths:
                say(f"{verb} {path}")
        confirm(f"Destroy {plural(len(plan.deleted), 'note')} for good?", yes)
        show("\n".join(memory.purge(*chosen).deleted))
        say(
            "Purged from the vault and the cache. Git history, backups and the original sources still have the text."
        )
        return
    confirm(f"Forget {plural(len(chosen), 'note')}?", yes or bool(notes))
    for path in memory.forget(*chosen):
        show(path)
    say("Forgotten. `memnotes restore` undoes it.")


@click.command()
@click.argument("notes", nargs=-1, required=True, shell_complete=complete_note)
@with_memory()
def restore(memory: Memory, notes: tuple[str, ...]) -> None:
    """Bring forgotten notes back. `list --forgotten` shows them.

    \b
    Example:
      memnotes restore lives-in-berlin
    """
    show("\n".join(memory.restore(*notes)))
