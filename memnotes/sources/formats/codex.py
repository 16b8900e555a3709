"""Reads Codex CLI rollouts of all three kinds: bare items, legacy events and paginated events."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from memnotes.model import ACTION_ROLE
from memnotes.sources.fields import Item, child, kind, paragraphs, string, text_blocks, tidy, when
from memnotes.sources.formats import codex_tools
from memnotes.sources.records import Conversation, Message, Record, Skipped
from memnotes.sources.source import Source
from memnotes.sources.turns import say, settle
from memnotes.sources.work.steps import CallReader, arrange
from memnotes.vault import actions

FORMAT = "codex"

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_EVENT_ROLES = {
    "user_message": "user",
    "usermessage": "user",
    "agent_message": "assistant",
    "agentmessage": "assistant",
}
_INJECTED_STARTS = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<skill>",
    "<user_shell_command>",
    "<subagent_notification>",
    "<hook_prompt",
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_CWD = re.compile(r"\s*<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")


class _Step(NamedTuple):
    """One message. `message` is None for a prompt without text, which still counts in a rollback.

    `sort` is "user" for a prompt, "assistant", "aside", or a kind of action.
    """

    sort: str
    is_event: bool
    message: Message | None


def recognises(item: Item) -> bool:
    return (
        (kind(item) in _ENVELOPES and "payload" in item)
        or _is_bare_header(item)
        or item == {"record_type": "state"}
    )


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    session = _Session()
    for item in items:
        session.add(item)
    if "subagent" in child(session.meta, "source"):
        yield Skipped(source.label, "it is a subagent's session")
    else:
        yield settle(source, session.conversation)


def _is_bare_header(item: Item) -> bool:
    has_header_keys = "id" in item and "timestamp" in item
    return has_header_keys and not item.keys() - {"id", "timestamp", "instructions", "git", "cwd"}


class _Session:
    def __init__(self) -> None:
        self.meta: Item = {}
        self._first_cwd: str | None = None
        self._cwd: str | None = None
        # A number stands for a rollback of that many prompts.
        self._steps: list[_Step | int] = []
        self._open_calls: dict[str | None, Item] = {}
        self._tools = codex_tools.Calls()
        self._calls = CallReader()

    def add(self, item: Item) -> None:
        payload = child(item, "payload") or item
        cwd = _cwd(item, payload)
        self._first_cwd = self._first_cwd or cwd
        if kind(item) == "turn_context" or not self._cwd:
            self._move_to(cwd)
        if kind(item) == "session_meta" or _is_bare_header(item):
            self.meta = self.meta or payload
        elif kind(payload) == "thread_rolled_back":
            count = string(payload, "num_turns") or ""
            self._steps.append(int(count[:9]) if count.isdecimal() else 0)
        elif kind(payload) in _CALLS:
            self._open_calls[string(payload, "call_id")] = payload
        elif kind(payload) in _OUTPUTS:
            self._add_output(item, payload)
        elif step := _spoken(item, payload):
            self._steps.append(step._replace(message=self._placed(step.message)))
        else:
            self._add_event(item, payload)

    def conversation(self) -> Conversation:
        # Most things are stored twice. Events are what the user saw, so they are preferred.
        has_events = {
            step.sort for step in self._steps if isinstance(step, _Step) and step.is_event
        }
        kept: list[_Step] = []
        rewound: list[Message] = []
        for step in self._steps:
            if isinstance(step, int):
                rewound += _roll_back(kept, step)
            elif step.is_event or step.sort not in has_events:
                kept.append(step)
        # The newest forks point at their parent's file instead of copying it.
        is_copy = bool(self.meta.get("forked_from_id")) and "history_base" not in self.meta
        return Conversation(
            FORMAT,
            arrange(step.message for step in kept),
            string(self.meta, "id"),
            date=when(self.meta, "timestamp"),
            cwd=self._first_cwd,
            remote=string(child(self.meta, "git"), "repository_url"),
            rewound=tuple(rewound),
            replays_parent=is_copy,
            not_understood=self._calls.not_understood,
        )

    def _move_to(self, cwd: str | None) -> None:
        """Change the folder, also for the latest prompt, which some versions write first."""
        if not cwd or cwd == self._cwd:
            return
        self._cwd = cwd
        for place in reversed(range(len(self._steps))):
            step = self._steps[place]
            if isinstance(step, int) or step.sort != "user":
                break
            if step.message:
                moved = replace(step.message, folders=(cwd, *step.message.folders), git_branch=None)
                self._steps[place] = step._replace(message=moved)

    def _add_output(self, item: Item, result: Item) -> None:
        key = string(result, "call_id")
        call = self._open_calls.pop(key, {})
        describe = partial(self._tools.actions_of, call, result)
        words = codex_tools.answers_in(call, result)
        workdir = string(codex_tools.arguments_of(call), "workdir")
        for message in self._calls.read(words, describe, when(item, "timestamp"), key):
            self._steps.append(_Step(_sort_of(message), False, self._placed(message, workdir)))

    def _add_event(self, item: Item, payload: Item) -> None:
        event = child(payload, "item") if kind(payload) == "item_completed" else payload
        is_event = kind(item) == "event_msg"
        describe = codex_tools.event_actions if is_event else codex_tools.notified_reports
        time, key = when(item, "timestamp"), string(event, "call_id", "id")
        workdir = _as_path(string(event, "cwd"))
        for message in self._calls.read("", partial(describe, event), time, key):
            self._steps.append(_Step(_sort_of(message), is_event, self._placed(message, workdir)))

    def _placed(self, message: Message | None, workdir: str | None = None) -> Message | None:
        if workdir and self._cwd:
            workdir = os.path.join(self._cwd, workdir)
        folders = tuple(dict.fromkeys(filter(None, (workdir, self._cwd))))
        # Only the branch that the session began on is recorded.
        branch = string(child(self.meta, "git"), "branch") if self._cwd == self._first_cwd else None
        return message and replace(message, folders=folders, git_branch=branch)


def _as_path(folder: str | None) -> str | None:
    if folder and folder.startswith("file://"):
        from urllib.parse import unquote

        # On Windows, a slash stands before the drive.
        return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(folder.removeprefix("file://")))
    return folder


def _sort_of(message: Message) -> str:
    """Name the group that a message is in, when choosing between events and calls."""
    if message.role != ACTION_ROLE:
        return "aside"
    if message.name in (actions.FAILED_COMMAND, actions.COMMIT, actions.PULL_REQUEST):
        return actions.COMMAND
    return message.name or ""


def _roll_back(steps: list[_Step], prompts: int) -> tuple[Message, ...]:
    removed = []
    while steps and prompts:
        removed.append(steps.pop())
        if removed[-1].sort == "user":
            prompts -= 1
    return arrange(step.message for step in reversed(removed))


def _spoken(item: Item, payload: Item) -> _Step | None:
    is_event = kind(item) == "event_msg"
    if is_event:
        body = child(payload, "item") if kind(payload) == "item_completed" else payload
        role, content = _EVENT_ROLES.get(kind(body)), body.get("message", body.get("content"))
    else:
        role = kind(payload, "role") if kind(payload) == "message" else None
        content = payload.get("content")
    if role not in ("user", "assistant"):
        return None
    texts = _typed_texts(content) if role == "user" else text_blocks(content)
    if not texts and text_blocks(content):
        return None
    return _Step(role, is_event, say(role, paragraphs(texts), when(item, "timestamp")))


def _typed_texts(content: Any) -> list[str]:
    typed = (
        text for text in text_blocks(content) if not text.lstrip().startswith(_INJECTED_STARTS)
    )
    return [_REQUEST.split(text, maxsplit=1)[-1] for text in typed]


def _cwd(item: Item, payload: Item) -> str | None:
    """Read a record's folder. The oldest files name it only in an injected message."""
    if kind(item) != "message":
        return string(payload, "cwd")
    matches = filter(None, map(_CWD.match, text_blocks(item.get("content"))))
    return next((tidy(match[1]) for match in matches), None)
