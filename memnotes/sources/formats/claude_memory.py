"""Reads Claude Code's memory folder: a file for each memory, and an index that may hold more."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memnotes.errors import InputError
from memnotes.sources.fields import Item, child, digest, kind, string, tidy, when
from memnotes.sources.formats.documents import is_markdown, split_note
from memnotes.sources.jsonstream import JsonItems
from memnotes.sources.records import ForeignMemory, Record, Skipped
from memnotes.sources.source import Source
from memnotes.sources.walk import is_claude_project

FORMAT = "claude-auto-memory"

_INDEX = "MEMORY.md"
_TYPES = {"user": "fact", "feedback": "procedure", "project": "fact", "reference": "fact"}
_INDEX_LINE = re.compile(r"^[ \t]*(?:[-*+] +)?\[[^\]\n]*\]\([^)\n]*\.md\).*\n?", re.MULTILINE)
_FILE_LINK = re.compile(r"(?<!!)\[([^\[\]\n|]+)\]\((?:\./)?([\w.-]+)\.md\)")
_RECORDS_TO_FIND_CWD = 50


def recognises(source: Source) -> bool:
    fields = _fields(split_note(source.opening)[0])
    has_own_keys = kind(fields) in _TYPES and {"name", "description"} <= fields.keys()
    if has_own_keys or kind(fields, "node_type") == "memory":
        return True
    if source.name == _INDEX and _INDEX_LINE.search(source.opening):
        return True
    if source.path is None or not is_markdown(source):
        return False
    # Without frontmatter, only its folder tells a memory from a document.
    folder = source.path.absolute().parent
    return "memory" in folder.name.lower() and (
        os.path.isfile(folder / _INDEX) or is_claude_project(folder.parent)
    )


def read(source: Source) -> Iterator[Record]:
    header, body = split_note(source.text())
    fields, name = _fields(header), tidy(source.name)
    if name == _INDEX:
        body = _INDEX_LINE.sub("", body)
    text = tidy(body) or string(fields, "description") or ""
    if all(line.startswith("#") or not line.strip() for line in text.split("\n")):
        yield Skipped(
            source.label, "it only lists other memories" if name == _INDEX else "it is empty"
        )
        return
    title, category = string(fields, "name"), kind(fields)
    yield ForeignMemory(
        FORMAT,
        # The name alone is not unique, and the folder's name differs between machines.
        f"{name}:{string(fields, 'originsessionid') or digest(text)}",
        _FILE_LINK.sub(r"[[\2|\1]]", text),
        type=_TYPES.get(category, "fact"),
        title=title,
        date=when(fields, "modified", "created"),
        tags=(category,) if category in _TYPES else (),
        aliases=tuple(dict.fromkeys(filter(None, (name.removesuffix(".md"), title)))),
        # What is known about the person holds in every project.
        cwd=_project_cwd(source.path) if source.path and category != "user" else None,
    )


def _fields(header: Item) -> Item:
    return {**{key.lower(): value for key, value in child(header, "metadata").items()}, **header}


def _project_cwd(path: Path) -> str | None:
    """Find the project's folder in a session beside the memory folder."""
    project = path.absolute().parent.parent
    sessions = sorted(project.glob("*.jsonl")) if is_claude_project(project) else []
    return next(filter(None, map(_session_cwd, filter(os.path.isfile, sessions))), None)


def _session_cwd(session: Path) -> str | None:
    try:
        with session.open("rb") as stream:
            items = islice(
                JsonItems(Source(stream, str(session), session.name)), _RECORDS_TO_FIND_CWD
            )
            return next(filter(None, (string(item, "cwd") for item in items)), None)
    except (OSError, InputError):
        return None
