"""A host's hook event, in terms that Claude Code, Codex and Gemini CLI share."""

from __future__ import annotations

import os
from typing import NamedTuple

from memnotes.agents.tool_result import TOOL_EVENTS, error_of, read_object, text_at
from memnotes.errors import InputError

START, PROMPT, REPLY, COMPACTION, END = "start", "prompt", "reply", "compaction", "end"
FAILURE = "failure"
# Gemini CLI announces a compression before every model call, and only then checks if it needs one.
MODEL_CALL = "model call"

_KINDS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "BeforeAgent": PROMPT,
    "Stop": REPLY,
    "AfterAgent": REPLY,
    "PreCompact": COMPACTION,
    "PreCompress": COMPACTION,
    "SessionEnd": END,
}


class Event(NamedTuple):
    """What happened in a host. A field that the host did not give is empty.

    `name` is the host's own name for the event, and `kind` is empty if memnotes does not serve it.
    `session` names one model's conversation, so a sub-agent has its own.
    """

    name: str
    kind: str
    folder: str
    session: str
    transcript: str
    source: str
    prompt: str
    reply: str
    is_gemini: bool
    command: str
    error: str


def parse_event(data: bytes) -> Event:
    payload = read_object(data)
    name = text_at(payload, "hook_event_name")
    if not name:
        raise InputError(
            "standard input was not a JSON object with a hook_event_name;"
            " run `memnotes connect` again"
        )

    def text(key: str) -> str:
        return text_at(payload, key)

    error = error_of(payload)
    session = text("session_id") or text("transcript_path")
    transcript = text("transcript_path")
    if text("agent_id"):
        # A sub-agent has its parent's session id. What it did is captured from its report.
        session = f"{session} {text('agent_id')}"
        transcript = ""
    return Event(
        name=name,
        kind=_kind(name, text("trigger"), error),
        folder=os.path.realpath(os.path.expanduser(text("cwd") or ".")),
        session=session,
        transcript=transcript and os.path.abspath(os.path.expanduser(transcript)),
        source=text("source"),
        prompt=_without_briefing(text("prompt")),
        reply=text("last_assistant_message") or text("prompt_response"),
        is_gemini="timestamp" in payload,  # The other hosts' events have none.
        command=text_at(payload, "tool_input", "command"),
        error=error,
    )


def _kind(name: str, trigger: str, error: str) -> str:
    if name in TOOL_EVENTS:
        return FAILURE if error else ""
    if name == "PreCompress" and trigger != "manual":
        return MODEL_CALL
    return _KINDS.get(name, "")


def _without_briefing(prompt: str) -> str:
    """Remove the briefing that `gemini -p` puts in front of the prompt."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2]
    return prompt
