"""Reading the whole cache for damage. Other commands check only what is cheap, or what they use."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memnotes.index import catalog
from memnotes.index.postings import DamagedIndexError, Postings, Segment
from memnotes.index.store import CATALOG_FILE, POSTINGS_FOLDER, Index
from memnotes.model import Problem


def repair_cache(index: Index) -> Iterator[Problem]:
    """Delete a damaged cache, which the next read builds again, and report it."""
    segments: list[Segment] = []

    def check_index(folder: str) -> None:
        if Path(folder, CATALOG_FILE).exists():
            segments.extend(_check_index(Path(folder), index))

    def check_vectors(folder: str) -> None:
        _check_vectors(Path(folder), segments)

    for folder, check in ((index.folder, check_index), (index.vectors_folder, check_vectors)):
        if damage := index.erase_if_damaged(folder, check):
            message = f"the cache in {folder} was damaged ({damage}), and is built again"
            yield Problem("index", None, message, "if this happens again, check the disk")


def _check_index(folder: Path, index: Index) -> list[Segment]:
    with closing(sqlite3.connect(folder / CATALOG_FILE)) as database:
        _check_pages(database)
    try:
        database = catalog.connect(str(folder / CATALOG_FILE), index.vault.layout)
    except DamagedIndexError:
        return []  # Most likely another release made it. Every read replaces such a catalog.
    with closing(database):
        _check_long_values(database)
        segments = catalog.load_segments(database)
    with closing(Postings(str(folder / POSTINGS_FOLDER))) as postings:
        postings.use(segments)
        for segment in segments:
            postings.verify(segment)
    return segments


def _check_pages(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise DamagedIndexError("a page of its database is broken")


def _check_long_values(database: sqlite3.Connection) -> None:
    """Look for zeros in the last page of a long value, which SQLite does not notice."""
    columns = catalog.load_columns(database)
    (terms,) = database.execute("SELECT terms FROM totals").fetchone()
    is_sound = sum(columns.length) == terms and 0 not in columns.tiebreak
    compared = columns.file, columns.kind, columns.exchange
    for number, *stored in database.execute("SELECT number, file, kind, exchange FROM passages"):
        is_sound = is_sound and stored == [column[number] for column in compared]
    zeroed = "SELECT 1 FROM passages WHERE instr(CAST(text || labels AS BLOB), zeroblob(64))"
    if not is_sound or database.execute(zeroed).fetchone():
        raise DamagedIndexError("part of its catalog is lost")


def _check_vectors(folder: Path, segments: list[Segment]) -> None:
    for file in folder.glob("*/*.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            _check_pages(database)
    for segment in segments:
        for file in folder.glob(f"*/{segment.name}.vectors"):
            # One byte for each passage says whether it has a vector, and then come the vectors.
            data = file.read_bytes()
            size = len(data) // segment.length - 1
            for place, has_vector in enumerate(data[: segment.length]):
                start = segment.length + place * size
                if has_vector and data.count(0, start, start + size) == size:
                    raise DamagedIndexError("a vector is lost")
