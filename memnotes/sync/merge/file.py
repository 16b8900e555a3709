"""Merging two versions of one file of any kind, in any encoding. Which side is whose makes no difference."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import MutableMapping
from typing import Any

import tomlkit

from memnotes.errors import VaultError
from memnotes.places import VAULT_MARKER
from memnotes.sync.merge.note import MergedNote, header_values, merge_note
from memnotes.sync.merge.text import is_disputed, lines_of, merge_lines, merge_prose, pick, unite
from memnotes.text.encoding import decode, unix_lines
from memnotes.vault.layout import Layout, parse_layout
from memnotes.vault.scan import NOTE_SUFFIXES

_LISTS_OF_LINES = (".gitignore", ".gitattributes")
_NEWLINE = re.compile(r"\r\n|\n|\r")


def is_note(path: str) -> bool:
    return path.lower().endswith(NOTE_SUFFIXES)


def is_log(path: str, layout: Layout) -> bool:
    return layout.role_of(path) == "log" and path.lower().endswith(".jsonl")


def text_of(data: bytes) -> str | None:
    """None for what could not be written back as the same bytes."""
    decoded = decode(data)
    return (
        decoded.text if "\0" not in decoded.text and decoded.encode(decoded.text) == data else None
    )


def merge_file(
    path: str, base: bytes | None, one: bytes, other: bytes, layout: Layout
) -> tuple[bytes, bytes, bool]:
    """The merged file; the same again, or else a rival version to keep too; and whether a turn was doubled."""
    if not is_disputed(base, one, other):
        kept = other if one == base else one
        return kept, kept, False
    first, second = sorted((one, other))
    versions = [first if base is None else base, first, second]
    if None in map(text_of, versions):
        return first, second, False
    decoded = [decode(data) for data in versions]
    newlines = [found[0] if (found := _NEWLINE.search(file.text)) else "" for file in decoded]
    newline = pick(*newlines) or max(newlines) or "\n"
    texts = [
        _with_newline(file.text, own, newline) for file, own in zip(decoded, newlines, strict=True)
    ]
    merged = _merge_text(path, None if base is None else texts[0], texts[1], texts[2], layout)
    if merged is None:
        return first, second, False
    ends_open = pick(*(not file.text.endswith(("\n", "\r")) for file in decoded))
    encode = pick(*(file._replace(text="") for file in decoded)).encode
    text, rival = (encode(text.removesuffix(newline) if ends_open else text) for text in merged[:2])
    return text, rival, merged.doubled


def _with_newline(text: str, own: str, newline: str) -> str:
    """An editor that changed every line end, or dropped the last, did not change every line."""
    text = text if own == newline else unix_lines(text).replace("\n", newline)
    return text if not text or text.endswith(("\n", "\r")) else text + newline


def _merge_text(
    path: str, base: str | None, first: str, second: str, layout: Layout
) -> MergedNote | None:
    """None if the two can only be kept whole."""
    if is_note(path):
        role = layout.role_of(layout.unforgotten(path))
        by_turn = all(
            (header_values(text).get("type") or role) == "transcript" for text in (first, second)
        )
        return merge_note(base, first, second, by_turn=by_turn)
    if path == VAULT_MARKER:
        return _merge_settings(base or "", first, second)
    if is_log(path, layout) or path.rpartition("/")[2] in _LISTS_OF_LINES:
        removable = [] if is_log(path, layout) else lines_of(base or "")
        united = "".join(unite(removable, lines_of(first), lines_of(second)))
        return MergedNote(united, united)
    merge = merge_prose if base and path.lower().endswith(".txt") else merge_lines
    text, rival = merge(base or "", first, second)
    return (
        MergedNote(text, text)
        if text == rival and (_is_json(text) or not _is_json(first))
        else None
    )


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _merge_settings(base: str, first: str, second: str) -> MergedNote | None:
    """By line where that is enough, which keeps both sides' comments; else by key."""
    text, rival = merge_lines(base, first, second)
    if text == rival and _is_valid(text):
        return MergedNote(text, text)
    try:
        document = tomlkit.parse(first)
        agreed = _merge_table(
            document, tomllib.loads(base), tomllib.loads(first), tomllib.loads(second)
        )
    except ValueError:
        return None
    text = tomlkit.dumps(document)
    return MergedNote(text, text if agreed else second) if _is_valid(text) else None


def _merge_table(
    table: MutableMapping[str, Any], base: Any, first: dict[str, Any], second: dict[str, Any]
) -> bool:
    """Bring the second's changes into `table`, which holds the first. Returns whether they all fitted."""
    agreed = True
    for key in {**first, **second}:
        old, one, other = (
            base.get(key) if isinstance(base, dict) else None,
            first.get(key),
            second.get(key),
        )
        if other in (old, one):
            continue
        if isinstance(one, dict) and isinstance(other, dict):
            agreed &= _merge_table(table[key], old, one, other)
        elif one == old and other is None:
            del table[key]
        elif one == old:
            table[key] = other
        elif all(
            isinstance(items, list) and all(isinstance(i, str) for i in items)
            for items in (one, other)
        ):
            table[key] = unite(old if isinstance(old, list) else (), first[key], second[key])
        else:
            agreed = False
    return agreed


def _is_valid(settings: str) -> bool:
    try:
        parse_layout(settings.encode(), VAULT_MARKER)
    except VaultError:
        return False
    return True
