"""Reads Markdown and plain text that is neither a conversation nor another tool's memory."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memnotes.sources.fields import Item, string, tags, tidy, when
from memnotes.sources.records import Document, Record, Skipped
from memnotes.sources.source import Source
from memnotes.vault import frontmatter

MARKDOWN = "markdown"
TEXT = "text"

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mdx")
_TEXT_SUFFIXES = (".txt", ".text", ".rst", ".org", ".adoc")
_DATA_SUFFIXES = (
    ".json",
    ".jsonl",
    ".ndjson",
    ".html",
    ".htm",
    ".xml",
    ".svg",
    ".rtf",
    ".pdf",
    ".zip",
    ".zst",
)
_TITLE = re.compile(r"# +(\S.*)")


def split_note(text: str) -> tuple[Item, str]:
    """Split a Markdown file into its frontmatter and its body."""
    parts = frontmatter.split(text)
    return frontmatter.parse(parts.header).values, parts.body


def heading(body: str) -> str | None:
    """Read the level-one heading that a text opens with."""
    title = _TITLE.match(body)
    return title[1].strip() if title else None


def is_markdown(source: Source) -> bool:
    return source.suffix in _MARKDOWN_SUFFIXES


def is_text(source: Source) -> bool:
    """Recognise plain text. Source code and logs count only if the user names the file."""
    return source.suffix in _TEXT_SUFFIXES or (source.named and source.suffix not in _DATA_SUFFIXES)


def read_markdown(source: Source) -> Iterator[Record]:
    header, body = split_note(source.text())
    body = tidy(body)
    title = string(header, "title") or heading(body)
    date = when(header, "created", "date", zone=None)
    yield _unless_empty(
        source, Document(MARKDOWN, tidy(source.name), body, title, date, tags(header.get("tags")))
    )


def read_text(source: Source) -> Iterator[Record]:
    yield _unless_empty(source, Document(TEXT, tidy(source.name), tidy(source.text())))


def _unless_empty(source: Source, document: Document) -> Record:
    return document if document.text else Skipped(source.label, "it is empty")
