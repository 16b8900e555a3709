"""Answering a hook.

This runs before every prompt, so it imports no more than `context` does. Importing the transcript
is left to a detached process.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from collections.abc import Callable

from memnotes import places
from memnotes.agents.hook_event import (
    COMPACTION,
    FAILURE,
    MODEL_CALL,
    PROMPT,
    START,
    Event,
    parse_event,
)
from memnotes.agents.hook_state import Window
from memnotes.errors import VaultError
from memnotes.memory import Memory
from memnotes.model import Context
from memnotes.settings import load_settings

# Claude Code takes 10,000 characters, and Codex 2,500 tokens, which it counts as four bytes each.
MAX_BYTES = 9500
# Well inside the 10 seconds that `connect` has the hosts allow.
RECALL_SECONDS = 5.0
# Enough of a reply to tell whether the transcript has caught up with it.
_REPLY_TAIL = 200
_SECONDS_BETWEEN_CAPTURES_IN_A_TURN = 300
_CLOSING_TAG = "</memnotes>"
_ENTITIES_NOTE = "Above, &lt; and &gt; stand for the less-than and greater-than signs.\n"


def answer(read_input: Callable[[], bytes], vault: str | None, host: str | None = None) -> str:
    """Return what to print for one event, which is mostly nothing.

    A failure goes to the log, and is never raised.
    """
    step = "hook"
    try:
        data = read_input()
        if os.environ.get("MEMNOTES_OFF", "").lower() not in ("", "0", "false", "no", "off"):
            return ""
        event = parse_event(data)
        step = event.name
        text = _serve(event, vault) if event.kind else ""
    except Exception as error:  # noqa: BLE001  Whatever went wrong, the agent must carry on.
        from memnotes.agents.hook_log import record_failure

        record_failure(f"{host} {step}" if host else step, error)
        return ""
    if not text:
        return ""
    if event.is_gemini:
        text = _explain_entities(text)
    reply = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return json.dumps(reply, ensure_ascii=False) + "\n"


def _serve(event: Event, chosen: str | None) -> str:
    settings = load_settings()
    if places.is_excluded(event.folder, settings.exclude):
        return ""
    vault = places.require_vault(chosen, upward=False)
    memory = Memory(vault, project=event.folder, settings=settings)
    window = Window(vault, event.session)
    if event.kind == START:
        _begin(event, vault, window)
    if event.kind in (START, PROMPT, FAILURE):
        return _recall(event, vault, memory, window)
    if event.kind == COMPACTION:
        window.empty(time.time())
    was_just_captured = time.time() - window.captured_at <= _SECONDS_BETWEEN_CAPTURES_IN_A_TURN
    if event.transcript and not (event.kind == MODEL_CALL and was_just_captured):
        window.mark_captured()
        _detach(event, vault)
    return ""


def _begin(event: Event, vault: str, window: Window) -> None:
    from memnotes.notes.scope import Scope
    from memnotes.remember.conversations.transcripts import conversation_id

    if event.source in ("compact", "clear"):
        window.empty(time.time())
    elif window.emptied_at is None:
        window.set_own([conversation_id(Scope(), event.session), *window.own()])
    # Gemini CLI drops what hooks added when it resumes a conversation.
    if event.is_gemini and event.source == "resume":
        window.forget_given()
    # The last run may have been killed before its final turn was captured. A fork's turns are
    # stored under another conversation, and capture finds out which they are.
    if event.source in ("resume", "fork") and event.transcript:
        _detach(event, vault)


def _recall(event: Event, vault: str, memory: Memory, window: Window) -> str:
    # Without an id, conversations cannot be told apart, so nothing is held back.
    held = window.held() if event.session else set()
    # Gemini CLI has no event after a compaction, so its briefing comes with the next prompt.
    briefs = event.kind == START or (event.kind == PROMPT and window.needs_briefing)
    contexts = _in_time(lambda: _contexts(memory, event, briefs, held))
    if contexts is None:
        _detach(event._replace(transcript=""), vault)
        raise VaultError(
            f"recall took over {RECALL_SECONDS:g} seconds,"
            " so the index is updated in the background"
        )
    window.add_given(part.key for context in contexts for part in context.parts)
    if briefs:
        window.mark_briefed()
    return "".join(context.text for context in contexts)


def _contexts(memory: Memory, event: Event, briefs: bool, held: set[str]) -> list[Context]:
    """Return the fix for a failure; or else a briefing, what bears on the prompt, or both."""
    if event.kind == FAILURE:
        return [memory.help_with(event.error, event.command, exclude=held)]
    contexts = []
    room = MAX_BYTES
    if briefs:
        briefing = _sized(memory, None, None, room * 2 // 3 if event.prompt else room, held)
        contexts.append(briefing)
        held = held | {part.key for part in briefing.parts}
        room -= len(briefing.text.encode())
    if event.prompt.strip():
        contexts.append(_sized(memory, event.prompt, memory.settings.hook_budget, room, held))
    return contexts


def _explain_entities(text: str) -> str:
    """Warn the model that Gemini CLI rewrites `<` and `>`, which would spoil a recalled command."""
    notes = text.replace("<memnotes>", "").replace(_CLOSING_TAG, "")
    if "<" not in notes and ">" not in notes:
        return text
    before, closing, after = text.rpartition(_CLOSING_TAG)
    return before + _ENTITIES_NOTE + closing + after


def _sized(
    memory: Memory, prompt: str | None, budget: int | None, room: int, held: set[str]
) -> Context:
    """Recall within `room` bytes. A block is packed again and never cut, so it always closes."""
    context = memory.context(prompt, budget=budget, fill=False, exclude=held)
    while (size := len(context.text.encode())) > room:
        max_chars = len(context.text) * room // size
        context = memory.context(prompt, max_chars, budget=budget, fill=False, exclude=held)
    return context


def _in_time(work: Callable[[], list[Context]]) -> list[Context] | None:
    """Do the work, or return None if it takes too long, as the first read of a large vault may.

    Otherwise the host would kill the hook at every prompt, and the index would never be built.
    """
    results: list[list[Context] | BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:  # noqa: BLE001  Raised again below, in the caller's thread.
            results.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(RECALL_SECONDS)
    result = results[0] if results else None
    if isinstance(result, BaseException):
        raise result
    return result


def _detach(event: Event, vault: str) -> None:
    """Start the worker that imports the transcript and updates the index.

    It shares no stream or process group with the host, so the host neither awaits nor kills it.
    """
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    short_event = event._replace(prompt="", command="", error="", reply=event.reply[-_REPLY_TAIL:])
    job = {"vault": vault, "event": short_event._asdict()}
    # -P keeps a `memnotes` folder in the agent's repository from being imported.
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "memnotes.agents.capture"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    assert worker.stdin
    with worker.stdin as pipe:
        pipe.write(json.dumps(job).encode())
