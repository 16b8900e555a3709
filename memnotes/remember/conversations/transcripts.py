"""Finds, creates and extends transcripts. A transcript only grows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

from memnotes.errors import VaultError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import Turn
from memnotes.notes.scope import Scope
from memnotes.text.dates import local_day
from memnotes.vault import frontmatter, log, names, transcript
from memnotes.vault.files import Vault
from memnotes.vault.note import NoteFile

_LOOKED_UP_SINGLY = 20


@dataclass
class StoredConversation:
    """What the vault has of a conversation. `purged_turns` must never be stored again."""

    id: str
    transcript: str | None = None
    session: str | None = None
    is_new: bool = False
    forgotten: bool = False
    purged: bool = False
    purged_turns: set[str] = field(default_factory=set)

    @property
    def exists(self) -> bool:
        return bool(self.transcript or self.session or self.purged)


class Conversations:
    """The conversations that the index had when a batch began, and those added since."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._met: dict[str, StoredConversation] = {}
        self._holders: dict[str, str] = {}

    def look_up(self, ids: Sequence[str], *, afresh: bool = False) -> list[StoredConversation]:
        """Say what the vault has of each conversation. `afresh` looks at the files again."""
        if not afresh and len(self._met) > _LOOKED_UP_SINGLY:
            for name in set(ids) - self._stored_ids:
                self._met.setdefault(name, StoredConversation(name))
        if missing := [name for name in ids if afresh or name not in self._met]:
            found = self.index.read(
                lambda snapshot: [_describe(snapshot, name) for name in missing], refresh=afresh
            )
            self._met |= {stored.id: stored for stored in found}
        return [self._met[name] for name in ids]

    @cached_property
    def _stored_ids(self) -> set[str]:
        return self.index.read(Snapshot.conversation_ids, refresh=False)

    @cached_property
    def purged_anywhere(self) -> set[str]:
        """The turns that stated a purged fact."""
        return self.index.read(Snapshot.purged_turns, refresh=False)

    @cached_property
    def purged_with_echoes(self) -> set[str]:
        """The turns that stated or repeated a purged fact."""
        return self.index.read(lambda snapshot: snapshot.purged_turns(echoes=True), refresh=False)

    def held_elsewhere(self, conversation: str, turns: Sequence[Turn], scope: Scope) -> set[str]:
        """Find which of these turns another conversation holds, or held until a purge."""

        def is_stored(snapshot: Snapshot, turn: Turn) -> bool:
            notes = snapshot.conversations_with_turn(turn.id)
            return any(note.id != conversation and scope.sees_owner(note) for note in notes)

        def look_up(snapshot: Snapshot) -> set[str]:
            return {turn.id for turn in turns if is_stored(snapshot, turn)}

        is_first_import = len(self._met) > _LOOKED_UP_SINGLY and not self._stored_ids
        found = self.index.read(look_up, refresh=False) if turns and not is_first_import else set()
        for turn in turns:
            is_in_batch = self._holders.get(turn.id, conversation) != conversation
            if is_in_batch or turn.id in self.purged_with_echoes:
                found.add(turn.id)
        return found

    def note_turns(self, conversation: str, turn_ids: Iterable[str]) -> None:
        """Remember turns that this batch stores, which the index does not know yet."""
        for turn_id in turn_ids:
            self._holders.setdefault(turn_id, conversation)


def read_turns(vault: Vault, path: str) -> tuple[NoteFile, list[Turn]]:
    """Read a transcript, with all of its turns and marks."""
    file = NoteFile(path, vault.read(path), vault.layout)
    return file, transcript.parse_turns(file.body, file.body_line)


def transcript_path(vault: Vault, conversation: str, began: date) -> str:
    """Give the path for a new transcript."""
    day = local_day(began)
    folder = vault.layout.folders["transcript"]
    return f"{folder}/{day.year}/{day}-{conversation[: names.SHORT_ID_LENGTH]}.md"


def create_transcript(
    vault: Vault, path: str, values: Mapping[str, Any], turns: Sequence[Turn]
) -> None:
    vault.create(path, frontmatter.compose(values, "") + transcript.format_turns(turns))


def append_turns(vault: Vault, path: str, turns: Sequence[Turn]) -> None:
    """Add turns at the end of a transcript, with the line ends that it uses."""

    def extend(text: str) -> str:
        added = transcript.format_turns(turns)
        grown = text + (added.replace("\n", "\r\n") if text.endswith("\r\n") else added)
        read_back = [span.turn.id for span in transcript.spans(grown)[-len(turns) :]]
        if read_back != [turn.id for turn in turns]:
            raise VaultError(
                f"{path} ends inside a fence, which would swallow new turns; close the fence",
                path=path,
            )
        return grown

    if turns:
        vault.edit(path, extend)


def set_keys(vault: Vault, file: NoteFile, values: Mapping[str, str | None]) -> None:
    """Bring frontmatter keys up to date. A key for which there is no value stays as it is."""
    changes = {key: value for key, value in values.items() if value and file.text(key) != value}
    if changes:
        vault.edit(file.info.path, lambda text: frontmatter.splice(text, changes))


def conversation_id(scope: Scope, *source: str) -> str:
    """Derive a conversation's id. Two users get different ids for the same source."""
    return names.derived_id("conversation", scope.user or "", scope.agent or "", *source)


def _describe(snapshot: Snapshot, conversation: str) -> StoredConversation:
    every = snapshot.notes_of_conversation(conversation)
    notes = [note for note in every if note.type in ("transcript", "session")]
    # Of two copies, the one with the shorter path is taken for the original.
    paths = {note.type: note.path for note in sorted(notes, key=lambda note: -len(note.path))}
    events = snapshot.events_in(conversation)
    purges = [event for event in events if event.kind in (log.PURGE, log.PURGE_ECHO)]
    return StoredConversation(
        conversation,
        paths.get("transcript"),
        paths.get("session"),
        forgotten=any(note.forgotten for note in notes),
        purged=snapshot.is_purged(conversation),
        purged_turns={turn for event in purges for turn in event.turns},
    )
