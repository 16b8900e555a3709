"""Stores what is new in a conversation, in one transcript for each project that it was in."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memnotes.forget.reimport import gives_purged_away, without_purged
from memnotes.model import ACTION_ROLE, WORK_FORMATS, Turn
from memnotes.notes.scope import Scope
from memnotes.remember.conversations import alignment, identity, transcripts
from memnotes.remember.conversations.alignment import SourceTurns
from memnotes.remember.conversations.folders import Folders
from memnotes.remember.conversations.transcripts import Conversations, StoredConversation
from memnotes.remember.imported import Outcome
from memnotes.sources.records import Conversation
from memnotes.text.cleaning import Cleaner
from memnotes.vault import actions
from memnotes.vault.note import NoteFile


class Stored(NamedTuple):
    """What became of one part of a conversation. `stored` is None if the part was left out."""

    outcome: Outcome
    stored: StoredConversation | None = None
    added: Sequence[Turn] = ()


@dataclass
class _Part:
    """The exchanges of a conversation that belong in one transcript, and what that holds now."""

    stored: StoredConversation
    folder: str | None
    file: NoteFile | None = None
    old: list[Turn] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)


@dataclass
class Storer:
    """Stores the conversations of one batch. `date` is for those that have none."""

    known: Conversations
    scope: Scope
    cleaner: Cleaner
    folders: Folders
    date: dt.date | None
    keeps_actions: bool
    dry_run: bool

    def store(self, conversation: Conversation) -> list[Stored]:
        """Append the turns that the vault lacks, and say what became of each part."""
        if conversation.cwd and self.folders.is_excluded(conversation.cwd):
            return [Stored(Outcome("it began in a folder that the `exclude` setting names"))]
        messages = self.folders.with_project_paths(conversation)
        source = alignment.read_source(messages, self.cleaner)
        if not source.turns:
            return [Stored(Outcome("nothing was said in it"))]
        conversation = replace(conversation, date=conversation.date or self.date)
        with self.known.index.vault.writing():
            parts = self._parts(conversation, source)
            return [self._store_part(conversation, source, part) for part in parts]

    def _parts(self, conversation: Conversation, source: SourceTurns) -> list[_Part]:
        """Give each exchange to the transcript that has it already, or else to its project's."""
        stored = identity.identify(self.known, self.scope, conversation, source)
        first = self._open(stored, conversation.cwd)
        exchanges = source.exchanges()
        begun_in = [next(iter(source.folders[exchange[0].id]), None) for exchange in exchanges]
        part_at = {conversation.cwd: first, None: first}
        for folder in begun_in:
            if folder and folder not in part_at:
                part_at[folder] = self._part_for(conversation, folder, list(part_at.values()))
        parts = list({part.stored.id: part for part in part_at.values()}.values())
        holders = {turn: part for part in parts for turn in source.known_among(part.old)}
        for exchange, folder in zip(exchanges, begun_in, strict=True):
            held = (holders[turn.id] for turn in exchange if turn.id in holders)
            next(held, part_at[folder]).turns.extend(exchange)
        return [part for part in parts if part.turns]

    def _part_for(self, conversation: Conversation, folder: str, earlier: list[_Part]) -> _Part:
        """Find the part for a folder. It is named after the folder, as its project may change."""
        first = earlier[0]
        if not conversation.id:
            return first
        (stored,) = self.known.look_up([part_id(self.scope, conversation.id, folder)])
        if not stored.exists:
            for part in earlier:
                if not part.folder or self.folders.share_project(part.folder, folder):
                    return part
            # A purged transcript no longer shows which of these exchanges it held.
            if first.stored.purged:
                return first
        return self._open(stored, folder)

    def _open(self, stored: StoredConversation, folder: str | None) -> _Part:
        vault = self.known.index.vault
        if stored.transcript and vault.exists(stored.transcript):
            return _Part(stored, folder, *transcripts.read_turns(vault, stored.transcript))
        return _Part(stored, folder)

    def _store_part(self, conversation: Conversation, whole: SourceTurns, part: _Part) -> Stored:
        vault, stored = self.known.index.vault, part.stored
        if stored.purged or stored.forgotten:
            return Stored(Outcome("it was purged" if stored.purged else "it was forgotten"))
        is_first = part.folder == conversation.cwd
        began = (conversation.date if is_first else None) or part.turns[0].time or dt.date.today()
        path = stored.transcript or self._path_for(part, began)
        source = alignment.with_stored_ids(replace(whole, turns=part.turns), part.old)
        excluded = self.folders.excluded_turns(source)
        new = self._new_turns(conversation, source, part, excluded)
        purged = self._purged_turns(conversation, stored)
        new = without_purged(new, source.turns, part.old, purged)
        allowed = [turn for turn in source.turns if turn.id not in excluded]
        keys = self._work_keys(conversation, allowed, source)
        if gives_purged_away(keys.get(actions.BRANCH_KEY), source.turns, part.old, purged):
            del keys[actions.BRANCH_KEY]
        if part.file and not self.dry_run:
            transcripts.append_turns(vault, path, new)
            transcripts.set_keys(vault, part.file, keys)
        elif new and not self.dry_run:
            project = self.folders.project(part.folder, conversation.remote if is_first else None)
            has_title = is_first and purged.isdisjoint(turn.id for turn in source.turns)
            values = {
                "id": stored.id,
                "type": "transcript",
                "title": self.cleaner.label(conversation.title) if has_title else None,
                "created": began,
                **Scope(project, self.scope.user, self.scope.agent).keys(),
                **keys,
                "mn_format": conversation.format,
            }
            transcripts.create_transcript(vault, path, values, new)
        stored.is_new = not part.file and not stored.session
        stored.transcript = path if vault.exists(path) else None
        state = "grown" if part.file else "new"
        return Stored(Outcome(state if new else "unchanged", path), stored, new)

    def _path_for(self, part: _Part, began: dt.date) -> str:
        """Name a transcript that the index lacks. Another process may just have written it."""
        vault = self.known.index.vault
        path = transcripts.transcript_path(vault, part.stored.id, began)
        if not vault.exists(path):
            return path
        file, turns = transcripts.read_turns(vault, path)
        if file.info.id != part.stored.id:
            return f"{path.removesuffix('.md')}-{part.stored.id}.md"
        part.file, part.old = file, turns
        return path

    def _new_turns(
        self, conversation: Conversation, source: SourceTurns, part: _Part, excluded: set[str]
    ) -> list[Turn]:
        rewound = alignment.turns_of(conversation.rewound, self.cleaner) if part.old else []
        new = alignment.additions(part.old, source, rewound)
        left_out = set(excluded)
        if not self.keeps_actions:
            left_out |= {turn.id for turn in new if turn.role == ACTION_ROLE}
        if conversation.format in WORK_FORMATS:
            left_out |= self._copied(conversation, source, part, new)
        return [turn for turn in new if not (turn.text and turn.id in left_out)]

    def _copied(
        self, conversation: Conversation, source: SourceTurns, part: _Part, new: Sequence[Turn]
    ) -> set[str]:
        """Find the turns that a fork copied from a conversation which is stored already."""
        is_fork = conversation.forks_share_keys or conversation.replays_parent
        elsewhere = self.known.held_elsewhere(part.stored.id, new if is_fork else [], self.scope)
        elsewhere = source.known_among(turn for turn in new if turn.id in elsewhere)
        new_ids = {turn.id for turn in new}
        own = set(new_ids)
        for exchange in source.exchanges():
            # Actions go with their reply, even if the parent was stored without actions.
            replies = [turn for turn in exchange if turn.role == "assistant"]
            if (replies or exchange[:1])[-1].id in elsewhere:
                own -= {turn.id for turn in exchange}
            elif conversation.forks_share_keys:
                own -= elsewhere.intersection(turn.id for turn in exchange)
            else:
                # Without keys, a later "yes" has the id of any other conversation's.
                break
        self.known.note_turns(part.stored.id, own)
        return new_ids - own

    def _purged_turns(self, conversation: Conversation, stored: StoredConversation) -> set[str]:
        """List the turns that must not come back, including those of a fork's parent."""
        if conversation.forks_share_keys or conversation.replays_parent:
            return stored.purged_turns | self.known.purged_with_echoes
        if not (conversation.id or self.scope.user or self.scope.agent):
            # With no id to go by, this may be a purged conversation with a word changed somewhere.
            return stored.purged_turns | self.known.purged_anywhere
        return stored.purged_turns

    def _work_keys(
        self, conversation: Conversation, turns: Sequence[Turn], source: SourceTurns
    ) -> dict[str, str | None]:
        """Give the agent's own id for the session, and the branch that these turns ended on."""
        if conversation.format not in WORK_FORMATS:
            return {}
        branches = [source.branches[turn.id] for turn in turns if turn.id in source.branches]
        return {
            actions.SESSION_KEY: self.cleaner.label(conversation.id),
            actions.BRANCH_KEY: self.cleaner.label(branches[-1] if branches else None),
        }


def part_id(scope: Scope, source_id: str, folder: str) -> str:
    """Give the id of the part of a conversation that began when it moved to this folder."""
    return transcripts.conversation_id(scope, source_id, "moved to", folder)
