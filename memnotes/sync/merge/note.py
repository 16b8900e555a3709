"""Merging two versions of a note: frontmatter by key, a transcript by turn, and prose by word."""

from __future__ import annotations

import re
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from typing import Any, NamedTuple

from memnotes.errors import VaultError
from memnotes.sync.merge.text import (
    Pair,
    is_disputed,
    merge_parts,
    merge_prose,
    numbered,
    pick,
    unite,
)
from memnotes.text.encoding import lines_of
from memnotes.vault import frontmatter, generated, names, transcript
from memnotes.vault.note import LINK_KEYS, link_targets

_LIST_KEYS = ("tags", "tag", "aliases", "alias", "keywords", "mn_made", "mn_repeats", "mn_turns")
_LINK_LISTS = tuple(key for key in LINK_KEYS if key != "source")
# Editors' plugins stamp these on every save.
_TIMESTAMP_KEYS = ("updated", "modified", "date modified", "date_modified", "lastmod")
# Two machines that read one conversation may fill these in differently.
_DERIVED_KEYS = ("title", "source", "scope_project", "valid_from", "importance")
_WORD_OR_MARK = re.compile(rf"{re.escape(transcript.PURGED_TEXT)}|\w+|\W")


class MergedNote(NamedTuple):
    """A merged note. `other` differs from `text` if the sides disagree.

    `doubled` says that a turn is there in both of its versions.
    """

    text: str
    other: str
    doubled: bool = False


class _Version:
    def __init__(self, text: str) -> None:
        self.parts = frontmatter.split(text)
        self.values = header_values(text)
        self.is_generated = generated.was_generated_as(self.values, self.parts.body)

    def rank(self) -> tuple[bool, bool, int, int]:
        """Give a sort key: a person's text first, then a model's, then the fuller summary."""
        if not self.is_generated:
            return False, False, 0, 0
        found = sum(len(self.values.get(key) or ()) for key in ("mn_made", "mn_repeats"))
        return True, not self.values.get("mn_llm_through"), -found, -len(self.parts.body)


def header_values(text: str) -> dict[str, Any]:
    with suppress(VaultError):
        return frontmatter.parse(frontmatter.split(text).header).values
    return {}


def merge_note(base: str | None, one: str, other: str, *, by_turn: bool) -> MergedNote:
    """Merge two versions of a note. `base` is None if both sides made it."""
    old = _Version(base or "")
    first, second = sorted((_Version(one), _Version(other)), key=_Version.rank)
    bodies = old.parts.body, first.parts.body, second.parts.body
    doubled: list[str] = []
    if not is_disputed(*bodies):
        body: Pair = (pick(*bodies),) * 2
    elif by_turn:
        turns = _turns(old.parts.body), _turns(first.parts.body), _turns(second.parts.body)
        body = merge_parts(*turns, partial(_settle_turn, doubled))
    elif second.is_generated:
        body = first.parts.body, first.parts.body
    elif base is None:
        body = _longer(first.parts.body, second.parts.body)
    else:
        body = merge_prose(*bodies)
    made_twice = base is None and (by_turn or generated.was_generated(first.values))
    if base is None and not made_twice and body[0] != body[1]:
        return MergedNote(one, other)  # Two notes that only share a name.
    keys = _keys(old), _keys(first), _keys(second)
    header = merge_parts(*keys, partial(_settle_key, made_twice))
    frame = first.parts if first.parts.opening else second.parts
    top, rival_top = (frame.opening + head + frame.closing if head else "" for head in header)
    if by_turn and top != rival_top:
        # A second copy of the turns would be a conversation that no purge knows of.
        body = body[0], ""
    return MergedNote(top + body[0], rival_top + body[1], bool(doubled))


def _longer(first: str, second: str) -> Pair:
    """Choose between texts with no ancestor. One wins only if it has all the other's lines."""
    short, long = sorted((first, second), key=len)
    lines = iter(lines_of(long))
    return (long, long) if all(line in lines for line in lines_of(short)) else (first, second)


def _keys(version: _Version) -> dict[tuple[str, int], str]:
    """Split frontmatter into its keys. A comment is keyed by its own text."""
    parts = []
    for key, block in frontmatter.blocks(version.parts.header):
        parts += [(key, block)] if key else [(line, line) for line in lines_of(block)]
    return numbered(parts)


