"""This finds the headings and the code in Markdown text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAY_HAVE_STRUCTURE = re.compile(r"```|~~~|^ {0,3}(?:#{1,6}[ \t]|==|--)", re.MULTILINE)
_NOT_A_TITLE = re.compile(r"[-*+>|]\s|\d+[.)]\s|.*\n")
_INLINE_CODE = re.compile(r"(`[^`\n]+`)")


class Heading(NamedTuple):
    """A heading knows the numbers of its lines. An underlined one has two."""

    lines: range
    level: int
    title: str


class Fence(NamedTuple):
    """A fence is a block of code. One that is never closed runs to the end of the text."""

    lines: range
    is_closed: bool


class Outline(NamedTuple):
    """An outline lists a text's headings and fences. Lines end in "\\n" and are counted from 0."""

    headings: tuple[Heading, ...] = ()
    fences: tuple[Fence, ...] = ()

    def fenced_lines(self) -> set[int]:
        return {number for fence in self.fences for number in fence.lines}


@lru_cache(maxsize=2)
def outline(text: str) -> Outline:
    """Find the headings and fences. The parser is loaded only for text that may have some."""
    if not _MAY_HAVE_STRUCTURE.search(text):
        return Outline()
    lines = text.split("\n")
    tokens = _parser().parse(text.replace("\r", " "))
    headings, fences = [], []
    for position, token in enumerate(tokens):
        numbers = range(*token.map or (0, 0))
        if token.type == "fence":
            last_line = lines[numbers[-1]].strip()
            is_closed = len(numbers) > 1 and last_line.startswith(token.markup)
            fences.append(Fence(numbers, is_closed))
        elif token.type == "heading_open" and not lines[numbers[0]].startswith(("    ", "\t")):
            title = tokens[position + 1].content
            # Under a list or a paragraph, people mean a row of dashes as a rule.
            if title and not (len(numbers) > 1 and _NOT_A_TITLE.match(title)):
                headings.append(Heading(numbers, int(token.tag[1]), title))
    return Outline(tuple(headings), tuple(fences))


def without_code(text: str) -> str:
    """Remove fenced and inline code. Every other line keeps its number."""
    return "".join(part for part, is_code in _parts(text) if not is_code)


def change_prose(text: str, change: Callable[[str], str]) -> str:
    """Apply a change to everything but fenced and inline code."""
    return "".join(part if is_code else change(part) for part, is_code in _parts(text))


def _parts(text: str) -> Iterator[tuple[str, bool]]:
    """Cut the text into parts, and say of each whether it is code. A line break never is."""
    if "`" not in text and "~~~" not in text:
        yield text, False
        return
    fenced = outline(text).fenced_lines()
    for number, line in enumerate(text.split("\n")):
        if number:
            yield "\n", False
        if number in fenced:
            yield line, True
        else:
            for position, part in enumerate(_INLINE_CODE.split(line)):
                yield part, position % 2 == 1


@cache
def _parser() -> MarkdownIt:
    """Make a parser that skips lists and quotes, which are slow. It still finds a list's fences."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero").enable(["fence", "heading", "lheading", "hr"])
    parser.core.ruler.enableOnly(["block"])
    return parser
