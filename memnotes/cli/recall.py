"""The `context` and `search` commands."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from memnotes.cli.options import (
    ANY_TEXT,
    filter_options,
    folder_option,
    joined,
    json_option,
    with_memory,
)
from memnotes.cli.output import day_text, plural, say, show, show_json, styled, write
from memnotes.memory import Memory

if TYPE_CHECKING:
    from memnotes.recall.search import Hit

_EXCERPT_CHARS = 240
_as_of_option = click.option(
    "--as-of", metavar="DATE", help="Answer from what held then, without anything said later."
)


@click.command(context_settings=ANY_TEXT)
@click.argument("query", nargs=-1)
@click.option(
    "--budget", type=click.IntRange(0), metavar="TOKENS", help="Fill up to this many tokens."
)
@click.option(
    "--max-chars", type=click.IntRange(0), metavar="N", help="Fill up to this many characters."
)
@folder_option
@_as_of_option
@click.option("--with-prompt", is_flag=True, help="Print the query after the block.")
@click.option("--explain", is_flag=True, help="Tell on standard error why each passage was chosen.")
@json_option
@with_memory(detect_project=True)
def context(
    memory: Memory,
    query: tuple[str, ...],
    with_prompt: bool,
    explain: bool,
    as_json: bool,
    **limits: Any,
) -> None:
    """Print the memories that a prompt needs, or nothing.

    With no size, it stops where the scores fall off. With no QUERY, it gives a briefing: pinned
    notes, standing instructions and recent summaries. `-` reads the query from standard input.

    \b
    Example:
      memnotes context "which hotel did you recommend?" | llm "Which hotel was it?"
      memnotes context --with-prompt "which hotel did you recommend?" | claude -p
    """
    prompt = joined(query)
    found = memory.context(prompt, **limits)
    if as_json:
        text = found.with_prompt(prompt) if with_prompt else found.text
        show_json({"text": text, "tokens": found.tokens, "parts": list(map(vars, found.parts))})
    elif with_prompt and prompt:
        show(found.with_prompt(prompt.rstrip("\n")))
    else:
        write(found.text)
    for line in found.explanation if explain else ():
        say(line)
    if not found.text and sys.stdout.isatty() and not explain:
        say("Nothing fits. --explain tells why, and `memnotes search` shows weaker matches.")
    _mention_other_projects(found.elsewhere)


@click.command(context_settings=ANY_TEXT)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="The most hits to print.",
)
@filter_options
@_as_of_option
@json_option
@with_memory(detect_project=True)
def search(memory: Memory, query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find passages, best first.

    Any text is a valid query. It may hold "a phrase" that must be there, and a -word that must not.

    \b
    Example:
      memnotes search '"night train" tokyo -hostel' --since 2026-01-01
    """
    hits = memory.search(joined(query), **options)
    if as_json:
        show_json(list(map(vars, hits)))
    else:
        write("\n".join(map(_format_hit, hits)))
    if hits.suggestion:
        say(f"No matches. Did you mean: {hits.suggestion}")
    elif not hits and sys.stderr.isatty():
        say("No matches.")
    _mention_other_projects(hits.elsewhere)


def _format_hit(hit: Hit) -> str:
    details = [hit.type, day_text(hit.date), hit.project, "outdated" if hit.outdated else None]
    place = styled(" ".join(f"{hit.path}:{hit.line}".splitlines()), fg="cyan")
    about = styled(", ".join(filter(None, details)), dim=True)
    speaker = styled(f"{hit.speaker}: ", dim=True) if hit.speaker else ""
    excerpt = " ".join(f"{speaker}{_excerpt(hit)}".split())
    return f"{place}  {about}\n  {excerpt}\n"


def _excerpt(hit: Hit) -> str:
    """Return the text around a hit's first match, with the matches highlighted."""
    start = 0
    if hit.matches and len(hit.text) > _EXCERPT_CHARS:
        start = max(0, hit.matches[0][0] - _EXCERPT_CHARS // 3)
        word_start = hit.text.rfind(" ", max(0, start - 20), start) + 1
        start = word_start or start
    end = start + _EXCERPT_CHARS
    pieces = ["…"] if start else []
    position = start
    for first, last in hit.matches:
        if position <= first < end:
            pieces.append(styled(hit.text[position:first]))
            pieces.append(styled(hit.text[first:last], bold=True, fg="yellow"))
            position = last
    pieces.append(styled(hit.text[position:end]))
    if end < len(hit.text):
        pieces.append("…")
    return "".join(pieces)


def _mention_other_projects(count: int) -> None:
    if count and sys.stderr.isatty():
        say(f"{plural(count, 'matching note')} in other projects; --all-projects includes them.")
