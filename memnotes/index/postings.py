"""The Whoosh index: which passages hold which terms.

Segments are written once and never changed; the catalog says which are in use and which passages are alive.
Queries read postings term by term, since Whoosh's nested queries go wrong after updates, and its scores count
deleted documents.
"""

from __future__ import annotations

import os
import warnings
from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import accumulate, islice
from typing import Any, NamedTuple

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Whoosh 2.7.4 has syntax that newer Pythons warn of.
    from whoosh import fields, formats, index
    from whoosh.codec.whoosh3 import W3Codec, W3Segment
    from whoosh.filedb.filestore import FileStorage, RamStorage

# Every passage is in TEXT. Facts are in STATEMENT too, so that reconciling reads short lists.
TEXT, STATEMENT = "text", "statement"
_NAME = "MAIN"
_CODEC = W3Codec(blocklimit=4096, compression=1)
_FORMAT = formats.Existence()


class DamagedIndexError(Exception):
    """A cache file is missing, cut short or not ours. The cure is to build it again."""


class Segment(NamedTuple):
    """It holds the passages numbered from `base`. `size` is its files' length, which shows a file cut short."""

    base: int
    length: int
    name: str
    size: int


class Batch:
    """Postings on their way into one new segment."""

    def __init__(self, base: int) -> None:
        self.base = base
        self.length = 0
        self.fields: dict[str, dict[str, array[int]]] = {STATEMENT: {}, TEXT: {}}

    def add(self, frequencies: Mapping[str, int], *, is_statement: bool) -> None:
        for field in (TEXT, STATEMENT) if is_statement else (TEXT,):
            postings = self.fields[field]
            for term, frequency in frequencies.items():
                if term in postings:
                    postings[term].extend((self.length, frequency))
                else:
                    postings[term] = array("I", (self.length, frequency))
        self.length += 1


class Postings:
    """The segments in one folder, or with no folder in memory."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._storage = (
            FileStorage(folder, supports_mmap=False).create() if folder else RamStorage()
        )
        self.segments: list[Segment] = []
        self._readers: dict[str, Any] = {}

    def use(self, segments: list[Segment]) -> None:
        self.close()
        self.segments = segments
        with _reading():
            if any(self._size(segment.name) != segment.size for segment in segments):
                raise DamagedIndexError("a segment was cut short")

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()

    def find(self, term: str, field: str = TEXT) -> tuple[list[int], list[float]]:
        """The numbers of the passages with a term, dead ones too, and how often each has it."""
        numbers: list[int] = []
        frequencies: list[float] = []
        key = term.encode()
        with _reading():
            for segment in self.segments:
                if (field, key) in (reader := self._reader(segment)):
                    matcher = reader.matcher(field, key, _FORMAT)
                    while matcher.is_active():
                        # Whole blocks, which Whoosh keeps private, come ten times faster than single postings.
                        matcher._read_data()
                        gaps, weights, _ = matcher._data
                        numbers += islice(accumulate(gaps, initial=segment.base), 1, None)
                        frequencies += (
                            weights if isinstance(weights, tuple) else [weights or 1.0] * len(gaps)
                        )
                        matcher._next_block()
        return numbers, frequencies

    def terms_from(self, prefix: str) -> Iterator[str]:
        """The terms with a prefix, from dead passages too, and perhaps more than once."""
        with _reading():
            for segment in self.segments:
                for field, key in self._reader(segment).terms_from(TEXT, prefix.encode()):
                    if field != TEXT or not key.startswith(prefix.encode()):
                        break
                    yield key.decode()

    def write(self, batch: Batch) -> Segment:
        name = os.urandom(8).hex()
        schema = _schema()
        writer = _CODEC.field_writer(self._storage, _whoosh_segment(name))
        for field, postings in batch.fields.items():
            writer.start_field(field, schema[field])
            for term in sorted(postings):
                writer.start_term(term.encode())
                pairs = iter(postings[term])
                for number, frequency in zip(pairs, pairs, strict=True):
                    writer.add(number, frequency, b"", 1)
                writer.finish_term()
            writer.finish_field()
        writer.close()
        return Segment(batch.base, batch.length, name, self._size(name))

    def keep_only(self, segments: list[Segment]) -> None:
        """Delete every other file, and write the table of contents by which Whoosh itself opens the folder."""
        self.use(segments)
        kept = {name for segment in segments for name in _file_names(segment.name)}
        with suppress(OSError):
            for name in set(self._storage.list()) - kept:
                self._storage.delete_file(name)
            listed = [_whoosh_segment(segment.name, segment.length) for segment in segments]
            index.TOC(_schema(), listed, 0).write(self._storage, _NAME)

    def _reader(self, segment: Segment) -> Any:
        if segment.name not in self._readers:
            self._readers[segment.name] = _CODEC.terms_reader(
                self._storage, _whoosh_segment(segment.name)
            )
        return self._readers[segment.name]

    def _size(self, name: str) -> int:
        return sum(map(self._storage.file_length, _file_names(name)))


def _schema() -> Any:
    return fields.Schema(**{name: fields.FieldType(_FORMAT, None) for name in (TEXT, STATEMENT)})


def _whoosh_segment(name: str, length: int = 0) -> Any:
    return W3Segment(_CODEC, _NAME, length, name)


def _file_names(name: str) -> Iterable[str]:
    return map(_whoosh_segment(name).make_filename, (_CODEC.TERMS_EXT, _CODEC.POSTS_EXT))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whoosh raises all sorts, even bare Exception, on a damaged file.
        raise DamagedIndexError(str(error)) from error
