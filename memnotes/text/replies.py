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
_BLOCK = re.compile(r"[-*+•>#|]|\d{1,2}[.)]|```|~~~|\s+\S")
_EXCLAMATION = re.compile(r"^(?:[\w']+ ){0,4}[A-Za-z]+[.!] (?=\S.{30})")
_NEXT_STEP = re.compile(r"(?<=.{30}[.!]) (?:Now |First,? )?(?:[Ll]et me|[Ll]et's|I'll) [^`]*$")
_COURTESIES = re.compile(
    r"(?i)^(?:(?:hi|hey|ok|okay|so|(?:right )?now|also|please|help me|i think|let'?s"
    r"|(?:can|could) (?:you|we)|i(?: want|'d like) (?:you )?to)\b[\s,.!]*)+"
    r"|, (?:can|could) you [\w ]{1,15}\W*$"
)
_CHANGE = re.compile(r"(?:\S+ [-:] |\S+: )?\W*[A-Z][a-z]{2,}ed\b")
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*:?")


class Line(NamedTuple):
    """A line of prose or code. `number` counts from 0, and `section` is the title above it.

    Narration only announces a tool call, as in "Now the tests:". An item of a list has the line
    that introduces the list as its `lead`.
    """

    number: int
    text: str
    section: str = ""
    is_code: bool = False
    is_narration: bool = False
    lead: str = ""


def reply_lines(text: str) -> Iterator[Line]:
    """Give the lines that have words, without their bullets. A long one comes in parts."""
    outline = markdown.outline(text)
    fenced = outline.fenced_lines()
    titles = {heading.lines.start for heading in outline.headings}
    section = lead = ""
    lines = text.split("\n")
    for number, written in enumerate(lines):
        line = written.strip()
        if line.startswith(("```", "~~~")) or not any(map(str.isalnum, line)):
            continue
        if number in fenced:
            for part in _parts(line, 0, len(line)):
                yield Line(number, part, section, is_code=True)
            continue
        is_title = number in titles or _BOLD_LINE.fullmatch(line)
        is_item = _BULLET.match(line) and not is_title
        line = _BULLET.sub("", line)
        own_lead = lead if is_item else ""
        if is_title:
            section = line.strip("*: ")
        if is_title or is_lead_in(line):
            lead = line.strip("*: ")
        elif not is_item:
            lead = ""
        *first_parts, last_part = _sentence_parts(line)
        for part in first_parts:
            yield Line(number, part, section, lead=own_lead)
        is_narration = _announces_a_call(lines[number : number + 3])
        yield Line(number, last_part, section, is_narration=is_narration, lead=own_lead)


def code_names(text: str) -> set[str]:
    """Find what a line names in code style: spans in backticks, identifiers, files and flags."""
    return {"".join(groups).removesuffix("()") for groups in _CODE_NAME.findall(text)}


def without_folders(text: str) -> str:
    """Shorten each path to its file name."""
    return _FOLDERS.sub("", text)


def names_a_cause(text: str) -> bool:
    return bool(re.search(CAUSE, text, re.IGNORECASE))


def tells_of_change(text: str) -> bool:
    """Say whether a line starts with a verb in the past tense, perhaps after a file's name."""
    return bool(_CHANGE.match(text))


def is_lead_in(text: str) -> bool:
    """Say whether a line only announces what follows."""
    return text.rstrip("*").endswith((":", "：", "...", "…"))


def without_asides(text: str) -> str:
    """Drop an opening "Good catch!" and a closing "Let me check." from a line that says more."""
    return _NEXT_STEP.sub("", _EXCLAMATION.sub("", text.replace("**", "")))


def without_courtesies(request: str) -> str:
    """Drop a request's opening "Can you please" and its closing ", could you check?"."""
    return _COURTESIES.sub("", request)


def _announces_a_call(lines: list[str]) -> bool:
    """A lead-in to a list, a table or code is content. One that leads to nothing led to a call."""
    first, *following = lines
    if not is_lead_in(first.strip()) or _BLOCK.match(first):
        return False
    return not any(map(_BLOCK.match, following))


def _sentence_parts(line: str) -> Iterator[str]:
    if len(line) < 2 * _SHORTEST_PART:
        yield line
        return
    start = 0
    for end, following in sentence_breaks(line):
        if min(end - start, len(line) - following) >= _SHORTEST_PART:
            yield from _parts(line, start, end)
            start = following
    yield from _parts(line, start, len(line))


def _parts(line: str, start: int, end: int) -> Iterator[str]:
    while end - start > _LONGEST_LINE:
        cut = line.rfind(" ", start + _LONGEST_LINE // 2, start + _LONGEST_LINE) + 1
        cut = cut or start + _LONGEST_LINE
        yield line[start:cut].rstrip()
        start = cut
    yield line[start:end]
