"""This counts what a vault holds, and compares it with the size of one context."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from memnotes.notes.view import View, age_order
from memnotes.recall.context import build_context
from memnotes.text.dates import from_iso, local_day
from memnotes.text.tokens import estimate_tokens


@dataclass(frozen=True)
class Stats:
    """These are the counts of a vault's notes and tokens.

    `history_tokens` counts all the text that could be recalled, and `context_tokens` counts a
    context about the newest note.
    """

    by_type: dict[str, int]
    by_month: dict[str, int]
    replaced: int
    forgotten: int
    history_tokens: int
    context_tokens: int


def vault_stats(view: View) -> Stats:
    seen = view.notes(forgotten_too=True)
    notes = view.remembered(seen)
    months = Counter(_month(note.date) for note in notes)
    without_transcripts = [note for note in notes if note.type != "transcript"]
    newest = max(without_transcripts, key=age_order, default=None)
    return Stats(
        by_type=dict(Counter(note.type for note in notes).most_common()),
        by_month=dict(sorted(months.items())),
        replaced=sum(not view.is_current(note) for note in notes),
        forgotten=len(seen) - len(notes),
        history_tokens=sum(estimate_tokens(view.text(note)) for note in notes),
        context_tokens=build_context(view, newest.title if newest else None).tokens,
    )


def _month(written: str | None) -> str:
    if not written:
        return "undated"
    return local_day(from_iso(written)).isoformat()[:7]
