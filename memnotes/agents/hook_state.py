"""What an agent's conversation already has in its window, kept in the cache as ids without text."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from memnotes import places

_KEPT_DAYS = 30
_MOST_CONVERSATIONS = 500


class Window:
    """One folder for a conversation, holding lists with an item on each line.

    The prompt hook writes `given`, and capture writes `own`, so neither waits for the other.
    If the cache cannot be written, nothing is recorded, and the hook may then repeat itself.
    """

    def __init__(self, vault: str, session: str) -> None:
        # The id is the host's text, so it names a folder only through a checksum.
        name = os.path.basename(places.cache_folder(session.encode(errors="replace").decode()))
        self._vault = vault
        self.folder = os.path.join(places.cache_folder(vault), "hooks", name)

    def held(self) -> set[str]:
        """Return the keys and ids that a context should leave out."""
        return {*self._read("given"), *self.own()}

    def own(self) -> list[str]:
        return self._read("own")

    def add_given(self, keys: Iterable[str]) -> None:
        lines = "".join(f"{key}\n" for key in keys)
        if lines:
            with suppress(OSError), open(self._file("given"), "a", encoding="utf-8") as file:
                file.write(lines)

    def set_own(self, ids: Iterable[str]) -> None:
        """Record the conversation's own id, or after a compaction the ids of its later turns."""
        self._write("own", dict.fromkeys(ids))

    @property
    def emptied_at(self) -> float | None:
        return self._moment("emptied") or None

    @property
    def captured_at(self) -> float:
        return self._moment("captured")

    @property
    def needs_briefing(self) -> bool:
        return os.path.exists(os.path.join(self.folder, "unbriefed"))

    def empty(self, moment: float) -> None:
        """Record a compaction or a clear, after which everything may be given again."""
        self._write("emptied", [str(moment)])
        for name in ("given", "own", "unbriefed"):
            self._write(name, [])

    def forget_given(self) -> None:
        self._write("given", [])

    def mark_captured(self) -> None:
        self._write("captured", [str(time.time())])

    def mark_briefed(self) -> None:
        with suppress(OSError):
            os.unlink(os.path.join(self.folder, "unbriefed"))

    def make(self) -> str:
        """Return a folder for capture to lock: the conversation's own, or else the vault."""
        try:
            self._make_folder()
        except OSError:
            return self._vault
        return self.folder

    def prune_others(self) -> None:
        """Delete old conversations' folders.

        This goes by age, as hosts do not always report an end, and a conversation may be resumed.
        """
        import shutil

        oldest_kept = time.time() - _KEPT_DAYS * 86400
        with suppress(OSError), os.scandir(os.path.dirname(self.folder)) as entries:
            last_uses = [(entry.stat().st_mtime, entry.path) for entry in entries]
            for place, (used, folder) in enumerate(sorted(last_uses, reverse=True)):
                is_stale = place >= _MOST_CONVERSATIONS or used < oldest_kept
                if is_stale and folder != self.folder:
                    shutil.rmtree(folder, ignore_errors=True)

    def _make_folder(self) -> None:
        os.makedirs(places.cache_folder(self._vault), mode=0o700, exist_ok=True)
        os.makedirs(self.folder, exist_ok=True)

    def _moment(self, name: str) -> float:
        with suppress(ValueError, IndexError):
            return float(self._read(name)[0])
        return 0.0

    def _file(self, name: str) -> str:
        self._make_folder()
        return os.path.join(self.folder, name)

    def _read(self, name: str) -> list[str]:
        try:
            with open(os.path.join(self.folder, name), encoding="utf-8", errors="replace") as file:
                return file.read().splitlines()
        except OSError:
            return []

    def _write(self, name: str, lines: Iterable[str]) -> None:
        with suppress(OSError):
            staged = self._file(f"{name}.{os.getpid()}")
            with open(staged, "w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
            places.retry_while_open(os.replace, staged, self._file(name))
