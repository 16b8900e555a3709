"""Makes a work session's messages from its prose and its actions."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from memnotes.model import ACTION_ROLE, Action
from memnotes.sources.fields import Item, kind, string, tidy
from memnotes.sources.records import Message
from memnotes.sources.turns import join_replies, say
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


class CallReader:
    """Turns tool calls into messages, and counts the calls that cannot be understood."""

    def __init__(self) -> None:
        self.not_understood = 0

    def read(
        self,
        typed_words: str,
        describe: Callable[[], Iterable[Action]],
        time: dt.date | None,
        key: str | None,
    ) -> list[Message]:
        """Give the words that the user typed in answer to a call, or else what the call did."""
        if aside := say("user", typed_words, time, key):
            return [replace(aside, is_aside=True)]
        try:
            return as_messages(describe(), time, key)
        except NotUnderstoodError:
            self.not_understood += 1
            return []


def slash_command(name: str, arguments: str, time: dt.date | None, key: str | None) -> Message:
    """Make the message for a slash command. Words that follow it get a paragraph of their own."""
    # Some languages put no spaces between their words.
    has_words = len(arguments.split()) > 1 or not arguments.isascii()
    text = tidy(name + ("\n\n" if has_words else " ") + arguments)
    return Message("user", text, None, time, key, is_aside=True)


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
    edited: set[str] = set()
    reported: set[str] = set()
    for action in done:
        if action.name == actions.FAILED_COMMAND:
            edited.clear()
        if action.name in (actions.EDIT, actions.REPORT):
            seen = edited if action.name == actions.EDIT else reported
            if action.text in seen:
                continue
            seen.add(action.text)
        if action.name != actions.TO_DO:
            kept.append(action)
    lists = [action for action in done if action.name == actions.TO_DO]
    return kept + lists[-1:]
