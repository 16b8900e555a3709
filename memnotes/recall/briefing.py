"""What to know at the start of a conversation: where the work stands, or else the latest chats."""

from __future__ import annotations

import re

from memnotes.notes.view import age_order
from memnotes.recall.assembly import Assembly
from memnotes.recall.candidates import Candidate, VisiblePassages, is_topic_list
from memnotes.recall.pack import Size
from memnotes.recall.render import USUAL, Entry, inert

_LEAVING_OFF = (
    r"(?i)\b(?:(?:leave|left)(?: it| things)? off|where were we|catch me up"
    r"|what (?:were we|was i) (?:last )?(?:doing|working on)|where did (?:we|i) (?:stop|get to))"
    r"(?: (?:yesterday|last time|here|again|please|on this \w+))?\W*$"
)
_LONGEST_QUESTION = 100
_RECENT_SESSIONS = 3
_WORK_CHARS = 1200
# However long the pins and rules are, the last work gets this much.
_LEAST_WORK_CHARS = 700


def asks_where_we_left_off(prompt: str) -> bool:
    return len(prompt) < _LONGEST_QUESTION and bool(re.search(_LEAVING_OFF, prompt))


def add_briefing(assembly: Assembly, *, fill: bool) -> None:
    from memnotes.recall.work.progress import last_work, session_lines, usual_commands

    visible, packer = assembly.visible, assembly.packer
    session = last_work(assembly.view)
    if session is None:
        assembly.add(_recent_summaries(visible))
        return
    if not fill:
        chars = max(_WORK_CHARS, packer.used.chars + _LEAST_WORK_CHARS)
        packer.limit = Size(packer.limit.tokens, min(packer.limit.chars, chars))
    lines = session_lines(session, visible)
    assembly.add(lines[:3])
    for command in filter(assembly.is_new, usual_commands(session, visible)):
        packer.offer(Entry(command, USUAL, "[usual commands]", inert(command.passage.text)))
    assembly.add(lines[3:])


def _recent_summaries(visible: VisiblePassages) -> list[Candidate]:
    """Give the newest sessions' summaries. The first lines of each come before the rest of any."""
    recent: list[list[Candidate]] = []
    for session in sorted(visible.view.notes("session"), key=age_order, reverse=True):
        lines = [
            line
            for line in visible.whole(session, 0.0, "a recent conversation")
            if not (is_topic_list(line) or visible.traces.outdated_by(session, line.passage))
        ]
        if lines:
            recent.append(lines)
        if len(recent) == _RECENT_SESSIONS:
            break
    together = [line for lines in recent for line in lines]
    return sorted(together, key=lambda line: line.passage.position // 3)
