"""The detached worker that a hook starts, to import the host's transcript.

Its job comes as JSON on standard input.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from pathlib import Path

from memnotes.agents.hook_event import COMPACTION, END, REPLY, Event
from memnotes.agents.hook_log import record_failure
from memnotes.agents.hook_state import Window
from memnotes.errors import InputError
from memnotes.memory import Memory
from memnotes.model import Turn
from memnotes.notes.scope import Scope
from memnotes.remember.conversations import alignment, session, transcripts
from memnotes.remember.conversations.learn import NOT_ENGLISH
from memnotes.remember.conversations.storing import part_id
from memnotes.sources.formats import gemini
from memnotes.sources.read import read_file
from memnotes.sources.records import Conversation, Skipped
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import instant, parse_date
from memnotes.vault.lock import lock_folder

# A host may report a reply before its transcript has it. An import follows each of these waits.
_LAG_SECONDS = (1.0, 10.0)
_POLL_SECONDS = 0.05
_QUEUE_SECONDS = 1800
_TELLING_CHARS = 40
_COMPRESSION_MARK = b'"Got it. Thanks for the additional context!"'
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')


def capture(vault: str, event: Event) -> None:
    """Import the transcript as it is now. Workers for the same conversation take turns."""
    window = Window(vault, event.session)
    for patience in _LAG_SECONDS:
        is_complete = event.kind != REPLY or _await_reply(event, patience)
        with lock_folder(window.make(), _QUEUE_SECONDS):
            _import(vault, event, window)
        if is_complete:
            break
    window.prune_others()


def _import(vault: str, event: Event, window: Window) -> None:
    conversation = _read(event.transcript)
    if not conversation:
        return
    # Where the transcript names its folders, each exchange is filed under its own project.
    folders = {conversation.cwd or "", *_request_folders(conversation)}
    memory = Memory(vault, project=None if any(map(os.path.isdir, folders)) else event.folder)
    turns = alignment.turns_of(conversation.messages, Cleaner(memory.settings.redact))
    is_gemini = conversation.format == gemini.FORMAT
    compressed_at = _last_compression(event.transcript) if is_gemini else 0.0
    if was_compressed := bool(_said_between(turns, window.emptied_at or 0.0, compressed_at)):
        window.empty(compressed_at)
    window.set_own(_in_window(conversation, turns, window.emptied_at))
    # Offline first, so that the turns are safe whatever becomes of the model.
    reports = [memory.ingest(event.transcript, llm="none")]
    if (was_compressed or event.kind in (COMPACTION, END)) and memory.settings.llm != "none":
        reports.append(memory.ingest(event.transcript, upgrade=True))
    for report in reports:
        failures = [skipped.reason for skipped in report.skipped if skipped.failed]
        failures += [warning for warning in report.warnings if warning != NOT_ENGLISH]
        for failure in failures:
            record_failure(f"capture after {event.name}", failure)


def _request_folders(conversation: Conversation) -> set[str]:
    return {message.folders[0] for message in conversation.messages if message.folders}


def _in_window(
    conversation: Conversation, turns: list[Turn], emptied_at: float | None
) -> list[str]:
    """List what the agent still has before it, and so need not be reminded of."""
    source_id = conversation.id or ""
    parts = [transcripts.conversation_id(Scope(), source_id)]
    parts += [part_id(Scope(), source_id, folder) for folder in _request_folders(conversation)]
    # Turns are named one by one too, as a fork's are stored under the conversation it came from.
    if emptied_at is None:
        return [*parts, *(turn.id for turn in turns)]
    # A turn's time is in whole seconds.
    since = _said_between(turns, int(emptied_at), float("inf"))
    # The session note would now retell those turns too.
    return [*map(session.session_id, parts), *since] if since else []


def _said_between(turns: list[Turn], start: float, end: float) -> list[str]:
    return [turn.id for turn in turns if turn.time and start <= instant(turn.time) < end]


def _last_compression(transcript: str) -> float:
    """Find when Gemini CLI last compressed a session, by the canned reply that it logs."""
    stamps: list[bytes] = []
    with open(transcript, "rb") as lines:
        for line in lines:
            if _COMPRESSION_MARK in line:
                stamps += _TIMESTAMP.findall(line)
    return instant(parse_date(stamps[-1].decode(errors="replace"))) if stamps else 0.0


def _read(transcript: str) -> Conversation | None:
    """Read the conversation, or give None if it is empty or its file does not exist yet."""
    records = list(read_file(Path(transcript))) if os.path.exists(transcript) else []
    conversations = [record for record in records if isinstance(record, Conversation)]
    if conversations:
        return conversations[-1]
    for record in records:
        if not isinstance(record, Skipped):
            raise InputError(f"{transcript} is not a conversation", path=transcript)
        if record.failed:
            raise InputError(f"{transcript}: {record.reason}", path=transcript)
    return None


def _await_reply(event: Event, seconds: float) -> bool:
    """Wait until the transcript has the reply of this event, and tell whether it came."""
    deadline, size = time.monotonic() + seconds, None
    while True:
        before = size
        size = os.path.getsize(event.transcript) if os.path.exists(event.transcript) else 0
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
    last = conversation.spoken[-1] if conversation and conversation.spoken else None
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
