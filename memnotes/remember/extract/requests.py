"""Cutting turns into requests to a model, and taking text from its answers. All text is cleaned."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from memnotes.llm.backend import REPLY_SHARE, Backend
from memnotes.llm.replies import is_notice, with_schema
from memnotes.model import Turn
from memnotes.text.cleaning import Cleaner
from memnotes.text.safe import one_line
from memnotes.text.tokens import estimate_tokens

T = TypeVar("T")

# Even where more would fit, a model that reads more at once overlooks more.
CHUNK_TOKENS = 8000
_AMPLE_CONTEXT = 100_000
_CHUNK_SHARE = 0.65
_LEAST_ROOM = 400
# A turn's label, role and date, and the JSON around them.
_TURN_OVERHEAD = 50
_BREAKS = ("\n", ". ", "。", " ")


class Room(NamedTuple):
    """The tokens that one request has for its turns, and for what it shows beside them."""

    turns: int
    background: int

    @classmethod
    def in_request(cls, backend: Backend, instructions: str, schema: Mapping[str, Any]) -> Room:
        """Share out what the instructions and the reply leave of the model's context."""
        context = backend.context_tokens or _AMPLE_CONTEXT
        fixed = estimate_tokens(with_schema(instructions, schema))
        free = max(int(context * (1 - REPLY_SHARE)) - fixed, _LEAST_ROOM)
        turns = min(int(free * _CHUNK_SHARE), CHUNK_TOKENS)
        return cls(turns, free - turns)


def chunks(turns: Sequence[Turn], cleaner: Cleaner, most_tokens: int) -> Iterator[list[Turn]]:
    """Yield the turns in groups of a limited size. A long turn comes in pieces that share its id.

    A turn is cleaned before it is cut, as a cut could split a secret.
    """
    chunk: list[Turn] = []
    used = 0
    for turn in turns:
        name = cleaner.label(turn.name)
        overhead = _TURN_OVERHEAD + estimate_tokens(name or "")
        longest_piece = max(most_tokens - overhead, _TURN_OVERHEAD)
        for text in _pieces(cleaner.text(turn.text), longest_piece):
            tokens = json_tokens(text) + overhead
            if chunk and used + tokens > most_tokens:
                yield chunk
                chunk, used = [], 0
            chunk.append(turn._replace(text=text, name=name))
            used += tokens
    if chunk:
        yield chunk


def json_tokens(value: Any) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False))


def first_that_fit(sized: Iterable[tuple[T, int]], tokens: int) -> list[T]:
    """Return the first items whose sizes add up to no more than `tokens`."""
    kept = []
    for item, size in sized:
        tokens -= size
        if tokens < 0:
            break
        kept.append(item)
    return kept


def clipped(text: str, tokens: int) -> str:
    """Return the lines that fit, in order. A first line that is too long is cut."""
    kept: list[str] = []
    for line in text.splitlines():
        while not kept and line and estimate_tokens(line) > tokens:
            line = line[: len(line) * 4 // 5].rstrip()
        line_break = 1 if kept else 0
        cost = estimate_tokens(line) + line_break
        if line and cost <= tokens:
            kept.append(line)
            tokens -= cost
    return "\n".join(kept)


def as_data(**fields: Any) -> str:
    """Write a prompt as JSON, so that no text can end the data or pose as another turn."""
    return json.dumps(present(**fields), ensure_ascii=False)


def present(**fields: Any) -> dict[str, Any]:
    """Return the fields that are not empty."""
    return {name: value for name, value in fields.items() if value}


def strings(value: Any) -> list[str]:
    """Return the texts in a value that should be a list of them. A model may ignore the schema."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def lines(value: Any, cleaner: Cleaner, most: int, longest: int = 300) -> tuple[str, ...]:
    """Return an answer's texts fit to store: cleaned, one line each, and no notices or repeats."""
    found = (one_line(cleaner.text(text), longest) for text in strings(value))
    usable = (line for line in found if line and not is_notice(line))
    return tuple(dict.fromkeys(usable))[:most]


def _pieces(text: str, most_tokens: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        piece = text[start : start + 4 * most_tokens]
        while (tokens := json_tokens(piece)) > most_tokens:
            piece = piece[: int(len(piece) * 0.95 * most_tokens / tokens)]
        if start + len(piece) < len(text):
            piece = _up_to_a_break(piece)
        yield piece
        start += len(piece)


def _up_to_a_break(piece: str) -> str:
    """End a piece at a line, else a sentence, else a word, if one ends in its second half."""
    for mark in _BREAKS:
        position = piece.rfind(mark, len(piece) // 2)
        if position >= 0:
            return piece[: position + len(mark)]
    return piece
