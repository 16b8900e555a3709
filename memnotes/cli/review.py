"""`review`: going through new notes one by one."""

from __future__ import annotations

import datetime as dt

import click

from memnotes.cli.notes import note_line, open_editor
from memnotes.cli.options import with_memory
from memnotes.cli.output import can_ask, day_text, say, show, styled, write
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
