"""Find the sentences that a person wrote, leaving out code, logs and block quotes. Linear in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memnotes.remember.rules.words import wordset

QUOTED = "_"
"""What stands in for each character of a quotation in `masked` text."""

_FENCES = ("```", "~~~")
_MACHINE_START = re.compile(
    r"""
    [ ]{4}(?![ ]*[-*]\s) | \t
    | \s*(?: [>$#|{}<@] | // | /\* | --\s | \[?\d{4}-\d\d-\d\d[ T]\d | \[?\d\d:\d\d:\d\d
        | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE)\b | (?:[\w.]*(?:[Ee]rror|Exception)|[Ww]arning|fatal):
        | Traceback\b | npm\ ERR | (?:def|class|fn|func)\ \w+[(:] | (?:const|let|var)\ \w+\ ?= | import\ [\w.]+$
        | from\ [\w.]+\ import\b | (?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER)\ | [\w.]+\( | \w+\ ?=\ ?["'\[{(\d] )
    """,
    re.VERBOSE,
)
_MACHINE_END = (";", "{", "}", "):")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_ATTACHMENT = re.compile(r"!?\[(?:image|photo|file|attachment)\b[^\[\]]*\]", re.IGNORECASE)
_QUOTATION = re.compile(r"""["“«„`][^"“”«»„`]{1,600}["”“»`]|'(?<!\w')\w(?:[^']|\b'\b){1,300}+'(?!\w)""")
_END = re.compile(r"""[.!?…](?:["'”’)\]*]{0,3})\s+|[。！？؟।]+\s*""")
_ABBREVIATIONS = wordset("mr mrs ms dr prof st vs e.g i.e approx jr sr mt inc ltd a.m p.m u.s ph.d cf fig")
_UNIT = re.compile(r"\d ?(?:mg|ml|kg|oz|lbs?|ft|in|hrs?|mins?|tb?sp)$")
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def sentences(text: str) -> Iterator[str]:
    """Each sentence of prose, verbatim. A line break ends a sentence, and a full stop in a quotation does not."""
    for line in prose_lines(text):
        for sentence, _ in split_line(line):
            yield sentence


def prose_lines(text: str) -> Iterator[str]:
    fenced = False
    for line in text.splitlines():
        if "```" in line or line.startswith(_FENCES):
            before = "" if fenced or line.startswith(_FENCES) else line.partition("```")[0]
            fenced ^= line.count("```") != 2
            line = before
        elif fenced:
            continue
        if "[" in line:
            line = _ATTACHMENT.sub("", line)
        stripped = line.strip()
        if stripped and not stripped.endswith(_MACHINE_END) and not _MACHINE_START.match(line):
            bullet = _BULLET.match(stripped)
            yield stripped[bullet.end() :] if bullet else stripped


def split_line(line: str) -> Iterator[tuple[str, str]]:
    """The sentences of one line, each with its `masked` form."""
    mask = masked(line)
    start = 0
    for end in _END.finditer(mask):
        stop = end.start()
        if mask[stop] == "." and mask[max(start, stop - 7) : stop].rpartition(" ")[2] in _ABBREVIATIONS:
            continue
        if (
            mask[stop] == "."
            and line[end.end() : end.end() + 1].islower()
            and _UNIT.search(mask, max(start, stop - 7), stop)
        ):
            continue
        stop += len(end[0].rstrip())
        yield line[start:stop], mask[start:stop]
        start = end.end()
    if start < len(line):
        yield line[start:], mask[start:]


def masked(text: str) -> str:
    """Lower-case text of the same length with quotations blanked, so that rules see only the writer's own words."""
    mask = text.lower()
    if not mask.isascii():
        mask = (mask if len(mask) == len(text) else text.translate(_ASCII_LOWER)).replace("’", "'").replace("‘", "'")
    elif '"' not in mask and "`" not in mask and " '" not in mask and not mask.startswith("'"):
        return mask
    return _QUOTATION.sub(lambda quotation: QUOTED * len(quotation[0]), mask)
