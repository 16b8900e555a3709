"""Both directions of a model call: turns cut into requests, and text taken from an answer. All of it is cleaned."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from memnotes.llm.replies import is_notice
from memnotes.model import Turn
from memnotes.text.cleaning import Cleaner
from memnotes.text.safe import one_line
from memnotes.text.tokens import estimate_tokens

# Small enough for a local model's window, with the instructions and the answer.
CHUNK_TOKENS = 8000
_TURN_OVERHEAD = 20


def chunks(turns: Sequence[Turn], cleaner: Cleaner) -> Iterator[list[Turn]]:
    """An over-long turn comes in pieces that share its id. It is cleaned whole, as a cut could split a secret."""
    chunk: list[Turn] = []
    used = 0
    for turn in turns:
        for text, tokens in _pieces(cleaner.text(turn.text)):
            if chunk and used + tokens > CHUNK_TOKENS:
                yield chunk
                chunk, used = [], 0
            chunk.append(turn._replace(text=text, name=cleaner.label(turn.name)))
            used += tokens + _TURN_OVERHEAD
    if chunk:
        yield chunk


def as_data(**fields: Any) -> str:
    """JSON, so that no text can end the data or pose as another turn."""
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)


def strings(value: Any) -> list[str]:
    """A list of texts, from whatever a model that ignored the schema put there."""
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]


def lines(value: Any, cleaner: Cleaner, most: int, longest: int = 300) -> tuple[str, ...]:
    """An answer's texts, fit to be stored: cleaned, one line each, and without notices or repeats."""
    found = (one_line(cleaner.text(text), longest) for text in strings(value))
    return tuple(dict.fromkeys(line for line in found if line and not is_notice(line)))[:most]


def _pieces(text: str) -> Iterator[tuple[str, int]]:
    start = 0
    while start < len(text):
        piece = text[start : start + 4 * CHUNK_TOKENS]
        while (tokens := estimate_tokens(piece)) > CHUNK_TOKENS:
            piece = piece[: int(len(piece) * 0.95 * CHUNK_TOKENS / tokens)]
        if start + len(piece) < len(text):
            breaks = (
                piece.rfind(mark, len(piece) // 2) + len(mark) for mark in ("\n", ". ", "。", " ")
            )
            piece = piece[: next((end for end in breaks if end > 1), len(piece))]
        yield piece, tokens
        start += len(piece)
