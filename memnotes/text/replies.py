"""Cutting an agent's reply into the lines that can stand alone in a prompt or a note."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from memnotes.text import markdown
from memnotes.text.sentences import sentence_breaks

# A line is only cut at the end of a sentence, and only if both parts are at least this long.
_SHORTEST_PART = 70
_LONGEST_LINE = 400
_BULLET = re.compile(r"^(?:(?:[-*+•>]|#{1,6}|\d{1,2}[.)])\s+)+")
_CODE_NAME = re.compile(
    r"`([^`\n]{2,80})`|\b([A-Za-z]\w*(?:_\w+|[a-z][A-Z]\w*)|[\w-]+\.[a-z]{2,4}\b)|(?<!\S)(--\w[\w-]+)"
)
_FOLDERS = re.compile(r"(?<![\w/:.~-])[\w.~-]*/(?:[\w.-]+/)*(?=[\w-]+\.\w)")
CAUSE = (
    r"\b(?:root cause|caused by|the (?:\w+ )?(?:cause|bug|issue|problem|reason) (?:is|was)"
    r"|found (?:the|it)\b|(?:fail\w*|broke\w*|happen\w*) because|^(?:the )?(?:cause|problem|bug))"
)
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*:?")


class Line(NamedTuple):
    """A line of prose or code. `number` counts from 0, and `section` is the title above it."""

    number: int
    text: str
    section: str = ""
    is_code: bool = False


def reply_lines(text: str) -> Iterator[Line]:
    """Give the lines that have words, without their bullets. A long one comes in parts."""
    outline = markdown.outline(text)
    fenced = outline.fenced_lines()
    titles = {heading.lines.start for heading in outline.headings}
    section = ""
    for number, written in enumerate(text.split("\n")):
        line = written.strip()
        if line.startswith(("```", "~~~")) or not any(map(str.isalnum, line)):
            continue
        if number in fenced:
            for part in _parts(line, 0, len(line)):
                yield Line(number, part, section, is_code=True)
            continue
        line = _BULLET.sub("", line)
        if number in titles or _BOLD_LINE.fullmatch(written.strip()):
            section = line.strip("*: ")
        start = 0
        for end, following in sentence_breaks(line):
            if min(end - start, len(line) - following) >= _SHORTEST_PART:
                yield from (Line(number, part, section) for part in _parts(line, start, end))
                start = following
        yield from (Line(number, part, section) for part in _parts(line, start, len(line)))


def code_names(text: str) -> set[str]:
    """Find what a line names in code style: spans in backticks, identifiers, files and flags."""
    return {"".join(groups).removesuffix("()") for groups in _CODE_NAME.findall(text)}


def without_folders(text: str) -> str:
    """Shorten each path to its file name."""
    return _FOLDERS.sub("", text)


def names_a_cause(text: str) -> bool:
    return bool(re.search(CAUSE, text, re.IGNORECASE))


def is_lead_in(text: str) -> bool:
    """Say whether a line only announces what follows, as an agent does before each tool call."""
    return text.rstrip("*").endswith((":", "：", "...", "…"))


def _parts(line: str, start: int, end: int) -> Iterator[str]:
    while end - start > _LONGEST_LINE:
        cut = line.rfind(" ", start + _LONGEST_LINE // 2, start + _LONGEST_LINE) + 1
        cut = cut or start + _LONGEST_LINE
        yield line[start:cut].rstrip()
        start = cut
    yield line[start:end]
