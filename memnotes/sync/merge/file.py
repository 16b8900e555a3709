"""Merging two versions of a file of any kind and encoding. The order of the sides has no effect."""

from __future__ import annotations

import json
import tomllib
from collections.abc import MutableMapping
from typing import Any

import tomlkit

from memnotes.errors import VaultError
from memnotes.places import VAULT_MARKER
from memnotes.sync.merge.note import MergedNote, header_values, merge_note
from memnotes.sync.merge.text import is_disputed, merge_lines, merge_prose, pick, unite
from memnotes.text.encoding import decode, first_line_end, lines_of, unix_lines
from memnotes.vault.layout import Layout, parse_layout
from memnotes.vault.scan import NOTE_SUFFIXES

_LISTS_OF_LINES = (".gitignore", ".gitattributes")


def is_note(path: str) -> bool:
    return path.lower().endswith(NOTE_SUFFIXES)


def is_log(path: str, layout: Layout) -> bool:
    return layout.role_of(path) == "log" and path.lower().endswith(".jsonl")


def text_of(data: bytes) -> str | None:
    """Decode a file, unless it could not be written back as the same bytes."""
    decoded = decode(data)
    is_text = "\0" not in decoded.text and decoded.encode(decoded.text) == data
    return decoded.text if is_text else None


def merge_file(
    path: str, base: bytes | None, one: bytes, other: bytes, layout: Layout
) -> tuple[bytes, bytes, bool]:
    """Return the merged file, a rival version, and whether a turn is now there twice.

    The rival is the merged file again, unless the sides disagree and both versions must be kept.
    """
    if not is_disputed(base, one, other):
        kept = other if one == base else one
        return kept, kept, False
    first, second = sorted((one, other))
    versions = [first if base is None else base, first, second]
    if None in map(text_of, versions):
        return first, second, False
    decoded = [decode(data) for data in versions]
    newlines = [first_line_end(file.text) for file in decoded]
    newline = pick(*newlines) or max(newlines) or "\n"
    texts = [_with_newline(file.text, newline) for file in decoded]
    merged = _merge_text(path, None if base is None else texts[0], texts[1], texts[2], layout)
    if merged is None:
        return first, second, False
    ends_open = pick(*(not file.text.endswith(("\n", "\r")) for file in decoded))
    encode = pick(*(file._replace(text="") for file in decoded)).encode
    text, rival = merged.text, merged.other
    if ends_open:
        text, rival = text.removesuffix(newline), rival.removesuffix(newline)
    return encode(text), encode(rival), merged.doubled


def _with_newline(text: str, newline: str) -> str:
    """Even out line ends, so that an editor that changed them has not changed every line."""
    if first_line_end(text) != newline:
        text = unix_lines(text).replace("\n", newline)
    if text and not text.endswith(("\n", "\r")):
        text += newline
    return text


def _merge_text(
    path: str, base: str | None, first: str, second: str, layout: Layout
) -> MergedNote | None:
    """Merge by the file's kind. Return None if the two can only be kept whole."""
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
    breaks_json = _is_json(first) and not _is_json(text)
    return None if text != rival or breaks_json else MergedNote(text, text)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _merge_settings(base: str, first: str, second: str) -> MergedNote | None:
    """Merge memnotes.toml by line, which keeps both sides' comments, or else by key."""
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
    """Bring the second's changes into `table`, which holds the first. Say if all fitted."""
    agreed = True
    for key in {**first, **second}:
        old = base.get(key) if isinstance(base, dict) else None
        one, other = first.get(key), second.get(key)
        if other in (old, one):
            continue
        if isinstance(one, dict) and isinstance(other, dict):
            agreed &= _merge_table(table[key], old, one, other)
        elif one == old and other is None:
            del table[key]
        elif one == old:
            table[key] = other
        elif _is_list_of_text(one) and _is_list_of_text(other):
            table[key] = unite(old if isinstance(old, list) else (), first[key], second[key])
        else:
            agreed = False
    return agreed


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_valid(settings: str) -> bool:
    try:
        parse_layout(settings.encode(), VAULT_MARKER)
    except VaultError:
        return False
    return True
