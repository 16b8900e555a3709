"""Answering a hook. This runs before every prompt, so it imports what `context` does, and starts the rest apart."""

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
    MODEL_CALL,
    PROMPT,
    START,
    Event,
    is_excluded,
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


def answer(read_input: Callable[[], bytes], vault: str | None, host: str | None = None) -> str:
    """What to print for one event, which is mostly nothing. A failure goes to the log, and is never raised."""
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
    reply = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return json.dumps(reply, ensure_ascii=False) + "\n" if text else ""


def _serve(event: Event, chosen: str | None) -> str:
    settings = load_settings()
    if is_excluded(event.folder, settings.exclude):
        return ""
    if (vault := places.find_vault(chosen, upward=False)) is None:
        raise VaultError("there is no vault yet; make one with: memnotes init ~/memnotes")
    memory = Memory(vault, project=event.folder, settings=settings)
    window = Window(vault, event.session)
    if event.kind == START:
        _begin(event, vault, window)
    if event.kind in (START, PROMPT):
        return _recall(event, vault, memory, window)
    if event.kind == COMPACTION:
        window.empty(time.time())
    is_due = (
        event.kind != MODEL_CALL
        or time.time() - window.captured_at > _SECONDS_BETWEEN_CAPTURES_IN_A_TURN
    )
    if event.transcript and is_due:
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
    if event.loses_context:
        window.forget_given()
    # The last run may have been killed before its final turn was captured, and a fork's turns are another's.
    if event.source in ("resume", "fork") and event.transcript:
        _detach(event, vault)


def _recall(event: Event, vault: str, memory: Memory, window: Window) -> str:
    briefs = event.kind == START or window.needs_briefing
    # Without an id, conversations cannot be told apart, so nothing is held back.
    held = window.held() if event.session else set()
    contexts = _in_time(lambda: _contexts(memory, event.prompt, briefs, held))
    if contexts is None:
        _detach(event._replace(transcript=""), vault)
        raise VaultError(
            f"recall took over {RECALL_SECONDS:g} seconds, so the index is updated in the background"
        )
    window.add_given(part.key for context in contexts for part in context.parts)
    window.mark_briefed()
    return "".join(context.text for context in contexts)


def _contexts(memory: Memory, prompt: str, briefs: bool, held: set[str]) -> list[Context]:
    """A briefing, what bears on the prompt, or both where the host has no event after a compaction."""
    found = (
        [_sized(memory, None, None, MAX_BYTES * 2 // 3 if prompt else MAX_BYTES, held)]
        if briefs
        else []
    )
    if prompt.strip():
        held = held | {part.key for context in found for part in context.parts}
        room = MAX_BYTES - sum(len(context.text.encode()) for context in found)
        found.append(_sized(memory, prompt, memory.settings.hook_budget, room, held))
    return found


def _sized(
    memory: Memory, prompt: str | None, budget: int | None, room: int, held: set[str]
) -> Context:
    """Within `room` bytes. A block is packed again rather than cut, so that it always closes."""
    context = memory.context(prompt, budget=budget, fill=False, exclude=held)
    while (size := len(context.text.encode())) > room:
        context = memory.context(
            prompt, len(context.text) * room // size, budget=budget, fill=False, exclude=held
        )
    return context


def _in_time(work: Callable[[], list[Context]]) -> list[Context] | None:
    """None if it takes too long, as the first read of a large vault may. A host would kill it at every prompt."""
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
    """The worker shares no stream or process group with the host, which so neither waits for it nor kills it."""
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    job = {
        "vault": vault,
        "event": event._replace(prompt="", reply=event.reply[-_REPLY_TAIL:])._asdict(),
    }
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
