"""Finding secrets in text, and replacing them with a mark.

The rules are in `keys`, `commands` and `named`. Each of their patterns is possessive or bounded,
or consumes what it scans, so the time is linear in the text.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memnotes.errors import SettingsError
from memnotes.text.redact import commands, keys, named
from memnotes.text.redact.rule import MARK as MARK
from memnotes.text.redact.rule import regex

_RULES = [*keys.RULES, *commands.RULES, *named.RULES]
_CUES = [(cue, rule) for rule in _RULES for cue in rule.cues.split()]
_MOST_PASSES = 8
# A terminal's colour code. Its escape character may be real, spelled out, or lost in a paste.
_COLOUR = r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e)|\^\[)\[[\d;]{0,30}[mK]|\[\d\d?(?:;\d{1,3}){0,5}m"


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


class Redactor:
    """Removes secrets, and counts them in `count`.

    Raises SettingsError if an extra pattern is not a regular expression.
    """

    def __init__(self, extra_patterns: Sequence[str] = ()) -> None:
        self.count = 0
        self._extra = [_compile_setting(pattern) for pattern in extra_patterns]

    def clean(self, text: str) -> str:
        """Replace each secret with `[redacted]`. Cleaning the result again changes nothing."""
        # Removing one secret can reveal another that was joined to it.
        for _ in range(_MOST_PASSES):
            secrets = self._secrets(text)
            if not secrets:
                return text
            self.count += len(secrets)
            text = _replace(text, secrets)
        return MARK if self._secrets(text) else text

    def values_in(self, text: str) -> set[str]:
        """Return the secrets that are unlike any word or number, so that an echo can be removed."""
        values = (text[secret.start : secret.end] for secret in self._secrets(text))
        return set(filter(_is_distinctive, values))

    def find(self, text: str) -> list[tuple[int, str]]:
        """Return the line number (from 1) and the kind of each secret, without counting it."""
        found = []
        line, counted_to = 1, 0
        for secret in self._secrets(text):
            line += text.count("\n", counted_to, secret.start)
            counted_to = secret.start
            found.append((line, secret.kind))
        return found

    def _secrets(self, text: str) -> list[_Secret]:
        """Return the secrets in order, with overlapping ones joined."""
        is_coloured = "[" in text and regex(_COLOUR).search(text)
        found = list(_apply_rules_through_colours(text) if is_coloured else _apply_rules(text))
        for pattern in self._extra:
            matches = (match for match in pattern.finditer(text) if match[0])
            found += [_Secret(*match.span(), "your own pattern") for match in matches]
        if not found:
            return []
        # A match inside an earlier mark is joined with that mark, and then left out.
        marks = [_Secret(*mark.span(), "") for mark in regex(re.escape(MARK)).finditer(text)]
        joined = _join_overlapping(found + marks)
        return [secret for secret in joined if text[secret.start : secret.end] != MARK]


def _apply_rules(text: str) -> Iterator[_Secret]:
    # No cue holds a space, so each word needs to be searched only once.
    words = " ".join(set(text.lower().split()))
    cued_rules = [rule for cue, rule in _CUES if cue in words]
    for rule in dict.fromkeys(cued_rules):
        for start, end in rule.find(text):
            yield _Secret(start, end, rule.kind)


def _apply_rules_through_colours(text: str) -> Iterator[_Secret]:
    """Search twice, since a colour code may stand between two words or inside one."""
    colour = regex(_COLOUR)
    yield from _apply_rules(colour.sub(lambda code: " " * len(code[0]), text))

    # For each code: its place in the text without codes, and how much is removed up to its end.
    places, removed = [0], [0]
    for code in colour.finditer(text):
        places.append(code.start() - removed[-1])
        removed.append(removed[-1] + len(code[0]))

    def original_place(place: int) -> int:
        return place + removed[bisect_right(places, place) - 1]

    for start, end, kind in _apply_rules(colour.sub("", text)):
        yield _Secret(original_place(start), original_place(end - 1) + 1, kind)


def _join_overlapping(secrets: list[_Secret]) -> list[_Secret]:
    joined: list[_Secret] = []
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
        if joined and secret.start < joined[-1].end:
            last = joined.pop()
            joined.append(_Secret(last.start, max(last.end, secret.end), last.kind or secret.kind))
        else:
            joined.append(secret)
    return joined


def _replace(text: str, secrets: list[_Secret]) -> str:
    kept = []
    position = 0
    for secret in secrets:
        kept.append(text[position : secret.start])
        position = secret.end
    return MARK.join([*kept, text[position:]])


def _is_distinctive(value: str) -> bool:
    is_word_or_number = value.isalpha() or value.isdigit()
    return 6 <= len(value) <= 200 and " " not in value and not is_word_or_number


def _compile_setting(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise SettingsError(
            f"{pattern!r} is not a regular expression ({error}); fix the redact setting"
        ) from None
