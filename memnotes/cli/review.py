"""`review`: settling facts that may conflict, and going through new notes one by one."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from memnotes.cli.notes import note_line, open_editor
from memnotes.cli.options import with_memory
from memnotes.cli.output import can_ask, day_text, plural, say, show, styled, write
from memnotes.memory import Memory

if TYPE_CHECKING:
    from memnotes import Note

_DEFAULT_DAYS = 7


@click.command()
@click.option(
    "--since", metavar="DATE", help="Notes written from this day on. Default: the last 7 days."
)
@with_memory()
def review(memory: Memory, since: str | None) -> None:
    """Check what was learned: keep, edit, forget, or drop as wrong.

    It asks about facts that may conflict, then about notes that today's extraction would not
    write, and then about each new note. Keeping a note confirms it, so it is not asked about again.
    Forgetting it also withholds the words that it came from. Dropping it as wrong leaves them in
    recall. With no terminal, the notes are only listed.

    \b
    Example:
      memnotes review --since 2026-03-01
    """
    start = since or dt.date.today() - dt.timedelta(_DEFAULT_DAYS)
    new, pairs, doubtful = memory.unreviewed(start), memory.unsure_pairs(), memory.doubtful()
    if not (pairs or doubtful or new):
        say("There is nothing to review.")
    elif not can_ask():
        _list_only(pairs, doubtful, new)
    elif _ask_about_pairs(memory, pairs) and _ask_about_doubtful(memory):
        asked = {note.path for note in doubtful}
        _ask_about_each(
            memory, [note for note in memory.unreviewed(start) if note.path not in asked]
        )


def _list_only(
    pairs: Sequence[tuple[Note, Note]], doubtful: Sequence[Note], new: Sequence[Note]
) -> None:
    write("".join(f"{note_line(note)}\n" for note in new))
    for older, newer in pairs:
        say(f"may conflict: {older.path} and {newer.path}")
    for note in doubtful:
        say(f"would not be extracted today: {note.path}")


def _ask_about_pairs(memory: Memory, pairs: Sequence[tuple[Note, Note]]) -> bool:
    """Ask which fact of each pair holds. Return False if the user quits."""
    ended: set[str] = set()
    for number, (older, newer) in enumerate(pairs, 1):
        if older.path in ended or newer.path in ended:
            continue
        write(styled(f"\n{number}/{len(pairs)}  These two may conflict.\n", dim=True))
        for note in (older, newer):
            show(f"{day_text(note.date)}  {note.text}")
        question = "[b]oth hold, the newer [r]eplaces the older, the newer is [w]rong"
        answer = _ask(question, "brw", default="s")
        if answer == "q":
            return False
        if answer == "b":
            memory.settle(older, newer, replaced=False)
        elif answer == "r":
            memory.settle(older, newer, replaced=True)
            ended.add(older.path)
        elif answer == "w":
            memory.forget(newer, wrong=True)
            ended.add(newer.path)
    return True


def _ask_about_doubtful(memory: Memory) -> bool:
    """Offer to drop the notes that would not be extracted today. Return False if the user quits."""
    notes = memory.doubtful()
    if not notes:
        return True
    heading = f"Today's extraction would not write {plural(len(notes), 'automatic note')}:"
    write(styled(f"\n{heading}\n", dim=True))
    for note in notes:
        show(f"{day_text(note.date)}  {note.text}")
    answer = _ask("drop [a]ll as wrong, go through them [o]ne by one", "ao", default="o")
    if answer == "a":
        memory.forget(*notes, wrong=True)
        say(f"Dropped {plural(len(notes), 'note')}. `memnotes restore` brings a note back.")
    if answer == "o":
        return _ask_about_each(memory, notes)
    return answer != "q"


def _ask_about_each(memory: Memory, notes: Sequence[Note]) -> bool:
    """Ask what to do with each note. Return False if the user quits."""
    for number, note in enumerate(notes, 1):
        heading = f"{number}/{len(notes)}  {note.type}, {day_text(note.date)}, {note.path}"
        write(styled(f"\n{heading}\n", dim=True))
        show(note.text)
        question = "[k]eep, [e]dit, [w]rong (drop the note), [f]orget (its source too)"
        answer = _ask(question, "kewf", default="k")
        if answer == "q":
            return False
        if answer == "e":
            open_editor(memory, note.path)
        if answer in "ke":
            memory.confirm(note)
        elif answer in "wf":
            memory.forget(note, wrong=answer == "w")
    return True


def _ask(question: str, letters: str, default: str) -> str:
    choices = click.Choice([*letters, "s", "q"], case_sensitive=False)
    prompt = f"{question}, [s]kip, [q]uit"
    return str(click.prompt(prompt, default, type=choices, show_choices=False))
