"""`forget` and `restore`."""

from __future__ import annotations

import click

from memnotes.cli.notes import note_line
from memnotes.cli.options import complete_note, with_memory, yes_option
from memnotes.cli.output import confirm, plural, say, show
from memnotes.memory import Memory

_MOST_MATCHES = 50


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
