"""Reads values from other tools' records, where any field may be missing or of another type."""

from __future__ import annotations

import datetime as dt
import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from memnotes.errors import InputError
from memnotes.text.dates import parse_date
from memnotes.text.encoding import unix_lines

Item = Mapping[str, Any]

_TEXT_BLOCKS = ("text", "input_text", "output_text", "")
_SURROGATE = re.compile("[\ud800-\udfff]")


def tidy(text: str) -> str:
    """Make text storable: Unix line ends, and no NUL, lone surrogate or outer whitespace."""
    if text.isprintable():
        return text.strip()
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unix_lines(text.replace("\0", "")).strip()


def string(item: Item, *keys: str) -> str | None:
    """Read the first of these fields that holds text or a whole number."""
    for key in keys:
        value = item.get(key)
        if value is None:
            continue
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if type(value) in (str, int) and (text := tidy(str(value))):
            return text
    return None


def kind(item: Item, key: str = "type") -> str:
    """Read a role or a type, in lower case."""
    value = item.get(key)
    return _folded_name(value) if isinstance(value, str) else ""


@lru_cache(maxsize=256)
def _folded_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip(" \t\n.:").lower()


def flag(item: Item, key: str) -> bool:
    """Read a field as true or false."""
    value = item.get(key)
    return bool(value) and str(value).strip().lower() in ("true", "1", "yes")


def child(item: Item, key: str) -> Item:
    """Read a field that holds an object. Anything else gives an empty one."""
    value = item.get(key)
    return value if isinstance(value, dict) else {}


def parsed(value: Any) -> Item:
    """Read an object that may be held as JSON in a string. Anything else gives an empty one."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def children(item: Item, key: str) -> list[Item]:
    """List the objects that a field holds."""
    return [member for member in listed(item.get(key)) if isinstance(member, dict)]


def listed(value: Any) -> list[Any]:
    """Make a list of a list, a single value or None."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def tags(value: Any) -> tuple[str, ...]:
    """Read tags from a list, or from text such as "a, b" or "#a #b"."""
    parts = re.split(r",|\s(?=#)", value) if isinstance(value, str) else listed(value)
    names = (tidy(part).lstrip("#") for part in parts if isinstance(part, str))
    return tuple(dict.fromkeys(filter(None, names)))


def when(item: Item, *keys: str, zone: dt.tzinfo | None = dt.UTC) -> dt.date | None:
    """Read the first date among these fields. A time without a zone is taken to be in `zone`."""
    for key in keys:
        value = item.get(key)
        if value and isinstance(value, str | int | float):
            try:
                found = parse_date(value)
            except InputError:
                continue
            if isinstance(found, dt.datetime) and not found.tzinfo:
                return found.replace(tzinfo=zone)
            return found
    return None


def text_blocks(content: Any) -> list[str]:
    """List the prose in a string, a block or a list of them. Reasoning and tool data are not."""
    if isinstance(content, str):
        return [content]
    texts = []
    for block in listed(content):
        if isinstance(block, Mapping):
            is_prose = kind(block) in _TEXT_BLOCKS and not flag(block, "thought")
            if is_prose and isinstance(block.get("text"), str):
                texts.append(block["text"])
        elif type(block) in (str, int, float):
            texts.append(str(block))
    return texts


def paragraphs(texts: list[str]) -> str:
    """Join texts with blank lines between them."""
    return texts[0] if len(texts) == 1 else "\n\n".join(filter(None, map(str.strip, texts)))


def cut_spans(text: str, opener: str, closer: str) -> str:
    """Remove each closed span. An opener that is never closed is someone's words, and stays."""
    kept, at = [], 0
    while (start := text.find(opener, at)) >= 0 and (end := text.find(closer, start)) >= 0:
        kept.append(text[at : text.rfind(opener, start, end)])
        at = end + len(closer)
    return "".join(kept) + text[at:]


def cut_tags(text: str, *names: str) -> str:
    """Remove the elements with these names, and their content."""
    for name in names:
        text = cut_spans(text, f"<{name}>", f"</{name}>")
    return text


def digest(text: str) -> str:
    """Give a short hash of a text."""
    return hashlib.sha256(unicodedata.normalize("NFC", text).encode()).hexdigest()[:12]
