"""The short form in which a line of a coding session goes into a prompt."""

from __future__ import annotations

import re

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.candidates import Candidate, VisiblePassages
from memnotes.recall.steering import is_steering
from memnotes.text.commands import bare_command, without_cd
from memnotes.text.replies import without_asides, without_courtesies, without_folders
from memnotes.text.safe import one_line
from memnotes.vault import actions

_COMMAND_CHARS = 180
_ERROR_CHARS = 160
_DESCRIPTION_CHARS = 60
_REQUEST_CHARS = 80
_FAR_FOLDERS = re.compile(r"(?<![\w/:.~-])/?(?:[\w.-]+/){2,}(?=[\w.-]+/[\w-]+\.\w)")
_LINK = re.compile(r"\[([^\[\]]+)\]\((?!https?:)[^()\s]+\)")


def as_shown(candidate: Candidate, longest: int | None = None) -> Candidate:
    """Put a command on one line, with its description or its error. Prose loses its markup."""
    line = candidate.passage
    if line.heading in (actions.COMMAND, actions.FAILED_COMMAND):
        action = actions.read(line.heading, line.text)
        command = without_cd(action.text).replace(" 2>&1", "")
        text = one_line(command.replace("\n", " ⏎ "), _COMMAND_CHARS)
        if action.error:
            error = one_line(without_folders(action.error), _ERROR_CHARS)
            text = f"{one_line(text, _COMMAND_CHARS // 2)} → {error}"
        elif action.description:
            text += f"  # {one_line(action.description, _DESCRIPTION_CHARS)}"
    elif line.heading in (catalog.CODE, actions.EDIT):
        text = line.text
    else:
        text = _LINK.sub(r"\1", without_asides(line.text))
        text = _shortened(_FAR_FOLDERS.sub("…/", text), longest)
    return candidate._replace(passage=line._replace(text=text))


def command_in(line: StoredPassage) -> str:
    """Return the command of a run, without how its output was trimmed."""
    return bare_command(actions.read(actions.COMMAND, line.text).text)


def _shortened(text: str, longest: int | None) -> str:
    """Cut at the end of a word, and only if that saves something."""
    if longest is None or len(text) <= longest + 15:
        return text
    return (text[:longest].rpartition(" ")[0] or text[:longest]) + " …"


def shown_request(
    outcome: Candidate, visible: VisiblePassages, longest: int | None
) -> list[Candidate]:
    """Find the start of the request that a line answers. A bare "yes" is left out."""
    line = outcome.passage
    first = visible.start_of_exchange(line.file, line.exchange)
    if first is None or first == line:
        return []
    is_request = first.role == "user" or first.heading == actions.PLAN
    if not is_request or is_steering(first.text):
        return []
    text = first.text
    if len(text) > (longest := longest or _REQUEST_CHARS):
        text = _shortened(without_folders(without_courtesies(text)), longest)
    start = first._replace(text=text)
    return [Candidate(start, outcome.note, outcome.score, ("is the request",))]
