"""The `profile` command."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

import click

from memnotes.cli.options import json_option, with_memory
from memnotes.cli.output import day_text, say, show_json, styled, write
from memnotes.memory import Memory
from memnotes.text.safe import one_line

if TYPE_CHECKING:
    from memnotes.recall.profile import ProfileLine


@click.command()
@json_option
@with_memory(detect_project=True)
def profile(memory: Memory, as_json: bool) -> None:
    """Print what is true of you now, by topic.

    Each line names the note that holds it. Edit or forget that note to correct the profile.

    \b
    Example:
      memnotes profile
    """
    lines = memory.profile()
    if as_json:
        show_json(list(map(vars, lines)))
        return
    if not lines:
        say("No facts are known yet. `memnotes add` and `memnotes ingest` write them.")
    sections = []
    for topic, of_topic in groupby(lines, key=lambda line: line.topic):
        heading = styled(f"## {topic}", bold=True)
        sections.append(f"{heading}\n\n{''.join(map(_list_item, of_topic))}")
    write("\n".join(sections))


def _list_item(line: ProfileLine) -> str:
    text = f"{line.speaker}: {line.text}" if line.speaker else line.text
    source = styled(one_line(f"({day_text(line.date)}, {line.path})"), dim=True)
    return f"- {one_line(text)} {source}\n"
