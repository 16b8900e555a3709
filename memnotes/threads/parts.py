"""The transcripts that hold a thread.

A transcript belongs to one project. So each time that a thread moves to another project it goes on
in a new part, and what was said is recalled only where it was said. A part is usually one file; two
machines that began it on different days made one each.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from memnotes.errors import InputError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import Turn
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.remember.conversations import transcripts
from memnotes.text.dates import now
from memnotes.threads.storage import new_turn
from memnotes.vault import names, transcript
from memnotes.vault.note import NoteFile

# Frontmatter keys: the thread's id, and on later parts their number and the first part's id.
THREAD_KEY = "mn_thread"
PART_KEY = "mn_thread_part"
FIRST_PART_KEY = "mn_thread_first"
# A turn with this role ends a part, and tells other writers to look for the next one.
MOVED_ROLE = "moved"

# The search for later parts goes on past this many that were deleted by hand.
_MOST_MISSING = 5


class PartFile(NamedTuple):
    number: int
    conversation: str
    path: str


class ThreadParts:
    """Finds, reads and extends the files of one thread. `label` is its id without any secret."""

    def __init__(self, thread_id: str, label: str, index: Index, scope: Scope) -> None:
        self._id = thread_id
        self._label = label
        self._index = index
        self._vault = index.vault
        self._scope = scope
        self._first = transcripts.conversation_id(scope, "thread", thread_id)
        self._files: list[PartFile] = []

    def files(self, *, afresh: bool = False) -> list[PartFile]:
        """Return the files in order. The vault is scanned only if one is not where it last was."""
        if not afresh and not self._files:
            self._index.read(partial(self.find, strict=False), refresh=False)
        are_there = all(self._vault.exists(file.path) for file in self._files)
        if afresh or not (self._files and are_there):
            self._index.read(self.find)
        return self._files

    def find(self, snapshot: Snapshot, strict: bool = True) -> list[PartFile]:
        """Look up the files. If `strict`, raise InputError if the last part was removed."""
        view = View(self._vault, snapshot, self._scope)
        files: list[PartFile] = []
        fault = None
        number = last_found = 0
        while number <= last_found + _MOST_MISSING:
            conversation = self._conversation(number)
            notes = snapshot.notes_with_id(conversation)
            notes = [note for note in notes if note.type == "transcript"]
            paths = [note.path for note in notes if not note.forgotten]
            if view.is_purged(conversation):
                last_found, fault = number, "was purged; use another id"
            elif paths:
                last_found, fault = number, None
                files += [PartFile(number, conversation, path) for path in paths]
            elif notes:
                last_found = number
                fault = f"was forgotten; use another id, or restore {notes[0].path}"
            number += 1
        self._files = [] if fault else files
        if fault and strict:
            raise InputError(f"the thread {self._id!r} {fault}")
        return self._files

    def latest_path(self) -> str | None:
        contents = self._read()
        return contents[-1][0].path if contents else None

    def turns(self) -> list[Turn]:
        return merged(turns for _, turns in self._read())

    def add_messages(self, turns: Sequence[Turn]) -> None:
        """Add turns to the last part, or begin a new part if that belongs to another project."""
        with self._vault.writing():
            contents = self._read()
            if not contents:
                self._create(0, turns)
                return
            last_number = self._files[-1].number
            file, last_turns = contents[-1]
            has_moved = _has_moved(last_turns)
            if not has_moved and self._scope.owns(file.info, self._vault.layout.projects):
                transcripts.append_turns(self._vault, file.path, turns)
                return
            if not has_moved:
                self.add_mark(new_turn(MOVED_ROLE))
            self._create(last_number + 1, turns)

    def add_mark(self, turn: Turn) -> None:
        """Add a turn that is not a message to the last part, whichever project that is in."""
        transcripts.append_turns(self._vault, self.files()[-1].path, [turn])

    def _read(self) -> list[tuple[NoteFile, list[Turn]]]:
        """Read each file. If the last one says that the thread has moved, look for newer ones."""
        contents = [transcripts.read_turns(self._vault, file.path) for file in self.files()]
        if contents and _has_moved(contents[-1][1]):
            files = self.files(afresh=True)
            contents = [transcripts.read_turns(self._vault, file.path) for file in files]
        return contents

    def _conversation(self, number: int) -> str:
        return names.derived_id(self._first, "part", str(number)) if number else self._first

    def _create(self, number: int, turns: Sequence[Turn]) -> None:
        conversation, began = self._conversation(number), now()
        values: dict[str, object] = {"id": conversation, "type": "transcript", "created": began}
        values |= {**self._scope.keys(), THREAD_KEY: self._label}
        name = conversation
        if number:
            values |= {PART_KEY: number, FIRST_PART_KEY: self._first}
            # Two machines may take the thread to two projects, and their files must not merge.
            name = names.derived_id(conversation, str(values["scope_project"]))
        path = transcripts.transcript_path(self._vault, name, began)
        if self._vault.exists(path):
            path = f"{path.removesuffix('.md')}-{conversation}.md"
        transcripts.create_transcript(self._vault, path, values, turns)
        self._files = [*self._files, PartFile(number, conversation, path)]


def merged(copies: Iterable[Sequence[Turn]]) -> list[Turn]:
    """Return the turns of several files in order, each once, and without the retracted ones."""
    unique = {(turn.id, turn.role): turn for turns in copies for turn in turns}
    return transcript.live_turns(unique.values())


def _has_moved(turns: Sequence[Turn]) -> bool:
    return any(turn.role == MOVED_ROLE for turn in turns)
