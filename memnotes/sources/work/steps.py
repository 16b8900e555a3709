"""Making a work session's messages from its prose and its actions."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memnotes.model import ACTION_ROLE, Action
from memnotes.sources.fields import Item, kind, string, tidy
from memnotes.sources.records import Message
from memnotes.sources.turns import join_replies
from memnotes.sources.work.shell import shortened
from memnotes.vault import actions

_LONGEST_ACTION = 20_000
_CLOSED = ("completed", "cancelled", "deleted", "done")
_PATCHED_PATH = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


class NotUnderstoodError(Exception):
    """A call of a known tool lacks what that tool always has."""


def required(item: Item, *keys: str) -> str:
    """Read a field without which a tool call means nothing."""
    value = string(item, *keys)
    if value is None:
        raise NotUnderstoodError
    return value


def as_messages(done: Iterable[Action], time: dt.date | None, key: str | None) -> list[Message]:
    """Make the messages for the actions of one tool call, whose id is `key`."""
    messages = []
    for action in done:
        if text := tidy(shortened(actions.text_of(action), _LONGEST_ACTION)):
            messages.append(Message(ACTION_ROLE, text, action.kind, time, key))
    return messages


def to_do(items: Iterable[Item]) -> Action:
    """Describe a to-do list by the items that are still open."""
    still_open = [item for item in items if kind(item, "status") not in _CLOSED]
    texts = [required(item, "content", "subject", "step", "description") for item in still_open]
    lines = [" ".join(text.split()) for text in texts]
    return Action(actions.TO_DO, "\n".join(lines) or actions.NOTHING_TO_DO)


def patch_edits(patch: str) -> list[Action]:
    """List the files that a patch in the `apply_patch` format changes."""
    return [Action(actions.EDIT, path.strip()) for path in _PATCHED_PATH.findall(patch)]


def arrange(steps: Iterable[Message | None]) -> tuple[Message, ...]:
    """Order each exchange as its request, its reply in one piece, and then its actions."""
    arranged: list[Message] = []
    has_reply = False
    for request, others in _exchanges(filter(None, steps)):
        if request:
            arranged.append(request)
        has_reply = has_reply and bool(request and request.is_aside)
        for reply in join_replies(step for step in others if step.role != ACTION_ROLE):
            arranged.append(replace(reply, resumes_reply=has_reply))
            has_reply = True
        arranged += _without_repeats([step for step in others if step.role == ACTION_ROLE])
    return tuple(arranged)


def _exchanges(steps: Iterable[Message]) -> Iterator[tuple[Message | None, list[Message]]]:
    request = None
    others: list[Message] = []
    for step in steps:
        if step.role == "user" or step.sent_as:
            yield request, others
            request, others = step, []
        else:
            others.append(step)
    yield request, others


def _without_repeats(done: list[Message]) -> list[Message]:
    """Keep the last to-do list, and one edit of a path until a command fails and needs a fix."""
    kept = []
    edited = set()
    for action in done:
        if action.name == actions.FAILED_COMMAND:
            edited.clear()
        if action.name == actions.EDIT:
            if action.text in edited:
                continue
            edited.add(action.text)
        if action.name != actions.TO_DO:
            kept.append(action)
    lists = [action for action in done if action.name == actions.TO_DO]
    return kept + lists[-1:]
