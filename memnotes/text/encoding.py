"""This decodes text as editors save it. docs/architecture.md says why it uses no library."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\n|\r")


class Decoded(NamedTuple):
    """This holds a file's text, with its line ends, and the encoding and mark to write it back."""

    text: str
    encoding: str
    mark: bytes

    def encode(self, text: str) -> bytes:
        """Encode text in this file's encoding, or in UTF-8 if that one lacks a character."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeEncodeError:
            return text.encode("utf-8", "replace")


def sniff(start: bytes) -> tuple[str, bytes]:
    """Guess the encoding from a file's first bytes, and return it with the byte-order mark."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding, mark
    head = start[:512]
    if 0 in head:
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > len(head) // 4 and min(even, odd) <= len(head) // 20:
            return ("utf-16-be" if even > odd else "utf-16-le"), b""
    return "utf-8", b""


def decode(data: bytes) -> Decoded:
    """Decode any bytes. What is not Unicode is read as Windows-1252 or Windows-1251."""
    encoding, mark = sniff(data)
    body = data[len(mark) :]
    with suppress(UnicodeDecodeError):
        return Decoded(body.decode(encoding), encoding, mark)
    if encoding == "utf-8" and not _mostly_utf8(body):
        windows = "cp1251" if _mostly_cyrillic(body) else "cp1252"
        for candidate in (windows, "latin-1"):
            with suppress(UnicodeDecodeError):
                return Decoded(body.decode(candidate), candidate, mark)
    return Decoded(body.decode(encoding, "replace"), encoding, mark)


def lines_of(text: str) -> list[str]:
    """Split text into lines that keep their ends. `splitlines` would also split at a form feed."""
    return _LINE.findall(text)


def first_line_end(text: str) -> str:
    found = _LINE_END.search(text)
    return found[0] if found else ""


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _mostly_cyrillic(body: bytes) -> bool:
    """Say whether most non-ASCII words have no ASCII letter, as in Russian but not in French."""
    words = re.findall(rb"[A-Za-z\xa5\xa8\xaa\xaf\xb2-\xb4\xb8\xba\xbf-\xff]{2,}", body)
    outside = [word for word in words if not word.isascii()]
    wholly_outside = [word for word in outside if min(word) > 127]
    return 2 * len(wholly_outside) > len(outside)


def _mostly_utf8(body: bytes) -> bool:
    """Say whether the bytes hold at least as many valid non-ASCII UTF-8 characters as bad ones.

    One stray byte must not turn every accent of a UTF-8 file into two wrong letters.
    """
    text = body.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return non_ascii - broken >= broken
