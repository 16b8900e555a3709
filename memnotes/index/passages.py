"""Cutting a note into passages: the units that are indexed, ranked and printed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memnotes.index.catalog import Passage
from memnotes.model import SPOKEN_ROLES
from memnotes.vault import conflicts, names, transcript
from memnotes.vault.note import NoteFile

PASSAGE_CHARS = 450
_LONGEST_LABELS = 600
_HEADING = re.compile(r"#{1,6}[ \t]+(.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_RULE = re.compile(r"\s*([-*_=])\1{2,}\s*")
# Where to cut, best first.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n|(?<=[.!?])\s+|(?<=[。！？])", r"(?<=[,;:])\s+", r"\s+")]


def passages_of(note: NoteFile) -> list[Passage]:
    if note.info.type == "transcript":
        return list(_turn_passages(note))
    title = note.text("title") or ("" if note.text("id") else names.stem(note.path))
    labels = " ".join([title, note.info.tags, *note.items("keywords"), *note.items("aliases")])[:_LONGEST_LABELS]
    if note.info.type == "session":
        found = list(_summary_lines(note))
        return [found[0]._replace(labels=labels), *found[1:]] if found else []
    found = list(_prose_passages(note.body, note.body_line, labels))
    # A note that is only a name or a heading still says something.
    return found or ([Passage(note.body_line, note.info.title, labels)] if note.info.title else [])


def _turn_passages(note: NoteFile) -> Iterator[Passage]:
    for turn in transcript.live_turns(transcript.parse_turns(note.body, note.body_line)):
        if turn.role in SPOKEN_ROLES and not turn.is_json and turn.text != transcript.PURGED_TEXT:
            time = turn.time.isoformat() if turn.time else None
            for line, text, joint in _pieces(turn.text, turn.line):
                yield Passage(line, text, "", None, turn.role, turn.name, time, turn.id, joint)
    if not note.problems:
        for offset, text in transcript.loose_text(note.body, transcript.spans(note.body)):
            yield from _prose_passages(text, note.body_line + note.body.count("\n", 0, offset), "")


def _summary_lines(note: NoteFile) -> Iterator[Passage]:
    """Line by line, so that one line can be withheld or left out as a repeat."""
    heading = None
    for number, line in enumerate(note.body.split("\n"), note.body_line):
        if found := _HEADING.match(line):
            heading = found[1]
        else:
            for _, text, joint in _pieces(line.removeprefix("- "), number):
                yield Passage(number, text, "", heading, joint=joint)


def _prose_passages(body: str, first_line: int, labels: str) -> Iterator[Passage]:
    for line, headings, section in _sections(body, first_line):
        if not conflicts.first_marker_line(section):
            for number, text, joint in _pieces(section, line):
                heading = headings[-1][:_LONGEST_LABELS] if headings else None
                yield Passage(number, text, " ".join([labels, *headings])[: 2 * _LONGEST_LABELS], heading, joint=joint)


def _sections(body: str, first_line: int) -> Iterator[tuple[int, list[str], str]]:
    """The text under each heading, with the headings above it. A heading with nothing under it is text."""
    above: list[tuple[int, str]] = []
    lines: list[str] = []
    start, fence = first_line, ""
    for number, line in enumerate([*body.split("\n"), None], first_line):
        if line and (marks := _FENCE.match(line)):
            fence = marks[1] if not fence else "" if marks[1].startswith(fence) else fence
        heading = _HEADING.match(line) if line and not fence else None
        if line is not None and not heading:
            lines.append("" if not fence and _RULE.fullmatch(line) else line)
            continue
        level = len(line) - len(line.lstrip("#")) if line else 0
        if (text := "\n".join(lines)).strip():
            yield start, [title for _, title in above], text
        elif above and level <= above[-1][0]:
            yield start - 1, [title for _, title in above[:-1]], above[-1][1]
        if heading:
            above = [*(entry for entry in above if entry[0] < level), (level, heading[1].strip())]
        lines, start = [], number + 1


def _pieces(text: str, line: int) -> Iterator[tuple[int, str, str]]:
    """(line, text, the space before it), in pieces of about even size."""
    start, joint = 0, "\n"
    while start < len(text):
        end = _cut(text, start)
        piece = text[start:end]
        if kept := piece.rstrip().lstrip("\r\n"):
            skipped = len(piece) - len(piece.lstrip("\r\n"))
            yield line + piece.count("\n", 0, skipped), kept if start else kept.lstrip(" "), joint
            space = piece[len(piece.rstrip()) :]
            joint = "\n" + space.rpartition("\n")[2] if "\n" in space else space[:1]
        line += piece.count("\n")
        start = end


def _cut(text: str, start: int) -> int:
    rest = len(text) - start
    if rest <= PASSAGE_CHARS * 1.3:
        return len(text)
    size = rest // max(2, round(rest / PASSAGE_CHARS))
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, start + size * 3 // 4, start + size * 5 // 4)]
        if ends:
            return min(ends, key=lambda end: abs(end - start - size))
    return start + size
