"""What a vault holds, and how little of it one context takes."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from memnotes.notes.view import View, age_order
from memnotes.recall.context import build_context
from memnotes.text.dates import from_iso, local_day
from memnotes.text.tokens import estimate_tokens


@dataclass(frozen=True)
class Stats:
    """`history_tokens` is all the text that could be recalled; `context_tokens` is a context about the newest note."""

    by_type: dict[str, int]
    by_month: dict[str, int]
    replaced: int
    forgotten: int
    history_tokens: int
    context_tokens: int


def vault_stats(view: View) -> Stats:
    seen = view.notes(forgotten_too=True)
    notes = view.remembered(seen)
    months = (
        local_day(from_iso(note.date)).isoformat()[:7] if note.date else "undated" for note in notes
    )
    newest = max((note for note in notes if note.type != "transcript"), key=age_order, default=None)
    return Stats(
        by_type=dict(Counter(note.type for note in notes).most_common()),
        by_month=dict(sorted(Counter(months).items())),
        replaced=sum(not view.is_current(note) for note in notes),
        forgotten=len(seen) - len(notes),
        history_tokens=sum(estimate_tokens(view.text(note)) for note in notes),
        context_tokens=build_context(view, newest.title if newest else None).tokens,
    )
