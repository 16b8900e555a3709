"""Carrying purges through a sync, so that no merge brings purged text back.

Before a merge, each machine's new purges are replayed on the other machine's files. That is done
in a scratch vault by the code that purges, so both sides end up with the same edits and names.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memnotes.forget.purge import PurgePlan, plan_purge, rewordings
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import NoteInfo
from memnotes.notes import clauses
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.places import VAULT_MARKER
from memnotes.sync.merge.file import is_log, is_note
from memnotes.sync.merge.trees import (
    CONFLICT_KEY,
    Files,
    are_alike,
    body_of,
    header_text,
    new_paths,
    note_id,
)
from memnotes.text.encoding import decode
from memnotes.vault import frontmatter, log, names, transcript
from memnotes.vault.files import Vault
from memnotes.vault.layout import Layout, parse_layout

_TOMBSTONE_KINDS = (log.PURGE, log.PURGE_PATH, log.PURGE_ECHO)
# The scratch vault's folder for purged notes that had to be made up from their turns.
_STAND_IN_FOLDER = "purged-notes"


@dataclass
class Machine:
    """One machine's side of a merge.

    `tombstones` are those that the other machine has not seen. `moves` lists what it renamed since
    the common commit, in order, as (old path, new path). The new path of a deleted file is None.
    """

    files: Files
    tombstones: list[log.Event] = field(default_factory=list)
    moves: list[tuple[str, str | None]] = field(default_factory=list)


class Replayed(NamedTuple):
    """Files after a purge. The tombstones are for what the purging machine did not know of."""

    files: Files
    deleted: list[str]
    renames: dict[str, str]
    tombstones: list[log.Event]


class ViewOfEveryone(View):
    """An unscoped view, since a sync serves every user, agent and project of the vault."""

    def sees(self, note: NoteInfo) -> bool:
        return True


def unseen_tombstones(files: Files, other: Files, layout: Layout) -> list[log.Event]:
    """List the tombstones in one side's logs that the other side's logs lack."""

    def events_in(side: Files) -> Counter[tuple[str, log.Event]]:
        # They are counted, since one path can be purged twice within a second.
        logs = [path for path in side if is_log(path, layout)]
        return Counter(
            (names.stem(path), event) for path in logs for event in log.parse_events(side[path])
        )

    unseen = events_in(files) - events_in(other)
    return [event for _, event in unseen if event.kind in _TOMBSTONE_KINDS]


class PurgeReplay:
    """Replays the purges of the `purging` machine. `base` has the files of the common commit.

    `scratch` gives unused paths, which the caller removes.
    """

    def __init__(
        self,
        base: Files,
        purging: Machine,
        other: Machine,
        settings: bytes,
        scratch: Callable[[], str],
    ) -> None:
        self._base = base
        self._purging = purging
        self._other = other
        self._settings = settings
        self._layout = parse_layout(settings, VAULT_MARKER)
        self._scratch = scratch
        tombstones = purging.tombstones
        self._purged_ids = {event.id for event in tombstones if event.kind == log.PURGE}
        self._purged_path_ids = {event.id for event in tombstones if event.kind == log.PURGE_PATH}
        self._purging_paths = self._paths_by_id(purging.files)
        self._other_paths = self._paths_by_id(other.files)
        self._purged_paths = list(self._find_purged_paths()) if self._purged_path_ids else []
        self._purged_notes = self._find_purged_notes()
        self._logged_ids = {event.id for event in (*tombstones, *other.tombstones)}
        self._logged_turns: dict[str, set[str]] = defaultdict(set)
        for event in (*tombstones, *other.tombstones):
            self._logged_turns[_conversation_of(event)].update(event.turns)

    def on_base(self, files: Files) -> Files:
        """Purge the common commit's files too, so that the merge takes no purge for an edit."""
        return self._replay(files, self._purged_paths).files

    def on_other_machine(self) -> Replayed:
        files = self._other.files
        now_at = new_paths(self._base, files, self._layout) if self._purged_paths else {}
        paths = []
        for path in self._purged_paths:
            if path in now_at and not self._is_another_note(path, now_at[path]):
                paths.append(now_at[path])
        return self._replay(files, paths)

    def _id(self, path: str, data: bytes) -> str | None:
        return note_id(path, data, self._layout)

    def _paths_by_id(self, files: Files) -> dict[str | None, str]:
        return {self._id(path, data): path for path, data in files.items()}

    def _find_purged_paths(self) -> Iterator[str]:
        """Find the base's notes without an id that were purged, under that path or a later one."""
        files, moves = self._purging.files, self._purging.moves
        moved_texts = {body_of(data) for path, data in files.items() if path not in self._base}
        for path, data in self._base.items():
            if not is_note(path) or header_text(data, "id") or body_of(data) in moved_texts:
                continue
            history = _paths_over_time(path, moves)
            if history[-1] not in (path, None) and (path, None) in moves:
                continue  # This note lives on elsewhere. The purged one had taken its path.
            if any(self._id(name, data) in self._purged_path_ids for name in history if name):
                yield path

    def _is_another_note(self, old: str, path: str) -> bool:
        """Say whether the other machine got rid of a note too, and then wrote another there."""
        if any(event.id == self._id(old, self._base[old]) for event in self._other.tombstones):
            return True
        was_deleted = (old, None) in self._other.moves
        return was_deleted and not are_alike(self._base[old], self._other.files[path])

    def _find_purged_notes(self) -> dict[str, tuple[str, bytes]]:
        """Find each purged note's path and content by its id, as its words lead to its traces."""
        found = {}
        for path, data in [*self._other.files.items(), *self._base.items()]:
            name = self._id(path, data)
            if name and name in self._purged_ids:
                found[name] = path, data
        for event in self._purging.tombstones:
            if event.kind != log.PURGE or not event.turns or event.id in found:
                continue
            # No side has the note any more, so the words that its turns lost stand in for it.
            if words := self._words_lost(event):
                keys = {
                    "id": event.id,
                    "mn_conversation": _conversation_of(event),
                    "mn_turns": event.turns,
                }
                path = f"{_STAND_IN_FOLDER}/{names.derived_id(event.id)}.md"
                found[event.id] = path, frontmatter.compose(keys, words).encode()
        return found

    def _words_lost(self, event: log.Event) -> str:
        conversation = _conversation_of(event)
        before = _turn_texts(self._other.files, self._other_paths.get(conversation))
        after = _turn_texts(self._purging.files, self._purging_paths.get(conversation))
        pieces = []
        for turn in event.turns:
            text = before.get(turn, "")
            lost = clauses.removed_from(text, after.get(turn, transcript.PURGED_TEXT))
            pieces += [text[start:end] for start, end in lost]
        return "\n".join(filter(clauses.has_words, pieces))

    def _replay(self, files: Files, purged_paths: Sequence[str]) -> Replayed:
        present = self._paths_by_id(files)
        borrowed = {
            path: data
            for name, (path, data) in self._purged_notes.items()
            if name not in present and path not in files
        }
        index = self._scratch_index({**files, **borrowed})
        plan = index.read(lambda snapshot: self._plan(index.vault, snapshot, purged_paths))
        edited = {edit.path: edit.new for edit in plan.edits}
        deleted = files.keys() & plan.deletions
        result = {
            plan.renames.get(path, path): edited.get(path, data)
            for path, data in files.items()
            if path not in deleted
        }
        result |= self._with_turns_blanked(result)
        news = list(filter(self._is_news, plan.tombstones))
        return Replayed(result, sorted(deleted), plan.renames, news)

    def _scratch_index(self, files: Files) -> Index:
        """Make a vault with an index of its own, as the user's cache must not learn the words."""
        root = Path(self._scratch())
        notes = {path: data for path, data in files.items() if is_note(path)}
        for path, data in {**notes, VAULT_MARKER: self._settings}.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
        index = Index(Vault(root))
        cache = self._scratch()
        index.folder = os.path.join(cache, "index")
        index.vectors_folder = os.path.join(cache, "vectors")
        return index

    def _plan(self, vault: Vault, snapshot: Snapshot, purged_paths: Sequence[str]) -> PurgePlan:
        view = ViewOfEveryone(vault, snapshot, Scope())
        purged = [note for path in purged_paths if (note := snapshot.note_at(path))]
        related = []
        for name in sorted(self._purged_ids):
            purged += self._meant_by_tombstone(snapshot.notes_with_id(name))
            # A conversation goes with all that was taken from it.
            related += snapshot.notes_of_conversation(name)
        related += rewordings(view, purged)
        every_id = self._purged_ids | self._purged_path_ids
        for note in snapshot.notes():
            if header_text(vault.read(note.path), CONFLICT_KEY) in every_id:
                related.append(note)
        # What the purging machine had, and let stay, stays.
        purged += [note for note in related if note.id not in self._purging_paths]
        return plan_purge(view, list(dict.fromkeys(purged)))

    def _meant_by_tombstone(self, notes: Sequence[NoteInfo]) -> list[NoteInfo]:
        """Choose among notes with one id. People make a new note by copying an old one."""
        gone = [
            note
            for note in notes
            if note.path not in self._purging.files or note.id not in self._purging_paths
        ]
        return [note for note in gone if note.path in self._base] or gone

    def _with_turns_blanked(self, files: Files) -> Files:
        """Blank the turns that were purged whole, even if no note here cites them."""
        texts: dict[str | None, dict[str, str]] = defaultdict(dict)
        for event in self._purging.tombstones:
            if event.kind == log.PURGE and event.conversation:
                texts[event.conversation] |= dict.fromkeys(event.turns, transcript.PURGED_TEXT)
        if not texts:
            return {}
        blanked = {}
        for path, data in files.items():
            if turns := texts.get(self._id(path, data)):
                decoded = decode(data)
                text = transcript.with_texts(decoded.text, turns)
                if text != decoded.text:
                    blanked[path] = decoded.encode(text)
        return blanked

    def _is_news(self, event: log.Event) -> bool:
        logged_turns = self._logged_turns[_conversation_of(event)]
        return event.id not in self._logged_ids or not logged_turns.issuperset(event.turns)


def _conversation_of(event: log.Event) -> str:
    return (event.conversation or "").removeprefix(log.PART_OF)


def _turn_texts(files: Files, path: str | None) -> dict[str, str]:
    turns = transcript.parse_turns(decode(files[path]).text) if path else []
    return {turn.id: turn.text for turn in turns if turn.role != transcript.RETRACTED}


def _paths_over_time(path: str, moves: Sequence[tuple[str, str | None]]) -> list[str | None]:
    """List the paths that a file has had. They end in None if it was deleted."""
    found: list[str | None] = [path]
    for old, new in moves:
        if old == found[-1]:
            found.append(new)
    return found
