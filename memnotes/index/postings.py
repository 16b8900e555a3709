"""The Whoosh index: which passages hold which terms.

A segment is written once and never changed. The catalog says which segments are in use, and which
passages are alive. Queries read postings term by term, since Whoosh's nested queries go wrong
after updates, and its scores count deleted documents.
"""

from __future__ import annotations

import os
import warnings
import zlib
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
# A checksum of this much takes about a millisecond. Only `doctor` verifies a larger segment.
_ALWAYS_VERIFIED_BYTES = 1_000_000
_CHUNK_BYTES = 1 << 20


class DamagedIndexError(Exception):
    """A cache file is missing, cut short or not ours. The cure is to build it again."""


class Segment(NamedTuple):
    """The postings of `length` passages, numbered from `base`.

    `size` is the length of its files, and its `name` ends in their checksum.
    """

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
        if folder:
            self._storage = FileStorage(folder, supports_mmap=False).create()
        else:
            self._storage = RamStorage()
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
        """List the passages that have a term, dead ones too, and how often each has it."""
        numbers: list[int] = []
        frequencies: list[float] = []
        key = term.encode()
        with _reading():
            for segment in self.segments:
                reader = self._reader(segment)
                if (field, key) not in reader:
                    continue
                matcher = reader.matcher(field, key, _FORMAT)
                while matcher.is_active():
                    # Whoosh keeps its blocks private, but they read ten times faster than postings.
                    matcher._read_data()
                    gaps, weights, _ = matcher._data
                    numbers += islice(accumulate(gaps, initial=segment.base), 1, None)
                    if not isinstance(weights, tuple):
                        weights = [weights or 1.0] * len(gaps)
                    frequencies += weights
                    matcher._next_block()
        return numbers, frequencies

    def terms_from(self, prefix: str) -> Iterator[str]:
        """Give the terms with a prefix, from dead passages too, and perhaps more than once."""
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
        signed = name + self._checksum(name)
        for old, new in zip(_file_names(name), _file_names(signed), strict=True):
            self._storage.rename_file(old, new)
        return Segment(batch.base, batch.length, signed, self._size(signed))

    def verify(self, segment: Segment) -> None:
        """Raise DamagedIndexError if a segment has changed. Whoosh would just miss its terms."""
        with _reading():
            if not segment.name.endswith(self._checksum(segment.name)):
                raise DamagedIndexError("a segment's checksum is wrong")

    def keep_only(self, segments: list[Segment]) -> None:
        """Delete every other file, and write the table by which Whoosh itself opens the folder."""
        self.use(segments)
        kept = {name for segment in segments for name in _file_names(segment.name)}
        with suppress(OSError):
            for name in set(self._storage.list()) - kept:
                self._storage.delete_file(name)
            listed = [_whoosh_segment(segment.name, segment.length) for segment in segments]
            index.TOC(_schema(), listed, 0).write(self._storage, _NAME)

    def _reader(self, segment: Segment) -> Any:
        if segment.name not in self._readers:
            if segment.size <= _ALWAYS_VERIFIED_BYTES:
                self.verify(segment)
            self._readers[segment.name] = _CODEC.terms_reader(
                self._storage, _whoosh_segment(segment.name)
            )
        return self._readers[segment.name]

    def _checksum(self, name: str) -> str:
        checksum = 0
        for file_name in _file_names(name):
            with self._storage.open_file(file_name) as file:
                while chunk := file.read(_CHUNK_BYTES):
                    checksum = zlib.crc32(chunk, checksum)
        return f"{checksum:08x}"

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
