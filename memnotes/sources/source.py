"""One input, which is read once from start to end, in chunks."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Protocol

from memnotes.errors import InputError
from memnotes.sources import limits
from memnotes.text.encoding import decode, sniff, unix_lines

CHUNK_BYTES = 256 * 1024
_NOT_ASCII = bytes(range(128, 256))
_CONTROLS = bytes([*range(1, 8), *range(14, 27), *range(28, 32)])


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Source:
    """An input whose first chunk, `head`, is read at once so that its format can be detected.

    `label` names it in messages, and `name` is its base name. `path` is set for a file on disk.
    `named` is false for a file that was only found in a folder or an archive.
    """

    def __init__(
        self, stream: Readable, label: str, name: str, path: Path | None = None, named: bool = True
    ) -> None:
        self.stream = stream
        self.label = label
        self.name = name
        self.path = path
        self.named = named
        self.suffix = name[name.rfind(".") :].lower() if "." in name else ""
        self._bytes_read = 0
        self.head = self._read()
        self.is_whole = len(self.head) < CHUNK_BYTES

    @cached_property
    def opening(self) -> str:
        """The text of the first chunk, which is the whole of a small file."""
        if self.is_whole:
            return unix_lines(decode(self.head).text).lstrip("\ufeff")
        return self._decoder().decode(self.head).lstrip("\ufeff")

    @property
    def is_binary(self) -> bool:
        """Whether it is not text. A few stray NULs, as a crash leaves them, do not count."""
        start = self.head[:4096]
        if sniff(start)[0] != "utf-8":
            start = self.opening[:4096].encode("utf-8", "replace")
        odd = len(start) - len(start.translate(None, _CONTROLS))
        return odd > len(start) // 50 + 1 or start.count(0) > len(start) // 4 + 1

    def byte_chunks(self) -> Iterator[bytes]:
        """Yield the bytes, starting with `head`."""
        yield self.head
        if not self.is_whole:
            yield from iter(self._read, b"")

    def chunks(self) -> Iterator[str]:
        """Yield the text, with Unix line ends."""
        yield self.opening
        if not self.is_whole:
            decoder = self._decoder()
            decoder.decode(self.head)
            yield from map(decoder.decode, iter(self._read, b""))
            yield decoder.decode(b"", final=True)

    def text(self) -> str:
        """Read all of the text, for formats that have no records to stream."""
        parts, size = [], 0
        for chunk in self.chunks():
            parts.append(chunk)
            size += len(chunk)
            if size > limits.DOCUMENT_SIZE:
                limit = limits.describe(limits.DOCUMENT_SIZE)
                raise InputError(f"its text is over the limit of {limit}; split it")
        return "".join(parts)

    def _decoder(self) -> io.IncrementalNewlineDecoder:
        encoding = sniff(self.head)[0]
        if encoding == "utf-8":
            # The chunk may end within a character, which must not count against UTF-8.
            encoding = decode(self.head.rstrip(_NOT_ASCII)).encoding
        return io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(encoding)("replace"), translate=True
        )

    def _read(self) -> bytes:
        """Read a full chunk if there is one. A pipe may return less than it is asked for."""
        data = b""
        while len(data) < CHUNK_BYTES and (more := self.stream.read(CHUNK_BYTES - len(data))):
            data += more
        self._bytes_read += len(data)
        check_size(self._bytes_read)
        return data


def check_size(size: int) -> None:
    """Refuse a file that is over the limit."""
    if size > limits.FILE_BYTES:
        raise InputError(
            f"it is over the limit of {limits.describe(limits.FILE_BYTES)} for one file; split it"
        )


def split_lines(chunks: Iterable[str]) -> Iterator[str | None]:
    """Yield each line. A line over the limit is never held in memory, and comes as None."""
    pending: list[str] = []
    size = 0
    for chunk in chunks:
        first, *others = chunk.split("\n")
        size += len(first)
        if size > limits.LINE_CHARS:
            pending.clear()
        else:
            pending.append(first)
        if others:
            line = "".join(pending) if pending else None
            pending = [others.pop()]
            size = len(pending[0])
            yield line
            yield from others
    yield "".join(pending) if pending else None
