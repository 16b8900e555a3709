"""Filling a budget with passages, and never one statement twice."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from memnotes.recall.render import CLOSING, OPENING, OUTDATED, PINNED, Entry, render
from memnotes.text.tokens import estimate_tokens

_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
_ADDED = re.compile(r" \(\d{4}[-\d]*\)|^[^\W\d][\w ]{0,30}: ")
_SHORTEST_EXCERPT = 40


class Size(NamedTuple):
    """A cost or a limit."""

    tokens: float
    chars: float

    @classmethod
    def of(cls, text: str) -> Size:
        return cls(estimate_tokens(text), len(text))

    def plus(self, other: Size, times: float = 1) -> Size:
        return Size(self.tokens + times * other.tokens, self.chars + times * other.chars)

    def share(self, part: float) -> Size:
        return Size(self.tokens * part, self.chars * part) if part else Size(0, 0)

    def within(self, limit: Size) -> bool:
        return self.tokens <= limit.tokens and self.chars <= limit.chars


class Packer:
    """Entries are offered best first. The wrapper and the headings count too."""

    def __init__(self, limit: Size) -> None:
        self.limit = limit
        self.used = Size.of(OPENING + CLOSING)
        self.entries: list[Entry] = []
        self._wording: dict[Entry, frozenset[tuple[str, str]]] = {}

    def repeats(self, entry: Entry) -> bool:
        """Whether a packed entry, or a run of them, already says this in the same words."""
        wording = self._words(entry)
        said = [self._words(other) for other in self.entries if _same_voice(entry, other)]
        return any(wording <= other for other in said) or any(
            wording <= self._words(first) | self._words(second)
            for first, second in pairwise(self.entries)
            if first.candidate.passage.turn
            and first.candidate.passage.turn == second.candidate.passage.turn
        )

    def offer(self, *entries: Entry, limit: Size | None = None) -> bool:
        """Take all of these or none. An entry that says all that a packed one says takes its place."""
        new = [self._without_pinned(entry) for entry in entries if not self.repeats(entry)]
        covered = [
            other
            for other in self.entries
            if any(
                _same_voice(entry, other)
                and entry.section <= other.section
                and self._words(other) < self._words(entry)
                for entry in new
            )
        ]
        kept = (
            [other for other in self.entries if other not in covered] if covered else self.entries
        )
        used = Size.of(render(kept) or OPENING + CLOSING) if covered else self.used
        headings = {entry.heading for entry in new} - {other.heading for other in kept}
        used = used.plus(
            Size.of("".join(f"{line}\n" for line in [*headings, *(entry.line for entry in new)]))
        )
        if not used.within(limit or self.limit):
            return False
        self.entries, self.used = [*kept, *new], used
        return True

    def offer_start(self, entry: Entry, limit: Size | None = None) -> bool:
        """As much of an entry as fits, for when the best one alone is too long."""
        length = len(entry.text)
        while (length := length * 7 // 8) >= _SHORTEST_EXCERPT:
            start = entry.text[:length].rpartition(" ")[0] or entry.text[:length]
            if self.offer(entry._replace(text=f"{start} …"), limit=limit):
                return True
        return False

    def block(self) -> str:
        """Costs were reckoned line by line; the rendered block has the last word."""
        while not Size.of(text := render(self.entries)).within(self.limit):
            self.entries.pop()
        return text

    def _without_pinned(self, entry: Entry) -> Entry:
        """A pinned sentence keeps its place, so the turn that it came from gives it up."""
        for other in self.entries if entry.candidate.passage.turn else ():
            if (
                other.section == PINNED
                and other.candidate.note.conversation
                and other.text in entry.text
            ):
                entry = entry._replace(text=entry.text.replace(other.text, "…"))
        return entry

    def _words(self, entry: Entry) -> frozenset[tuple[str, str]]:
        if entry not in self._wording:
            self._wording[entry] = _word_pairs(
                _WORD.findall(
                    bare_statement(entry.text)
                    if entry.candidate.note.conversation and not entry.candidate.passage.turn
                    else entry.text.casefold()
                )
            )
        return self._wording[entry]


def bare_statement(text: str) -> str:
    """A generated line without what was added to the words as they were said: a speaker, a resolved date."""
    return _ADDED.sub("", text).casefold()


def _word_pairs(found: Iterable[str]) -> frozenset[tuple[str, str]]:
    found = list(found)
    return frozenset(pairwise(found)) or frozenset({("".join(found), "")})


def _same_voice(first: Entry, second: Entry) -> bool:
    """Two people who say the same words say two things, and so does one who says them again after a change."""
    names = [
        entry.candidate.passage.speaker or entry.candidate.note.speaker for entry in (first, second)
    ]
    return (not all(names) or names[0] == names[1]) and (
        first.section == OUTDATED or second.section != OUTDATED
    )
