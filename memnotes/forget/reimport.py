"""Keeping purged words out of what a later import adds to a conversation, such as its actions.

A tombstone holds no words. But the source that is being imported has them, under the turn ids
that the tombstones name.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from memnotes.model import Turn
from memnotes.notes import clauses
from memnotes.notes.fact_words import FactWords
from memnotes.notes.removal import Dialogue, Removal, Trace
from memnotes.text.sentences import sentences
from memnotes.vault.transcript import PURGED_TEXT, RETRACTED


def without_purged(
    new: Sequence[Turn], source: Sequence[Turn], stored: Sequence[Turn], purged: Collection[str]
) -> list[Turn]:
    """Return the turns that are about to be stored, without the words of any purged fact.

    `source` has all of the source's turns in order, `stored` those of the transcript, and `purged`
    the ids that tombstones name. What the user says after the last stored turn is kept whole,
    since they may mean to tell it again.
    """
    if not purged or not new:
        return list(new)
    kept = Dialogue(stored).turns
    removal = _removal(source, stored, purged)
    known = [place for place, turn in enumerate(source) if turn.id in kept or turn.id in purged]
    last_known = max(known, default=0)
    said_since = {turn.id for turn in source[last_known:] if turn.role == "user"}
    result = []
    for turn in new:
        text = turn.text
        if text and turn.id in purged:
            text = PURGED_TEXT
        elif text and turn.id not in said_since:
            text = clauses.blanked(text, removal.in_turn(turn), PURGED_TEXT)
        result.append(turn._replace(text=text))
    return result


def gives_purged_away(
    label: str | None, source: Sequence[Turn], stored: Sequence[Turn], purged: Collection[str]
) -> bool:
    """Say whether a label, such as the name of a branch, has the words of a purged fact."""
    return bool(label and purged and _removal(source, stored, purged).in_summary(label))


def _removal(source: Sequence[Turn], stored: Sequence[Turn], purged: Collection[str]) -> Removal:
    kept = {turn.id: turn.text for turn in stored if turn.role != RETRACTED}
    traces = []
    for turn in source:
        if turn.id in purged:
            traces += _traces_in(turn, kept.get(turn.id, PURGED_TEXT))
    return Removal(Dialogue(source), traces)


def _traces_in(turn: Turn, kept: str) -> list[Trace]:
    """Treat each sentence that a turn has lost as a fact. Only a user's turn is a source."""
    traces = []
    for start, end in clauses.removed_from(turn.text, kept):
        sources = {turn.id: [(start, end)]} if turn.role == "user" else {}
        facts = map(FactWords, sentences(turn.text[start:end]))
        traces += [Trace(fact_words, sources) for fact_words in facts if fact_words.is_specific]
    return traces
