"""From paths and streams to records. Bad input comes back as `Skipped`, so one file never stops a batch."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from memnotes.errors import InputError, MemnotesError
from memnotes.sources import archives, limits
from memnotes.sources.formats.messages import read_messages
from memnotes.sources.jsonstream import END_OF_LIST, JsonItems, looks_like_json
from memnotes.sources.records import Record, Skipped
from memnotes.sources.registry import BINARY_READERS, JSON_READERS, TEXT_READERS
from memnotes.sources.source import Source, check_size
from memnotes.sources.walk import NOT_A_FILE, find_files, unreadable

__all__ = ["FORMATS", "find_files", "read_file", "read_messages", "read_stream"]

FORMATS: tuple[str, ...] = (*JSON_READERS, *TEXT_READERS, *BINARY_READERS)

_SUPPORTED = f"the supported formats are {', '.join(FORMATS)}"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SIDE_FILE = re.compile(
    r"(users?|user_settings|projects|memories|message_feedback|model_comparisons|shared_conversations|group_chats"
    r"|shopping|sora|(export_)?manifest|sessions-index|session_index|history|logs|.*\.meta)\.jsonl?"
)


def read_file(path: Path, format: str | None = None, *, named: bool = True) -> Iterator[Record]:
    """`named` is False for a file found in a folder, where side files and binary files are no failure."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(NOT_A_FILE)
        check_size(status.st_size)
        with open(path, "rb", buffering=0) as stream:
            yield from _read(
                Source(stream, str(path), path.name, path, named), format, archives.Unpacking()
            )
    except (MemnotesError, OSError) as error:
        yield _failure(str(path), error)


def read_stream(
    stream: BinaryIO, name: str = "stdin", format: str | None = None
) -> Iterator[Record]:
    """The stream need not be seekable, and is left open."""
    try:
        yield from _read(Source(stream, name, name), format, archives.Unpacking())
    except (MemnotesError, OSError) as error:
        yield _failure(name, error)


def _failure(label: str, error: Exception) -> Skipped:
    return (
        unreadable(label, error)
        if isinstance(error, OSError)
        else Skipped(label, str(error), failed=True)
    )


def _read(source: Source, format: str | None, unpacking: archives.Unpacking) -> Iterator[Record]:
    if format is not None and format not in FORMATS:
        raise InputError(f"{format!r} is not a format; {_SUPPORTED}")
    if archives.is_archive(source):
        yield from archives.read(
            source, unpacking, lambda member, inner: _read(member, format, inner)
        )
    elif binary := next(
        (reader for reader in BINARY_READERS.values() if reader.recognises(source)), None
    ):
        yield from binary.read(source)
    elif source.is_binary:
        yield _unsupported(source, "it is a binary file")
    elif source.is_whole and not source.opening.strip():
        yield Skipped(source.label, "it is empty")
    elif format in JSON_READERS or (format is None and looks_like_json(source)):
        yield from _read_json(source, format)
    elif format:
        yield from (TEXT_READERS | BINARY_READERS)[format].read(source)
    else:
        yield from _read_text(source)


def _read_text(source: Source) -> Iterator[Record]:
    for reader in TEXT_READERS.values():
        if reader.recognises(source):
            return reader.read(source)
    if source.suffix in _JSON_SUFFIXES:
        return _read_json(source, None)
    return iter([_unsupported(source, "it is not a conversation, a memory or a document")])


def _read_json(source: Source, format: str | None) -> Iterator[Record]:
    readers = [JSON_READERS[format]] if format else JSON_READERS.values()
    stream = JsonItems(source)
    items = iter(stream)
    is_empty = True
    for item in items:
        if reader := next((reader for reader in readers if reader.recognises(item)), None):
            yield from reader.read(chain([item], items), source)
            break
        is_empty = is_empty and item is END_OF_LIST
    else:
        yield Skipped(source.label, "it is empty") if is_empty else _unknown_shape(source, format)
    for number in stream.overlong_lines:
        reason = f"line {number} is over the limit of {limits.describe(limits.LINE_CHARS)}; shorten or remove it"
        yield Skipped(source.label, reason, failed=True)


def _unknown_shape(source: Source, format: str | None) -> Skipped:
    if not source.named and (_SIDE_FILE.fullmatch(source.name) or _is_beside_export(source)):
        return Skipped(source.label, "it is a side file of an export")
    cause = f"its JSON is not in the {format} format" if format else "its JSON has an unknown shape"
    return Skipped(source.label, f"{cause}; {_SUPPORTED}", failed=True)


def _is_beside_export(source: Source) -> bool:
    if source.path is None or archives.EXPORT_FILE.fullmatch(source.name):
        return False
    return any(
        source.path.with_name(name).exists()
        for name in ("conversations.json", "conversations-000.json")
    )


def _unsupported(source: Source, cause: str) -> Skipped:
    failed = source.named or source.suffix in _JSON_SUFFIXES
    return Skipped(source.label, f"{cause}; {_SUPPORTED}" if failed else cause, failed)
