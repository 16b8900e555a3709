"""Putting one question to any LLM command, and recording the exchange in the vault."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING, NamedTuple

from memnotes.errors import InputError
from memnotes.text.dates import now
from memnotes.text.safe import printable
from memnotes.vault.names import random_id

if TYPE_CHECKING:
    from memnotes.memory import Memory

# The whole reply is always passed on; only this much of it is kept.
_RECORDED_BYTES = 1_000_000


class Answer(NamedTuple):
    """What a command printed, and its exit status. As in a shell, signal N gives 128 + N."""

    status: int
    text: str


def ask(command: Sequence[str], prompt: str, output: IO[bytes]) -> Answer:
    """Give the prompt on standard input, and copy the reply to `output` as it comes."""
    # An agent with memnotes hooks would otherwise recall and record the same exchange again.
    environment = {**os.environ, "MEMNOTES_OFF": "1"}
    try:
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
    except OSError as error:
        raise InputError(
            f"cannot run {command[0]}: {error.strerror}; give a program after --"
        ) from error
    assert child.stdin and child.stdout
    # A thread writes the prompt, as the command may fill its output pipe before it has read it all.
    threading.Thread(target=_feed, args=(child.stdin, prompt), daemon=True).start()
    try:
        reply = _relay(child.stdout, output)
    except BaseException:
        child.send_signal(signal.SIGTERM)
        raise
    status = child.wait()
    if status < 0:
        status = 128 - status
    return Answer(status, printable(reply.decode(errors="replace")))


def record(memory: Memory, question: str, reply: str) -> list[str]:
    """Store the two turns as a conversation of their own. Returns warnings."""
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
    report = memory.ingest({"id": random_id(), "date": now().isoformat(), "messages": messages})
    failures = [f"the exchange was not recorded: {skipped.reason}" for skipped in report.skipped]
    return [*report.warnings, *failures]


def _feed(pipe: IO[bytes], prompt: str) -> None:
    with suppress(OSError), pipe:  # A command need not read its input.
        pipe.write(prompt.removesuffix("\n").encode(errors="replace") + b"\n")


def _relay(pipe: IO[bytes], output: IO[bytes]) -> bytes:
    kept = bytearray()
    with pipe:
        while piece := os.read(pipe.fileno(), 65536):
            output.write(piece)
            output.flush()
            kept += piece[: _RECORDED_BYTES - len(kept)]
    return bytes(kept)
