"""Reads conversations in ordinary text, whose turns open with labels such as `User:`."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from memnotes.errors import InputError
from memnotes.sources.fields import string, tidy
from memnotes.sources.formats.documents import split_note
from memnotes.sources.records import Conversation, Message, Record
from memnotes.sources.source import Source
from memnotes.sources.turns import join_replies, say, settle
from memnotes.text import markdown
from memnotes.text.dates import parse_date

FORMAT = "chat-text"

_ROLES = {
    **dict.fromkeys(("user", "human", "you", "me"), "user"),
    **dict.fromkeys(
        ("assistant", "ai", "claude", "chatgpt", "gpt", "gemini", "copilot", "bot"), "assistant"
    ),
    "system": "system",
}
_PLAIN_LABELS = ("user", "human", "assistant", "ai")
_LABEL = re.compile(
    rf"""(?P<indent>\s*+)(?P<heading>\#{{1,6}}\s++)?
    (?:\[(?P<stamp>\d[^\]]{{3,40}})\]\s*+)?(?P<bold>\*\*|__)?
    (?P<word>{"|".join(_ROLES)})(?:\ said)?(?:\s?\((?P<aside>[^()]{{1,60}})\))?
    (?:\s?(?P<colon>[:：])(?(bold)(?P=bold)?)|(?(bold)(?P=bold))(?:\s?(?P<late_colon>[:：])|\s*+$))""",
    re.IGNORECASE | re.VERBOSE,
)
_FIELD = re.compile(r"(?:[*_]*(date|title)[*_]*\s?:[*_]*|#)\s+(\S.*)", re.IGNORECASE)
# More text than this before the first label makes it a document that quotes a conversation.
_LONGEST_PREAMBLE = 400


class _Label(NamedTuple):
    line: int
    role: str
    match: re.Match[str]


def recognises(source: Source) -> bool:
    lines = split_note(source.opening)[1].split("\n")
    labels = _labels(lines)
    if not labels:
        return False
    preamble = sum(len(line.strip()) for line in lines[: labels[0].line])
    if {"user", "assistant"} <= {label.role for label in labels}:
        return preamble <= _LONGEST_PREAMBLE
    first = labels[0].match
    return not preamble and first["word"].lower() in ("user", "human") and not _is_bare(first)


def read(source: Source) -> Iterator[Record]:
    yield settle(source, partial(_conversation, source.text()))


def _conversation(text: str) -> Conversation:
    header, body = split_note(text)
    lines = body.split("\n")
    labels = _labels(lines)
    if not labels:
        raise InputError(
            "no line opens with User: or Assistant:; "
            "label the turns, or import it with --format text"
        )
    fields = dict(header)
    preamble = []
    for line in lines[: labels[0].line]:
        if field := _FIELD.match(line.strip()):
            fields.setdefault((field[1] or "title").lower(), field[2])
        elif line.strip(" -=*_"):
            preamble.append(line)
    messages = [say("user", "\n".join(preamble))]
    ends = [*(label.line for label in labels[1:]), len(lines)]
    for label, end in zip(labels, ends, strict=True):
        messages.append(_message(label, lines[label.line : end]))
    written = string(fields, "date", "created")
    date = parse_date(written) if written else None
    return Conversation(
        FORMAT, join_replies(messages), string(fields, "id"), string(fields, "title"), date
    )


def _message(label: _Label, lines: list[str]) -> Message | None:
    """Read one turn. The brackets after its label hold either a time or a name."""
    text = tidy("\n".join(lines)[label.match.end() :]).removesuffix("\n---")
    aside = tidy(label.match["aside"] or "")
    if aside[:1].isdigit():
        return say(label.role, text, _time(aside))
    return say(label.role, text, _time(label.match["stamp"]), name=aside or None)


def _time(stamp: str | None) -> dt.date | None:
    """Read a time stamp that has a year. A time of day alone is left out."""
    return parse_date(stamp) if stamp and re.search(r"\d{4}", stamp) else None


def _labels(lines: list[str]) -> list[_Label]:
    labels: list[_Label] = []
    words: dict[str, str] = {}
    for number, match in _outside_fences(lines):
        word = match["word"].casefold()
        role = _ROLES.get(word)
        if role is None or (_is_bare(match) and not (match["heading"] or match["bold"])):
            continue
        if labels and not _continues(labels[0].match, match, role):
            continue
        # "Claude:" or "Me:" is a label only if it is this speaker's usual one.
        if words.setdefault(role, word) == word or word in _PLAIN_LABELS:
            labels.append(_Label(number, role, match))
    return labels


def _continues(first: re.Match[str], match: re.Match[str], role: str) -> bool:
    """Tell whether a label is styled like the first. An indented "user: root" is not."""
    is_deeper = len(match["indent"]) > len(first["indent"]) + 1
    return role != "system" and not is_deeper and (_is_bare(first) or not _is_bare(match))


def _is_bare(match: re.Match[str]) -> bool:
    """Tell whether a label has no colon."""
    return not (match["colon"] or match["late_colon"])


def _outside_fences(lines: list[str]) -> list[tuple[int, re.Match[str]]]:
    """Find the lines that look like labels. A fence that is never closed hides nothing."""
    labels = {number: label for number, line in enumerate(lines) if (label := _LABEL.match(line))}
    if not labels:
        return []
    # A fence may open right after a label.
    unlabelled = list(lines)
    for number, label in labels.items():
        unlabelled[number] = lines[number][label.end() :]
    fences = markdown.outline("\n".join(unlabelled)).fences
    hidden = {number for fence in fences if fence.is_closed for number in fence.lines[1:]}
    return [(number, label) for number, label in labels.items() if number not in hidden]
