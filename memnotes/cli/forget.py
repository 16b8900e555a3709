"""`forget` and `restore`."""

from __future__ import annotations

from collections import defaultdict
from textwrap import indent

import click

from memnotes.cli.notes import note_line
from memnotes.cli.options import complete_note, with_memory, yes_option
from memnotes.cli.output import confirm, plural, say, show
from memnotes.memory import Memory
from memnotes.notes.view import CONVERSATION_TYPES
from memnotes.text.safe import printable


@click.command()
@click.argument("notes", nargs=-1, shell_complete=complete_note)
@click.option("--query", metavar="TEXT", help="The notes that hold all of these words.")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Every note of the --project, --user or --agent given.",
)
@click.option("--purge", is_flag=True, help="Destroy the notes, and the words that state them.")
@click.option("--wrong", is_flag=True, help="Drop only the notes, and still recall their turns.")
@yes_option
@with_memory()
def forget(
    memory: Memory,
    notes: tuple[str, ...],
    query: str | None,
    everything: bool,
    purge: bool,
    wrong: bool,
    yes: bool,
) -> None:
    """Stop recalling notes, and the words of a conversation that state them.

    The notes move to forgotten/, and `restore` brings them back. Naming a session or a transcript
    forgets its whole conversation. With --query, --all or --purge, it shows what will go, and asks.

    \b
    Example:
      memnotes forget lives-in-berlin
      memnotes forget works-as-a-nurse --wrong
      memnotes forget --query "old address" --purge
      memnotes forget --all --user ada
    """
    if bool(notes) + bool(query) + everything > 1:
        raise click.UsageError("give notes, or --query, or --all")
    if purge and wrong:
        raise click.UsageError("give --purge or --wrong, as a purge also destroys the source")
    chosen = list(notes)
    if not notes:
        matches = memory.matching(query, forgotten_too=purge)
        if wrong:
            matches = [note for note in matches if note.type not in CONVERSATION_TYPES]
        if not matches:
            say("Nothing matches.")
            return
        for note in matches:
            click.echo(note_line(note), err=True)
        chosen = [note.path for note in matches]
    if purge:
        _purge(memory, chosen, yes)
        return
    confirm(f"Forget {plural(len(chosen), 'note')}?", yes or bool(notes))
    for path in memory.forget(*chosen, wrong=wrong):
        show(path)
    say(f"{'Dropped as wrong' if wrong else 'Forgotten'}. `memnotes restore` undoes it.")


def _purge(memory: Memory, notes: list[str], yes: bool) -> None:
    plan = memory.purge(*notes, dry_run=True)
    texts = defaultdict(list)
    for path, text in plan.texts:
        texts[path].append(text)
    for verb, paths in (("destroy", plan.deleted), ("remove traces from", plan.edited)):
        for path in paths:
            say(f"{verb} {path}")
            for text in texts[path]:
                click.echo(indent(printable(text), "  | "), err=True)
    confirm(f"Destroy {plural(len(plan.deleted), 'note')} and the text above for good?", yes)
    show("\n".join(memory.purge(*notes).deleted))
    say("Purged from the vault and the cache.")
    say("Git history, backups and the original sources still have the text.")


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
