"""Works out which of a source's turns a transcript lacks.

Turn ids come from the source alone, so every machine gives a turn the same id.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from memnotes.model import ACTION_ROLE, SPOKEN_ROLES, Turn
from memnotes.sources.records import Message
from memnotes.text.cleaning import Cleaner
from memnotes.text.redact import MARK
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
    requests: set[str] = field(default_factory=set)
    folders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    branches: dict[str, str] = field(default_factory=dict)

    def exchanges(self) -> list[list[Turn]]:
        """Group the turns into requests, each with all that followed it."""
        exchanges: list[list[Turn]] = []
        for turn in self.turns:
            if turn.id in self.requests or not exchanges:
                exchanges.append([])
            exchanges[-1].append(turn)
        return exchanges

    def known_among(self, stored: Iterable[Turn]) -> set[str]:
        """Collect the stored ids, and those of the pieces of a reply that is stored as one turn."""
        known = {turn.id for turn in stored}
        for piece, following in reversed(self.next_piece.items()):
            if following in known:
                known.add(piece)
        return known

    def renamed(self, new_ids: dict[str, str]) -> SourceTurns:
        """Make a copy in which some turns have other ids."""

        def now(turn_id: str) -> str:
            return new_ids.get(turn_id, turn_id)

        return SourceTurns(
            [turn._replace(id=now(turn.id)) for turn in self.turns],
            set(map(now, self.asides)),
            {now(piece): now(following) for piece, following in self.next_piece.items()},
            set(map(now, self.requests)),
            {now(turn_id): folders for turn_id, folders in self.folders.items()},
            {now(turn_id): branch for turn_id, branch in self.branches.items()},
        )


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
        source.folders[turn_id] = message.folders
        if message.git_branch:
            source.branches[turn_id] = message.git_branch
        is_typed_request = message.role == "user" and (not message.is_aside or text[0] == "/")
        if is_typed_request or message.sent_as:
            source.requests.add(turn_id)
    return source


def turns_of(messages: Sequence[Message], cleaner: Cleaner) -> list[Turn]:
    """Make the turns that these messages are stored as."""
    return read_source(messages, cleaner).turns


def _turn_id(*parts: str) -> str:
    return names.derived_id(*parts)[: transcript.TURN_ID_LENGTH]


def opening_length(turns: Sequence[Turn]) -> int:
    """Count the opening turns that identify a conversation which has no id."""
    said = 0
    for count, turn in enumerate(turns[:_LONGEST_OPENING], 1):
        if turn.role == "user":
            said += len(turn.text)
        if said >= _TELLING_OPENING_CHARS and count > 1:
            return count
    return min(len(turns), _LONGEST_OPENING)


def is_telling(turns: Iterable[Turn]) -> bool:
    """Tell whether these turns say too much to be shared by two conversations by chance."""
    return sum(len(turn.text) for turn in turns) >= _TELLING_OPENING_CHARS


def with_stored_ids(source: SourceTurns, stored: Sequence[Turn]) -> SourceTurns:
    """Settle the ids that would otherwise double a stored turn, or hide a new one."""
    if not stored:
        return source
    new_ids = _redacted_since(source, stored) | _clashes_with_pieces(source.turns, stored)
    return source.renamed(new_ids) if new_ids else source


def _redacted_since(source: SourceTurns, stored: Sequence[Turn]) -> dict[str, str]:
    """Find the turns whose id has changed because more secrets are recognised now."""
    known, offered = source.known_among(stored), {turn.id for turn in source.turns}
    unmatched = defaultdict(list)
    for turn in transcript.live_turns(stored):
        if turn.id not in offered:
            unmatched[turn.role, turn.time].append(turn)
    new_ids = {}
    for turn in source.turns:
        if turn.id in known or MARK not in turn.text:
            continue
        candidates = unmatched["user" if turn.id in source.requests else turn.role, turn.time]
        for old in candidates:
            if transcript.PURGED_TEXT in old.text or _fits(turn.text, old.text):
                new_ids[turn.id] = old.id
                candidates.remove(old)
                break
    return new_ids


def _fits(redacted: str, text: str) -> bool:
    """Tell whether a text is the redacted one with something in the place of each mark."""
    first, *middle, last = redacted.split(MARK)
    position = len(first)
    for piece in middle:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return text.startswith(first) and text[position:].endswith(last)


def _clashes_with_pieces(source: Sequence[Turn], stored: Sequence[Turn]) -> dict[str, str]:
    """Find the replies that have the id of an earlier reply's first piece, such as "Done."."""
    stored_under = {turn.id: request for request, turn in _replies(stored)}
    replies = list(_replies(source))
    text_under = {request: turn.text for request, turn in replies}
    new_ids = {}
    for request, turn in replies:
        earlier = stored_under.get(turn.id, request)
        if earlier != request and text_under.get(earlier, "").startswith(f"{turn.text}\n\n"):
            new_ids[turn.id] = _turn_id(turn.id, request)
    return new_ids


def _replies(turns: Iterable[Turn]) -> Iterator[tuple[str, Turn]]:
    """Yield each reply with the id of the user's turn before it."""
    request = ""
    for turn in turns:
        if turn.role == "user":
            request = turn.id
        elif turn.role == "assistant":
            yield request, turn


def first_difference(stored: Sequence[Turn], source: Sequence[Turn]) -> int | None:
    """Find where two conversations differ, or give None if one is the start of the other."""
    ids = {turn.id for turn in source}
    known = {turn.id for turn in stored}
    if known <= ids or ids <= known:
        return None
    live = transcript.live_turns(stored)
    if any(_continuation(live, turn) for turn in source):
        return None
    return next(place for place, turn in enumerate(source) if turn.id not in known)


def additions(stored: Sequence[Turn], source: SourceTurns, rewound: Sequence[Turn]) -> list[Turn]:
    """List what to append: marks for the turns that the source took back, then its new turns.

    A stored turn that the source merely lacks stays, as the source may be an older or a trimmed
    copy.
    """
    if not stored:
        return list(source.turns)
    known = source.known_among(stored)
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
    # An aside goes after the earlier actions, or they would seem to follow from it.
    return marks + sorted(earlier, key=lambda turn: turn.id in late_asides) + fresh


def _is_fresh(turn: Turn, late_asides: set[str]) -> bool:
    return turn.role in SPOKEN_ROLES and turn.id not in late_asides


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
