"""Telling generated text from edited text. Only generated text may be written again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from memnotes.vault import frontmatter, names

_KEY = "mn_hash"


def body_hash(body: str) -> str:
    """Hash a body's words, so that an editor's changes to the spacing do not count."""
    return names.derived_id(*body.split())


def stamp(body: str) -> dict[str, str]:
    """Return the frontmatter that marks this body as generated."""
    return {_KEY: body_hash(body)}


def was_generated(values: Mapping[str, Any]) -> bool:
    """Say whether memnotes wrote a note's first text, edited since or not."""
    return bool(values.get(_KEY))


def was_generated_as(values: Mapping[str, Any], body: str) -> bool:
    """Say whether this is the text that memnotes last wrote in a note."""
    return values.get(_KEY) == body_hash(body)


def is_edited(values: Mapping[str, Any], body: str) -> bool:
    return was_generated(values) and not was_generated_as(values, body)


def regenerate(text: str, body: str) -> str:
    """Give a note a new body, in its own line ends, unless someone has edited it."""
    parts = frontmatter.split(text)
    if not was_generated_as(frontmatter.parse(parts.header).values, parts.body):
        return text
    if "\r\n" in parts.closing:
        body = body.replace("\r\n", "\n").replace("\n", "\r\n")
    return frontmatter.splice(text.removesuffix(parts.body), stamp(body)) + body
