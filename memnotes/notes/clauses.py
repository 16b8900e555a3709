"""Clauses, which are the smallest pieces of text that are outdated, withheld or purged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from memnotes.text.sentences import sentence_spans
from memnotes.vault.transcript import PURGED_TEXT

WITHHELD_TEXT = "[forgotten]"
# The start and the end of a piece of text.
Span = tuple[int, int]

_MARK = f"{re.escape(PURGED_TEXT)}|{re.escape(WITHHELD_TEXT)}"
_CONJUNCTION = r"(?<!\S)(?:and|but|so|because|although|while)(?!\S)"
_CLAUSE_BREAK = rf"[,;:](?!\S)|[，、；：—]|(?<!\S)[-–]+(?!\S)|{_CONJUNCTION}"
# A piece this short, with no pronoun to be its subject, is the next item of a list.
_LIST_ITEM = r"(?!(?:[Ii]|you|we|my|your|our)\b)[\x00-\u0dff]+"
_LONGEST_LIST_ITEM = 2
# From here on come the symbols and emoji, which can say as much as a word.
_FIRST_SYMBOL = "\u2100"
_FULL_STOPS = ".!?…。！？؟।"


def unmarked_spans(text: str) -> Iterator[Span]:
    """Give the stretches of text between the marks that stand for purged or forgotten words."""
    start = 0
    for mark in re.finditer(_MARK, text):
        yield start, mark.start()
        start = mark.end()
    yield start, len(text)


def clauses_by_sentence(text: str) -> Iterator[list[Span]]:
    """Give the clauses of each sentence, without the commas and conjunctions between them."""
    for start, end in _sentence_spans(text):
        clauses: list[Span] = []
        breaks = [found.span() for found in re.compile(_CLAUSE_BREAK).finditer(text, start, end)]
        for stop, following in [*breaks, (end, end)]:
            piece = text[start:stop]
            clause = piece.strip().rstrip(_FULL_STOPS)
            first = stop - len(piece.lstrip())
            start = following
            if not any(char.isalnum() or char > _FIRST_SYMBOL for char in clause):
                continue
            if clauses and _is_list_item(text[clauses[-1][1] : first], clause):
                clauses[-1] = clauses[-1][0], first + len(clause)
            else:
                clauses.append((first, first + len(clause)))
        if clauses:
            yield clauses


def clauses_in(text: str) -> list[Span]:
    return [span for sentence in clauses_by_sentence(text) for span in sentence]


def has_words(text: str) -> bool:
    """Say whether anything is left of a text but marks, punctuation and conjunctions."""
    return any(clauses_by_sentence(text))


def tidied(text: str, spans: Iterable[Span]) -> list[Span]:
    """Sort spans, join neighbours within a sentence, and give a whole sentence its full stop."""
    spans = sorted(spans)
    if not spans:
        return []
    merged: list[Span] = []
    for start, end in spans:
        if merged and _only_a_break(text[merged[-1][1] : start]):
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    sentence_starts = {start for start, _ in _sentence_spans(text)}
    result = []
    for start, end in merged:
        while start in sentence_starts and end < len(text) and text[end] in _FULL_STOPS:
            end += 1
        result.append((start, end))
    return result


def blanked(text: str, spans: Iterable[Span], mark: str) -> str:
    """Put a mark in place of each span. A text that has no words left becomes one mark."""
    spans = tidied(text, spans)
    if not spans:
        return text
    result = mark.join(text[start:end] for start, end in outside(text, spans))
    return result if has_words(result) else mark


def outside(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Give what lies before, between and after sorted spans."""
    done = 0
    for start, end in spans:
        yield done, max(done, start)
        done = max(done, end)
    yield done, len(text)


def overlap(spans: Iterable[Span], others: list[Span]) -> bool:
    return any(start < stop and first < end for start, end in spans for first, stop in others)


def joined(text: str, spans: Iterable[Span]) -> str:
    """Join pieces of a text, without the commas and conjunctions at which they were cut."""
    pieces = []
    for start, end in spans:
        piece = text[start:end]
        found = clauses_in(piece)
        if found:
            after = piece[found[-1][1] :]
            full_stop = after[: len(after) - len(after.lstrip(_FULL_STOPS))]
            pieces.append(piece[found[0][0] : found[-1][1]] + (full_stop or " …"))
    return " ".join(pieces).removesuffix(" …")


def removed_from(original: str, purged: str) -> list[Span]:
    """Find the pieces of a text that a purged copy of it has lost."""
    if PURGED_TEXT not in purged:
        return []
    kept, done = [], 0
    for start, end in unmarked_spans(purged):
        piece = purged[start:end]
        # The last piece may be only a full stop, which also stands earlier in the text.
        found = original.rfind(piece, done) if end == len(purged) else original.find(piece, done)
        if found >= 0:
            done = found + len(piece)
            kept.append((found, done))
    return [(start, end) for start, end in outside(original, kept) if original[start:end].strip()]


def _sentence_spans(text: str) -> Iterator[Span]:
    """Split into sentences. A mark ends one too, as it may have taken the full stop with it."""
    for offset, stop in unmarked_spans(text):
        for start, end in sentence_spans(text[offset:stop]):
            yield offset + start, offset + end


def _is_list_item(gap: str, piece: str) -> bool:
    is_listed = gap.strip(", ") in ("", "and")
    is_short = len(piece.split()) <= _LONGEST_LIST_ITEM
    return is_listed and is_short and bool(re.fullmatch(_LIST_ITEM, piece))


def _only_a_break(gap: str) -> bool:
    return not gap or bool(re.fullmatch(rf"(?:{_CLAUSE_BREAK}| )+", gap) and gap.strip())
