"""Conversations in ordinary text: `User: ...` and `Assistant: ...`, also in bold or as headings."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from memnotes.errors import InputError
from memnotes.sources.fields import string, tidy
from memnotes.sources.formats.documents import split_note
from memnotes.sources.records import Conversation, Record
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
    rf"""(?P<indent>\s*+)(?P<heading>\#{{1,6}}\s++)?(?:\[(?P<stamp>\d[^\]]{{3,40}})\]\s*+)?(?P<bold>\*\*|__)?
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
            "no line opens with User: or Assistant:; label the turns, or import it with --format text"
        )
    stated = filter(
        None, (_FIELD.match(line.strip()) for line in reversed(lines[: labels[0].line]))
    )
    fields = {(field[1] or "title").lower(): field[2] for field in stated} | dict(header)
    written = string(fields, "date", "created")
    date = parse_date(written) if written else None
    preamble = [
        line
        for line in lines[: labels[0].line]
        if not _FIELD.match(line.strip()) and line.strip(" -=*_")
    ]
    messages = [say("user", tidy("\n".join(preamble)), None)]
    for label, end in zip(labels, [*(label.line for label in labels[1:]), len(lines)], strict=True):
        said = tidy(
            "\n".join([lines[label.line][label.match.end() :], *lines[label.line + 1 : end]])
        )
        aside = tidy(label.match["aside"] or "")
        name, stamp = (
            (None, aside) if aside[:1].isdigit() else (aside or None, label.match["stamp"])
        )
        messages.append(say(label.role, said.removesuffix("\n---"), _time(stamp), name=name))
    return Conversation(
        FORMAT, join_replies(messages), string(fields, "id"), string(fields, "title"), date
    )


def _time(stamp: str | None) -> dt.date | None:
    """A time of day alone names no moment."""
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
    """A message's own "System: Linux", indented "user: root" or "## AI" heading opens no turn."""
    is_deeper = len(match["indent"]) > len(first["indent"]) + 1
    return role != "system" and not is_deeper and (_is_bare(first) or not _is_bare(match))


def _is_bare(match: re.Match[str]) -> bool:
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
