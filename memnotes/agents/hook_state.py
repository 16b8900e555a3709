"""What an agent's conversation already has in its window. It is kept in the cache, as ids with no text."""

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
    """

    def __init__(self, vault: str, session: str) -> None:
        # The id is the host's text, so it names a folder only through a checksum.
        name = os.path.basename(places.cache_folder(session.encode(errors="replace").decode()))
        self.folder = os.path.join(places.cache_folder(vault), "hooks", name)

    def held(self) -> set[str]:
        """What a context should leave out."""
        return {*self._read("given"), *self.own()}

    def own(self) -> list[str]:
        return self._read("own")

    def add_given(self, keys: Iterable[str]) -> None:
        if lines := "".join(f"{key}\n" for key in keys):
            with open(self._file("given"), "a", encoding="utf-8") as file:
                file.write(lines)

    def set_own(self, ids: Iterable[str]) -> None:
        """The conversation itself, or after a compaction those of its turns that came later."""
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
        """After a compaction or a clear, everything may be given again."""
        self._write("emptied", [str(moment)])
        for name in ("given", "own", "unbriefed"):
            self._write(name, [])

    def forget_given(self) -> None:
        self._write("given", [])

    def mark_captured(self) -> None:
        self._write("captured", [str(time.time())])

    def mark_briefed(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.folder, "unbriefed"))

    def make(self) -> str:
        os.makedirs(os.path.dirname(os.path.dirname(self.folder)), mode=0o700, exist_ok=True)
        os.makedirs(self.folder, exist_ok=True)
        return self.folder

    def prune_others(self) -> None:
        """Hosts do not always report the end of a conversation, and one that ended may be resumed."""
        import shutil

        with suppress(OSError), os.scandir(os.path.dirname(self.folder)) as entries:
            newest_first = sorted(
                ((entry.stat().st_mtime, entry.path) for entry in entries), reverse=True
            )
            for place, (used, folder) in enumerate(newest_first):
                is_stale = place >= _MOST_CONVERSATIONS or used < time.time() - _KEPT_DAYS * 86400
                if is_stale and folder != self.folder:
                    shutil.rmtree(folder, ignore_errors=True)

    def _moment(self, name: str) -> float:
        with suppress(ValueError, IndexError):
            return float(self._read(name)[0])
        return 0.0

    def _file(self, name: str) -> str:
        return os.path.join(self.make(), name)

    def _read(self, name: str) -> list[str]:
        try:
            with open(os.path.join(self.folder, name), encoding="utf-8", errors="replace") as file:
                return file.read().splitlines()
        except OSError:
            return []

    def _write(self, name: str, lines: Iterable[str]) -> None:
        staged = self._file(f"{name}.{os.getpid()}")
        with open(staged, "w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
        os.replace(staged, self._file(name))
