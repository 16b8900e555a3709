"""The `timeline` command."""

from __future__ import annotations

import sys
from collections import Counter
from datetime import date, timedelta
from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING

import click

from memnotes.cli.options import json_option, with_memory
from memnotes.cli.output import plural, say, show_json, styled, write
from memnotes.memory import Memory
from memnotes.text.safe import one_line

if TYPE_CHECKING:
    from memnotes.recall.timeline import TimelineEntry

_BARS = "·▁▂▃▄▅▆▇█"
_MOST_BARS = 52
_LONGEST_TEXT = 200


@click.command()
@click.option("--since", metavar="DATE", help="Only from this day on.")
@click.option("--until", metavar="DATE", help="Only up to this day.")
@json_option
@with_memory(detect_project=True)
def timeline(memory: Memory, since: str | None, until: str | None, as_json: bool) -> None:
    """Print conversations, episodes and changes by date.

    The oldest come first. At a terminal, a chart of activity follows.

    \b
    Example:
      memnotes timeline --since 2026-06-01 --until 2026-06-30
    """
    entries = memory.timeline(since=since, until=until)
    if as_json:
        show_json(list(map(vars, entries)))
        return
    if not entries:
        say("Nothing is dated in that time." if since or until else "Nothing has a date yet.")
        return
    sections = []
    for day, of_day in groupby(entries, key=lambda entry: entry.date):
        heading = styled(f"## {day}", bold=True)
        sections.append(f"{heading}\n\n{''.join(map(_list_item, of_day))}")
    if sys.stdout.isatty():
        sections.append(activity_chart([entry.date for entry in entries]))
    write("\n".join(sections))


def _list_item(entry: TimelineEntry) -> str:
    text = one_line(entry.text, _LONGEST_TEXT)
    if entry.replaces:
        text += f" Before: {one_line(' '.join(entry.replaces), _LONGEST_TEXT)}"
    outdated = "" if entry.current or entry.kind == "ended" else "outdated, "
    source = styled(one_line(f"({outdated}{entry.path})"), dim=True)
    return f"- {entry.kind.capitalize()}: {text} {source}\n"


def activity_chart(days: list[date]) -> str:
    """Draw a bar for each equal stretch of time. Its height counts the `days` that fall in it."""
    first, last = min(days), max(days)
    span = (last - first + timedelta(1)).days
    days_per_bar = ceil(span / _MOST_BARS)
    counts = Counter((day - first).days // days_per_bar for day in days)
    highest = max(counts.values())
    heights = (ceil(counts[bar] / highest * (len(_BARS) - 1)) for bar in range(max(counts) + 1))
    bars = "".join(_BARS[height] for height in heights)
    legend = f"Each bar is {plural(days_per_bar, 'day')}. The highest stands for {highest}."
    return f"{first} {styled(bars, fg='cyan')} {last}\n{styled(legend, dim=True)}\n"
