"""Edits that are all worked out in memory before any file is written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from memnotes.errors import VaultError
from memnotes.text.encoding import Decoded, decode
from memnotes.text.safe import storable
from memnotes.vault.files import Vault


class PurgedText(NamedTuple):
    """Text that a purge destroys, and the file that holds it."""

    path: str
    text: str


class Edit(NamedTuple):
    """A file's bytes before and after a purge."""

    path: str
    old: bytes
    new: bytes


class Drafts:
    """The new texts of files, and a record of the words that they lose."""

    def __init__(self, vault: Vault) -> None:
        self.removed: list[PurgedText] = []
        self._vault = vault
        self._originals: dict[str, tuple[bytes, Decoded]] = {}
        self._texts: dict[str, str] = {}

    def __getitem__(self, path: str) -> str:
        if path not in self._texts:
            data = self._vault.read(path)
            decoded = _decode_keeping_stray_bytes(data)
            self._originals[path] = data, decoded
            self._texts[path] = decoded.text
        return self._texts[path]

    def __setitem__(self, path: str, text: str) -> None:
        self._texts[path] = text

    def record(self, path: str, *texts: str) -> None:
        self.removed += [PurgedText(path, storable(text).strip()) for text in texts if text.strip()]

    def edits(self) -> Iterator[Edit]:
        """Give the files that changed. Raises VaultError for one that would lose other bytes."""
        for path, (data, decoded) in sorted(self._originals.items()):
            if self._texts[path] == decoded.text:
                continue
            if _encode(decoded, decoded.text) != data:
                raise VaultError(
                    f"nothing was purged, as {path} holds damaged text that an edit would lose; "
                    "save it as UTF-8, and try again",
                    path=path,
                )
            yield Edit(path, data, _encode(decoded, self._texts[path]))


def _decode_keeping_stray_bytes(data: bytes) -> Decoded:
    decoded = decode(data)
    if decoded.encoding != "utf-8":
        return decoded
    return decoded._replace(text=data[len(decoded.mark) :].decode("utf-8", "surrogateescape"))


def _encode(decoded: Decoded, text: str) -> bytes:
    if decoded.encoding != "utf-8":
        return decoded.encode(text)
    return decoded.mark + text.encode("utf-8", "surrogateescape")
