"""Decides which stored conversation, if any, a source continues."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date

from memnotes.model import Turn
from memnotes.notes.scope import Scope
from memnotes.remember.conversations import alignment
from memnotes.remember.conversations.alignment import SourceTurns
from memnotes.remember.conversations.transcripts import (
    Conversations,
    StoredConversation,
    conversation_id,
    read_turns,
)
from memnotes.sources.formats import messages
from memnotes.sources.records import Conversation
from memnotes.text.dates import from_iso, local_day
from memnotes.vault import names, transcript
from memnotes.vault.note import NoteFile


def identify(
    known: Conversations, scope: Scope, conversation: Conversation, source: SourceTurns
) -> StoredConversation:
    """Find the stored conversation that this one continues, or else the place for a new one."""
    if not conversation.id:
        return _by_opening(known, scope, source.turns, conversation.date)
    (stored,) = known.look_up([conversation_id(scope, conversation.id)])
    # Only in this format do people choose the ids, and so use one twice.
    if conversation.format != messages.FORMAT or not stored.exists:
        return stored
    (namesake,) = known.look_up([conversation_id(scope, conversation.id, source.turns[0].id)])
    if namesake.exists or _is_another_chat(known, stored, conversation, source):
        return namesake
    return stored


def _is_another_chat(
    known: Conversations, stored: StoredConversation, chat: Conversation, source: SourceTurns
) -> bool:
    """Tell whether a chat has nothing but its id and a few stock words in common with this one."""
    if not stored.transcript:
        return False
    file, old = read_turns(known.index.vault, stored.transcript)
    source = alignment.with_stored_ids(source, old)
    ids = {turn.id for turn in old}
    shared = [turn for turn in source.turns if turn.id in ids]
    if not old or len(shared) == len(source.turns) or alignment.is_telling(shared):
        return False
    opens_alike = source.turns[0].id == old[0].id
    takes_back = any(
        turn.role == transcript.RETRACTED for turn in alignment.additions(old, source, [])
    )
    if takes_back:
        return not opens_alike or _is_of_another_day(file, chat.date)
    # A program may send each new exchange by itself, under one id and one title.
    return not shared and bool(chat.title and file.text("title") not in (None, chat.title))


def _by_opening(
    known: Conversations, scope: Scope, turns: Sequence[Turn], began: date | None
) -> StoredConversation:
    """Identify a conversation by its opening turns, and by more of them where those clash."""

    def named_by(count: int) -> str:
        return conversation_id(scope, *(turn.id for turn in turns[:count]))

    length = alignment.opening_length(turns)
    candidates = known.look_up([named_by(count) for count in range(length, 0, -1)])
    while True:
        existing = [stored for stored in candidates if stored.exists]
        parting = {stored.id: _parting(known, stored, turns, began) for stored in existing}
        for stored in existing:
            if parting[stored.id] is None:
                return stored
        if not candidates[0].exists:
            return candidates[0]
        length = max(length, parting[candidates[0].id] or 0) + 1
        candidates = known.look_up([names.derived_id(named_by(length), str(length))])


def _parting(
    known: Conversations, stored: StoredConversation, turns: Sequence[Turn], began: date | None
) -> int | None:
    """Find where two conversations part, or give None if they are one."""
    if not stored.transcript:
        return None
    file, old = read_turns(known.index.vault, stored.transcript)
    is_same_text = [turn.id for turn in old] == [turn.id for turn in turns]
    if is_same_text and _is_of_another_day(file, began):
        return len(turns)
    return alignment.first_difference(old, turns)


def _is_of_another_day(file: NoteFile, began: date | None) -> bool:
    if not (began and file.info.date):
        return False
    return local_day(from_iso(file.info.date)) != local_day(began)
