"""Values out of foreign records, where any field may be missing, null or of another type."""

from __future__ import annotations

import datetime as dt
import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from memnotes.errors import InputError
from memnotes.text.dates import parse_date
from memnotes.text.encoding import unix_lines

Item = Mapping[str, Any]

_TEXT_BLOCKS = ("text", "input_text", "output_text", "")
_SURROGATE = re.compile("[\ud800-\udfff]")


def tidy(text: str) -> str:
    """Text that can be stored: Unix line ends, no NUL, no lone surrogate, no outer whitespace."""
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return unix_lines(text.replace("\0", "")).strip()


def string(item: Item, *keys: str) -> str | None:
    """The first of these fields that holds text or a whole number."""
    for key in keys:
        value = item.get(key)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if type(value) in (str, int) and (text := tidy(str(value))):
            return text
    return None


def kind(item: Item, key: str = "type") -> str:
    """A role or a type, in lower case."""
    value = item.get(key)
    return (
        unicodedata.normalize("NFKC", value).strip(" \t\n.:").lower()
        if isinstance(value, str)
        else ""
    )


def flag(item: Item, key: str) -> bool:
    value = item.get(key)
    return bool(value) and str(value).strip().lower() in ("true", "1", "yes")


def child(item: Item, key: str) -> Item:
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
    return [member for member in listed(item.get(key)) if isinstance(member, dict)]


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def tags(value: Any) -> tuple[str, ...]:
    """From a list, or from text such as "a, b" or "#a #b"."""
    parts = re.split(r",|\s(?=#)", value) if isinstance(value, str) else listed(value)
    names = (tidy(part).lstrip("#") for part in parts if isinstance(part, str))
    return tuple(dict.fromkeys(filter(None, names)))


def when(item: Item, *keys: str, zone: dt.tzinfo | None = dt.UTC) -> dt.date | None:
    """The first readable date among these fields. `zone` is the one that the tool means when it names none."""
    for key in keys:
        value = item.get(key)
        if value and isinstance(value, str | int | float):
            try:
                found = parse_date(value)
            except InputError:
                continue
            return (
                found.replace(tzinfo=zone)
                if isinstance(found, dt.datetime) and not found.tzinfo
                else found
            )
    return None


def text_blocks(content: Any) -> list[str]:
    """The prose in a string, a block or a list of them; not reasoning, tool data or images."""
    if isinstance(content, str):
        return [content]
    texts = []
    for block in listed(content):
        if isinstance(block, Mapping):
            if (
                kind(block) in _TEXT_BLOCKS
                and not flag(block, "thought")
                and isinstance(block.get("text"), str)
            ):
                texts.append(block["text"])
        elif type(block) in (str, int, float):
            texts.append(str(block))
    return texts


def paragraphs(texts: list[str]) -> str:
    return texts[0] if len(texts) == 1 else "\n\n".join(filter(None, map(str.strip, texts)))


def cut_spans(text: str, opener: str, closer: str) -> str:
    """Remove each closed span. An opener that is never closed is someone's words, and stays."""
    kept, at = [], 0
    while (start := text.find(opener, at)) >= 0 and (end := text.find(closer, start)) >= 0:
        kept.append(text[at : text.rfind(opener, start, end)])
        at = end + len(closer)
    return "".join(kept) + text[at:]


def cut_tags(text: str, *names: str) -> str:
    for name in names if "</" in text else ():
        text = cut_spans(text, f"<{name}>", f"</{name}>")
    return text


def digest(text: str) -> str:
    return hashlib.sha256(unicodedata.normalize("NFC", text).encode()).hexdigest()[:12]
