"""What makes a process the one watcher of a vault: the lock, the status file and the socket."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO

from memnotes.errors import VaultError
from memnotes.vault.lock import lock_folder
from memnotes.watch import control, wire
from memnotes.watch.changes import identity
from memnotes.watch.server import Call, Server

# Long enough for a watcher that is stopping to let go.
_LOCK_SECONDS = 0.5


class Ownership:
    """A watcher's claim to its vault.

    Its files are in the cache, which may be deleted at any time, so each update calls `hold` again.
    """

    def __init__(self, root: str, submit: Callable[[Call], None]) -> None:
        self.folder = wire.watcher_folder(root)
        self._root = root
        self._submit = submit
        self._held = ExitStack()
        self._status: IO[str] | None = None
        self._mode = control.STARTING
        self._files: dict[str, tuple[int, int] | None] = {}

    def is_intact(self) -> bool:
        unchanged = (identity(path) == known for path, known in self._files.items())
        return bool(self._files) and all(unchanged)

    def hold(self) -> None:
        """Claim the vault, or renew the claim. Raises VaultError if another watcher has it."""
        if self.is_intact():
            return
        self.leave()
        control.make_private(self.folder)
        try:
            self._held.enter_context(lock_folder(self.folder, _LOCK_SECONDS))
        except TimeoutError:
            other = control.watcher_status(self._root)
            which = f" (process {other.pid})" if other else ""
            raise VaultError(
                f"{self._root} already has a watcher{which}; end it with: memnotes watch --stop"
            ) from None
        if sys.platform != "win32":
            self._held.callback(Server(self.folder, self._submit).close)
            self._remember(os.path.join(self.folder, wire.SOCKET_NAME))
        self._publish()

    def announce(self, mode: str) -> None:
        if mode != self._mode:
            self._mode = mode
            self._publish()

    def leave(self) -> None:
        """Give up the claim. Files that another watcher has replaced are left alone."""
        for path, known in self._files.items():
            if identity(path) == known:
                with suppress(OSError):
                    os.unlink(path)
        self._files = {}
        self._held.close()
        if self._status:
            self._status.close()

    def _publish(self) -> None:
        old = self._status
        self._status = control.publish_status(self.folder, self._mode)
        self._remember(control.status_file(self.folder))
        if old:
            old.close()

    def _remember(self, path: str) -> None:
        self._files[path] = identity(path) or (0, 0)
