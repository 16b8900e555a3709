"""These commands write a note, and show notes."""

from __future__ import annotations

import dataclasses
import os
import shutil
import sys
from typing import Any

import click

from memnotes.cli.options import (
    ANY_TEXT,
    complete_note,
    complete_tag,
    filter_options,
    joined,
    json_option,
    with_memory,
)
from memnotes.cli.output import can_ask, day_text, plural, say, show, show_json, styled, write
from memnotes.errors import InputError
from memnotes.memory import Memory
from memnotes.model import ADDABLE_TYPES
from memnotes.recall.listing import Note
from memnotes.text.safe import one_line

note_argument = click.argument("note", shell_complete=complete_note)


def note_json(note: Note) -> dict[str, Any]:
    """Return a note's fields for JSON, except the frontmatter, whose YAML aliases could be huge."""
    return {
        field.name: getattr(note, field.name)
        for field in dataclasses.fields(note)
        if field.name != "frontmatter"
    }


def note_line(note: Note) -> str:
    """Describe a note in one line. On a terminal, the line is cut to fit."""
    marks = {
        "pinned": note.pinned,
        "forgotten": note.forgotten,
        "outdated": not (note.current or note.forgotten),
    }
    title = "".join(f"[{mark}] " for mark, holds in marks.items() if holds) + note.title
    start = f"{one_line(note.id)[:8]:8}  {day_text(note.date):10}  {note.type:10}  "
    path = one_line(note.path)
    if not sys.stdout.isatty():
        return f"{start}{one_line(title)}  ({path})"
    room = shutil.get_terminal_size().columns - len(start)
    title = one_line(title, max(8, room))
    line = styled(start, dim=True) + title
    if len(f"{title}  {path}") <= room:
        line += styled(f"  {path}", dim=True)
    return line


def open_editor(memory: Memory, path: str) -> None:
    _require_editor("edit the file itself")
    click.edit(filename=str(memory.path / path))


def _require_editor(remedy: str) -> None:
    if not (can_ask() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise InputError(f"there is no terminal and no $EDITOR; {remedy}")


@click.command(context_settings=ANY_TEXT)
@click.argument("text", nargs=-1)
@click.option(
    "--type",
    type=click.Choice(ADDABLE_TYPES),
    default="fact",
    show_default=True,
    help="The kind of note.",
)
@click.option("--title", help="A title.")
@click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="TAG",
    shell_complete=complete_tag,
    help="A tag; may be repeated.",
)
@click.option("--date", metavar="DATE", help="When it was said. Default: now.")
@click.option("--expires", metavar="DATE", help="The last day on which it holds.")
@click.option("--pin", is_flag=True, help="Put it in every context.")
@click.option(
    "--replaces",
    metavar="NOTE",
    shell_complete=complete_note,
    help="The note that this supersedes.",
)
@json_option
@with_memory()
def add(memory: Memory, text: tuple[str, ...], as_json: bool, **details: Any) -> None:
    """Write a note, and print its path.

    TEXT may be `-` for standard input; without it, your editor opens. A repeat confirms the
    existing note, and a change supersedes it.

    \b
    Example:
      memnotes add "I moved to Lisbon in February." --tag home
    """
    if text:
        written = joined(text)
    else:
        _require_editor("give the text as an argument, or `-` to read standard input")
        written = click.edit("", extension=".md") or ""
    added = memory.add(written, **details)
    if as_json:
        show_json(dataclasses.asdict(added))
    else:
        show(added.path)
    if added.repeated:
        say("That was already known, and is now confirmed.")
    for path in added.replaced:
        say(f"It replaces {path}")
    if added.redacted:
        say(f"Redacted {plural(added.redacted, 'secret')}.")


@click.command("list")
@filter_options
@click.option("--file", metavar="PATH", help="The coding sessions that changed this file.")
@click.option("--forgotten", is_flag=True, help="The forgotten notes instead.")
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.")
@json_option
@with_memory()
def list_notes(memory: Memory, as_json: bool, **filters: Any) -> None:
    """List notes, newest first.

    \b
    Example:
      memnotes list --type fact --tag travel
      memnotes list --file src/app.py
    """
    notes = memory.notes(**filters)
    if as_json:
        show_json(list(map(note_json, notes)))
    else:
        write("".join(f"{note_line(note)}\n" for note in notes))


@click.command("show")
@note_argument
@json_option
@with_memory()
def show_note(memory: Memory, note: str, as_json: bool) -> None:
    """Print a note, with what links to it.

    NOTE is a path, an id, or a unique start of a file name or an id.

    \b
    Example:
      memnotes show 7f3a9c1e
    """
    found = memory.get(note)
    backlinks = [other.path for other in memory.backlinks(found.path)]
    if as_json:
        show_json({**note_json(found), "backlinks": backlinks})
        return
    write(styled(one_line(found.path), fg="cyan") + "\n")
    for name, value in _details(found).items():
        if value:
            write(styled(one_line(f"{name}: {value}"), dim=True) + "\n")
    write("\n")
    show(found.text)
    if backlinks:
        show("\nLinked from:\n" + "\n".join(f"  {one_line(path)}" for path in backlinks))


def _details(note: Note) -> dict[str, str | None]:
    """Return the labelled values that `show` prints above a note's text."""
    kind = note.type
    if note.pinned:
        kind += ", pinned"
    if note.forgotten:
        kind += ", forgotten"
    details: dict[str, str | None] = {"type": kind}
    if not note.text.lstrip("# ").startswith(note.title.rstrip("…")):
        details["title"] = note.title
    details["date"] = day_text(note.date)
    if note.valid_to:
        details["until"] = day_text(note.valid_to)
    details["tags"] = ", ".join(note.tags)
    details["project"] = note.project
    if isinstance(source := note.frontmatter.get("source"), str):
        details["source"] = source
    if note.confirmations:
        details["confirmed"] = f"{plural(note.confirmations, 'time')}, confidence {note.confidence}"
    if tried := note.successes + note.failures:
        details["worked"] = f"{note.successes} of {tried} times"
    return details


@click.command()
@note_argument
@with_memory()
def edit(memory: Memory, note: str) -> None:
    """Open a note in your editor.

    \b
    Example:
      memnotes edit moved-to-lisbon
    """
    open_editor(memory, memory.get(note).path)


@click.command()
@note_argument
@json_option
@with_memory()
def history(memory: Memory, note: str, as_json: bool) -> None:
    """Show how a fact changed, with when each version held.

    \b
    Example:
      memnotes history moved-to-lisbon
    """
    chain = memory.history(note)
    if as_json:
        show_json(list(map(note_json, chain)))
        return
    for version in chain:
        end = "now" if version.current else day_text(version.valid_to)
        period = f"{day_text(version.valid_from):10} to {end:10}"
        show(f"{period}  {one_line(version.text, 200)}  ({one_line(version.path)})")


@click.command()
@json_option
@with_memory()
def stats(memory: Memory, as_json: bool) -> None:
    """Count notes by type and month, and compare all their tokens with one context's.

    \b
    Example:
      memnotes stats
    """
    found = memory.stats()
    if as_json:
        show_json(dataclasses.asdict(found))
        return
    tables = {
        "Notes by type": {
            **found.by_type,
            "(outdated)": found.replaced,
            "(forgotten)": found.forgotten,
        },
        "Notes by month": found.by_month,
        "Tokens": {"full history": found.history_tokens, "one context": found.context_tokens},
    }
    for heading, counts in tables.items():
        write(styled(heading, bold=True) + "\n")
        for name, count in counts.items():
            write(f"  {name:14}{count:>11,}\n")
