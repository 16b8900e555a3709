"""The watcher's loop.

One thread both updates the index and answers, so no update runs in a caller's environment.
"""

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
_PAUSE_SECONDS = 0.25
_LONGEST_DELAY_SECONDS = 3.0
_POLL_SECONDS = 2.0
_LONGEST_POLL_SECONDS = 60.0
# Polling a big vault takes at most about one part in this many of a processor.
_POLL_SHARE = 20
_RETRY_SECONDS = 1.0
# Moving a folder above the vault or the cache gives no event, so the watcher looks now and then.
_CHECK_SECONDS = 60.0
_WRONG_USAGE = 2


class _Stopped(BaseException):
    """Raised by a signal, so that even a long update ends at once, and is rolled back."""


def watch(root: str, run: Run, say: Callable[[str], None], *, poll: bool = False) -> None:
    """Keep a vault's index current and answer for it, until a signal comes.

    Call it in the main thread. `run` is the command line, and `say` takes messages for the user.
    Raises VaultError if there is a watcher already.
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
        self._vault = vault
        self._run = run
        self._say = say
        self._index = store.Index(vault)
        self._ownership = Ownership(vault.root, self._submit)
        self._calls: deque[Call] = deque()
        self._answering: Call | None = None
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._changes = Changes(vault) if poll else self._events()
        # When the next update starts, and the latest time to which events may put it off.
        self._due: float | None = None
        self._overdue: float | None = None
        self._last_warning = ""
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
            if number is None:
                continue
            is_under_nohup = name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if not is_under_nohup:
                signal.signal(number, stop)
        try:
            yield
        finally:
            self._is_stopping = True
            signal.set_wakeup_fd(-1)

    def start(self) -> None:
        self._ownership.hold()
        store.watched[self._vault.root] = self._changed_folders
        self._update()
        # One query loads every module, and the embedding model if that is on.
        arguments = ["--vault", self._vault.root, "context", "hello"]
        self._reply_to(Request(arguments, os.getcwd(), forwarded_environment()))
        how = " by polling" if self._mode == control.POLLING else ""
        self._tell(f"Watching {self._vault.root}{how}.")
        self._ownership.announce(self._mode)

    def loop(self) -> None:
        while not self._is_stopping:
            self._sleep()
            # The call is taken first, so that `collect` finds every edit that was made before it.
            call = self._calls.popleft() if self._calls else None
            if self._changes.collect() or (self._due is None and not self._ownership.is_intact()):
                self._schedule_update()
            if call:
                self._answer(call)
            if self._due is not None and time.monotonic() >= self._due:
                self._update()
                with suppress(OSError):
                    self._ownership.announce(self._mode)

    def close(self) -> None:
        store.watched.pop(self._vault.root, None)
        self._changes.close()
        self._ownership.leave()

    @property
    def _mode(self) -> str:
        return control.POLLING if type(self._changes) is Changes else control.EVENTS

    def _events(self) -> Changes:
        if sys.platform != "linux":
            return ObservedChanges(self._vault, self._wake)
        from memnotes.watch.inotify import InotifyChanges

        return InotifyChanges(self._vault, self._ownership.folder)

    def _sleep(self) -> None:
        """Wait for a call, an event, a signal, or the time of the next update."""
        if self._calls:
            seconds = 0.0
        elif self._due is None:
            seconds = _CHECK_SECONDS
        else:
            seconds = max(0, self._due - time.monotonic())
        sources = [self._woken.fileno(), *self._changes.descriptors()]
        readable, _, _ = select.select(sources, [], [], seconds)
        if self._woken.fileno() in readable:
            self._woken.recv(4096)

    def _submit(self, call: Call) -> None:
        self._calls.append(call)
        self._wake()

    def _wake(self) -> None:
        with suppress(OSError):
            self._waker.send(b".")

    def _schedule_update(self) -> None:
        now = time.monotonic()
        self._overdue = self._overdue or now + _LONGEST_DELAY_SECONDS
        self._due = min(now + _PAUSE_SECONDS, self._overdue)

    def _changed_folders(self) -> frozenset[str] | None:
        # The index calls this once it has its lock. If the client has left meanwhile, a hook must
        # not record its notes as given.
        if self._answering and self._answering.is_abandoned():
            raise VaultError(
                "another command kept the index busy, so the watcher's caller answered by itself"
            )
        return self._changes.folders()

    def _update(self) -> None:
        began = time.process_time()
        self._due = self._overdue = None
        try:
            self._ownership.hold()
        except OSError as error:  # The cache is full, or is being deleted at this moment.
            self._retry(f"cannot write in {self._ownership.folder}: {error.strerror}")
            return
        try:
            self._listen()
            self._refresh()
            self._last_warning = ""
        except TimeoutError:
            self._retry()
        except MemnotesError as error:
            self._warn(str(error))
        except Exception as error:  # noqa: BLE001 - Nothing in a vault may end its watcher.
            self._warn(f"the update failed: {error!r}")
        if self._mode == control.POLLING:
            pause = min(_LONGEST_POLL_SECONDS, _POLL_SHARE * (time.process_time() - began))
            self._due = time.monotonic() + max(_POLL_SECONDS, pause)
        elif not os.path.isdir(self._vault.root):
            self._retry()

    def _listen(self) -> None:
        # The update reports a bad memnotes.toml, and the watches are needed to see it corrected.
        with suppress(VaultError):
            self._vault.reload()
        try:
            self._changes.listen()
        except OSError as error:
            self._changes.close()
            self._changes = Changes(self._vault)
            self._tell(f"warning: {error.strerror or error}; polling instead")

    def _refresh(self) -> None:
        """Update the index. If it is in use, raise TimeoutError, as waiting would block callers."""
        os.makedirs(self._index.folder, exist_ok=True)
        with lock_folder(self._index.folder, 0, heartbeat=True):
            if self._index.read(lambda snapshot: snapshot.folder is not None):
                self._changes.mark_indexed()

    def _retry(self, warning: str | None = None) -> None:
        self._due = time.monotonic() + _RETRY_SECONDS
        if warning:
            self._warn(warning)

    def _answer(self, call: Call) -> None:
        self._answering = call
        call.is_running = True
        reply = b"" if call.is_abandoned() else self._reply_to(call.request)
        self._answering = None
        call.finish(reply)

    def _reply_to(self, request: Request) -> bytes:
        try:
            status, output = run_as_caller(self._run, request)
        except NeedsInput:
            return wire.NEEDS_INPUT
        except Exception as error:  # noqa: BLE001 - The client runs it again, and shows why.
            self._warn(f"could not answer a request: {type(error).__name__}")
            return b""
        # The client prints a usage message itself, wrapped to the width of its terminal.
        return b"" if status == _WRONG_USAGE else wire.ANSWER + marshal.dumps((status, output))

    def _warn(self, warning: str) -> None:
        if warning != self._last_warning:
            self._last_warning = warning
            self._tell(f"warning: {warning}")

    def _tell(self, message: str) -> None:
        with suppress(OSError):  # The terminal or the pipe may be gone.
            self._say(message)
