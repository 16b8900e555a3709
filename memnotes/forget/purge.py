"""Purging, which is the only operation that destroys text. Its tombstones hold only ids."""

from __future__ import annotations

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from memnotes.errors import InputError, WriteError
from memnotes.forget import links
from memnotes.forget.conversations import ConversationPurge, read_dialogue, remove_quotations
from memnotes.forget.drafts import Drafts, Edit
from memnotes.forget.drafts import PurgedText as PurgedText
from memnotes.forget.forget import with_companions
from memnotes.index.store import Index
from memnotes.model import NoteInfo, NoteRef
from memnotes.notes import clauses
from memnotes.notes.fact_words import FactWords
from memnotes.notes.removal import Dialogue
from memnotes.notes.traces import Sources
from memnotes.notes.view import View, ViewReader
from memnotes.vault import frontmatter, log, names
from memnotes.vault.files import Vault
from memnotes.vault.transcript import PURGED_TEXT


@dataclass(frozen=True)
class Purged:
    """The notes that a purge deletes, the other files that it edits, and all the text that goes."""

    deleted: tuple[str, ...]
    edited: tuple[str, ...]
    texts: tuple[PurgedText, ...] = ()


@dataclass
class PurgePlan:
    """Every change of a purge. All are worked out before the first is made."""

    edits: list[Edit] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)
    tombstones: list[log.Event] = field(default_factory=list)
    deletions: list[str] = field(default_factory=list)
    texts: list[PurgedText] = field(default_factory=list)


def purge(index: Index, read: ViewReader, named: Sequence[NoteRef], *, dry_run: bool) -> Purged:
    """Destroy notes and their traces, or with `dry_run` only say what would go."""

    def planned(view: View) -> PurgePlan:
        notes, _ = with_companions(view, named, purged=True)
        paths = {note.path for note in notes}
        for note in notes:
            _refuse_shared_id(view, note, paths)
        reworded = [note for note in rewordings(view, notes) if not note.edited]
        return plan_purge(view, [*reworded, *notes])

    with index.vault.writing():
        plan = read(planned)
        _refuse_obstacles(index.vault, plan)
        if not dry_run:
            carry_out(index, plan)
    edited = {edit.path for edit in plan.edits} | plan.renames.keys()
    return Purged(tuple(plan.deletions), tuple(sorted(edited)), tuple(plan.texts))


def plan_purge(
    view: View, notes: Sequence[NoteInfo], *, sources_are_gone: bool = False
) -> PurgePlan:
    """Plan a purge. Traces go from every scope, as they are the same words whoever sees them.

    `sources_are_gone` says that an earlier purge took the words that these notes came from.
    """
    purged: dict[str, NoteInfo] = {}
    facts_by_conversation: dict[str, list[NoteInfo]] = defaultdict(list)
    for note in notes:
        for other in view.unscoped.notes_with_id(note.id):
            if other != note and _is_copy(view, other, note):
                purged[other.path] = other
        purged[note.path] = note
        for conversation in dict.fromkeys(origin.conversation for origin in view.origins(note)):
            facts_by_conversation[conversation].append(note)

    plan = PurgePlan(deletions=list(purged))
    drafts = Drafts(view.vault)
    for note in purged.values():
        drafts.record(note.path, *_texts_of(drafts, note))
    links.unlink(view, purged, drafts)
    for conversation, facts in facts_by_conversation.items():
        scrubbing = ConversationPurge(view, conversation, purged, drafts)
        plan.tombstones += scrubbing.remove(facts, sources_are_gone=sources_are_gone)
        plan.renames |= scrubbing.renames
    remove_quotations(view, purged, drafts)
    for note in notes:
        plan.tombstones += _tombstones(view, note, drafts)
    plan.edits = list(drafts.edits())
    plan.texts = list(dict.fromkeys(drafts.removed))
    return plan


