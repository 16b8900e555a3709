"""The watcher's loop. One thread updates the index and answers, so no update ever sees a caller's environment."""

from __future__ import annotations

import marshal
import os
import select
import signal
import socket
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from memnotes.errors import MemnotesError, VaultError
from memnotes.index import store
from memnotes.vault.files import Vault
from memnotes.vault.lock import lock_folder
from memnotes.watch import control, wire
from memnotes.watch.caller import NeedsInput, Request, Run, forwarded_environment, run_as_caller
from memnotes.watch.changes import Changes, ObservedChanges
from memnotes.watch.ownership import Ownership
from memnotes.watch.server import Call

# An update waits for a pause in the events, but not for ever.
_PAUSE_SECONDS, _LONGEST_DELAY_SECONDS = 0.25, 3.0
_POLL_SECONDS = 2.0
# Polling a big vault takes at most about one part in this many of a processor.
_POLL_SHARE = 20
_RETRY_SECONDS = 1.0
# A few things give no event, such as moving a folder above the vault or the cache. Looking costs three stats.
_CHECK_SECONDS = 60.0
_WRONG_USAGE = 2


class _Stopped(BaseException):
    """Raised by a signal, so that even a long update ends at once, and is rolled back."""


def watch(root: str, run: Run, say: Callable[[str], None], *, poll: bool = False) -> None:
    """Keep a vault's index current and answer for it, until a signal comes. Call it in the main thread.

    `run` is the command line, and `say` takes messages for the user. Raises VaultError if there is a watcher already.
    """
    vault = Vault(root)
    os.environ.update(control.absolute_places())
    # Callers' folders become ours for a moment, and must not supply modules.
    sys.path[:] = map(os.path.abspath, sys.path)
    os.chdir(os.path.abspath(os.sep))
    watcher = _Watcher(vault, run, say, poll)
    try:
        with suppress(_Stopped), watcher.stopped_by_signals():
            watcher.start()
            watcher.loop()
    finally:
        watcher.close()


