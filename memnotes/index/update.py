"""This brings the index up to date with the files, for every command and for the watcher."""

from __future__ import annotations

import hashlib
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

from memnotes.errors import VaultError
from memnotes.index import catalog
from memnotes.index.catalog import Passage
from memnotes.index.passages import passages_of
from memnotes.index.postings import Batch, Postings
from memnotes.model import ACTION_ROLE, STATEMENT_TYPES, OnProgress, Problem
from memnotes.text import languages, words
from memnotes.text.safe import storable
from memnotes.vault import names, transcript
from memnotes.vault.files import Vault
from memnotes.vault.log import parse_events
from memnotes.vault.note import NoteFile
from memnotes.vault.scan import is_skipped

_SMALL_SEGMENT = 32


def apply_changes(
    vault: Vault,
    database: sqlite3.Connection,
    postings: Postings,
    changed: Sequence[str],
    removed: Iterable[str],
    progress: OnProgress | None,
) -> bool:
    """Index the changes within the caller's transaction. Returns whether the segments changed."""
    update = _Update(vault, database)
    for path in removed:
        update.remove(path)
    for done, path in enumerate(changed, 1):
        update.read(path)
        if progress:
            progress(done, len(changed))
    return update.finish(postings)


class _Update:
    def __init__(self, vault: Vault, database: sqlite3.Connection) -> None:
        self.vault = vault
        self.database = database
        self.columns = catalog.load_columns(database)
        self.batch = Batch(len(self.columns.kind))
        self.touched = False

    def remove(self, path: str) -> None:
        row = self.database.execute(
            "SELECT file FROM files WHERE path = ?", (_key(path),)
        ).fetchone()
        if row:
            self._clear(row[0])
            self._set_passages(row[0], path, [])
            self.database.execute("DELETE FROM files WHERE file = ?", row)

    def read(self, path: str) -> None:
        if is_skipped(self.vault, path):
            return
        try:
            if storable(path) != path:
                raise VaultError("its name is not valid Unicode")
            data, fault = self.vault.read(path, scanned=True), None
        except VaultError as error:
            data, fault = b"", str(error)
        if fault and not self.vault.exists(path):
            self.remove(path)
            return
        content = fault.encode(errors="replace") if fault else data
        digest = hashlib.blake2b(content, digest_size=12).digest()
        known = self.database.execute(
            "SELECT file, digest FROM files WHERE path = ?", (_key(path),)
        ).fetchone()
        if known and known[1] == digest:
            return
        row = (known[0] if known else None, _key(path), digest)
        file = self.database.execute("REPLACE INTO files VALUES (?, ?, ?)", row).lastrowid or 0
        if known:
            self._clear(file)
        try:
            if fault:
                raise VaultError(fault)
            passages = self._describe(file, path, data)
        except VaultError as error:
            remedy = "repair it, or add it to `ignore` in memnotes.toml"
            problem = Problem(storable(path), None, storable(f"skipped: {error}"), remedy, "error")
            self._insert("problems", file, [problem])
            passages = []
        self._set_passages(file, path, passages, is_new=not known)

    def finish(self, postings: Postings) -> bool:
        if not self.touched:
            return False
        segments = catalog.load_segments(self.database)
        start = self.batch.base
        mostly_dead = self.columns.kind.tobytes().count(catalog.DEAD) * 2 > len(self.columns.kind)
        # Each segment stays over twice the size of all after it, so big merges are rare.
        while segments:
            largest_to_merge = max(_SMALL_SEGMENT, 2 * (len(self.columns.kind) - start))
            if segments[-1].length > largest_to_merge and not mostly_dead:
                break
            start = segments.pop().base
        if start < self.batch.base:
            self._renumber_from(start)
        if self.batch.length:
            segments.append(postings.write(self.batch))
        catalog.save(self.database, segments, self.columns)
        return True

    def _describe(self, file: int, path: str, data: bytes) -> list[tuple[int, Passage]]:
        """Store a file's metadata, and return its passages with their kinds."""
        if path.lower().endswith(".jsonl"):
            events = [(*event[:-1], " ".join(event.turns)) for event in parse_events(data)]
            self._insert("events", file, events)
            return []
        note = NoteFile(path, data, self.vault.layout)
        info = note.info
        passages = passages_of(note)
        name_rows = [(key,) for key in self._name_keys(note, path)]
        origins = [(fact, info.conversation, turn) for fact, turn in note.origins()]
        speakers = {passage.speaker for passage in passages} | {info.speaker}
        speaker_terms = set(words.terms(" ".join(filter(None, speakers))))
        self._insert("notes", file, [info])
        self._insert("names", file, name_rows)
        self._insert("links", file, _link_rows(note))
        self._insert("origins", file, origins)
        self._insert("speakers", file, [(term,) for term in speaker_terms])
        self._insert("problems", file, note.problems)
        self._insert("exchanges", file, _exchange_lengths(passages))
        if info.type == "transcript" and f"### {transcript.RETRACTED}" in note.body:
            for turn in transcript.parse_turns(note.body):
                if turn.role == transcript.RETRACTED:
                    self._insert("events", file, [(turn.role, turn.id, "", info.id, "")])
        return [(_kind(info.type, passage), passage) for passage in passages]

    def _name_keys(self, note: NoteFile, path: str) -> set[str]:
        """Return the keys of every name by which a link can point to the note."""
        known_as = {
            names.stem(path),
            self.vault.layout.unforgotten(path),
            *note.items("aliases"),
            *note.items("alias"),
            note.text("title") or "",
            note.text("mn_document") or "",
            note.info.id,
        }
        return {names.link_key(name) for name in known_as} - {""}

    def _insert(self, table: str, file: int, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            statement = f"INSERT INTO {table} VALUES (?{', ?' * len(rows[0])})"
            self.database.executemany(statement, [(file, *row) for row in rows])

    def _clear(self, file: int) -> None:
        for table in catalog.DERIVED_TABLES:
            self.database.execute(f"DELETE FROM {table} WHERE file = ?", (file,))

    def _set_passages(
        self, file: int, path: str, passages: list[tuple[int, Passage]], *, is_new: bool = False
    ) -> None:
        """Store a file's passages from the first one that changed.

        Earlier ones stay in place, so appending to a long transcript indexes only the new turn.
        """
        query = f"""SELECT number, kind, {catalog.PASSAGE_COLUMNS} FROM passages
            WHERE file = ? ORDER BY position"""
        stored = [] if is_new else self.database.execute(query, (file,)).fetchall()
        same = 0
        for row, (kind, passage) in zip(stored, passages, strict=False):
            if row[1:] != (kind, *passage):
                break
            same += 1
        for number, *_ in stored[same:]:
            self.columns.kind[number] = catalog.DEAD
            self.columns.length[number] = 0
            self.touched = True
        if stored:
            self.database.execute(
                "DELETE FROM passages WHERE file = ? AND position >= ?", (file, same)
            )
        seed = zlib.crc32(_key(path).encode())
        entries = []
        for position, (kind, passage) in enumerate(passages[same:], same):
            tiebreak = zlib.crc32(b"%d" % position, seed)
            entries.append((file, position, kind, passage, tiebreak))
        self._append(entries)

    def _append(self, entries: list[tuple[int, int, int, Passage, int]]) -> None:
        rows = []
        for file, position, kind, passage, tiebreak in entries:
            found = words.terms(passage.text)
            rows.append((len(self.columns.kind), file, position, kind, *passage))
            values = (file, kind, min(len(found), 65535), tiebreak, passage.exchange)
            for column, value in zip(self.columns, values, strict=True):
                column.append(value)
            found += languages.index_terms(f"{passage.text} {passage.labels}")
            if passage.labels:
                found += set(words.terms(passage.labels))
            self.batch.add(Counter(found), is_statement=kind == catalog.STATEMENT)
        if rows:
            self.touched = True
            self.database.executemany(
                f"INSERT INTO passages VALUES (?{', ?' * (len(rows[0]) - 1)})", rows
            )

    def _renumber_from(self, start: int) -> None:
        """Move the passages from `start` on into the new segment, and drop the dead ones."""
        rows = self.database.execute(
            "SELECT * FROM passages WHERE number >= ? ORDER BY number", (start,)
        )
        entries = [
            (file, position, kind, Passage(*fields), self.columns.tiebreak[number])
            for number, file, position, kind, *fields in rows
        ]
        self.database.execute("DELETE FROM passages WHERE number >= ?", (start,))
        for column in self.columns:
            del column[start:]
        self.batch = Batch(start)
        self._append(entries)


def _link_rows(note: NoteFile) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for kind, target, line in note.links():
        key = names.link_key(target)
        rows.append((kind, key, names.id_in_link(key), line))
    return rows


def _exchange_lengths(passages: list[Passage]) -> list[tuple[int, int]]:
    lengths: Counter[int] = Counter()
    for passage in passages:
        if passage.exchange and passage.turn:
            lengths[passage.exchange] += len(passage.text)
    return list(lengths.items())


def _key(path: str) -> str:
    """Escape a file name's undecodable bytes, which SQLite would refuse."""
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()


def _kind(note_type: str, passage: Passage) -> int:
    if passage.role == ACTION_ROLE:
        return catalog.ACTION
    if passage.role == "user":
        return catalog.NAMED if passage.speaker else catalog.USER
    if passage.role:
        return catalog.ASSISTANT
    if note_type in (*STATEMENT_TYPES, "core"):
        return catalog.STATEMENT
    return catalog.SUMMARY if note_type == "session" else catalog.PROSE