def carry_out(index: Index, plan: PurgePlan) -> None:
    """Make the changes. The notes go last, so that a purge that is cut short can be run again."""
    vault = index.vault
    with vault.writing(), index.erased():
        for edit in plan.edits:
            vault.replace(*edit)
        for path, target in plan.renames.items():
            vault.move(path, target)
        if plan.tombstones:
            log.append_events(vault, *plan.tombstones)
        for path in plan.deletions:
            vault.delete(path)


def rewordings(view: View, facts: Sequence[NoteInfo]) -> list[NoteInfo]:
    """Find the other notes that say the same, and were taken from the same words of a turn.

    Another release, a model or another machine may each have worded a fact in its own way.
    """
    drafts = Drafts(view.vault)
    sources_in = cache(partial(Sources, view))

    @cache
    def dialogue_of(conversation: str) -> Dialogue:
        return read_dialogue(drafts, view.unscoped.notes_of_conversation(conversation))

    given = {fact.id for fact in facts}
    found = []
    for fact in facts:
        for origin in view.origins(fact):
            for other in sources_in(origin.conversation).notes_from(origin.turn):
                if other.id in given:
                    continue
                turn = dialogue_of(origin.conversation).turns.get(origin.turn)
                if _say_the_same(view.text(fact), view.text(other), turn.text if turn else ""):
                    found.append(other)
    return list(dict.fromkeys(found))


def _say_the_same(fact: str, other: str, source: str) -> bool:
    fact_words, other_words = FactWords(fact), FactWords(other)
    if fact_words.stated_in(other):
        return True
    shared = fact_words.telling & other_words.telling
    shorter = min(len(fact_words.telling), len(other_words.telling))
    if len(shared) <= shorter / 2:
        return False
    return clauses.overlap(fact_words.source_in(source), other_words.source_in(source))


def _texts_of(drafts: Drafts, note: NoteInfo) -> list[str]:
    if note.type != "transcript":
        return [frontmatter.split(drafts[note.path]).body.strip() or note.title]
    turns = read_dialogue(drafts, [note]).turns.values()
    return [turn.text for turn in turns if turn.text != PURGED_TEXT]


def _tombstones(view: View, note: NoteInfo, drafts: Drafts) -> Iterator[log.Event]:
    if _has_no_id(view, note):
        yield log.new_event(log.PURGE_PATH, note.id)
    elif not view.is_purged(note.id):
        yield log.new_event(log.PURGE, note.id)
        if note.type == "transcript":
            # A fork of the conversation has the same turns under another id.
            turns = read_dialogue(drafts, [note]).turns
            yield from log.turn_tombstones(note.id, note.id, (), (), turns)


def _refuse_shared_id(view: View, note: NoteInfo, purged: set[str]) -> None:
    """Refuse a note whose tombstone would take another note too."""
    if _has_no_id(view, note):
        return
    for other in view.unscoped.notes_with_id(note.id):
        if other.path not in purged and not _is_copy(view, other, note):
            name = other.path if view.sees(other) else "a note outside this scope"
            raise InputError(
                f"{note.path} has the same id as {name}; "
                f"remove the id line from {note.path}, and try again",
                path=note.path,
            )


def _refuse_obstacles(vault: Vault, plan: PurgePlan) -> None:
    """Refuse a purge that would stop halfway."""
    for target in plan.renames.values():
        if vault.exists(target):
            raise WriteError(
                f"nothing was purged, as {target} is in the way; rename it, and try again",
                path=target,
            )
    paths = [*plan.deletions, *plan.renames, *(edit.path for edit in plan.edits)]
    for folder in sorted({"", vault.layout.folders["log"], *map(posixpath.dirname, paths)}):
        if vault.exists(folder) and not os.access(vault.locate(folder), os.W_OK):
            raise WriteError(
                f"nothing was purged, as {vault.locate(folder)} cannot be written; "
                "check its permissions, and try again",
                path=folder,
            )


def _has_no_id(view: View, note: NoteInfo) -> bool:
    return note.id == names.path_id(view.vault.layout.unforgotten(note.path))


def _is_copy(view: View, other: NoteInfo, note: NoteInfo) -> bool:
    """Say whether two notes with one id are the same. People copy a note to start a new one."""
    return view.text(other) == view.text(note)
