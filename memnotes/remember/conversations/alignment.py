"""Which of a source's turns a transcript lacks. Ids come from the source alone, so machines agree on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from memnotes.model import SPOKEN_ROLES, Turn
from memnotes.sources.records import Message
from memnotes.text.cleaning import Cleaner
from memnotes.vault import names, transcript

# An opening shorter than this, like "hi" and its reply, is shared by too many conversations to name one.
_TELLING_OPENING_CHARS = 120
_LONGEST_OPENING = 8


def turns_of(messages: Sequence[Message], cleaner: Cleaner) -> list[Turn]:
    """Ids are made from the cleaned text, as a hash of a secret would let it be guessed."""
    seen: Counter[tuple[str, ...]] = Counter()
    turns = []
    for message, text in zip(
        messages, cleaner.in_turn(message.text for message in messages), strict=True
    ):
        if text:
            identity = (message.key or "", message.role, text)
            seen[identity] += 1
            turn_id = names.derived_id(*identity, str(seen[identity]))[: transcript.TURN_ID_LENGTH]
            turns.append(
                Turn(turn_id, message.role, text, cleaner.label(message.name), message.time)
            )
    return turns


def opening_length(turns: Sequence[Turn]) -> int:
    """How many turns name a conversation that has no id."""
    said = 0
    for count, turn in enumerate(turns[:_LONGEST_OPENING], 1):
        said += len(turn.text) if turn.role == "user" else 0
        if said >= _TELLING_OPENING_CHARS and count > 1:
            return count
    return min(len(turns), _LONGEST_OPENING)


def first_difference(stored: Sequence[Turn], source: Sequence[Turn]) -> int | None:
    """Where two conversations part, or None if one is the start of the other."""
    ids = {turn.id for turn in source}
    known = {turn.id for turn in stored}
    if (
        known <= ids
        or ids <= known
        or any(_continuation(transcript.live_turns(stored), turn) for turn in source)
    ):
        return None
    return next(place for place, turn in enumerate(source) if turn.id not in known)


def additions(
    stored: Sequence[Turn], source: Sequence[Turn], rewound: Sequence[Turn]
) -> list[Turn]:
    """What to append: marks for turns that the source took back, then its new turns.

    A stored turn that the source merely lacks stays, as the source may be an older or a trimmed copy.
    """
    known = {turn.id for turn in stored}
    kept = {turn.id for turn in source}
    live = [turn for turn in transcript.live_turns(stored) if turn.role in SPOKEN_ROLES]
    new = list(_gaps(source, known))
    grown = _continuation(live, new[0][1]) if new else None
    if grown:
        new[0] = ("continued", grown)
    forks = {anchor for anchor, _ in new if anchor or not kept.isdisjoint(known)}
    taken_back = {turn.id for anchor, turn in _gaps(live, kept) if anchor in forks}
    taken_back |= {turn.id for turn in rewound} - kept
    # A reply that was stored in pieces is still there, though only its last piece has the source's id.
    whole = {turn.text for turn in source if turn.role == "assistant"}
    marks = [
        Turn(turn.id, transcript.RETRACTED, "")
        for turn in live
        if turn.id in taken_back
        and not (turn.role == "assistant" and any(turn.text in text for text in whole))
    ]
    return marks + [turn for _, turn in new]


def _gaps(turns: Sequence[Turn], shared: set[str]) -> Iterator[tuple[str | None, Turn]]:
    """The turns that the other side lacks, each with the last shared turn before it."""
    anchor = None
    for turn in turns:
        if turn.id in shared:
            anchor = turn.id
        else:
            yield anchor, turn


def _continuation(live: Sequence[Turn], turn: Turn) -> Turn | None:
    """The rest of a reply that was still being written when it was stored."""
    if turn.role != "assistant":
        return None
    pieces = list(takewhile(lambda stored: stored.role == "assistant", reversed(live)))
    start = "".join(f"{piece.text}\n\n" for piece in reversed(pieces))
    return (
        turn._replace(text=turn.text[len(start) :])
        if start and turn.text.startswith(start)
        else None
    )
