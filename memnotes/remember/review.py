"""What `review` asks about: facts that may conflict, and notes that extraction no longer finds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from memnotes.errors import InputError, VaultError
from memnotes.index.store import Index
from memnotes.model import STATEMENT_TYPES, NoteInfo, NoteRef
from memnotes.notes.scope import Scope
from memnotes.notes.view import View, age_order, read_view
from memnotes.remember import reconcile
from memnotes.remember.conversations.learn_rules import RECURS_KEY
from memnotes.remember.conversations.session import Progress
from memnotes.remember.conversations.transcripts import read_turns
from memnotes.remember.extract.offline import extract
from memnotes.text import words
from memnotes.vault import generated, log, transcript

# The log record of the answer that a note and the one named in `turns` are both true.
BOTH_HOLD = "both-hold"


def unsure_pairs(view: View) -> list[tuple[NoteInfo, NoteInfo]]:
    """List the linked, current facts of which the second may have replaced the first."""
    found = []
    for note in filter(view.is_current, view.notes(*STATEMENT_TYPES)):
        for other in filter(view.is_current, view.links(note, "related")):
            older, newer = sorted((note, other), key=age_order)
            if other.type in STATEMENT_TYPES and _is_open_question(view, older, newer):
                found.append((older, newer))
    return sorted(set(found), key=lambda pair: [age_order(note) for note in pair])


def settle(index: Index, scope: Scope, older: NoteRef, newer: NoteRef, *, replaced: bool) -> None:
    """Record that one note replaces another, or that both hold."""

    def find_both(view: View) -> list[NoteInfo]:
        return [view.find(named, forgotten=False) for named in (older, newer)]

    with index.vault.writing():
        old, new = read_view(index, scope, find_both)
        if old == new:
            raise InputError("name two different notes", path=old.path)
        if replaced:
            reconcile.add_links(index.vault, new, "supersedes", [old])
        else:
            event = log.new_event(BOTH_HOLD, new.id)._replace(turns=(old.id,))
            log.append_events(index.vault, event)


def doubtful_notes(view: View) -> list[NoteInfo]:
    """List the notes that were extracted offline, and that today's extraction would not write.

    A note that the user edited, pinned or confirmed is theirs, and is left out.
    """
    by_conversation = defaultdict(list)
    for note in filter(view.is_current, view.notes(*STATEMENT_TYPES)):
        if note.conversation and not (note.edited or note.pinned or view.is_confirmed(note)):
            by_conversation[note.conversation].append(note)
    found = []
    for conversation, notes in by_conversation.items():
        try:
            found += list(_not_extracted(view, conversation, notes))
        except VaultError:
            continue  # `doctor` names the file that cannot be read.
    return sorted(found, key=age_order)


def _is_open_question(view: View, older: NoteInfo, newer: NoteInfo) -> bool:
    if any(event.kind == BOTH_HOLD and older.id in event.turns for event in view.events(newer)):
        return False
    found = reconcile.relation_of(view.text(older), older.type, view.text(newer))
    return found in ("unsure", "replaces")


def _not_extracted(view: View, conversation: str, notes: list[NoteInfo]) -> Iterator[NoteInfo]:
    files = {note.type: note for note in view.unscoped.notes_of_conversation(conversation)}
    if "transcript" not in files or "session" not in files:
        return
    if Progress.of(view.file(files["session"])).llm_through:
        return
    _, turns = read_turns(view.vault, files["transcript"].path)
    turns = transcript.live_turns(turns)
    statements = extract(turns, None, at_work=files["transcript"].is_work)
    for note in notes:
        cited = {origin.turn for origin in view.origins(note)} & {turn.id for turn in turns}
        today = [each.text for each in statements if not cited.isdisjoint(each.turns)]
        if cited and not any(_overlaps(view.text(note), text) for text in today):
            values = view.file(note).values
            if generated.was_generated(values) and not values.get(RECURS_KEY):
                yield note


def _overlaps(first: str, second: str) -> bool:
    """Tell whether two notes from one turn are about the same words, however they were cut."""
    ours, theirs = set(words.terms(first)), set(words.terms(second))
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))
