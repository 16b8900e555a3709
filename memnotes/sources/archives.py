"""Reads zip, zstd and gzip. Members are streamed, so no name in an archive becomes a path."""

from __future__ import annotations

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO, TYPE_CHECKING

from memnotes.errors import InputError, MemnotesError
from memnotes.sources import limits
from memnotes.sources.records import Record, Skipped
from memnotes.sources.source import Readable, Source, check_size
from memnotes.sources.walk import is_passed_over

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

EXPORT_FILE = re.compile(r"conversations(-\d+)?\.json")

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_ZSTD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b\x08"
# Office files, e-books and jars are zips too.
_PACKAGE_MARKS = ("[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF")
_DAMAGED = "the archive is damaged or incomplete; download or pack it again"


@dataclass(frozen=True)
class Unpacking:
    """How deep in archives a source lies. All levels share `sizes`, so one limit covers them."""

    depth: int = 0
    in_export: bool = False
    sizes: list[int] = field(default_factory=list)


ReadMember = Callable[[Source, Unpacking], Iterator[Record]]


def is_archive(source: Source) -> bool:
    return source.head.startswith((*_ZIP, _ZSTD, _GZIP))


def read(source: Source, unpacking: Unpacking, read_member: ReadMember) -> Iterator[Record]:
    """Unpack an archive, and pass each member that matters to `read_member`."""
    if unpacking.depth >= limits.ARCHIVE_DEPTH:
        raise InputError(
            f"archives are nested over the limit of {limits.ARCHIVE_DEPTH} deep; unpack it first"
        )
    inner = replace(unpacking, depth=unpacking.depth + 1)
    read_archive = _read_zip if source.head.startswith(_ZIP) else _read_compressed
    return read_archive(source, inner, read_member)


def _read_compressed(
    source: Source, unpacking: Unpacking, read_member: ReadMember
) -> Iterator[Record]:
    import gzip

    import zstandard

    name = re.sub(r"(?i)\.(zstd?|gz)$", "", source.name)
    with _seekable(source) as packed:
        try:
            stream: Readable
            if source.head.startswith(_ZSTD):
                stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            else:
                stream = gzip.GzipFile(fileobj=packed, mode="rb")
            member = Source(stream, source.label, name, source.path, source.named)
            if not member.head:
                raise InputError(_DAMAGED)
            yield from read_member(member, unpacking)
        except (zstandard.ZstdError, gzip.BadGzipFile, zlib.error, EOFError):
            raise InputError(_DAMAGED) from None


def _read_zip(source: Source, unpacking: Unpacking, read_member: ReadMember) -> Iterator[Record]:
    import zipfile

    with _seekable(source) as packed:
        try:
            archive = zipfile.ZipFile(packed)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise InputError(_DAMAGED) from None
        if any(mark in archive.NameToInfo for mark in _PACKAGE_MARKS):
            yield Skipped(
                source.label, "this kind of file is not read; save it as PDF or text", source.named
            )
            return
        members = sorted(filter(_is_wanted, archive.infolist()), key=lambda info: info.filename)
        if unpacking.in_export or any(EXPORT_FILE.fullmatch(_parts(info)[-1]) for info in members):
            # The rest of an export is account data and uploads.
            members = [info for info in members if _holds_conversations(_parts(info)[-1])]
            unpacking = replace(unpacking, in_export=True)
        _check_sizes(members, unpacking)
        if not members:
            yield Skipped(source.label, "the zip holds nothing to import")
        for info in members:
            yield from _read_zip_member(
                archive, info, f"{source.label}:{_printable(info)}", unpacking, read_member
            )


def _read_zip_member(
    archive: ZipFile, info: ZipInfo, label: str, unpacking: Unpacking, read_member: ReadMember
) -> Iterator[Record]:
    import lzma
    import zipfile

    if info.flag_bits & 1:
        yield Skipped(label, "it is encrypted; unpack the zip with its password first", failed=True)
        return
    try:
        with archive.open(info) as stream:
            yield from read_member(Source(stream, label, _parts(info)[-1], named=False), unpacking)
    except MemnotesError as error:
        yield Skipped(label, str(error), failed=True)
    except NotImplementedError:
        yield Skipped(
            label, "its compression method is not supported; unpack the zip first", failed=True
        )
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError):
        yield Skipped(label, _DAMAGED, failed=True)


def _printable(info: ZipInfo) -> str:
    return "".join(char if char.isprintable() else "?" for char in info.filename)


def _parts(info: ZipInfo) -> list[str]:
    return re.split(r"[/\\]", _printable(info))


def _is_wanted(info: ZipInfo) -> bool:
    parts = _parts(info)
    return bool(parts[-1]) and not any(
        is_passed_over(part) for part in parts if part not in (".", "..")
    )


def _holds_conversations(name: str) -> bool:
    return bool(EXPORT_FILE.fullmatch(name)) or name.lower().endswith(".zip")


def _check_sizes(members: list[ZipInfo], unpacking: Unpacking) -> None:
    """Refuse a zip by its declared sizes. `zipfile` never returns more than is declared."""
    size = sum(info.file_size for info in members)
    unpacking.sizes.append(size)
    if sum(unpacking.sizes) > limits.UNPACKED_BYTES:
        limit = limits.describe(limits.UNPACKED_BYTES)
        raise InputError(f"it unpacks to over the limit of {limit}; unpack it and import its parts")
    check_size(max((info.file_size for info in members), default=0))
    packed = sum(info.compress_size for info in members)
    if size > max(limits.PACKING_RATIO_FROM_BYTES, limits.PACKING_RATIO * packed):
        raise InputError(
            f"it unpacks to over {limits.PACKING_RATIO} times its size; "
            "if you trust it, unpack it first"
        )


@contextmanager
def _seekable(source: Source) -> Iterator[IO[bytes]]:
    """Open the source again at its first byte, copying a stream to a temporary file."""
    if source.is_whole:
        yield io.BytesIO(source.head)
    elif source.path and isinstance(source.stream, io.FileIO):
        source.stream.seek(0)
        yield source.stream
    else:
        import tempfile

        with tempfile.TemporaryFile() as copy:
            copy.writelines(source.byte_chunks())
            copy.seek(0)
            yield copy
