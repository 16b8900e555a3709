"""The catalog is an SQLite file that holds the whole index except the postings.

It names the Whoosh segments in use, so one commit moves both forward, and a crash leaves both as
they were.
"""

from __future__ import annotations

import os
import sqlite3
import sys
import zlib
from array import array
from collections.abc import Iterable
from typing import NamedTuple

from memnotes import __version__
from memnotes.index.postings import DamagedIndexError, Segment
from memnotes.model import NoteInfo
from memnotes.text.words import STEMMER
from memnotes.vault.layout import Layout

# Raise this whenever the tables, the terms or the passages change.
VERSION = 5

# What kind of text a passage is. A dead one has been edited or deleted, but is still in a segment.
# NAMED is the turn of a person who has a name.
DEAD, PROSE, USER, NAMED, ASSISTANT, STATEMENT, SUMMARY, ACTION = range(8)
# In a coding session, the heading of a line of code, and of a line that announces a tool call.
CODE = "code"
NARRATION = "narration"


class Passage(NamedTuple):
    """A passage is a piece of a note, as it is indexed and printed.

    `labels` holds the title, headings, tags and keywords that also find it, and `joint` is the
    space before it. In a coding session a passage is one line or one action, an action's `heading`
    is its kind, and `exchange` numbers the requests from 1. Elsewhere it is 0.
    """

    line: int
    text: str
    labels: str = ""
    heading: str | None = None
    role: str | None = None
    speaker: str | None = None
    time: str | None = None
    turn: str | None = None
    joint: str = "\n"
    exchange: int = 0


NOTE_COLUMNS = ", ".join(NoteInfo._fields)
PASSAGE_COLUMNS = ", ".join(Passage._fields)
# Each of these has a `file` column, and is emptied of a file's rows when that file changes.
DERIVED_TABLES = (
    "notes",
    "names",
    "links",
    "origins",
    "events",
    "problems",
    "speakers",
    "exchanges",
)

_SIZE = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
_TABLES = f"""
BEGIN;
CREATE TABLE folders (folder TEXT PRIMARY KEY, listing BLOB);
CREATE TABLE files (file INTEGER PRIMARY KEY, path TEXT UNIQUE, digest BLOB);
CREATE TABLE notes (file INTEGER PRIMARY KEY, {NOTE_COLUMNS});
CREATE INDEX notes_by_id ON notes (id);
CREATE INDEX notes_by_conversation ON notes (conversation) WHERE conversation IS NOT NULL;
CREATE INDEX notes_kept_in_view ON notes (file) WHERE pinned OR standing;
CREATE TABLE names (file INTEGER, name TEXT, PRIMARY KEY (file, name)) WITHOUT ROWID;
CREATE INDEX names_by_name ON names (name);
CREATE TABLE links (file INTEGER, kind TEXT, target TEXT, short_id TEXT, line INTEGER);
CREATE INDEX links_by_file ON links (file);
CREATE INDEX links_by_target ON links (target);
CREATE INDEX links_by_short_id ON links (short_id);
CREATE TABLE origins (file INTEGER, fact TEXT, conversation TEXT, turn TEXT);
CREATE INDEX origins_by_file ON origins (file);
CREATE INDEX origins_by_fact ON origins (fact);
CREATE INDEX origins_by_conversation ON origins (conversation);
CREATE TABLE events (file INTEGER, kind TEXT, id TEXT, at TEXT, conversation TEXT, turns TEXT);
CREATE INDEX events_by_file ON events (file);
CREATE INDEX events_by_id ON events (id);
CREATE INDEX events_by_conversation ON events (conversation) WHERE conversation IS NOT NULL;
CREATE TABLE problems (
    file INTEGER, path TEXT, line INTEGER, message TEXT, remedy TEXT, severity TEXT
);
CREATE INDEX problems_by_file ON problems (file);
CREATE TABLE speakers (file INTEGER, term TEXT, PRIMARY KEY (file, term)) WITHOUT ROWID;
CREATE INDEX speakers_by_term ON speakers (term);
CREATE TABLE passages (
    number INTEGER PRIMARY KEY, file INTEGER, position INTEGER, kind INTEGER, {PASSAGE_COLUMNS}
);
CREATE INDEX passages_by_file ON passages (file, position);
CREATE INDEX passages_by_exchange ON passages (file, exchange, position) WHERE exchange;
CREATE INDEX actions_by_kind ON passages (heading) WHERE kind = {ACTION};
CREATE INDEX passages_by_turn ON passages (turn) WHERE turn IS NOT NULL;
CREATE TABLE exchanges (
    file INTEGER, exchange INTEGER, length INTEGER, PRIMARY KEY (file, exchange)
) WITHOUT ROWID;
CREATE TABLE segments (base INTEGER PRIMARY KEY, length INTEGER, name TEXT, size INTEGER);
CREATE TABLE columns (name TEXT PRIMARY KEY, data BLOB);
CREATE TABLE totals (passages INTEGER, terms INTEGER);
INSERT INTO totals VALUES (0, 0);
"""


class Columns(NamedTuple):
    """These arrays hold what scoring needs of every passage, by its number, and load quickly.

    `tiebreak` comes from the path and position, so that equal scores rank the same however the
    index was built.
    """

    file: array[int]
    kind: array[int]
    length: array[int]
    tiebreak: array[int]
    exchange: array[int]


_ARRAY_TYPES = {"file": "I", "kind": "B", "length": "H", "tiebreak": "I", "exchange": "H"}


def connect(path: str, layout: Layout) -> sqlite3.Connection:
    """Open the catalog. One of another version or layout raises DamagedIndexError."""
    made_by = (
        VERSION,
        __version__,
        STEMMER,
        sys.version_info[:2],
        sys.byteorder,
        layout.folders,
        layout.ignore,
    )
    # The stamp must fit a signed 32-bit number, and 0 marks a new file.
    stamp = zlib.crc32(ascii(made_by).encode()) >> 1 or 1
    database = sqlite3.connect(path)
    try:
        database.execute("PRAGMA synchronous = NORMAL")
        found = database.execute("PRAGMA user_version").fetchone()[0]
        if not found:
            database.executescript(f"{_TABLES} PRAGMA user_version = {stamp}; COMMIT;")
        elif found != stamp:
            raise DamagedIndexError("it was made by another version")
        elif os.path.getsize(path) != database.execute(_SIZE).fetchone()[0]:
            # SQLite reads the missing end of its last page as zeros, without complaint.
            raise DamagedIndexError("it was cut short")
    except BaseException:
        database.close()
        raise
    return database


def load_segments(database: sqlite3.Connection) -> list[Segment]:
    return [Segment(*row) for row in database.execute("SELECT * FROM segments ORDER BY base")]


def load_columns(database: sqlite3.Connection) -> Columns:
    stored = dict(database.execute("SELECT name, data FROM columns"))
    arrays = [array(_ARRAY_TYPES[name], stored.get(name, b"")) for name in Columns._fields]
    return Columns(*arrays)


def save(database: sqlite3.Connection, segments: Iterable[Segment], columns: Columns) -> None:
    database.execute("DELETE FROM segments")
    database.executemany("INSERT INTO segments VALUES (?, ?, ?, ?)", segments)
    database.executemany("REPLACE INTO columns VALUES (?, ?)", columns._asdict().items())
    alive = len(columns.kind) - columns.kind.tobytes().count(DEAD)
    database.execute("UPDATE totals SET passages = ?, terms = ?", (alive, sum(columns.length)))
