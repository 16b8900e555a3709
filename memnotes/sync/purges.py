"""A tombstone wins in a sync: before a merge, each side's new purges are carried out on the other side's files.

That happens in a scratch vault with the code that purges, so both sides end up with the same edits and names.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memnotes.forget.purge import PurgePlan, carry_out, plan_purge
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.traces import FactWords
from memnotes.notes.view import View
from memnotes.places import VAULT_MARKER
from memnotes.sync.merge.file import is_log, is_note
from memnotes.sync.merge.trees import (
    CONFLICT_KEY,
    Files,
    are_alike,
    body_of,
    follow,
    header_text,
    note_id,
)
from memnotes.text.encoding import decode
from memnotes.vault import frontmatter, log, names, transcript
from memnotes.vault.files import Vault
from memnotes.vault.layout import Layout, parse_layout

_KINDS = (log.PURGE, log.PURGE_PATH, log.PURGE_ECHO)
_STAND_INS = "purged-notes"


@dataclass
class Side:
    """One machine's files, its tombstones that the other has not seen, and what it renamed or deleted."""

    files: Files
    tombstones: list[log.Event] = field(default_factory=list)
    departures: list[tuple[str, str | None]] = field(default_factory=list)


class Purged(NamedTuple):
    """`found` are tombstones for what the purging machine did not know of: more turns, a copy, a new path."""

    files: Files
    deleted: list[str]
    renames: dict[str, str]
    found: list[log.Event]


def unseen_tombstones(files: Files, other: Files, layout: Layout) -> list[log.Event]:
    """Counted for each log, since one path can be purged twice within a second."""
    own, seen = (
        Counter(
            (names.stem(path), event)
            for path in side
            if is_log(path, layout)
            for event in log.parse_events(side[path])
        )
        for side in (files, other)
    )
    return [event for _, event in own - seen if event.kind in _KINDS]


