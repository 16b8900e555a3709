"""These functions print data to standard output, and messages to standard error.

They make control characters harmless, so that a note cannot send commands to the terminal.
"""

from __future__ import annotations

import datetime as dt
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from memnotes.model import OnProgress
from memnotes.text.dates import local_day
from memnotes.text.safe import one_line, printable


def show(text: str, *, end: str = "\n") -> None:
    """Print a user's text to standard output, with its control characters made harmless."""
    write(printable(text) + end)


def write(text: str) -> None:
    """Print text that is already safe, as UTF-8. A closed pipe ends the program quietly."""
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit(0) from None


def say(message: str) -> None:
    """Print a message of one line to standard error."""
    click.echo(one_line(message), err=True)


def show_json(value: Any) -> None:
    import json
    import re

    text = json.dumps(value, ensure_ascii=False, indent=2, default=lambda when: when.isoformat())
    # JSON leaves these control and text-direction characters as they are, and terminals obey them.
    unsafe = r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    escaped = re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", text)
    write(escaped + "\n")


def styled(text: str, **style: Any) -> str:
    """Make text safe to print, and colour it if the output is a terminal and NO_COLOR is unset."""
    plain = printable(text)
    if plain and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return click.style(plain, **style)
    return plain


def day_text(when: dt.date | None) -> str:
    return local_day(when).isoformat() if when else "undated"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def can_ask() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, yes: bool) -> None:
    """Ask before going on, unless `--yes` was given. With no terminal to ask on, exit."""
    if yes:
        return
    if not can_ask():
        say(f"error: {question} There is no terminal to ask on; add --yes to go on")
        raise click.exceptions.Exit(1)
    click.confirm(question, abort=True, err=True)


@contextmanager
def progress_bar(label: str) -> Iterator[OnProgress | None]:
    """Show a progress bar and yield the function that moves it, or None without a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
