"""Picking the lines of an agent's replies that say what was found, done, decided and left."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import log
from typing import NamedTuple

from memnotes.model import Turn
from memnotes.text.replies import (
    CAUSE,
    Line,
    code_names,
    is_lead_in,
    reply_lines,
    tells_of_change,
    without_asides,
)
from memnotes.text.safe import one_line
from memnotes.vault import actions, transcript

PROSE_SECTIONS = ("Cause", "Done", "Decided", "Tried and dropped", "Open")

_ROOM_CHARS = 1800
_SHORTEST_LINE = 10
_LONGEST_LINE = 240
# A short item of a list needs the words that introduce it, such as "Removed:".
_SHORT_ITEM = 70
_LONGEST_LEAD = 25
_LINES_OF_AN_EXCHANGE = 25
_LINES_COMPARED = 80
_LEAST_SCORE = 0.2
# A line goes under the first of these that it or its heading fits. In other languages it is "Done".
_CUES = {
    "Tried and dropped": r"\b(?:reverted|rolled back|backed out|did(?:n't| not) (?:work|help)"
    r"|(?:i|we) (?:first |also )?tried|dead end)\b",
    "Cause": CAUSE,
    "Decided": r"\b(?:decided|decision|went with|chose|trade-?off|on purpose|intentional(?:ly)?"
    r"|by design|i(?:'d| would)? recommend)\b",
    "Open": r"\b(?:still (?:needs?|to do|open|missing)|not yet|next steps?|follow-?up|remaining"
    r" (?:work|issues?|tasks?)|left to do)\b",
}
_CUE_PATTERNS = {section: re.compile(cue) for section, cue in _CUES.items()}
_WORD = re.compile(r"\w{4,}")
_NARRATION = re.compile(r"(?i)\b(?:let me|let's|i'll|i need to|would you like|want me to)\b")


class _Pick(NamedTuple):
    order: int
    exchange: int
    section: str
    text: str
    names: set[str]
    terms: set[str]
    score: float


def key_lines(exchanges: Sequence[Sequence[Turn]]) -> dict[str, list[str]]:
    """Fill the note's room with the best lines, and favour those that name something new."""
    pool = sorted(_scored(exchanges), key=lambda pick: -pick.score)[:_LINES_COMPARED]
    named: set[str] = set()
    taken: Counter[int] = Counter()
    # For each line, the largest share of its words that one chosen line has.
    repeated: dict[int, float] = defaultdict(float)
    chosen: list[_Pick] = []

    def worth(pick: _Pick) -> float:
        novelty = 0.4 if pick.names and pick.names <= named else 1.0
        novelty *= 1 - repeated[pick.order] ** 2
        return pick.score * novelty / (1 + 0.12 * taken[pick.exchange])

    room = _ROOM_CHARS
    while pool:
        best = max(pool, key=worth)
        if len(chosen) >= 2 and worth(best) < _LEAST_SCORE:
            break
        chosen.append(best)
        room -= len(best.text)
        named |= best.names
        taken[best.exchange] += 1
        pool = [pick for pick in pool if pick.text != best.text and len(pick.text) <= room]
        for pick in pool:
            shared = len(pick.terms & best.terms) / (len(pick.terms) or 1)
            repeated[pick.order] = max(shared, repeated[pick.order])
    lines: dict[str, list[str]] = {section: [] for section in PROSE_SECTIONS}
    for pick in sorted(chosen):
        lines[pick.section].append(pick.text)
    return lines


def _scored(exchanges: Sequence[Sequence[Turn]]) -> Iterator[_Pick]:
    replies = [_lines_worth_reading(turns) for turns in exchanges]
    names = {line.text: code_names(line.text) for lines in replies for line in lines}
    mentions = Counter(name for found in names.values() for name in found)
    order = 0
    for number, (turns, lines) in enumerate(zip(exchanges, replies, strict=True)):
        has_edits = any(turn.name == actions.EDIT for turn in turns)
        for place, line in enumerate(lines, 1):
            text = one_line(without_asides(line.text), _LONGEST_LINE)
            section = _section(line, is_last=number == len(exchanges) - 1)
            score = _score(text, section, [mentions[name] for name in names[line.text]])
            # A reply ends with what came of the work, and starts with guesses.
            score *= 0.8 + 0.4 * place / len(lines)
            if has_edits:
                score *= 1.3
            if line.is_narration and text.endswith(":"):
                score *= 0.3
            if line.lead and len(text) <= _SHORT_ITEM and len(line.lead) <= _LONGEST_LEAD:
                text = f"{line.lead.replace('**', '')}: {text}"
            order += 1
            terms = set(_WORD.findall(text.lower()))
            yield _Pick(order, number, section, text.rstrip(":"), names[line.text], terms, score)


def _lines_worth_reading(turns: Sequence[Turn]) -> list[Line]:
    """List the prose of the end of an exchange, as that is where its outcome stands."""
    lines = [
        line
        for turn in turns
        if turn.role == "assistant"
        for line in reply_lines(turn.text)
        if not line.is_code
        and len(line.text) >= _SHORTEST_LINE
        and transcript.PURGED_TEXT not in line.text
    ]
    telling = [line for line in lines if not line.is_narration or len(line.text) > _SHORT_ITEM]
    return telling[-_LINES_OF_AN_EXCHANGE:]


def _section(line: Line, *, is_last: bool) -> str:
    for section in (*_sections_cued(line.text), *_sections_cued(line.section)):
        # What was open earlier in the session has mostly been done since.
        if is_last or section != "Open":
            return section
    return "Open" if is_last and line.text.endswith(("?", "？")) else "Done"


@lru_cache(maxsize=4)
def _sections_cued(text: str) -> list[str]:
    lowered = text.lower()
    return [section for section, cue in _CUE_PATTERNS.items() if cue.search(lowered)]


def _score(text: str, section: str, mentions: Sequence[int]) -> float:
    """A line is worth more if it names what the session keeps coming back to."""
    score = 0.25
    if mentions:
        score += 0.25 * log(1 + max(mentions)) + 0.1 * min(len(mentions), 3)
    if section != "Done":
        score += 0.4
    if tells_of_change(text):
        score += 0.25
    if is_lead_in(text):
        score *= 0.5
    if _NARRATION.search(text) and section == "Done":
        score *= 0.3
    if text.startswith("|"):
        score *= 0.4
    score *= min(1, len(text) / 60)
    return float(score * (100 / max(len(text), 100)) ** 0.5)
