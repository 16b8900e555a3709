"""Running a command inside the watcher as if in the caller's own process."""

from __future__ import annotations

import io
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from memnotes.watch import wire

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

# The command line: it takes the arguments and returns the exit status.
Run = Callable[[Sequence[str]], int]
# A stream of the caller's: whether it is a terminal, its encoding, and its error handler.
Stream = tuple[bool, str, str]
# What was written, in order, each piece with its file descriptor.
Output = list[tuple[int, bytes]]

_PIPE: Stream = (False, "utf-8", "replace")
_written: Output = []


class Request(NamedTuple):
    """A caller's command and surroundings. `stdin` is None until the command asks for it."""

    arguments: Sequence[str]
    folder: str
    environment: Mapping[str, str]
    streams: Sequence[Stream] = (_PIPE, _PIPE, _PIPE)
    stdin: bytes | None = None


class NeedsInput(BaseException):
    """The command read standard input, which the caller has not sent yet.

    It is no Exception, so that the command's own handlers let it through.
    """


def run_as_caller(run: Run, request: Request) -> tuple[int, Output]:
    """Run a command, and return its exit status and its output.

    This changes the whole process's folder, variables and streams, so only one may run at a time.
    """
    is_terminal, encoding, errors = request.streams[0]
    stdin = io.TextIOWrapper(
        io.BufferedReader(_Input(request.stdin, is_terminal)), encoding, errors
    )
    own_stdin, sys.stdin = sys.stdin, stdin
    try:
        with (
            chdir(request.folder),
            _environment(request.environment),
            redirect_stdout(_recorder(1, request.streams[1])),
            redirect_stderr(_recorder(2, request.streams[2])),
        ):
            return run(request.arguments), _written.copy()
    finally:
        sys.stdin = own_stdin
        _written.clear()


def forwarded_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ if wire.is_forwarded(name)}


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    own = forwarded_environment()
    try:
        _set_environment(variables)
        yield
    finally:
        _set_environment(own)


def _set_environment(variables: Mapping[str, str]) -> None:
    for name in forwarded_environment().keys() - variables.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in variables.items() if wire.is_forwarded(name)})
    if sys.platform != "win32":
        time.tzset()


@cache
def _recorder(descriptor: int, stream: Stream) -> io.TextIOWrapper:
    """Return a recording stream. It is reused, since click keeps each stream that it writes to."""
    is_terminal, encoding, errors = stream
    return io.TextIOWrapper(
        _Recorder(descriptor, is_terminal), encoding, errors, write_through=True
    )


class _Recorder(io.BytesIO):
    def __init__(self, descriptor: int, is_terminal: bool) -> None:
        self._descriptor = descriptor
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, data: ReadableBuffer, /) -> int:
        piece = bytes(data)
        _written.append((self._descriptor, piece))
        return len(piece)


class _Input(io.RawIOBase):
    name = "<stdin>"

    def __init__(self, data: bytes | None, is_terminal: bool) -> None:
        self._data = None if data is None else io.BytesIO(data)
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        if self._data is None:
            raise NeedsInput
        return self._data.readinto(buffer)
