"""The counts and postings of the whole index, from which scores are made."""

from __future__ import annotations

import sqlite3
import sys
from functools import cached_property

from memnotes.index import catalog
from memnotes.index.postings import Postings


class Statistics:
    """Statistics cover every scope. They give no note and no passage, only terms and numbers."""

    def __init__(self, database: sqlite3.Connection, postings: Postings) -> None:
        self.postings = postings
        self._run = database.execute
        self.passage_count: int
        self.passage_count, terms = self._run("SELECT * FROM totals").fetchone()
        self.mean_length: float = max(1.0, terms / max(1, self.passage_count))
        self._database = database

    @cached_property
    def columns(self) -> catalog.Columns:
        return catalog.load_columns(self._database)

    def note_count(self) -> int:
        return int(self._run("SELECT count(*) FROM notes").fetchone()[0])

    def has_statements(self) -> bool:
        return catalog.STATEMENT in self.columns.kind.tobytes()

    def count_with_id(self, note_id: str) -> int:
        return int(self._run("SELECT count(*) FROM notes WHERE id = ?", (note_id,)).fetchone()[0])

    def is_speaker(self, term: str) -> bool:
        """Say whether the term is part of the name of someone who speaks in a conversation."""
        return bool(self._run("SELECT 1 FROM speakers WHERE term = ?", (term,)).fetchone())

    def speakers_from(self, prefix: str) -> list[str]:
        """Give the terms of speakers' names that start with a prefix."""
        query = "SELECT DISTINCT term FROM speakers WHERE term >= ? AND term < ?"
        return [term for (term,) in self._run(query, (prefix, prefix + chr(sys.maxunicode)))]

    def exchange_lengths(self) -> dict[tuple[int, int], int]:
        """Give the characters in each exchange of a coding session, by its file and number."""
        rows = self._run("SELECT file, exchange, length FROM exchanges")
        return {(file, exchange): length for file, exchange, length in rows}

    def has_work(self) -> bool:
        return bool(self._run("SELECT 1 FROM exchanges").fetchone())

    def action_numbers(self, kind: str) -> set[int]:
        query = f"SELECT number FROM passages WHERE kind = {catalog.ACTION} AND heading = ?"
        return {number for (number,) in self._run(query, (kind,))}