class Purger:
    """Carries out one side's tombstones. `scratch` gives unused paths, which the caller removes."""

    def __init__(
        self, base: Files, by: Side, other: Side, settings: bytes, scratch: Callable[[], str]
    ) -> None:
        self._base = base
        self._by = by
        self._other = other
        self._settings = settings
        self._layout = parse_layout(settings, VAULT_MARKER)
        self._scratch = scratch
        self._ids = {event.id for event in by.tombstones if event.kind == log.PURGE}
        self._path_ids = {event.id for event in by.tombstones if event.kind == log.PURGE_PATH}
        self._kept = {self._id(path, data) for path, data in by.files.items()}
        self._pathless = list(self._purged_by_path())
        self._versions = self._last_versions()

    def on_base(self, files: Files) -> Files:
        """So that the merge does not take a purge for an edit."""
        return self._carry_out(files, self._pathless).files

    def on_other_side(self) -> Purged:
        files = self._other.files
        moves = follow(self._base, files, self._layout) if self._pathless else {}
        doomed = [
            moves[path]
            for path in self._pathless
            if path in moves and not self._is_new(path, moves[path])
        ]
        return self._carry_out(files, doomed)

    def _id(self, path: str, data: bytes) -> str | None:
        return note_id(path, data, self._layout)

    def _purged_by_path(self) -> Iterator[str]:
        """Notes of the base without an id, which were purged under that name or a later one.

        If such a note lives on under another name, what was purged is a note that took its path.
        """
        by = self._by
        moved = {
            body_of(data)
            for path, data in by.files.items()
            if self._path_ids and path not in self._base
        }
        for path, data in self._base.items() if self._path_ids else ():
            if is_note(path) and not header_text(data, "id") and body_of(data) not in moved:
                known_as = _names_over_time(path, by.departures)
                lives_on = known_as[-1] not in (path, None) and (path, None) in by.departures
                if not lives_on and any(
                    self._id(name, data) in self._path_ids for name in known_as if name
                ):
                    yield path

    def _is_new(self, old: str, path: str) -> bool:
        """Whether the other side got rid of that note too, and then wrote another there."""
        purged = {event.id for event in self._other.tombstones}
        was_deleted = (old, None) in self._other.departures
        is_other_text = was_deleted and not are_alike(self._base[old], self._other.files[path])
        return is_other_text or self._id(old, self._base[old]) in purged

    def _last_versions(self) -> dict[str, tuple[str, bytes]]:
        """A purged note's words find its traces. If no side has the note, its turns stand in for it."""
        files = [*self._other.files.items(), *self._base.items()]
        found = {
            name: (path, data)
            for path, data in files
            if (name := self._id(path, data)) and name in self._ids
        }
        for event in self._by.tombstones:
            if (
                event.kind == log.PURGE
                and event.turns
                and event.id not in found
                and (said := self._said(event))
            ):
                keys = {
                    "id": event.id,
                    "mn_conversation": event.conversation,
                    "mn_turns": event.turns,
                }
                path = f"{_STAND_INS}/{names.derived_id(event.id)}.md"
                found[event.id] = path, frontmatter.compose(keys, said).encode()
        return found

    def _said(self, event: log.Event) -> str:
        texts = (
            turn.text
            for path, data in self._other.files.items()
            if self._id(path, data) == event.conversation
            for turn in transcript.parse_turns(decode(data).text)
            if turn.id in event.turns and turn.text != transcript.PURGED_TEXT
        )
        return "\n".join(texts)

    def _carry_out(self, files: Files, by_path: Sequence[str]) -> Purged:
        present = {self._id(path, data) for path, data in files.items()}
        lent = {
            path: data
            for name, (path, data) in self._versions.items()
            if name not in present and path not in files
        }
        index = self._scratch_index({**files, **lent})
        plan = index.read(lambda snapshot: self._plan(index.vault, snapshot, by_path))
        found, plan.tombstones = plan.tombstones, []
        carry_out(index, plan)
        gone = {*plan.deletions, *plan.renames}
        result = {path: data for path, data in files.items() if path not in gone}
        for path in {*dict(plan.edits), *plan.renames} & files.keys() - set(plan.deletions):
            target = plan.renames.get(path, path)
            result[target] = index.vault.read(target)
        result |= self._with_turns_blanked(result)
        deleted = [path for path in plan.deletions if path in files]
        return Purged(result, deleted, plan.renames, list(filter(self._is_news, found)))

    def _scratch_index(self, files: Files) -> Index:
        """Its index is beside it, as the user's cache must not learn the purged words."""
        root = Path(self._scratch())
        notes = {path: data for path, data in files.items() if is_note(path)}
        for path, data in {**notes, VAULT_MARKER: self._settings}.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
        index = Index(Vault(root))
        cache = self._scratch()
        index.folder, index.vectors_folder = (
            os.path.join(cache, "index"),
            os.path.join(cache, "vectors"),
        )
        return index

    def _plan(self, vault: Vault, snapshot: Snapshot, by_path: Sequence[str]) -> PurgePlan:
        doomed = [note for path in by_path if (note := snapshot.note_at(path))]
        for name in sorted(self._ids):
            doomed += self._bearers(snapshot.notes_with_id(name))
            # A conversation goes with all that was taken from it.
            doomed += [
                note for note in snapshot.notes_of_conversation(name) if self._is_unknown(note)
            ]
        doomed += [
            note
            for note in snapshot.notes()
            if self._is_unknown(note) and self._repeats(vault, snapshot, note)
        ]
        return plan_purge(_AllSeeing(vault, snapshot, Scope()), list(dict.fromkeys(doomed)))

    def _bearers(self, notes: Sequence[NoteInfo]) -> list[NoteInfo]:
        """People make a new note by copying an old one, id and all. If the old one is still there, only it is meant."""
        notes = [
            note for note in notes if note.path not in self._by.files or note.id not in self._kept
        ]
        return [note for note in notes if note.path in self._base] or notes

    def _is_unknown(self, note: NoteInfo) -> bool:
        """What the purging machine had, and let stay, stays."""
        return note.id not in self._kept

    def _repeats(self, vault: Vault, snapshot: Snapshot, note: NoteInfo) -> bool:
        """Whether a note is a conflict copy of a purged one, or another reading of its turns."""
        if header_text(vault.read(note.path), CONFLICT_KEY) in self._ids | self._path_ids:
            return True
        turns = {(origin.conversation, origin.turn) for origin in snapshot.origins_of(note.id)}
        return any(
            FactWords(snapshot.text_of(fact.path)).is_echoed(
                snapshot.text_of(note.path), nearby=False
            )
            or FactWords(snapshot.text_of(note.path)).is_echoed(
                snapshot.text_of(fact.path), nearby=False
            )
            for event in self._by.tombstones
            if event.kind == log.PURGE
            and any((event.conversation, turn) in turns for turn in event.turns)
            for fact in snapshot.notes_with_id(event.id)
        )

    def _with_turns_blanked(self, files: Files) -> Files:
        """The turns that a tombstone names go, even if nothing on this side says that the fact came from them."""
        turns: dict[str | None, dict[str, str]] = {}
        for event in self._by.tombstones:
            if event.kind == log.PURGE and event.conversation:
                turns.setdefault(event.conversation, {}).update(
                    dict.fromkeys(event.turns, transcript.PURGED_TEXT)
                )
        blanked = {}
        for path, data in files.items() if turns else ():
            if texts := turns.get(self._id(path, data)):
                decoded = decode(data)
                if (text := transcript.with_texts(decoded.text, texts)) != decoded.text:
                    blanked[path] = decoded.encode(text)
        return blanked

    def _is_news(self, event: log.Event) -> bool:
        same = [
            old for old in (*self._by.tombstones, *self._other.tombstones) if old.id == event.id
        ]
        turns = {
            turn for old in same if old.conversation == event.conversation for turn in old.turns
        }
        return not same or not turns.issuperset(event.turns)


def _names_over_time(path: str, departures: Sequence[tuple[str, str | None]]) -> list[str | None]:
    """They end in None if the file was deleted."""
    found: list[str | None] = [path]
    for old, new in departures:
        if old == found[-1]:
            found.append(new)
    return found


class _AllSeeing(View):
    """A sync serves every user and agent of the vault."""

    def sees(self, note: NoteInfo) -> bool:
        return True
