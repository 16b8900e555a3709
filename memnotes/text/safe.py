"""Users' text stays text, in files and on terminals."""

import re

_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def storable(text: str) -> str:
    """Without lone surrogates, which UTF-8 cannot hold, and NULs, which make a file binary."""
    return (text if text.isascii() else _SURROGATE.sub("\ufffd", text)).replace("\0", "")


def printable(text: str) -> str:
    """Without the control characters that could drive a terminal. Tabs and newlines stay."""
    return _UNPRINTABLE.sub("", storable(text))


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(printable(text if limit is None else text[: limit * 8]).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"
