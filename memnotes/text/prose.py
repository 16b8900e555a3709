"""This finds the prose that a person wrote in a message, without code, logs and block quotes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memnotes.text import markdown
from memnotes.text.sentences import sentence_spans

QUOTED = "_"
"""This stands in for each character of a quotation in `masked` text."""

# In a chat, people also open and close fences in the middle of a line.
_FENCE_WITHIN_A_LINE = re.compile(r"(?P<whole>```[^`\n]+```)|(?<=[^\s`])[ \t]*(?=```)")
_MACHINE_START = re.compile(
    r"""
    [ ]{4}(?![ ]*[-*]\s) | \t
    | \s*(?: [>$#|{}<@] | // | /\* | --\s | \[?\d{4}-\d\d-\d\d[ T]\d | \[?\d\d:\d\d:\d\d
        | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE)\b
        | (?:[\w.]*(?:[Ee]rror|Exception)|[Ww]arning|fatal):
        | Traceback\b | npm\ ERR | (?:def|class|fn|func)\ \w+[(:]
        | (?:const|let|var)\ \w+\ ?= | import\ [\w.]+$
        | from\ [\w.]+\ import\b | (?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER)\ | [\w.]+\(
        | \w+\ ?=\ ?["'\[{(\d] )
    """,
    re.VERBOSE,
)
_MACHINE_END = (";", "{", "}", "):")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_ATTACHMENT = re.compile(r"!?\[(?:image|photo|file|attachment)\b[^\[\]]*\]", re.IGNORECASE)
# What stands in a turn for a clause that was purged or forgotten.
_REMOVED = re.compile(r"\[(?:purged|forgotten)\][\s,;.!]*")
_QUOTATION = re.compile(
    r"""["“«„`][^"“”«»„`]{1,600}["”“»`]|'(?<!\w')\w(?:[^']|\b'\b){1,300}+'(?!\w)"""
)
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def prose_lines(text: str) -> Iterator[str]:
    """Give each line of prose, without its bullet."""
    if "```" in text:
        text = _FENCE_WITHIN_A_LINE.sub(lambda found: "" if found["whole"] else "\n", text)
    fenced = markdown.outline(text).fenced_lines() if "```" in text or "~~~" in text else set()
    for number, line in enumerate(text.split("\n")):
        if number in fenced:
            continue
        if "[" in line:
            line = _ATTACHMENT.sub("", line)
        stripped = line.strip()
        if stripped and not stripped.endswith(_MACHINE_END) and not _MACHINE_START.match(line):
            if bullet := _BULLET.match(stripped):
                stripped = stripped[bullet.end() :]
            yield from filter(None, _REMOVED.split(stripped))


def split_line(line: str) -> Iterator[tuple[str, str]]:
    """Give each sentence of a line with its `masked` form. A full stop in a quotation ends none."""
    mask = masked(line)
    for start, end in sentence_spans(_blank_quotations(line)):
        yield line[start:end], mask[start:end]


def masked(text: str) -> str:
    """Lower the case and blank the quotations, so that rules see only the writer's own words.

    The result has the same length as the text.
    """
    mask = text.lower()
    if not mask.isascii():
        if len(mask) != len(text):  # A few letters, such as İ, get longer in lower case.
            mask = text.translate(_ASCII_LOWER)
        mask = mask.replace("’", "'").replace("‘", "'")
    elif '"' not in mask and "`" not in mask and " '" not in mask and not mask.startswith("'"):
        return mask
    return _blank_quotations(mask)


def _blank_quotations(text: str) -> str:
    return _QUOTATION.sub(lambda quotation: QUOTED * len(quotation[0]), text)