class _Watcher:
    def __init__(self, vault: Vault, run: Run, say: Callable[[str], None], poll: bool) -> None:
        self._vault, self._run, self._say = vault, run, say
        self._index = store.Index(vault)
        self._post = Ownership(vault.root, self._submit)
        self._calls: deque[Call] = deque()
        self._answering: Call | None = None
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._changes = Changes(vault) if poll else self._events()
        self._due: float | None = None
        self._overdue: float | None = None
        self._complaint = ""
        self._is_stopping = False

    @contextmanager
    def stopped_by_signals(self) -> Iterator[None]:
        def stop(*_: object) -> None:
            if not self._is_stopping:
                self._is_stopping = True
                raise _Stopped

        # A signal may land in another thread, which would leave this one asleep.
        signal.set_wakeup_fd(self._waker.fileno(), warn_on_full_buffer=False)
        for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number and (
                name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN
            ):  # As under nohup.
                signal.signal(number, stop)
        try:
            yield
        finally:
            self._is_stopping = True
            signal.set_wakeup_fd(-1)

    def start(self) -> None:
        self._post.hold()
        store.watched[self._vault.root] = self._changed_folders
        self._update()
        # One query loads every module, and the embedding model if that is on.
        self._reply_to(
            Request(
                ["--vault", self._vault.root, "context", "hello"],
                os.getcwd(),
                forwarded_environment(),
            )
        )
        self._tell(
            f"Watching {self._vault.root}{' by polling' if self._mode == control.POLLING else ''}."
        )
        self._post.announce(self._mode)

    def loop(self) -> None:
        while not self._is_stopping:
            wait = _CHECK_SECONDS if self._due is None else max(0, self._due - time.monotonic())
            sources = [self._woken.fileno(), *self._changes.descriptors()]
            if (
                self._woken.fileno()
                in select.select(sources, [], [], 0 if self._calls else wait)[0]
            ):
                self._woken.recv(4096)
            # Taken first: what is collected next then holds every edit made before this call.
            call = self._calls.popleft() if self._calls else None
            if self._changes.collect() or (self._due is None and not self._post.is_intact()):
                self._debounce()
            if call:
                self._answer(call)
            if self._due is not None and time.monotonic() >= self._due:
                self._update()
                with suppress(OSError):
                    self._post.announce(self._mode)

    def close(self) -> None:
        store.watched.pop(self._vault.root, None)
        self._changes.close()
        self._post.leave()

    @property
    def _mode(self) -> str:
        return control.POLLING if type(self._changes) is Changes else control.EVENTS

    def _events(self) -> Changes:
        if sys.platform != "linux":
            return ObservedChanges(self._vault, self._wake)
        from memnotes.watch.inotify import InotifyChanges

        return InotifyChanges(self._vault, self._post.folder)

    def _submit(self, call: Call) -> None:
        self._calls.append(call)
        self._wake()

    def _wake(self) -> None:
        with suppress(OSError):
            self._waker.send(b".")

    def _debounce(self) -> None:
        now = time.monotonic()
        self._overdue = self._overdue or now + _LONGEST_DELAY_SECONDS
        self._due = min(now + _PAUSE_SECONDS, self._overdue)

    def _changed_folders(self) -> frozenset[str] | None:
        # The index asks once it has its lock. If the client tired of that wait, a hook must not count as answered.
        if self._answering and self._answering.is_abandoned():
            raise VaultError(
                "another command kept the index busy, so the watcher's caller answered by itself"
            )
        return self._changes.folders()

    def _update(self) -> None:
        began = time.process_time()
        self._due = self._overdue = None
        try:
            self._post.hold()
        except OSError as error:  # The cache is full, or is being deleted at this moment.
            self._retry(f"cannot write in {self._post.folder}: {error.strerror}")
            return
        try:
            self._arm()
            self._refresh()
            self._complaint = ""
        except TimeoutError:
            self._retry()
        except Exception as error:  # noqa: BLE001 - Nothing in a vault may end its watcher.
            self._complain(
                str(error) if isinstance(error, MemnotesError) else f"the update failed: {error!r}"
            )
        if self._mode == control.POLLING:
            self._due = time.monotonic() + max(
                _POLL_SECONDS, min(60, _POLL_SHARE * (time.process_time() - began))
            )
        elif not os.path.isdir(self._vault.root):
            self._retry()

    def _arm(self) -> None:
        with suppress(
            VaultError
        ):  # The update reports it, and the watches are needed to see it put right.
            self._vault.reload()
        try:
            self._changes.arm()
        except OSError as error:
            self._changes.close()
            self._changes = Changes(self._vault)
            self._tell(f"warning: {error.strerror or error}; polling instead")

    def _refresh(self) -> None:
        """Raises TimeoutError if another command is using the index, since waiting would keep callers waiting."""
        os.makedirs(self._index.folder, exist_ok=True)
        with lock_folder(self._index.folder, 0, heartbeat=True):
            if self._index.read(lambda snapshot: snapshot.folder is not None):
                self._changes.settle()

    def _retry(self, complaint: str | None = None) -> None:
        self._due = time.monotonic() + _RETRY_SECONDS
        if complaint:
            self._complain(complaint)

    def _answer(self, call: Call) -> None:
        self._answering, call.is_running = call, True
        reply = b"" if call.is_abandoned() else self._reply_to(call.request)
        self._answering = None
        call.finish(reply)

    def _reply_to(self, request: Request) -> bytes:
        try:
            status, output = run_as_caller(self._run, request)
        except NeedsInput:
            return wire.NEEDS_INPUT
        except Exception as error:  # noqa: BLE001 - The client runs it again, and shows the failure in full.
            self._complain(f"could not answer a request: {type(error).__name__}")
            return b""
        # A usage message is wrapped to the width of the caller's terminal.
        return b"" if status == _WRONG_USAGE else wire.ANSWER + marshal.dumps((status, output))

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            self._tell(f"warning: {complaint}")

    def _tell(self, message: str) -> None:
        with suppress(OSError):  # The terminal or the pipe may be gone.
            self._say(message)
