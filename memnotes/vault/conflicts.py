"""Conflict markers that plain git left in a file."""

from __future__ import annotations

import re

_MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: .*)?")


def first_marker_line(text: str) -> int | None:
    """Also for half a conflict, as is left when someone resolves it carelessly."""
    found = (
        re.search(r"^(?:<{7}|>{7}) \S", text, re.MULTILINE)
        if "<<<<<<<" in text or ">>>>>>>" in text
        else None
    )
    return text.count("\n", 0, found.start()) + 1 if found else None


def sides(text: str) -> tuple[str, str]:
    """Our version and theirs."""
    kept: tuple[list[str], list[str]] = ([], [])
    for side, line in _by_side(text):
        for lines, own in zip(kept, "<=", strict=True):
            if side in ("", own):
                lines.append(line)
    return "\n".join(kept[0]), "\n".join(kept[1])


def without_markers(text: str) -> str:
    """Both sides' text on its own lines, with the markers and the common ancestor blanked."""
    return "\n".join(line if side in ("", "<", "=") else "" for side, line in _by_side(text))


def _by_side(text: str) -> list[tuple[str, str]]:
    """Each line with the marker above it ("" outside a conflict); a marker's own side is "marker"."""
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
