"""A snapshot looks things up in the index. It ignores scope, so use `notes.view.View` instead."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from memnotes.index import catalog
from memnotes.index.postings import Postings
from memnotes.index.statistics import Statistics
from memnotes.model import NoteInfo, Problem
from memnotes.vault import names
from memnotes.vault.log import PURGE, PURGE_ECHO, Event

_FILE_OF_PATH = "(SELECT file FROM files WHERE path = ?)"
_PASSAGES = f"SELECT number, file, position, kind, {catalog.PASSAGE_COLUMNS} FROM passages"


class StoredPassage(NamedTuple):
    """This is a `Passage` with its number, its note's number, its position there, and its kind."""

    number: int
    file: int
    position: int
    kind: int
    line: int
    text: str
    labels: str
    heading: str | None
    role: str | None
    speaker: str | None
    time: str | None
    turn: str | None
    joint: str
    exchange: int


class Link(NamedTuple):
    """A link points from a note to `target`. `kind` is its frontmatter key, or "body"."""

    kind: str
    target: str
    line: int


class Origin(NamedTuple):
    """An origin names a turn in which a fact was said."""

    fact: str
    conversation: str
    turn: str


class Snapshot(Statistics):
    """A snapshot is valid only within `Index.read`. `folder` is None for an index in memory."""

    def __init__(
        self, database: sqlite3.Connection, postings: Postings, folder: str | None
    ) -> None:
        super().__init__(database, postings)
        self.folder = folder
        self._notes: dict[int, NoteInfo] = {}

    def note(self, file: int) -> NoteInfo:
        if file not in self._notes:
            self._notes[file] = self._select("file = ?", file)[0]
        return self._notes[file]

    def load_notes(self, files: Iterable[int]) -> None:
        """Read many notes with one query, so that `note` need not make one for each."""
        listed = ",".join(str(file) for file in files if file not in self._notes)
        query = f"SELECT file, {catalog.NOTE_COLUMNS} FROM notes WHERE file IN ({listed})"
        for row in self._run(query):
            self._notes[row[0]] = NoteInfo._make(row[1:])

    def notes(self, note_type: str | None = None) -> list[NoteInfo]:
        return self._select("type = ?", note_type) if note_type else self._select("1")

    def note_at(self, path: str) -> NoteInfo | None:
        found = self._select(f"file = {_FILE_OF_PATH}", path)
        return found[0] if found else None

    def notes_with_id(self, note_id: str) -> list[NoteInfo]:
        return self._select("id = ?", note_id)

    def notes_named(self, name: str) -> list[NoteInfo]:
        """Find the notes with this path, file name, alias, title or id."""
        return self._select("file IN (SELECT file FROM names WHERE name = ?)", names.link_key(name))

    def notes_starting(self, prefix: str) -> list[NoteInfo]:
        key = names.link_key(prefix)
        return self._select(
            "file IN (SELECT file FROM names WHERE name >= ? AND name < ?)", key, key + "\U0010ffff"
        )

    def notes_of_conversation(self, conversation: str) -> list[NoteInfo]:
        return self._select("conversation = ?", conversation)

    def conversation_ids(self) -> set[str]:
        """Return every conversation id in the notes and the log, and the log's other ids too."""
        query = """SELECT conversation FROM notes
            UNION SELECT conversation FROM events UNION SELECT id FROM events"""
        return {name for (name,) in self._run(query)}

    def pinned_and_standing(self) -> list[NoteInfo]:
        return self._select("file IN (SELECT file FROM notes WHERE pinned OR standing)")

    def linked_notes(self, target: str) -> list[NoteInfo]:
        """Find the notes that a link may point to, likeliest first."""
        found = self.notes_named(target) or self.notes_named(target.rpartition("/")[2])
        if not found and (short_id := names.id_in_link(target)):
            found = self._select("id >= ? AND id < ?", short_id, short_id + "g")
        return sorted(
            found, key=lambda note: (note.forgotten, not names.link_key(note.path).endswith(target))
        )

    def links_from(self, path: str) -> list[Link]:
        query = f"SELECT kind, target, line FROM links WHERE file = {_FILE_OF_PATH}"
        return [Link(*row) for row in self._run(query, (path,))]

    def possible_links_to(self, note: NoteInfo) -> list[tuple[NoteInfo, Link]]:
        """Find the links that name this note. They may mean another note with the same name."""
        query = f"""SELECT file, kind, target, line FROM links
            WHERE target IN (SELECT name FROM names WHERE file = {_FILE_OF_PATH}) OR short_id = ?"""
        rows = self._run(query, (note.path, note.id[: names.SHORT_ID_LENGTH])).fetchall()
        links = [(self.note(file), Link(*link)) for file, *link in rows]
        return sorted(links, key=lambda pair: pair[0].path)

    def may_be_in_chain(self, note: NoteInfo) -> bool:
        """Check quickly whether a note may have replaced another or been replaced."""
        query = f"""SELECT 1 FROM links WHERE kind IN ('supersedes', 'superseded_by') AND (
            file = {_FILE_OF_PATH}
            OR target IN (SELECT name FROM names WHERE file = {_FILE_OF_PATH})
            OR short_id = ?)"""
        short_id = note.id[: names.SHORT_ID_LENGTH]
        return bool(self._run(query, (note.path, note.path, short_id)).fetchone())

    def origins_of(self, fact: str) -> list[Origin]:
        return self._origins("fact", fact)

    def origins_in(self, conversation: str) -> list[Origin]:
        return self._origins("conversation", conversation)

    def facts_said_in(self, conversation: str, *, forgotten: bool) -> list[NoteInfo]:
        said = "id IN (SELECT fact FROM origins WHERE conversation = ?) AND forgotten = ?"
        return self._select(said, conversation, forgotten)

    def events_of(self, note_id: str) -> list[Event]:
        return self._events("id", note_id)

    def is_purged(self, note_id: str) -> bool:
        return note_id in self._purged_ids

    @cached_property
    def _purged_ids(self) -> set[str]:
        return {name for (name,) in self._run("SELECT id FROM events WHERE kind = ?", (PURGE,))}

    def events_in(self, conversation: str) -> list[Event]:
        return self._events("conversation", conversation)

    def purged_turns(self, outside: str = "", *, echoes: bool = False) -> set[str]:
        """Give the turns that stated a purged fact, from every conversation but one.

        `echoes` adds those that only repeated it.
        """
        query = "SELECT turns FROM events WHERE conversation != ? AND kind IN (?, ?)"
        rows = self._run(query, (outside, PURGE, PURGE_ECHO if echoes else PURGE))
        return {turn for (turns,) in rows for turn in turns.split()}

    def problems(self) -> list[Problem]:
        return [
            Problem(*row[1:]) for row in self._run("SELECT * FROM problems ORDER BY path, line")
        ]

    def files_dated(self, first: date, last: date) -> Iterator[int]:
        """Give the files whose written date is in a range, transcripts first and then by date."""
        query = """SELECT file FROM notes WHERE date >= ? AND date < ?
            ORDER BY type != 'transcript', date, path"""
        after_last = f"{last.isoformat()}~"  # This sorts after every time of that day.
        return (file for (file,) in self._run(query, (first.isoformat(), after_last)))

    def conversations_with_turn(self, turn: str) -> list[NoteInfo]:
        return self._select("file IN (SELECT file FROM passages WHERE turn = ?)", turn)

    def passages(self, numbers: Collection[int]) -> dict[int, StoredPassage]:
        listed = ",".join(map(str, numbers))
        return {passage.number: passage for passage in self._passages(f"number IN ({listed})")}

    def passages_at(self, file: int, positions: Iterable[int]) -> list[StoredPassage]:
        listed = ",".join(map(str, positions))
        return list(self._passages(f"file = ? AND position IN ({listed})", file))

    def passages_in(self, path: str) -> list[StoredPassage]:
        return list(self._passages(f"file = {_FILE_OF_PATH} ORDER BY position", path))

    def passages_of_exchange(
        self, file: int, exchange: int, limit: int = -1
    ) -> list[StoredPassage]:
        condition = "exchange AND file = ? AND exchange = ? ORDER BY position LIMIT ?"
        return list(self._passages(condition, file, exchange, limit))

    def actions(self, kind: str) -> Iterator[StoredPassage]:
        """Give what coding agents did, of one kind."""
        return self._passages(f"kind = {catalog.ACTION} AND heading = ?", kind)

    def passages_of_turn(self, turn: str) -> list[StoredPassage]:
        return list(self._passages("turn = ? ORDER BY position", turn))

    def turns_with_facts_of(self, speaker_terms: Collection[str]) -> Iterator[StoredPassage]:
        """Give the turns that stated these speakers' facts, ordered by turn and position."""
        facts = f"SELECT file FROM speakers WHERE term IN ({', '.join('?' * len(speaker_terms))})"
        return self._passages(
            f"turn IN (SELECT turn FROM origins WHERE file IN ({facts})) ORDER BY turn, position",
            *speaker_terms,
        )

    def passages_containing(self, text: str) -> Iterator[StoredPassage]:
        """Scan every passage for a text. This is for text that has no terms to look up."""
        return self._passages("instr(lower(text), ?)", text.lower())

    def passages_numbered(self, first: int, count: int) -> Iterator[StoredPassage]:
        return self._passages("number >= ? AND number < ?", first, first + count)

    def text_of(self, path: str) -> str:
        """Put a short note's text together from its passages, without opening its file."""
        return "".join(passage.joint + passage.text for passage in self.passages_in(path)).strip()

    def _passages(self, condition: str, *values: Any) -> Iterator[StoredPassage]:
        return map(StoredPassage._make, self._run(f"{_PASSAGES} WHERE {condition}", values))

    def _select(self, condition: str, *values: Any) -> list[NoteInfo]:
        rows = self._run(f"SELECT {catalog.NOTE_COLUMNS} FROM notes WHERE {condition}", values)
        return sorted(map(NoteInfo._make, rows), key=lambda note: note.path)

    def _origins(self, column: str, value: str) -> list[Origin]:
        query = f"""SELECT fact, conversation, turn FROM origins
            WHERE {column} = ? AND conversation IS NOT NULL"""
        return sorted(set(map(Origin._make, self._run(query, (value,)))))

    def _events(self, column: str, value: str) -> list[Event]:
        rows = self._run(
            f"SELECT kind, id, at, conversation, turns FROM events WHERE {column} = ?", (value,)
        )
        return [
            Event(kind, note, at, conversation, tuple(turns.split()))
            for kind, note, at, conversation, turns in rows
        ]
