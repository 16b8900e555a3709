"""Finding a scope that someone wrote at the top of a note, but that YAML does not read as a key.

A slip such as a missing `---` must not open one person's note to everyone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

MESSAGE = "a scope is written where it is not a frontmatter key; the note keeps to that scope"
REMEDY = "write it as `scope_user: NAME`, not indented, between two `---` lines at the very top"

_SCOPE = re.compile(r"""(?i)[\s\-{"']*scope[_ -](user|agent|project)["']?\s*[:：=](.*)""")
_RULE = re.compile(r"\s*(?:[-–—+]{2,}|—)\s*")
_LIKE_A_HEADER_LINE = re.compile(r"\s*$|\s*[\w-]+\s*[:：=]|\s+\S|\s*<!--")
_MOST_LINES = 200


class StrayScope(NamedTuple):
    """`key` is the frontmatter key that was meant, and `line` counts from 0."""

    key: str
    value: str
    line: int


def in_header(header: str) -> Iterator[StrayScope]:
    """Yield every line of a header that names a scope, whether or not it is valid YAML."""
    if "scope" not in header.lower():
        return
    for number, line in enumerate(header.split("\n")):
        if found := _SCOPE.match(line):
            value = found[2].partition(" #")[0].strip(" \t\"'[]},")
            # With no value on its line, the scope is unknown, and nobody sees the note.
            yield StrayScope(f"scope_{found[1].lower()}", value or "?", number)


def at_top_of(body: str) -> Iterator[StrayScope]:
    """Yield the scopes in the first lines of a body, as far as they look like a broken header."""
    if "scope" not in body[:20_000].lower():
        return
    lines: list[str] = []
    is_open = False
    for line in body.split("\n", _MOST_LINES)[:_MOST_LINES]:
        if _RULE.fullmatch(line):
            if is_open:
                break
            is_open = True
        elif line.startswith(("```", "~~~")) or not (is_open or _LIKE_A_HEADER_LINE.match(line)):
            break
        lines.append(line)
    yield from in_header("\n".join(lines))
