"""Making any text safe to store in a file or to print on a terminal."""

import re

_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold, and drop NULs, which make a file binary."""
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    return text.replace("\0", "")


def printable(text: str) -> str:
    """Remove the control characters that could drive a terminal. Tabs and newlines stay."""
    return _UNPRINTABLE.sub("", storable(text))


def one_line(text: str, limit: int | None = None) -> str:
    """Put a text on one printable line, and cut it to `limit` characters with an ellipsis."""
    if limit is not None:
        text = text[: limit * 8]  # Only the start of a long text needs cleaning.
    line = " ".join(printable(text).split())
    if limit is not None and len(line) > limit:
        return line[: limit - 1].rstrip() + "…"
    return line
