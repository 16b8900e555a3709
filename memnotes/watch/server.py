"""The watcher's socket. Each client gets a thread, so that a slow one cannot block the watcher."""

from __future__ import annotations

import marshal
import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from memnotes.watch import wire
from memnotes.watch.caller import Request

_CLIENT_SECONDS = 10
_MOST_CLIENTS = 128
_BEAT_SECONDS = 0.2
# A watcher that uses less processor time than this in a beat is stuck, and sends no sign of life.
_WORKING_SECONDS = 0.008
# This is read at the start: after an upgrade, the files on disk are no longer the code that runs.
_HEADER = wire.header()


class Call:
    """A request that waits for its turn."""

    def __init__(self, request: Request, connection: socket.socket) -> None:
        self.request = request
        self.is_running = False
        self._connection = connection
        self._reply = b""
        self._finished = threading.Event()

    def is_abandoned(self) -> bool:
        """Say whether the client has left. It sends nothing more, so only its leaving is read."""
        return bool(select.select([self._connection], [], [], 0)[0])

    def finish(self, reply: bytes) -> None:
        """Set the reply. An empty one tells the client to answer by itself."""
        self._reply = reply
        self._finished.set()

    def wait_and_reply(self) -> None:
        """Send signs of life while the watcher makes progress, and then the reply."""
        worked = time.process_time()
        while not self._finished.wait(_BEAT_SECONDS):
            before, worked = worked, time.process_time()
            if worked - before > _WORKING_SECONDS:
                with suppress(OSError):
                    self._connection.send(wire.RUNNING if self.is_running else wire.QUEUED)
        self._connection.sendall(self._reply)


class Server:
    """Passes each valid request to `submit`, from a thread of its own."""

    def __init__(self, folder: str, submit: Callable[[Call], None]) -> None:
        assert sys.platform != "win32"
        self._submit = submit
        self._free_slots = threading.Semaphore(_MOST_CLIENTS)
        self._listener = socket.socket(socket.AF_UNIX)
        self._closed, self._closing = socket.socketpair()
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, wire.SOCKET_NAME))
        wire.at_socket(folder, self._listener.bind)
        os.chmod(os.path.join(folder, wire.SOCKET_NAME), 0o600)
        self._listener.listen(_MOST_CLIENTS)
        self._listener.setblocking(False)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._closing.close()

    def _accept(self) -> None:
        with self._listener, self._closed:
            while self._closed not in select.select([self._listener, self._closed], [], [])[0]:
                try:
                    connection, _ = self._listener.accept()
                except OSError:
                    time.sleep(_BEAT_SECONDS)  # Out of descriptors, perhaps.
                    continue
                if self._free_slots.acquire(blocking=False):
                    threading.Thread(target=self._serve, args=(connection,), daemon=True).start()
                else:
                    connection.close()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError, ValueError, TypeError, EOFError):
                connection.settimeout(_CLIENT_SECONDS)
                call = Call(_receive(connection), connection)
                self._submit(call)
                call.wait_and_reply()
        finally:
            self._free_slots.release()


def _receive(connection: socket.socket) -> Request:
    with connection.makefile("rb") as stream:
        if stream.readline(len(_HEADER)) != _HEADER:
            raise ValueError("the client is of another version")
        length = int.from_bytes(stream.read(4))
        if length > wire.MAX_REQUEST_BYTES:
            raise ValueError("the request is too long")
        return Request(*marshal.loads(stream.read(length)))
