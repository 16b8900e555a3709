"""Reads paths and streams as records. Bad input comes back as `Skipped`, and stops no batch."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

from memnotes.errors import InputError, MemnotesError
from memnotes.model import WORK_FORMATS
from memnotes.sources import archives, limits
from memnotes.sources.formats import opencode
from memnotes.sources.formats.messages import read_messages
from memnotes.sources.jsonstream import END_OF_LIST, JsonItems, looks_like_json
from memnotes.sources.records import Record, Skipped
from memnotes.sources.registry import BINARY_READERS, JSON_READERS, TEXT_READERS
from memnotes.sources.source import Source, check_size
from memnotes.sources.walk import NOT_A_FILE, find_files, unreadable
from memnotes.text.safe import storable

__all__ = ["FORMATS", "find_files", "read_file", "read_messages", "read_stream"]

FORMATS: tuple[str, ...] = (*JSON_READERS, *TEXT_READERS, *BINARY_READERS)

_SUPPORTED = f"the supported formats are {', '.join(FORMATS)}"
_LINES_NAMED = 5
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SIDE_FILE = re.compile(
    r"(users?|user_settings|projects|memories|message_feedback|model_comparisons"
    r"|shared_conversations|group_chats|shopping|sora|(export_)?manifest|sessions-index"
    r"|session_index|history|logs|.*\.meta)\.jsonl?"
)


def read_file(path: Path, format: str | None = None, *, named: bool = True) -> Iterator[Record]:
    """Read one file. Unless the user `named` it, a side file or a binary file is no failure."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(NOT_A_FILE)
        with open(path, "rb", buffering=0) as stream:
            source = Source(stream, str(path), path.name, path, named)
            if not opencode.recognises(source):
                check_size(status.st_size)
            yield from _read(source, format, archives.Unpacking())
    except (MemnotesError, OSError) as error:
        yield _failure(str(path), error)


def read_stream(
    stream: BinaryIO | TextIO, name: str = "stdin", format: str | None = None
) -> Iterator[Record]:
    """Read an open file, text or binary. It need not be seekable, and is left open."""
    try:
        source = Source(_Bytes(stream), name, os.path.basename(name))
        yield from _read(source, format, archives.Unpacking())
    except (MemnotesError, OSError) as error:
        yield _failure(name, error)


class _Bytes:
    """Reads bytes from an open file of either kind."""

    def __init__(self, stream: BinaryIO | TextIO) -> None:
        self._stream = stream

    def read(self, size: int, /) -> bytes:
        try:
            data = self._stream.read(size)
        except UnicodeError as error:
            raise InputError(f'{error}; give its path, or open it with "rb"') from None
        except ValueError as error:
            raise InputError(f"it is not open for reading ({error})") from None
        return storable(data).encode() if isinstance(data, str) else data


def _failure(label: str, error: Exception) -> Skipped:
    if isinstance(error, OSError):
        return unreadable(label, error)
    return Skipped(label, str(error), failed=True)


def _read(source: Source, format: str | None, unpacking: archives.Unpacking) -> Iterator[Record]:
    if format is not None and format not in FORMATS:
        raise InputError(f"{format!r} is not a format; {_SUPPORTED}")
    binary_readers = [reader for reader in BINARY_READERS.values() if reader.recognises(source)]
    if archives.is_archive(source):
        yield from archives.read(
            source, unpacking, lambda member, inner: _read(member, format, inner)
        )
    elif binary_readers:
        yield from binary_readers[0].read(source)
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
    candidates = [format] if format else list(JSON_READERS)
    stream = JsonItems(source)
    items = iter(stream)
    is_empty = True
    for item in items:
        found = next((name for name in candidates if JSON_READERS[name].recognises(item)), None)
        if found:
            yield from JSON_READERS[found].read(chain([item], items), source)
            yield from _invalid_lines(source, stream, found)
            break
        is_empty = is_empty and item is END_OF_LIST
    else:
        yield Skipped(source.label, "it is empty") if is_empty else _unknown_shape(source, format)
    for number in stream.overlong_lines:
        limit = limits.describe(limits.LINE_CHARS)
        reason = f"line {number} is over the limit of {limit}; shorten or remove it"
        yield Skipped(source.label, reason, failed=True)


def _invalid_lines(source: Source, stream: JsonItems, format: str) -> Iterator[Skipped]:
    """Name the lines that were passed over. In an agent's own log they are no failure."""
    is_log = format in WORK_FORMATS
    numbers = list(stream.invalid_lines)
    if stream.unfinished_line and not is_log:
        numbers.append(stream.unfinished_line)
    if not numbers:
        return
    named = ", ".join(map(str, numbers[:_LINES_NAMED]))
    if len(numbers) > _LINES_NAMED:
        named += f" and {len(numbers) - _LINES_NAMED:,} more"
    subject = f"line {named} is" if len(numbers) == 1 else f"lines {named} are"
    remedy = "" if is_log else "; repair the file and import it again"
    yield Skipped(source.label, f"{subject} not valid JSON{remedy}", failed=not is_log)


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
