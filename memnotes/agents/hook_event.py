"""A host's hook event, in terms that Claude Code, Codex and Gemini CLI share."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from memnotes.errors import InputError
from memnotes.places import is_excluded as is_excluded

START, PROMPT, REPLY, COMPACTION, END = "start", "prompt", "reply", "compaction", "end"
# Gemini CLI announces a compression before every model call, and only then looks whether one is needed.
MODEL_CALL = "model call"

_KINDS = {
    "SessionStart": START,
    **dict.fromkeys(("UserPromptSubmit", "BeforeAgent"), PROMPT),
    **dict.fromkeys(("Stop", "AfterAgent"), REPLY),
    **dict.fromkeys(("PreCompact", "PreCompress"), COMPACTION),
    "SessionEnd": END,
}


class Event(NamedTuple):
    """`name` is the host's own, and `kind` is empty for an event that is not served. What is absent is empty."""

    name: str
    kind: str
    folder: str
    session: str
    transcript: str
    source: str
    prompt: str
    reply: str
    # Gemini CLI drops what hooks added when it resumes a conversation. Only its events have a timestamp.
    loses_context: bool


def parse_event(data: bytes) -> Event:
    try:
        payload = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict) or not isinstance(name := payload.get("hook_event_name"), str):
        raise InputError(
            "standard input was not a JSON object with a hook_event_name; run `memnotes connect` again"
        )

    def text(*keys: str) -> str:
        return next(
            (value for key in keys if isinstance(value := payload.get(key), str) and value), ""
        )

    transcript, prompt = text("transcript_path"), text("prompt")
    if prompt.startswith("<hook_context>"):  # `gemini -p` puts the briefing in front of the prompt.
        prompt = prompt.partition("</hook_context>")[2]
    return Event(
        name=name,
        kind=MODEL_CALL
        if name == "PreCompress" and text("trigger") != "manual"
        else _KINDS.get(name, ""),
        folder=os.path.realpath(os.path.expanduser(text("cwd") or ".")),
        session=text("session_id", "transcript_path"),
        transcript=transcript and os.path.abspath(os.path.expanduser(transcript)),
        source=text("source"),
        prompt=prompt,
        reply=text("last_assistant_message", "prompt_response"),
        loses_context=text("source") == "resume" and "timestamp" in payload,
    )
