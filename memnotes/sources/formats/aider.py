"""Reads aider's `.aider.chat.history.md`, which holds every session of one repository."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from memnotes.errors import InputError
from memnotes.sources import limits
from memnotes.sources.fields import digest
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source, split_lines
from memnotes.sources.turns import SLASH_COMMAND, join_replies, say, settle
from memnotes.sources.walk import AIDER_HISTORY
from memnotes.text.dates import parse_date

FORMAT = "aider"

_START = "# aider chat started at "
_MARKED_LINE = re.compile(r"^(?:####|>) .*  $", re.MULTILINE)
_THINKING = re.compile(r"<(thinking-content-[0-9a-f]+)>.*?(?:</\1>|\Z)", re.DOTALL)


def recognises(source: Source) -> bool:
    if source.opening.lstrip().startswith(_START):
        return True
    return f"\n{_START}" in source.opening and bool(_MARKED_LINE.search(source.opening))


def read(source: Source) -> Iterator[Record]:
    # aider ends its own lines with two spaces, unless an editor has trimmed them all.
    ending = "  " if _MARKED_LINE.search(source.opening) else ""
    cwd = None
    if source.path and source.name == AIDER_HISTORY:
        cwd = str(source.path.absolute().parent)
    start: str | None = None
    said: list[tuple[str, str]] = []
    for role, line in _attribute(_whole_lines(source, ending), ending):
        if role == "start":
            if start is not None:
                yield settle(source, partial(_conversation, start, said, cwd), start)
            start, said = line, []
        elif role != "tool" or (said and said[-1][0] != "tool"):
            said.append((role, line))
    if start is None:
        raise InputError(f"it has no line that opens with {_START.strip()!r}; leave out --format")
    yield settle(source, partial(_conversation, start, said, cwd), start)


def _whole_lines(source: Source, ending: str) -> Iterator[str]:
    """Yield the lines, except a last one of aider's own that is still being written."""
    last = ""
    for line in split_lines(source.chunks()):
        if line is None:
            limit = limits.describe(limits.LINE_CHARS)
            raise InputError(f"a line is over the limit of {limit}; shorten or remove it")
        yield last
        last = line
    if last.endswith(ending) or not last.startswith(("#", ">")):
        yield from (last, "")


def _attribute(lines: Iterable[str], ending: str) -> Iterator[tuple[str, str]]:
    """Yield each line with its author: "start", "user", "tool" or "assistant"."""
    quoted: list[str] = []
    in_fence = after_tool = False
    for line in lines:
        if quoted and not line.strip():
            yield from (("assistant", held) for held in quoted)
            quoted = []
        is_marked = line.endswith(ending) if ending else not in_fence
        if line.startswith(_START):
            role, line, in_fence = "start", line.removeprefix(_START).strip(), False
        elif is_marked and line.startswith("####") and not line[4:5].strip():
            role, line = "user", line[5:].rstrip()
        elif (is_marked and (quoted or line[:2].rstrip() == ">")) or (after_tool and line.strip()):
            role, line, quoted = "tool", "", []
        elif quoted or (ending and line.startswith("> ")):
            # This is a quote in a reply, unless a later line's ending shows it to be tool output.
            quoted.append(line)
            continue
        else:
            role = "assistant"
            if line.startswith("```"):
                in_fence = not in_fence
        after_tool = role == "tool"
        yield role, line


def _conversation(start: str, said: list[tuple[str, str]], cwd: str | None) -> Conversation:
    date = parse_date(start)
    messages: list[Message | None] = []
    is_answering = False
    for role, lines in groupby(said, lambda pair: pair[0]):
        text = "\n".join(line for _, line in lines).strip()
        if role == "user":
            is_answering = not (
                text == "<blank>" or text.startswith("!") or SLASH_COMMAND.match(text)
            )
        if is_answering:
            messages.append(say(role, _THINKING.sub("", text)))
    joined = join_replies(messages)
    # Sessions in two repositories can start within one second.
    identity = f"{str(date)[:19]} {digest(joined[0].text)}" if joined else None
    return Conversation(FORMAT, joined, identity, date=date, cwd=cwd)
