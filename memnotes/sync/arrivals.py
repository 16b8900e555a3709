"""Checking the notes that a merge has brought against the purges that this machine knew of."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from memnotes.forget.conversations import read_dialogue
from memnotes.forget.drafts import Drafts
from memnotes.forget.purge import PurgePlan, carry_out, plan_purge
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import NoteInfo
from memnotes.notes.fact_words import FactWords
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.sync.purges import ViewOfEveryone
from memnotes.vault import log


def purge_returned(index: Index, added: Collection[str], news: Collection[log.Event]) -> list[str]:
    """Purge the added notes that give a purged clause again in other words, and list them.

    A machine with an older release finds such a note only if the whole turn was purged. The
    tombstones in `news` came with this merge, so their machine may have let a note stay.
    """

    def planned(snapshot: Snapshot) -> PurgePlan:
        view = ViewOfEveryone(index.vault, snapshot, Scope())
        notes = filter(None, map(snapshot.note_at, added))
        returned = [note for note in notes if _has_lost_its_source(view, note, news)]
        return plan_purge(view, returned, sources_are_gone=True) if returned else PurgePlan()

    # Most vaults have no such tombstone, and are spared an update of the index.
    logs = Path(index.vault.root, index.vault.layout.folders["log"]).glob("*.jsonl")
    if not any(log.PART_OF.encode() in file.read_bytes() for file in logs if file.is_file()):
        return []
    plan = index.read(planned)
    if plan.deletions:
        carry_out(index, plan)
    return plan.deletions


def _has_lost_its_source(view: View, note: NoteInfo, news: Collection[log.Event]) -> bool:
    """Say whether an earlier purge took the words that an unedited note was taken from."""
    if note.edited or not note.conversation:
        return False
    events = view.unscoped.events_in(log.PART_OF + note.conversation)
    purged_turns = {turn for event in events if event not in news for turn in event.turns}
    cited = {origin.turn for origin in view.origins(note)}
    if cited.isdisjoint(purged_turns):
        return False
    parts = view.unscoped.notes_of_conversation(note.conversation)
    turns = read_dialogue(Drafts(view.vault), parts).turns
    texts = [turns[turn].text for turn in cited if turn in turns]
    return bool(texts) and not FactWords(view.text(note)).source_in("\n".join(texts))
