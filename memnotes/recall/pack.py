"""Filling a budget with passages, so that no statement is given twice."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from memnotes.index import catalog
from memnotes.recall.render import CLOSING, OPENING, OUTDATED, PINNED, Entry, render
from memnotes.text.dates import ADDED_DATE
from memnotes.text.tokens import estimate_tokens

_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
_ADDED = re.compile(ADDED_DATE.pattern + r"|^[^\W\d][\w ]{0,30}: ")
_SHORTEST_EXCERPT = 40

WordPairs = frozenset[tuple[str, str]]


class Size(NamedTuple):
    """An amount of text, as a cost or as a limit."""

    tokens: float
    chars: float

    @classmethod
    def of(cls, text: str) -> Size:
        return cls(estimate_tokens(text), len(text))

    def plus(self, other: Size, times: float = 1) -> Size:
        return Size(self.tokens + times * other.tokens, self.chars + times * other.chars)

    def share(self, part: float) -> Size:
        # A limit may be infinite, and zero times that is not a number.
        return Size(self.tokens * part, self.chars * part) if part else Size(0, 0)

    def within(self, limit: Size) -> bool:
        return self.tokens <= limit.tokens and self.chars <= limit.chars


class Packer:
    """Takes entries, best first, while they fit. The wrapper and the headings count too."""

    def __init__(self, limit: Size) -> None:
        self.limit = limit
        self.used = Size.of(OPENING + CLOSING)
        self.entries: list[Entry] = []
        self._wording: dict[Entry, WordPairs] = {}

    def repeats(self, entry: Entry) -> bool:
        """Tell whether a packed entry, or two of one turn, already say this in the same words."""
        wording = self._word_pairs(entry)
        for other in self.entries:
            if wording <= self._word_pairs(other) and _can_repeat(entry, other):
                return True
        for first, second in pairwise(self.entries):
            turn = first.candidate.passage.turn
            is_one_turn = bool(turn) and turn == second.candidate.passage.turn
            if is_one_turn and wording <= self._word_pairs(first) | self._word_pairs(second):
                return True
        return False

    def offer(self, *entries: Entry, limit: Size | None = None) -> bool:
        """Take all of these entries or none. One that includes a packed entry takes its place."""
        new = [self._without_pinned(entry) for entry in entries if not self.repeats(entry)]
        kept = [packed for packed in self.entries if not self._is_included(packed, new)]
        used = self.used
        if len(kept) < len(self.entries):
            used = Size.of(render(kept) or OPENING + CLOSING)
        headings = {entry.heading for entry in new} - {packed.heading for packed in kept}
        lines = [*headings, *(entry.line for entry in new)]
        used = used.plus(Size.of("".join(f"{line}\n" for line in lines)))
        if not used.within(limit or self.limit):
            return False
        self.entries, self.used = [*kept, *new], used
        return True

    def offer_start(self, entry: Entry, limit: Size | None = None) -> bool:
        """Take as much of an entry as fits, for when the best one is too long by itself."""
        length = len(entry.text)
        while (length := length * 7 // 8) >= _SHORTEST_EXCERPT:
            start = entry.text[:length].rpartition(" ")[0] or entry.text[:length]
            if self.offer(entry._replace(text=f"{start} …"), limit=limit):
                return True
        return False

    def block(self) -> str:
        """Render the entries. Costs were added up by line, so the last may still have to go."""
        while not Size.of(text := render(self.entries)).within(self.limit):
            self.entries.pop()
        return text

    def _is_included(self, packed: Entry, new: list[Entry]) -> bool:
        return any(
            self._word_pairs(packed) < self._word_pairs(entry)
            and entry.section <= packed.section
            and _can_repeat(entry, packed)
            for entry in new
        )

    def _without_pinned(self, entry: Entry) -> Entry:
        """Cut from a turn the sentences that are already in the block as pinned notes."""
        if not entry.candidate.passage.turn:
            return entry
        for other in self.entries:
            is_pinned_quote = other.section == PINNED and other.candidate.note.conversation
            if is_pinned_quote and other.text in entry.text:
                entry = entry._replace(text=entry.text.replace(other.text, "…"))
        return entry

    def _word_pairs(self, entry: Entry) -> WordPairs:
        if entry not in self._wording:
            is_generated = entry.candidate.note.conversation and not entry.candidate.passage.turn
            text = bare_statement(entry.text) if is_generated else entry.text.casefold()
            found = _WORD.findall(text)
            self._wording[entry] = frozenset(list(pairwise(found)) or [("".join(found), "")])
        return self._wording[entry]


def bare_statement(text: str) -> str:
    """Return a generated line in lower case, without the speaker and dates that were added."""
    return _ADDED.sub("", text).casefold()


def _can_repeat(new: Entry, packed: Entry) -> bool:
    """Tell whether the same words would be the same statement.

    They are not if two people say them, or if the packed entry is outdated and the new one is not.
    """
    if catalog.ACTION in (new.candidate.passage.kind, packed.candidate.passage.kind):
        # "make test" is not said by "make test-all", nor by the run of it that failed.
        return new.line == packed.line
    speakers = {_speaker(new), _speaker(packed)} - {None}
    if len(speakers) > 1:
        return False
    return new.section == OUTDATED or packed.section != OUTDATED


def _speaker(entry: Entry) -> str | None:
    return entry.candidate.passage.speaker or entry.candidate.note.speaker or None
