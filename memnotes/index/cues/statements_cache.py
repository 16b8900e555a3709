"""Keeps the statements of the index in files beside it, as working them out is slow.

Each file covers a run of passages in one segment. A prompt that is stopped keeps the files it made.
"""

from __future__ import annotations

import marshal
import os
import zlib
from contextlib import suppress
from functools import cache

from memnotes.index import catalog
from memnotes.index.cues.classifier import path_of
from memnotes.index.cues.statements import Statement, read_statements
from memnotes.index.snapshot import Snapshot

# Raise this whenever a passage would give another `Statement`, other than by new weights.
_VERSION = 11
_PASSAGES_PER_FILE = 2000
_CHECKSUM_BYTES = 4


def statements_in(index: Snapshot) -> list[Statement]:
    """List the statements of every scope, whether they still hold or not."""
    runs = {}
    for segment in index.postings.segments:
        numbers = range(segment.base, segment.base + segment.length)
        for start in range(0, segment.length, _PASSAGES_PER_FILE):
            runs[f"{segment.name}-{start}"] = numbers[start : start + _PASSAGES_PER_FILE]

    found = []
    if index.folder is None:
        for numbers in runs.values():
            found += read_statements(index, numbers)
    else:
        folder = os.path.join(index.folder, "statements")
        with suppress(OSError):
            os.makedirs(folder, exist_ok=True)
            for name in set(os.listdir(folder)).difference(runs):
                os.unlink(os.path.join(folder, name))
        for name, numbers in runs.items():
            found += _cached(os.path.join(folder, name), index, numbers)
    kinds = index.columns.kind
    return [statement for statement in found if kinds[statement.number] != catalog.DEAD]


def _cached(path: str, index: Snapshot, numbers: range) -> list[Statement]:
    with suppress(OSError), open(path, "rb") as file:
        checksum, data = file.read(_CHECKSUM_BYTES), file.read()
        if checksum == _checksum(data):
            return list(map(Statement._make, marshal.loads(data)))
    statements = read_statements(index, numbers)
    data = marshal.dumps(list(map(tuple, statements)))
    with suppress(OSError), open(path, "wb") as output:
        output.write(_checksum(data) + data)
    return statements


def _checksum(data: bytes) -> bytes:
    """Return a checksum that also changes when the code or the weights do."""
    return zlib.crc32(data, _checksum_of_weights()).to_bytes(_CHECKSUM_BYTES, "big")


@cache
def _checksum_of_weights() -> int:
    checksum = _VERSION
    for classifier in ("topics", "limits"):
        with open(path_of(classifier), "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    return checksum
