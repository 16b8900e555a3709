"""A transcript's body: each turn is `### role · name · time · id`, then its text in a fence."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memnotes.model import Turn
from memnotes.text.dates import from_iso
from memnotes.vault import conflicts

# A turn with this role and no text marks the turn with the same id as taken back.
RETRACTED = "retracted"
PURGED_TEXT = "[purged]"
TURN_ID_LENGTH = 12

_SEPARATOR = " · "
_HEADING = re.compile(
    r"^### (\w[\w-]*) · (.*)\n(?:[ \t\r]*\n)*(`{3,})(\w*)[ \t]*(\r?)\n", re.MULTILINE
)
_NEEDS_ESCAPE = re.compile(r"[^\w .'@-]|^[\d ]| $|(?<= ) ")
_ESCAPED = re.compile(r"%\{((?:10|[0-9a-f])?[0-9a-f]{1,4})\}")
_TIME = re.compile(r"\d{4}-\d\d-\d\d")


class Span(NamedTuple):
    """A turn, and where it stands in the body."""

    turn: Turn
    start: int
    end: int


def format_turns(turns: Iterable[Turn]) -> str:
    """Write turns as they stand in a transcript."""
    return "".join(map(_format_turn, turns))


def parse_turns(body: str, first_line: int = 1) -> list[Turn]:
    """Read every turn and mark in order. A file with a git conflict gives both sides."""
    found = spans(body, first_line)
    if conflict_line(body, found) is None:
        return [span.turn for span in found]
    both = [span.turn for side in conflicts.sides(body) for span in spans(side, first_line)]
    return list({(turn.id, turn.role): turn for turn in both}.values())


def live_turns(turns: Iterable[Turn]) -> list[Turn]:
    """Leave out the retracted turns and their marks."""
    turns = list(turns)
    retracted = {turn.id for turn in turns if turn.role == RETRACTED}
    return [turn for turn in turns if turn.id not in retracted]


def spans(body: str, first_line: int = 1) -> list[Span]:
    """Find the turns in a body. A fence that is never closed runs to the end."""
    found = []
    position = counted = 0
    line = first_line
    while heading := _HEADING.search(body, position):
        role, details, fence, language, carriage_return = heading.groups()
        closing = re.compile(f"\n{fence}[ \t]*\r?(?:\n|\\Z)").search(body, heading.end() - 1)
        text = body[heading.end() : closing.start() if closing else len(body)]
        if carriage_return:
            text = text.replace("\r\n", "\n").removesuffix("\r")
        line += body.count("\n", counted, heading.end())
        counted, position = heading.end(), closing.end() if closing else len(body)
        *middle, turn_id = details.strip().split(_SEPARATOR)
        name, time = _name_and_time(middle)
        turn = Turn(turn_id, role.lower(), text, name, time, language == "json", line)
        found.append(Span(turn, heading.start(), position))
    return found


def loose_text(body: str, found: list[Span]) -> list[tuple[int, str]]:
    """List what someone wrote between the turns, each piece with its offset."""
    starts = [0, *(span.end for span in found)]
    ends = [*(span.start for span in found), len(body)]
    gaps = [(start, body[start:end]) for start, end in zip(starts, ends, strict=True)]
    return [(start, text) for start, text in gaps if len(text) > 1 and text.strip()]


def conflict_line(body: str, found: list[Span]) -> int | None:
    """Find the line of git's first conflict marker. Markers inside a turn do not count."""
    if "<<<<<<<" not in body:
        return None
    for offset, text in loose_text(body, found):
        if line := conflicts.first_marker_line(text):
            return body.count("\n", 0, offset) + line
    return None


def with_texts(body: str, texts: Mapping[str, str]) -> str:
    """Replace the text of the turns that have these ids."""
    return rewritten(body, lambda turn: texts.get(turn.id, turn.text))


def rewritten(body: str, text_for: Callable[[Turn], str]) -> str:
    """Give each turn a new text, and keep every other character of the body."""
    parts = []
    position = 0
    for span in spans(body):
        if span.turn.role != RETRACTED and (text := text_for(span.turn)) != span.turn.text:
            turn = _format_turn(span.turn._replace(text=text)).lstrip("\n")
            if body.endswith("\r\n", span.start, span.end):
                turn = turn.replace("\n", "\r\n")
            parts += [body[position : span.start], turn]
            position = span.end
    return "".join(parts) + body[position:]


def _format_turn(turn: Turn) -> str:
    name = turn.name and _NEEDS_ESCAPE.sub(lambda char: f"%{{{ord(char[0]):x}}}", turn.name)
    details = [turn.role, name, turn.time.isoformat() if turn.time else None, turn.id]
    longest = max(map(len, re.findall("`+", turn.text)), default=0) if "``" in turn.text else 0
    fence = "`" * max(3, longest + 1)
    language = "json" if turn.is_json else "text"
    return (
        f"\n### {_SEPARATOR.join(filter(None, details))}\n{fence}{language}\n{turn.text}\n{fence}\n"
    )


def _name_and_time(parts: list[str]) -> tuple[str | None, date | None]:
    name = time = None
    for part in parts:
        if _TIME.match(part):
            with suppress(ValueError):
                time = from_iso(part)
        elif name is None:
            name = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), part)
    return name, time
