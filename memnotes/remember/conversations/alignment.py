"""Which of a source's turns a transcript lacks.

Turn ids come from the source alone, so every machine gives a turn the same id.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from memnotes.model import ACTION_ROLE, SPOKEN_ROLES, Turn
from memnotes.sources.records import Message
from memnotes.text.cleaning import Cleaner
from memnotes.vault import names, transcript

# A shorter opening, like "hi" and its reply, is shared by too many conversations to name one.
_TELLING_OPENING_CHARS = 120
_LONGEST_OPENING = 8


@dataclass
class SourceTurns:
    """A source's turns, and what is needed to compare them with a transcript that has no actions.

    Such a transcript lacks the `asides`, and has the replies around an aside as one turn.
    `next_piece` leads from each of those replies to the next. The last has that turn's id.
    """

    turns: list[Turn] = field(default_factory=list)
    asides: set[str] = field(default_factory=set)
    next_piece: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str | None] = field(default_factory=dict)


def read_source(messages: Sequence[Message], cleaner: Cleaner) -> SourceTurns:
    """Clean the messages and give them ids, made from clean text so that they reveal no secret."""
    source = SourceTurns()
    seen: Counter[tuple[str, ...]] = Counter()
    reply_id, reply_key, reply_text = "", "", ""
    texts = cleaner.in_turn(message.text for message in messages)
    for message, text in zip(messages, texts, strict=True):
        if not text:
            continue
        identity = (message.key or "", message.role, text)
        resumes = message.resumes_reply and bool(reply_id)
        if resumes:
            identity = (reply_key, message.role, f"{reply_text}\n\n{text}")
        elif message.sent_as:
            identity = (message.key or "", "user", cleaner.text(message.sent_as))
        elif message.role == ACTION_ROLE and message.key:
            # Without the text, an action keeps its id when it is redacted or shortened differently.
            identity = (message.key, message.role, "")
        seen[identity] += 1
        turn_id = _turn_id(*identity, str(seen[identity]))
        if resumes:
            source.next_piece[reply_id] = turn_id
        if message.role == "assistant":
            reply_id, reply_key, reply_text = turn_id, identity[0], identity[2]
        if message.is_aside:
            source.asides.add(turn_id)
        name = message.name if message.role == ACTION_ROLE else cleaner.label(message.name)
        source.turns.append(Turn(turn_id, message.role, text, name, message.time))
        source.folders[turn_id] = message.cwd
    return source


def turns_of(messages: Sequence[Message], cleaner: Cleaner) -> list[Turn]:
    """Make the turns that these messages are stored as."""
    return read_source(messages, cleaner).turns


def _turn_id(*parts: str) -> str:
    return names.derived_id(*parts)[: transcript.TURN_ID_LENGTH]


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
    stored: Sequence[Turn],
    source: SourceTurns,
    rewound: Sequence[Turn],
    purged: Collection[str] = (),
) -> list[Turn]:
    """List what to append: marks for the turns that the source took back, then its new turns.

    A stored turn that the source merely lacks stays, as the source may be an older or a trimmed
    copy. `purged` holds the ids of the stored turns that a purge changed.
    """
    known = _known_ids(stored, source)
    live = transcript.live_turns(stored)
    turns, misattributed = _with_corrected_roles(source.turns, stored)
    spoken = [turn for turn in turns if turn.role in SPOKEN_ROLES]
    last_known = max((place for place, turn in enumerate(spoken) if turn.id in known), default=0)
    late_asides = source.asides.intersection(turn.id for turn in spoken[:last_known]) - known

    def in_sequence(some: Sequence[Turn]) -> list[Turn]:
        return [turn for turn in some if turn.role in SPOKEN_ROLES and turn.id not in source.asides]

    stored_prose = [turn for turn in in_sequence(live) if turn.id not in misattributed]
    new_prose, taken_back = _compare_prose(stored_prose, in_sequence(turns), known)
    taken_back |= {turn.id for turn in rewound} - {turn.id for turn in turns}
    taken_back |= misattributed | _actions_of(taken_back - misattributed, live, turns)
    marks = [Turn(turn.id, transcript.RETRACTED, "") for turn in live if turn.id in taken_back]

    new = [new_prose.get(turn.id, turn) for turn in turns if turn.id not in known]
    earlier = list(takewhile(lambda turn: not _is_fresh(turn, late_asides), new))
    fresh = new[len(earlier) :]
    if purged:
        # What was purged is no longer known, so any text from before the purge might repeat it.
        return marks + _in_new_exchanges(fresh, late_asides)
    # An aside goes after the earlier actions, or they would seem to follow from it.
    return marks + sorted(earlier, key=lambda turn: turn.id in late_asides) + fresh


def _is_fresh(turn: Turn, late_asides: set[str]) -> bool:
    return turn.role in SPOKEN_ROLES and turn.id not in late_asides


def _in_new_exchanges(turns: Sequence[Turn], late_asides: set[str]) -> list[Turn]:
    """Leave out the actions and asides that belong to a request which is already stored."""
    kept = []
    has_request = False
    for turn in turns:
        if turn.id not in late_asides:
            has_request = has_request or turn.role == "user"
            if has_request or turn.role != ACTION_ROLE:
                kept.append(turn)
    return kept


def _known_ids(stored: Sequence[Turn], source: SourceTurns) -> set[str]:
    """Collect the stored ids, and those of the pieces of a reply that is stored as one turn."""
    known = {turn.id for turn in stored}
    for piece, following in reversed(source.next_piece.items()):
        if following in known:
            known.add(piece)
    return known


def _with_corrected_roles(
    turns: Sequence[Turn], stored: Sequence[Turn]
) -> tuple[list[Turn], set[str]]:
    """Find the plans and agents' messages that are stored as the user's, and give them new ids."""
    users = {turn.id for turn in stored if turn.role == "user"}
    wrong = {turn.id for turn in turns if turn.role == ACTION_ROLE and turn.id in users}
    corrected = [
        turn._replace(id=_turn_id(turn.id, ACTION_ROLE)) if turn.id in wrong else turn
        for turn in turns
    ]
    return corrected, wrong


def _compare_prose(
    live: Sequence[Turn], source: Sequence[Turn], known: set[str]
) -> tuple[dict[str, Turn], set[str]]:
    """Find the rest of a reply that grew, by its id, and the stored turns that were replaced."""
    kept = {turn.id for turn in source}
    new = list(_gaps(source, known))
    grown = {}
    if new and (rest := _continuation(live, new[0][1])):
        grown[rest.id] = rest
        del new[0]
    shares_turns = not kept.isdisjoint(known)
    forks = {anchor for anchor, _ in new if anchor or shares_turns}
    replaced = [turn for anchor, turn in _gaps(live, kept) if anchor in forks]
    # A reply that was stored in pieces is still there, though only its last piece has its id.
    replies = {turn.text for turn in source if turn.role == "assistant"}

    def is_piece(turn: Turn) -> bool:
        return turn.role == "assistant" and any(turn.text in reply for reply in replies)

    return grown, {turn.id for turn in replaced if not is_piece(turn)}


def _actions_of(requests: set[str], live: Sequence[Turn], source: Sequence[Turn]) -> set[str]:
    """Find the stored actions that followed these requests, and that the source no longer has."""
    found = set()
    is_taken_back = False
    for turn in live:
        if turn.role == "user":
            is_taken_back = turn.id in requests
        elif turn.role == ACTION_ROLE and is_taken_back:
            found.add(turn.id)
    return found - {turn.id for turn in source}


def _gaps(turns: Sequence[Turn], shared: set[str]) -> Iterator[tuple[str | None, Turn]]:
    """Yield the turns that the other side lacks, each with the last shared turn before it."""
    anchor = None
    for turn in turns:
        if turn.id in shared:
            anchor = turn.id
        else:
            yield anchor, turn


def _continuation(live: Sequence[Turn], turn: Turn) -> Turn | None:
    """Find the rest of a reply that was still being written when it was stored."""
    if turn.role != "assistant":
        return None
    pieces = list(takewhile(lambda stored: stored.role == "assistant", reversed(live)))
    # The earliest of these may be other replies, from before an aside or another agent's message.
    for count in range(len(pieces), 0, -1):
        start = "".join(f"{piece.text}\n\n" for piece in reversed(pieces[:count]))
        if turn.text.startswith(start):
            return turn._replace(text=turn.text[len(start) :])
    return None
