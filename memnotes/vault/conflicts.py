"""Conflict markers that plain git left in a file."""

from __future__ import annotations

import re

_MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: .*)?")


def first_marker_line(text: str) -> int | None:
    """Return the line of the first marker, even if someone removed the other markers."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    found = re.search(r"^(?:<{7}|>{7}) \S", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else None


def sides(text: str) -> tuple[str, str]:
    """Return our version of the text, and theirs."""
    lines = _by_side(text)
    ours = [line for side, line in lines if side in ("", "<")]
    theirs = [line for side, line in lines if side in ("", "=")]
    return "\n".join(ours), "\n".join(theirs)


def without_markers(text: str) -> str:
    """Blank the markers and the common ancestor. Both sides' text keeps its line numbers."""
    return "\n".join(line if side in ("", "<", "=") else "" for side, line in _by_side(text))


def _by_side(text: str) -> list[tuple[str, str]]:
    """Pair each line with the sign of the marker above it, or with "" outside a conflict.

    A marker itself is paired with "marker".
    """
    side = ""
    found = []
    for line in text.split("\n"):
        marker = _MARKER.fullmatch(line)
        # Outside a conflict, a row of "=" underlines a heading.
        if marker and (side or line[0] in "<>"):
            side = "" if line[0] == ">" else line[0]
            found.append(("marker", line))
        else:
            found.append((side, line))
    return found
