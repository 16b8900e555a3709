"""Cutting a note into passages: the units that are indexed, ranked and printed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memnotes.index.catalog import CODE, NARRATION, Passage
from memnotes.model import ACTION_ROLE, SPOKEN_ROLES, Turn
from memnotes.text import markdown
from memnotes.text.replies import Line, reply_lines
from memnotes.text.sentences import sentence_breaks
from memnotes.vault import actions, conflicts, names, transcript
from memnotes.vault.exchanges import exchanges_of
from memnotes.vault.note import NoteFile

PASSAGE_CHARS = 450
_LONGEST_LABELS = 600
_MOST_EXCHANGES = 65535
_RULE = re.compile(r"\s*([-*_=])\1{2,}\s*")


def passages_of(note: NoteFile) -> list[Passage]:
    if note.info.type == "transcript":
        turns = transcript.parse_turns(note.body, note.body_line)
        said = _work_passages(turns) if note.info.is_work else _chat_passages(turns)
        return [*said, *_text_between_turns(note)]
    title = note.text("title") or ("" if note.text("id") else names.stem(note.path))
    other_names = [*note.items("keywords"), *note.items("aliases")]
    labels = " ".join([title, note.info.tags, *other_names])[:_LONGEST_LABELS]
    if note.info.type == "session":
        # A work note only repeats its transcript's lines, unless a person or a model wrote it.
        is_rewritten = note.info.edited or note.text("mn_llm_through")
        exchange = int(note.info.is_work and not is_rewritten)
        found = [line._replace(exchange=exchange) for line in _summary_lines(note)]
        return [found[0]._replace(labels=labels), *found[1:]] if found else []
    found = list(_prose_passages(note.body, note.body_line, labels))
    # A note that is only a name or a heading still says something.
    return found or ([Passage(note.body_line, note.info.title, labels)] if note.info.title else [])


def _chat_passages(turns: list[Turn]) -> Iterator[Passage]:
    for turn in transcript.live_turns(turns):
        if turn.role in SPOKEN_ROLES and not turn.is_json and turn.text != transcript.PURGED_TEXT:
            time = turn.time.isoformat() if turn.time else None
            for line, text, joint in _pieces(turn.text, turn.line):
                yield Passage(line, text, "", None, turn.role, turn.name, time, turn.id, joint)


def _work_passages(turns: list[Turn]) -> Iterator[Passage]:
    for number, exchange in enumerate(exchanges_of(turns), 1):
        for turn in exchange:
            whole = Passage(
                turn.line,
                turn.text,
                heading=turn.name if turn.role == ACTION_ROLE else None,
                role=turn.role,
                time=turn.time.isoformat() if turn.time else None,
                turn=turn.id,
                exchange=min(number, _MOST_EXCHANGES),
            )
            if whole.heading in (actions.COMMAND, actions.FAILED_COMMAND, actions.EDIT):
                yield whole
                continue
            for line in reply_lines(turn.text):
                heading = whole.heading or _style(line, turn)
                yield whole._replace(line=turn.line + line.number, text=line.text, heading=heading)


def _style(line: Line, turn: Turn) -> str | None:
    if line.is_code:
        return CODE
    return NARRATION if line.is_narration and turn.role == "assistant" else None


def _text_between_turns(note: NoteFile) -> Iterator[Passage]:
    if not note.problems:
        for offset, text in transcript.loose_text(note.body, transcript.spans(note.body)):
            yield from _prose_passages(text, note.body_line + note.body.count("\n", 0, offset), "")


def _summary_lines(note: NoteFile) -> Iterator[Passage]:
    """Cut a summary line by line, so that one line can be withheld or left out as a repeat."""
    for first_line, headings, section in _sections(note.body, note.body_line, empty_too=False):
        heading = headings[-1] if headings else None
        for number, line in enumerate(section.split("\n"), first_line):
            for _, text, joint in _pieces(line.removeprefix("- "), number):
                yield Passage(number, text, "", heading, joint=joint)


def _prose_passages(body: str, first_line: int, labels: str) -> Iterator[Passage]:
    for line, headings, section in _sections(body, first_line, empty_too=True):
        if not conflicts.first_marker_line(section):
            for number, text, joint in _pieces(section, line):
                heading = headings[-1][:_LONGEST_LABELS] if headings else None
                yield Passage(
                    number,
                    text,
                    " ".join([labels, *headings])[: 2 * _LONGEST_LABELS],
                    heading,
                    joint=joint,
                )


def _sections(
    body: str, first_line: int, *, empty_too: bool
) -> Iterator[tuple[int, list[str], str]]:
    """Give the text under each heading, with its line number and the titles above it.

    With `empty_too`, a heading that has nothing under it counts as text.
    """
    outline = markdown.outline(body)
    fenced = outline.fenced_lines()
    lines = body.split("\n")
    for number, line in enumerate(lines):
        if number not in fenced and _RULE.fullmatch(line):
            lines[number] = ""
    above: list[markdown.Heading] = []
    start = 0
    end_of_note = markdown.Heading(range(len(lines), len(lines)), 0, "")
    for heading in (*outline.headings, end_of_note):
        titles = [outer.title for outer in above]
        text = "\n".join(lines[start : heading.lines.start])
        if text.strip():
            yield first_line + start, titles, text
        elif empty_too and above and heading.level <= above[-1].level:
            yield first_line + above[-1].lines.start, titles[:-1], titles[-1]
        above = [outer for outer in above if outer.level < heading.level] + [heading]
        start = heading.lines.stop


def _pieces(text: str, line: int) -> Iterator[tuple[int, str, str]]:
    """Cut text into pieces of about even size, each as (line, text, the space before it)."""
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
    for ends in _places_to_cut(text, start + size * 3 // 4, start + size * 5 // 4):
        if ends:
            return min(ends, key=lambda end: abs(end - start - size))
    return start + size


def _places_to_cut(text: str, start: int, stop: int) -> Iterator[list[int]]:
    """Give the ends of paragraphs, then of sentences, of clauses and of words."""

    def ends_of(pattern: str) -> list[int]:
        return [found.end() for found in re.compile(pattern).finditer(text, start, stop)]

    yield ends_of(r"\n\s*\n")
    yield [following for _, following in sentence_breaks(text, start, stop)]
    yield ends_of(r"(?<=[,;:])\s+")
    yield ends_of(r"\s+")
