"""Reads Basic Memory's notes. Each is kept whole, with its tags and links."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memnotes.sources.fields import digest, string, tags, tidy, when
from memnotes.sources.formats.documents import heading, split_note
from memnotes.sources.records import ForeignMemory, Record, Skipped
from memnotes.sources.source import Source

FORMAT = "basic-memory"

_OBSERVATION = re.compile(r"^[-*] \[[^\W\d][\w -]{1,40}\] +\S", re.MULTILINE)
_RELATION = re.compile(r'^[-*] (?:\w+|"[^"\n]+") \[\[', re.MULTILINE)


def recognises(source: Source) -> bool:
    header, body = split_note(source.opening)
    # Static site generators have a `permalink` too, which opens with a slash.
    permalink = string(header, "permalink")
    has_permalink = permalink is not None and not permalink.startswith("/")
    if has_permalink and "type" in header:
        return True
    return bool(_OBSERVATION.search(body)) and (has_permalink or bool(_RELATION.search(body)))


def read(source: Source) -> Iterator[Record]:
    header, body = split_note(source.text())
    if not (body := tidy(body)):
        yield Skipped(source.label, "it is empty")
        return
    title, permalink = string(header, "title") or heading(body), string(header, "permalink")
    yield ForeignMemory(
        FORMAT,
        permalink or title or digest(body),
        body,
        type="note",
        title=title,
        date=when(header, "created", "modified", zone=None),
        tags=tags(header.get("tags")),
        aliases=tuple(dict.fromkeys(filter(None, (title, permalink)))),
    )
