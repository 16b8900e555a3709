"""Helps conversation readers to make messages, join replies and follow a branch."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from memnotes.errors import InputError
from memnotes.sources import limits
from memnotes.sources.fields import tidy
from memnotes.sources.records import Conversation, Message, Record, Skipped
from memnotes.sources.source import Source

ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "gemini"), "assistant"),
}
# "/help" is a command, and "/etc/hosts is empty" is not.
SLASH_COMMAND = re.compile(r"/[A-Za-z?][\w:-]*(?:\s|$)")


def say(
    role: str | None,
    text: str,
    time: dt.date | None = None,
    key: str | None = None,
    name: str | None = None,
) -> Message | None:
    """Make a message, or None if it has no text or is not a user's or an assistant's."""
    if role not in ROLES or not (text := tidy(text)):
        return None
    return Message(ROLES[role], text, name, time, key)


def join_replies(messages: Iterable[Message | None]) -> tuple[Message, ...]:
    """Join an assistant's consecutive texts into one, with the key and time of the first."""
    joined: list[Message] = []
    for (role, _), group in groupby(
        filter(None, messages), lambda message: (message.role, message.name)
    ):
        run = list(group)
        if role == "assistant" and len(run) > 1:
            text = "\n\n".join(message.text for message in run)
            folders = dict.fromkeys(folder for message in run for folder in message.folders)
            branch = run[-1].git_branch
            run = [replace(run[0], text=text, folders=tuple(folders), git_branch=branch)]
        joined += run
    return tuple(joined)


def split_branch(
    messages: Mapping[str, Message | None], parents: Mapping[str, str | None], leaf: str | None
) -> tuple[tuple[Message, ...], tuple[Message, ...]]:
    """Give the messages from the root to `leaf`, and then those on other branches."""
    branch: dict[str, Message | None] = {}
    while leaf is not None and leaf in parents and leaf not in branch:
        branch[leaf] = messages[leaf]
        leaf = parents[leaf]
    others = tuple(message for node, message in messages.items() if message and node not in branch)
    return join_replies(reversed(branch.values())), others


def finish(conversation: Conversation) -> Conversation:
    """Check each message's length, and date an undated conversation by its messages."""
    if any(len(message.text) > limits.MESSAGE_CHARS for message in conversation.messages):
        limit = f"{limits.MESSAGE_CHARS:,} characters"
        raise InputError(f"a message is over the limit of {limit}; shorten or remove it")
    times = (message.time for message in conversation.messages if message.time)
    return replace(conversation, date=conversation.date or next(times, None))


def settle(source: Source, build: Callable[[], Conversation], which: str | None = None) -> Record:
    """Build one conversation. If it is faulty it is skipped, and the others are still read."""
    label = f"{source.label} ({which})" if which else source.label
    try:
        conversation = finish(build())
    except InputError as error:
        return Skipped(label, str(error), failed=True)
    if conversation.messages or conversation.rewound:
        return conversation
    return Skipped(label, "it has no messages")
