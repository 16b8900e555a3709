"""The detached worker that a hook starts, to import the host's transcript. Its job comes on standard input."""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path

from memnotes.agents.hook_event import COMPACTION, END, REPLY, Event, is_excluded
from memnotes.agents.hook_log import record_failure
from memnotes.agents.hook_state import Window
from memnotes.dates import instant
from memnotes.errors import InputError
from memnotes.memory import Memory
from memnotes.recall.scope import Scope
from memnotes.remember import alignment, transcripts
from memnotes.remember.cleaning import Cleaner
from memnotes.sources.read import read_file
from memnotes.sources.records import Conversation, Skipped
from memnotes.vault.lock import lock_folder

# A host may report a reply before its transcript has it. What is there is imported after the first wait.
_LAG_SECONDS = (1.0, 10.0)
_POLL_SECONDS = 0.05
_QUEUE_SECONDS = 1800
_TELLING_CHARS = 40


def capture(vault: str, event: Event) -> None:
    """Workers for one conversation queue up, and each reads the transcript as it is in its turn."""
    memory = Memory(vault, project=event.folder)
    window = Window(vault, event.session)
    for patience in _LAG_SECONDS:
        is_complete = event.kind != REPLY or _await_reply(event, patience)
        with lock_folder(window.make(), _QUEUE_SECONDS):
            _import(memory, event, window)
        if is_complete:
            break
    window.prune_others()


def _import(memory: Memory, event: Event, window: Window) -> None:
    conversation = _read(event.transcript)
    # The agent may have moved on from the excluded folder that the conversation began in.
    if not conversation or (conversation.cwd and is_excluded(conversation.cwd, memory.settings.exclude)):
        return
    window.set_own(_in_window(conversation, window.emptied_at, Cleaner(memory.settings.redact)))
    # Offline first, so that the turns are safe whatever becomes of the model.
    reports = [memory.ingest(event.transcript, llm="none")]
    if event.kind in (COMPACTION, END) and memory.settings.llm != "none":
        reports.append(memory.ingest(event.transcript, upgrade=True))
    for report in reports:
        for failure in [*(skipped.reason for skipped in report.skipped if skipped.failed), *report.warnings]:
            record_failure(f"capture after {event.name}", failure)


def _in_window(conversation: Conversation, emptied_at: float | None, cleaner: Cleaner) -> list[str]:
    """Turns are named one by one too, as a fork's are stored under the conversation that it came from."""
    turns = alignment.turns_of(conversation.messages, cleaner)
    if emptied_at is None:
        return [transcripts.conversation_id(Scope(), conversation.id or ""), *(turn.id for turn in turns)]
    return [turn.id for turn in turns if turn.time and instant(turn.time) >= emptied_at]


def _read(transcript: str) -> Conversation | None:
    """None if nothing has been said yet; a host then may not even have made the file."""
    records = list(read_file(Path(transcript))) if os.path.exists(transcript) else []
    conversations = [record for record in records if isinstance(record, Conversation)]
    for record in () if conversations else records:
        if not isinstance(record, Skipped):
            raise InputError(f"{transcript} is not a conversation")
        if record.failed:
            raise InputError(f"{transcript}: {record.reason}")
    return conversations[-1] if conversations else None


def _await_reply(event: Event, seconds: float) -> bool:
    deadline, size = time.monotonic() + seconds, None
    while True:
        before, size = size, os.path.getsize(event.transcript) if os.path.exists(event.transcript) else 0
        if size != before and _has_reply(event):
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)


def _has_reply(event: Event) -> bool:
    try:
        conversation = _read(event.transcript)
    except InputError:
        return False
    ending = "".join(event.reply.split())[-_TELLING_CHARS:]
    last = conversation.messages[-1] if conversation and conversation.messages else None
    return bool(last and last.role == "assistant" and ending in "".join(last.text.split()))


def main() -> None:
    job = json.load(sys.stdin.buffer)
    event = Event(**job["event"])
    try:
        if event.transcript:
            capture(job["vault"], event)
        # Any read brings the index up to date, which spares the next prompt that work.
        Memory(job["vault"], project=event.folder).context(event.reply or "memory")
    except Exception as error:  # noqa: BLE001  Nobody is there to see a traceback.
        record_failure(f"capture after {event.name}", error)


if __name__ == "__main__":
    main()
