"""The `command` back end: a program that reads a prompt on standard input and prints a reply."""

from __future__ import annotations

import codecs
import os
import queue
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO

from memnotes.errors import LLMAccessError, LLMError
from memnotes.llm.plain import ACCESS_DENIED, PlainTextBackend
from memnotes.llm.replies import quotable
from memnotes.text.safe import printable

MAX_OUTPUT_BYTES = 2_000_000
_KEPT_ERROR_BYTES = 4000
_POLL_SECONDS = 0.5


class CommandBackend(PlainTextBackend):
    """Runs the program of the command setting once for each prompt."""

    kind = "command"

    def _ask(self, prompt: str, on_text: Callable[[str], None]) -> str:
        data = prompt.encode(errors="replace")
        program = _Program(self._arguments(), data, self._settings.llm_timeout)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        pieces = []
        try:
            for chunk in program.output():
                pieces.append(decoder.decode(chunk))
                on_text(pieces[-1])
            status = program.wait()
        except BaseException:
            program.kill()
            raise
        finally:
            self._count(len(data), program.received)
        text = "".join(pieces)
        if status:
            complaint = program.error_output().strip() or text.strip() or "it printed nothing"
            lines = complaint.splitlines()
            failure = LLMAccessError if ACCESS_DENIED.search(" ".join(lines[-3:])) else LLMError
            raise failure(f"{program.name} failed with status {status} ({quotable(lines[-1])})")
        return text

    def _arguments(self) -> list[str]:
        try:
            words = shlex.split(self._settings.command, posix=sys.platform != "win32")
        except ValueError as error:
            raise LLMAccessError(
                f"cannot read the command setting ({error}); correct its quotes"
            ) from None
        if not words:
            raise LLMAccessError(
                'no command is set; set one, for example: memnotes config command "llm -m MODEL"'
            )
        if sys.platform == "win32":
            words = [word.strip("\"'") for word in words]
        program = os.path.expanduser(words[0])
        return [shutil.which(program) or program, *words[1:]]


class _Program:
    """One run of a program. Each pipe has a thread, so that a full pipe cannot block the run."""

    def __init__(self, arguments: Sequence[str], prompt: bytes, seconds: int) -> None:
        self.name = quotable(os.path.basename(arguments[0]))
        self.received = 0
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._errors = b""
        # An agent that we start must not fire memnotes hooks, or it would feed on its own prompt.
        environment = {**os.environ, "MEMNOTES_OFF": "1"}
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                arguments,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise LLMAccessError(
                f"cannot run {self.name}: {cause}; correct the command setting"
            ) from None
        _in_background(_feed, self._process.stdin, prompt)
        _in_background(self._read_output, self._process.stdout)
        self._error_reader = _in_background(self._read_errors, self._process.stderr)

    def output(self) -> Iterator[bytes]:
        while self._time_left():
            has_ended = self._process.poll() is not None
            try:
                chunk = self._chunks.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if has_ended:  # Something that it left running still holds the pipe.
                    return
                continue
            if not chunk:
                return
            self.received += len(chunk)
            if self.received > MAX_OUTPUT_BYTES:
                raise LLMError(
                    f"{self.name} printed over {MAX_OUTPUT_BYTES // 10**6} MB, and was stopped"
                )
            yield chunk
        raise self._too_slow()

    def wait(self) -> int:
        try:
            return self._process.wait(self._time_left())
        except subprocess.TimeoutExpired:
            raise self._too_slow() from None

    def error_output(self) -> str:
        self._error_reader.join(_POLL_SECONDS)
        return printable(self._errors.decode(errors="replace"))

    def kill(self) -> None:
        """Kill the program, and every process that it started."""
        with suppress(OSError):
            if sys.platform == "win32":
                subprocess.run(
                    ["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True
                )
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def _time_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def _too_slow(self) -> LLMError:
        return LLMError(
            f"{self.name} did not finish in {self._seconds} s; raise the llm_timeout setting"
        )

    def _read_output(self, pipe: IO[bytes]) -> None:
        size = 0
        with pipe:
            while size <= MAX_OUTPUT_BYTES and (chunk := pipe.read(65536)):
                size += len(chunk)
                self._chunks.put(chunk)
        self._chunks.put(b"")

    def _read_errors(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(65536):
                self._errors = (self._errors + chunk)[-_KEPT_ERROR_BYTES:]


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _feed(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with suppress(OSError), pipe:
        while rest:
            rest = rest[pipe.write(rest) :]
