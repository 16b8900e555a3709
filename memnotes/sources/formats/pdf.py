"""Reads the text of a PDF, page by page."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memnotes.errors import InputError, MemnotesError, SettingsError
from memnotes.sources import limits
from memnotes.sources.fields import tidy
from memnotes.sources.records import Document, Record, Skipped
from memnotes.sources.source import Source

if TYPE_CHECKING:
    from pypdf import PdfReader

FORMAT = "pdf"

_ENCRYPTED = "the PDF is encrypted; save a copy without the password and import that"
# A page's own text must not pass for a page heading, or open a fence that hides the next ones.
_MARKUP = re.compile(r"^( {0,3})(?=#|```|~~~)", re.MULTILINE)


def recognises(source: Source) -> bool:
    return source.head.startswith(b"%PDF-") or (
        source.suffix == ".pdf" and b"%PDF-" in source.head[:1024]
    )


def read(source: Source) -> Iterator[Record]:
    title, pages = _extract(_load(source))
    if not any(pages):
        raise InputError(
            "the PDF has no text, so it is probably a scan; "
            "run OCR on it (ocrmypdf) and import that"
        )
    sections = (f"## Page {number}\n\n{text}" for number, text in enumerate(pages, 1) if text)
    yield Document(FORMAT, tidy(source.name), "\n\n".join(sections), title or None)
    if blank := pages.count(""):
        yield Skipped(
            source.label, f"{blank} of its {len(pages)} pages hold no text, and may be scans"
        )


def _load(source: Source) -> io.BytesIO:
    data = io.BytesIO()
    for chunk in source.byte_chunks():
        data.write(chunk)
        if data.tell() > limits.PDF_BYTES:
            raise InputError(
                f"the PDF is over the limit of {limits.describe(limits.PDF_BYTES)}; split it"
            )
    return data


def _extract(data: io.BytesIO) -> tuple[str, list[str]]:
    import logging

    try:
        import pypdf
    except ImportError:
        raise SettingsError(
            "reading a PDF needs the pdf extra; install memnotes again with it"
        ) from None
    # Without a handler, Python prints pypdf's remarks on every slightly odd file.
    if not (logger := logging.getLogger("pypdf")).handlers:
        logger.addHandler(logging.NullHandler())
    try:
        reader = pypdf.PdfReader(data)
        if reader.is_encrypted and not reader.decrypt(""):
            raise InputError(_ENCRYPTED)
        title = reader.metadata.title if reader.metadata else None
        pages = list(_pages(reader))
        return (tidy(title) if isinstance(title, str) else ""), pages
    except MemnotesError:
        raise
    except pypdf.errors.DependencyError:
        raise InputError(_ENCRYPTED) from None
    except Exception:  # noqa: BLE001 - pypdf raises errors of every kind on damaged files
        raise InputError("the PDF is damaged; save or download it again") from None


def _pages(reader: PdfReader) -> Iterator[str]:
    size = 0
    for page in reader.pages:
        text = tidy(page.extract_text())
        size += len(text)
        if size > limits.DOCUMENT_SIZE:
            limit = limits.describe(limits.DOCUMENT_SIZE)
            raise InputError(f"the PDF's text is over the limit of {limit}; split it")
        yield _MARKUP.sub(r"\1\\", text)