def _settle_key(
    made_twice: bool, name: tuple[str, int], base: str, first: str, second: str
) -> Pair:
    """Merge a frontmatter key that both sides changed. Each version is given as its lines."""
    key = name[0]
    values = [
        header_values(f"---\nid: x\n{block}---\n").get(key) if block else None
        for block in (base, first, second)
    ]
    items = [_items(key, value) for value in values]
    if items[1] is not None and items[2] is not None:
        united = unite(items[0] or (), items[1], items[2])
        if united == items[1]:
            settled = first
        elif united == items[2]:
            settled = second
        else:
            settled = _with_items(first or second, united)
    elif not is_disputed(*values) and "#" not in first + second:
        settled = second if values[0] == values[1] else first
    elif key in _TIMESTAMP_KEYS:
        settled = max(first, second)
    elif made_twice and key == "created":
        settled = min(first, second)
    elif key.startswith("mn_") or (made_twice and key in _DERIVED_KEYS):
        settled = first or second
    else:
        return first, second
    return settled, settled


def _items(key: str, value: Any) -> list[str] | None:
    """Read a key's value as a list of texts, or return None if it is none."""
    if key in _LINK_LISTS:
        return [f"[[{target}]]" for target in link_targets(value)]
    if isinstance(value, list):
        return value if all(isinstance(item, str) for item in value) else None
    if key in _LIST_KEYS and not isinstance(value, dict):
        text = value or ""
        separator = None if key == "tags" and "," not in text else ","
        return [item.strip() for item in text.split(separator) if item.strip()]
    return None


def _with_items(like: str, items: list[str]) -> str:
    """Write a key with other items, in the style of the given block."""
    key = like.partition(":")[0].strip("\"' ")
    ending = like[len(like.rstrip("\r\n")) :]
    if not items:
        return ""
    dash = re.search(r"(?m)^[ \t]*- ", like)
    if dash:
        key_line, *others = lines_of(like)
        lines = [key_line, *(line for line in others if line.lstrip().startswith("#"))]
        for item in items:
            as_yaml = frontmatter.compose({"k": item}, "").split("\n")[1].removeprefix("k: ")
            lines.append(f"{dash[0]}{as_yaml}{ending}")
        return "".join(lines)
    note = frontmatter.splice(f"---{ending}id: x{ending}{like}---{ending}", {key: items})
    return frontmatter.split(note).header.removeprefix(f"id: x{ending}")


def _turns(body: str) -> dict[tuple[str, int], str]:
    """Split a transcript into its turns. Text between turns is keyed by itself."""
    parts = []
    position = 0
    for span in transcript.spans(body):
        gap, text = body[position : span.start], body[span.start : span.end]
        if gap.strip():
            parts.append((gap, gap))
        if len(transcript.spans(text + transcript.format_turns([span.turn]))) == 1:
            # A fence that was left open would swallow the other side's turns.
            text = transcript.format_turns([span.turn]).lstrip("\n")
        parts.append((f"{span.turn.role} {span.turn.id}", text if gap.strip() else gap + text))
        position = span.end
    return numbered([*parts, (body[position:], body[position:])])


def _settle_turn(
    doubled: list[str], name: tuple[str, int], base: str, first: str, second: str
) -> Pair:
    """Merge a turn that both sides changed, and add its id to `doubled` if both versions stay."""
    if not (first and second):
        return (first or second,) * 2
    one, other = (transcript.spans(text)[0].turn for text in (first, second))
    by_word = one.text, other.text
    if base:
        by_word = merge_prose(transcript.spans(base)[0].turn.text, one.text, other.text)
    if by_word[0] == by_word[1]:
        settled = transcript.with_texts(first, {one.id: by_word[0]})
    elif transcript.PURGED_TEXT in one.text + other.text:
        left = _left_by_both(one.text, other.text, one.is_json)
        settled = transcript.with_texts(first, {one.id: left})
    else:
        doubled.append(one.id)
        twin = names.derived_id(other.id, other.text)[: transcript.TURN_ID_LENGTH]
        settled = first + transcript.format_turns([other._replace(id=twin)])
    return settled, settled


def _left_by_both(one: str, other: str, is_json: bool) -> str:
    """Keep the words of a turn that neither side has purged."""
    if is_json:
        return f'"{transcript.PURGED_TEXT}"'
    tokens, other_tokens = (_WORD_OR_MARK.findall(text) for text in (one, other))
    kept: list[str] = []
    for kind, start, end, _, _ in SequenceMatcher(None, tokens, other_tokens).get_opcodes():
        kept += tokens[start:end] if kind == "equal" else [transcript.PURGED_TEXT]
    mark = re.escape(transcript.PURGED_TEXT)
    # Two purged stretches may have had a space or a stop in common.
    return re.sub(rf"{mark}(?:[ .]?{mark})+", transcript.PURGED_TEXT, "".join(kept))
