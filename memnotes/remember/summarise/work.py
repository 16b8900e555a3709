"""The note of a coding session: what it takes to go on with the work."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Sequence

from memnotes.model import Action, Turn
from memnotes.recall.steering import is_steering
from memnotes.remember.findings import Summary
from memnotes.remember.summarise.work_lines import PROSE_SECTIONS, key_lines
from memnotes.remember.summarise.work_title import URL, title_of
from memnotes.text.commands import bare_command, is_routine
from memnotes.text.prose import prose_lines
from memnotes.text.replies import reply_lines
from memnotes.text.safe import one_line
from memnotes.vault import actions
from memnotes.vault.exchanges import exchanges_of

_RESUMING = {
    "claude-code": "claude --resume ",
    "codex": "codex resume ",
    "gemini-cli": "gemini --resume ",
    "opencode": "opencode --session ",
    "copilot": "copilot --resume=",
}
_GOAL_CHARS = 220
_ITEM_CHARS = 120
_MOST_FILES = 14
_MOST_COMMANDS = 3
_MOST_COMMITS = 2
_MOST_TO_DOS = 5
# A script given on the command line is not worth running again, and a backtick would end the span.
_ONE_OFF = re.compile(r"`| -[ce] [\"']|<<")


def summarise_work(
    turns: Sequence[Turn],
    *,
    title: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    branch: str | None = None,
) -> Summary:
    """Summarise in the words that were said. `agent` is the format, and `session` its own id."""
    exchanges = exchanges_of(turns)
    done = [action for turns in exchanges for action in map(actions.action_in, turns) if action]
    goal = _goal(exchanges)
    lines = key_lines(exchanges)
    title = title or title_of(exchanges, lines)
    lines["Done"] += _published(done)
    lines["Open"] = _left_open(done) + lines["Open"]
    resume = [f"On branch `{branch}`."] if branch else []
    if session and agent in _RESUMING:
        resume.append(f"`{_RESUMING[agent]}{shlex.quote(session)}`")
    sections = {
        "Goal": [one_line(goal, _GOAL_CHARS)] if goal else [],
        **{name: lines[name] for name in PROSE_SECTIONS},
        "Files": _files(done),
        "Commands": _commands(done),
        "Resume": [" ".join(resume)] if resume else [],
    }
    written = tuple((name, tuple(items)) for name, items in sections.items() if items)
    return Summary(title, sections=written)


def _texts(done: Sequence[Action], kind: str) -> list[str]:
    return list(dict.fromkeys(action.text for action in done if action.kind == kind))


def _goal(exchanges: Sequence[Sequence[Turn]]) -> str:
    """Take the first request that says what it is about, or the start of an accepted plan."""
    requests = []
    for first, *_ in exchanges:
        if first.name == actions.PLAN:
            lines = [line.text for line in reply_lines(first.text) if not line.is_code]
            told = next((line for line in lines[1:] if len(line.split()) > 6), "")
            requests.append(". ".join(filter(None, [*lines[:1], told])).removeprefix("Plan: "))
        elif first.role == "user" or first.name == actions.MESSAGE:
            requests.append(" ".join(prose_lines(first.text)) or first.text)
    telling = (text for text in requests if len(URL.sub("", text)) > 15 and not is_steering(text))
    return next(telling, requests[0] if requests else "")


def _published(done: Sequence[Action]) -> list[str]:
    commits = _texts(done, actions.COMMIT)[-_MOST_COMMITS:]
    pull_requests = _texts(done, actions.PULL_REQUEST)[-1:]
    return [
        *(f"Commit: {one_line(commit, _ITEM_CHARS)}" for commit in commits),
        *(f"Pull request: {one_line(request, 2 * _ITEM_CHARS)}" for request in pull_requests),
    ]


def _left_open(done: Sequence[Action]) -> list[str]:
    """List the to-dos that are left, and the last command if it failed."""
    lists = [action.text for action in done if action.kind == actions.TO_DO]
    items = lists[-1].split("\n") if lists and lists[-1] != actions.NOTHING_TO_DO else []
    found = [one_line(item, _ITEM_CHARS) for item in items[:_MOST_TO_DOS]]
    for last in _own_commands(done)[-1:]:
        if last.kind == actions.FAILED_COMMAND:
            command = one_line(bare_command(last.text), _ITEM_CHARS)
            found.append(f"`{command}` still fails: {one_line(last.error, _ITEM_CHARS)}")
    return found


def _own_commands(done: Sequence[Action]) -> list[Action]:
    kinds = (actions.COMMAND, actions.FAILED_COMMAND)
    return [action for action in done if action.kind in kinds and not is_routine(action.text)]


def _files(done: Sequence[Action]) -> list[str]:
    """Name the files that were edited most, folder by folder. The project's own come first."""
    counts = Counter(action.text for action in done if action.kind == actions.EDIT)
    paths = sorted(counts, key=lambda path: (posixpath.isabs(path), -counts[path]))
    folders: dict[str, list[str]] = {}
    for path in sorted(paths[:_MOST_FILES]):
        folder, name = posixpath.split(path)
        folders.setdefault(folder, []).append(name)
    lines = []
    for folder, names in folders.items():
        if len(names) == 1:
            lines.append(f"`{posixpath.join(folder, names[0])}`")
        else:
            lines.append(f"`{folder or '.'}/`: {', '.join(names)}")
    if len(paths) > _MOST_FILES:
        lines.append(f"and {len(paths) - _MOST_FILES} more")
    return lines


def _commands(done: Sequence[Action]) -> list[str]:
    """Name the commands that worked most often."""
    worked = [action for action in _own_commands(done) if action.kind == actions.COMMAND]
    counts = Counter(bare_command(action.text) for action in worked)
    usable = (command for command, _ in counts.most_common() if 0 < len(command) <= _ITEM_CHARS)
    return [f"`{command}`" for command in usable if not _ONE_OFF.search(command)][:_MOST_COMMANDS]
