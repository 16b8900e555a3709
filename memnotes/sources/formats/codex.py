"""Codex CLI rollouts: bare items, legacy events and paginated events."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memnotes.sources.fields import Item, child, kind, paragraphs, string, text_blocks, tidy, when
from memnotes.sources.records import Conversation, Message, Record, Skipped
from memnotes.sources.source import Source
from memnotes.sources.turns import join_replies, say, settle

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
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_CWD = re.compile(r"\s*<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")


class _Turn(NamedTuple):
    """`message` is None for a prompt without text, which still counts in a rollback."""

    role: str
    is_event: bool
    message: Message | None


def recognises(item: Item) -> bool:
    return (
        (kind(item) in _ENVELOPES and "payload" in item)
        or _is_bare_header(item)
        or item == {"record_type": "state"}
    )


def read(items: Iterator[Item], source: Source) -> Iterator[Record]:
    meta: Item = {}
    cwd = None
    steps: list[_Turn | int] = []
    for item in items:
        payload = child(item, "payload") or item
        if kind(item) == "session_meta" or _is_bare_header(item):
            meta = meta or payload
        elif kind(payload) == "thread_rolled_back":
            count = string(payload, "num_turns") or ""
            steps.append(int(count[:9]) if count.isdecimal() else 0)
        elif turn := _turn(item, payload):
            steps.append(turn)
        cwd = cwd or _cwd(item, payload)
    if "subagent" in child(meta, "source"):
        yield Skipped(source.label, "it is a subagent's session")
    else:
        yield settle(source, lambda: _conversation(meta, cwd, steps))


def _is_bare_header(item: Item) -> bool:
    has_header_keys = "id" in item and "timestamp" in item
    return has_header_keys and not item.keys() - {"id", "timestamp", "instructions", "git", "cwd"}


def _conversation(meta: Item, cwd: str | None, steps: list[_Turn | int]) -> Conversation:
    # Each message is stored twice. The event is what the user saw, so it wins for a role that has any.
    has_events = {step.role for step in steps if isinstance(step, _Turn) and step.is_event}
    kept: list[_Turn] = []
    rewound: list[Message] = []
    for step in steps:
        if isinstance(step, int):
            rewound += _roll_back(kept, step)
        elif step.is_event or step.role not in has_events:
            kept.append(step)
    return Conversation(
        FORMAT,
        join_replies(turn.message for turn in kept),
        string(meta, "id"),
        date=when(meta, "timestamp"),
        cwd=cwd,
        remote=string(child(meta, "git"), "repository_url"),
        rewound=tuple(rewound),
    )


def _roll_back(turns: list[_Turn], prompts: int) -> tuple[Message, ...]:
    removed = []
    while turns and prompts:
        removed.append(turns.pop())
        prompts -= removed[-1].role == "user"
    return join_replies(turn.message for turn in reversed(removed))


def _turn(item: Item, payload: Item) -> _Turn | None:
    is_event = kind(item) == "event_msg"
    if is_event:
        body = child(payload, "item") if kind(payload) == "item_completed" else payload
        role, content = _EVENT_ROLES.get(kind(body)), body.get("message", body.get("content"))
    else:
        role, content = (
            kind(payload, "role") if kind(payload) == "message" else None,
            payload.get("content"),
        )
    if role not in ("user", "assistant"):
        return None
    texts = _typed_texts(content) if role == "user" else text_blocks(content)
    if not texts and text_blocks(content):
        return None
    return _Turn(role, is_event, say(role, paragraphs(texts), when(item, "timestamp")))


def _typed_texts(content: Any) -> list[str]:
    typed = (
        text for text in text_blocks(content) if not text.lstrip().startswith(_INJECTED_STARTS)
    )
    return [_REQUEST.split(text, maxsplit=1)[-1] for text in typed]


def _cwd(item: Item, payload: Item) -> str | None:
    """The oldest files name it only in an injected message."""
    if kind(item) != "message":
        return string(payload, "cwd")
    matches = filter(None, map(_CWD.match, text_blocks(item.get("content"))))
    return next((tidy(match[1]) for match in matches), None)
