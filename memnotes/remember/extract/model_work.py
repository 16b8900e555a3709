"""The note of a coding session, as a model writes it.

The model writes the title and the prose. Files, commands, commits and the way to resume are taken
from the offline note, since they are known exactly and a model could only get them wrong.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from memnotes.model import ACTION_ROLE, Turn
from memnotes.remember.extract import prompts
from memnotes.remember.extract.model import Task
from memnotes.remember.extract.requests import lines
from memnotes.remember.findings import Summary
from memnotes.text import markdown
from memnotes.text.cleaning import Cleaner
from memnotes.text.commands import is_routine
from memnotes.vault import actions
from memnotes.vault.exchanges import exchanges_of
from memnotes.vault.note import NoteFile

# Each section that the model writes, with its key in the answer and its most lines.
_PROSE = {
    "Goal": ("goal", 1),
    "Cause": ("cause", 3),
    "Done": ("done", 8),
    "Decided": ("decided", 5),
    "Tried and dropped": ("dropped", 4),
    "Open": ("open", 5),
}
_DERIVED = ("Files", "Commands", "Resume")
_DERIVED_ITEMS = ("Commit: ", "Pull request: ")
_LONGEST_TITLE = 80
_COMMAND_CHARS = 200
_TEXT_CHARS = 3000

_Sections = Mapping[str, Sequence[str]]


def _read_summary(given: Mapping[str, Any], cleaner: Cleaner) -> Summary | None:
    sections = {name: lines(given.get(key), cleaner, most) for name, (key, most) in _PROSE.items()}
    if not any(sections.values()):
        return None
    title = "".join(lines(given.get("title"), cleaner, 1, _LONGEST_TITLE))
    return Summary(title, sections=tuple(sections.items()))


WORK = Task(prompts.WORK, prompts.WORK_SCHEMA, _read_summary)


def with_actions(
    spoken: Sequence[Turn], all_turns: Sequence[Turn], withheld: Collection[str]
) -> list[Turn]:
    """Return the spoken turns to send, together with the actions of their exchanges.

    Actions that follow each other become one turn. Commands that only look around are left out.
    """
    to_send = {turn.id: turn for turn in spoken}
    found: list[Turn] = []
    for exchange in exchanges_of(all_turns):
        if not any(turn.id in to_send for turn in exchange):
            continue
        for turn in exchange:
            if turn.id in to_send:
                found.append(to_send[turn.id])
            elif turn.id not in withheld and (text := _in_brief(turn)):
                _add_action(found, turn._replace(text=text, name=None))
    return found


def _in_brief(turn: Turn) -> str:
    action = actions.action_in(turn)
    if action is None or (action.kind == actions.COMMAND and is_routine(action.text)):
        return ""
    if action.kind in (actions.COMMAND, actions.FAILED_COMMAND):
        return actions.text_of(action._replace(text=_shortened(action.text, _COMMAND_CHARS)))
    return f"{action.kind}: {_shortened(action.text, _TEXT_CHARS)}"


def _shortened(text: str, chars: int) -> str:
    """Cut between words, so that a secret is either whole, and so redacted, or gone."""
    return text if len(text) <= chars else text[:chars].rpartition(" ")[0] + " …"


def _add_action(turns: list[Turn], action: Turn) -> None:
    if not turns or turns[-1].role != ACTION_ROLE:
        turns.append(action)
    elif not turns[-1].text.endswith(action.text):
        turns[-1] = turns[-1]._replace(text=f"{turns[-1].text}\n{action.text}")


def completed(written: Summary | None, offline: Summary, own_title: str | None) -> Summary:
    """Return the model's note with the derived parts added, or the offline one if it wrote none.

    `own_title` is the name that the session has in its agent, which the user may have chosen.
    """
    if written is None:
        return offline
    return _combined(own_title or written.title or offline.title, dict(written.sections), offline)


def renewed(note: NoteFile, offline: Summary, *, has_gone_on: bool) -> Summary:
    """Bring a note that a model wrote earlier up to date, without a model.

    Its prose stays. If the session has gone on, the open items are taken from the offline note.
    """
    prose = _sections_of(note.body)
    prose.pop("Topics", None)
    if has_gone_on:
        prose["Open"] = list(dict(offline.sections).get("Open", ()))
    return _combined(note.text("title") or offline.title, prose, offline)


def _combined(title: str, prose: _Sections, offline: Summary) -> Summary:
    derived = dict(offline.sections)
    sections = {name: list(prose.get(name, ())) for name in [*_PROSE, *prose]}
    sections["Goal"] = sections["Goal"] or list(derived.get("Goal", ()))
    own = [item for item in sections["Done"] if not item.startswith(_DERIVED_ITEMS)]
    published = [item for item in derived.get("Done", ()) if item.startswith(_DERIVED_ITEMS)]
    sections["Done"] = own + published
    for name in _DERIVED:
        sections.pop(name, None)
        sections[name] = list(derived.get(name, ()))
    filled = tuple((name, tuple(items)) for name, items in sections.items() if items)
    return Summary(title, sections=filled)


def _sections_of(body: str) -> dict[str, list[str]]:
    """Read the items under each heading of a generated note."""
    titles = {heading.lines.start: heading.title for heading in markdown.outline(body).headings}
    sections: dict[str, list[str]] = {}
    items: list[str] = []
    for number, line in enumerate(body.split("\n")):
        if number in titles and line.startswith("#"):
            items = sections.setdefault(titles[number], [])
        elif line.startswith("- "):
            items.append(line.removeprefix("- "))
    return sections
