"""Removing a secret from a thread when it is repeated without the words that gave it away.

"My password is hunter2x" is redacted by its wording. A later "hunter2x did not work" is not, and it
may come from another process. So the thread keeps a fingerprint of each secret. That is a keyed
hash, whose key stays on this machine, outside the vault: the vault alone does not even allow a
guess to be checked.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

from memnotes import places
from memnotes.model import Turn
from memnotes.text.redact import MARK, Redactor
from memnotes.threads.storage import new_turn

FINGERPRINT_ROLE = "fingerprint"

_KEY_FILE = "fingerprint-key"
_KEY_BYTES = 32
_HASH_BYTES = 10
_MOST_SECRETS = 200
_FINGERPRINT = re.compile(f"([0-9a-f]{{{2 * _HASH_BYTES}}})([0-9a-f]{{2}})")
_WORD = re.compile(r"\S{6,}")
# A secret starts a word, or follows punctuation or an escaped line break.
_POSSIBLE_START = re.compile(r"(?<![A-Za-z0-9])|(?=[^A-Za-z0-9])|(?<=\\[nrt])|(?<=^-\w)")


class KnownSecrets:
    """The secrets that were removed from one thread. `count` is the number of echoes removed."""

    def __init__(self, turns: Iterable[Turn], patterns: Sequence[str]) -> None:
        self.count = 0
        self._redactor = Redactor(patterns)
        self._lengths: dict[bytes, int] = {}
        self._unsaved: list[str] = []
        for turn in turns:
            if turn.role == FINGERPRINT_ROLE:
                for digest, masked_length in _FINGERPRINT.findall(turn.text):
                    self._add_fingerprint(bytes.fromhex(digest), int(masked_length, 16))

    def also_removed_by(self, clean: Callable[[str], str]) -> Callable[[str], str]:
        """Return `clean`, extended to learn the secrets in each text and to remove known ones."""

        def clean_with_echoes(text: str) -> str:
            cleaned = clean(text)
            if MARK in cleaned:
                for secret in sorted(self._redactor.values_in(text)):
                    self._learn(secret)
            return _WORD.sub(self._without_echoes, cleaned) if self._lengths else cleaned

        return clean_with_echoes

    def new_turns(self) -> list[Turn]:
        """Return the turn that stores the fingerprints learned here, if there are any."""
        return [new_turn(FINGERPRINT_ROLE, "\n".join(self._unsaved))] if self._unsaved else []

    def _learn(self, secret: str) -> None:
        digest = self._hash(secret)
        if digest not in self._lengths and len(secret) < 256:
            masked_length = len(secret) ^ self._length_mask(digest)
            self._add_fingerprint(digest, masked_length)
            self._unsaved.append(f"{digest.hex()}{masked_length:02x}")

    def _add_fingerprint(self, digest: bytes, masked_length: int) -> None:
        self._lengths[digest] = masked_length ^ self._length_mask(digest)
        if len(self._lengths) > _MOST_SECRETS:
            del self._lengths[next(iter(self._lengths))]
        self._longest_first = sorted(set(self._lengths.values()) - {0}, reverse=True)

    def _without_echoes(self, match: re.Match[str]) -> str:
        word = match[0]
        if word.isalpha():  # No secret that is learned consists of letters alone.
            return word
        kept, position = [], 0
        for boundary in _POSSIBLE_START.finditer(word):
            start = boundary.start()
            if start >= position and (length := self._secret_length(word, start)):
                kept.append(word[position:start])
                position = start + length
                self.count += 1
        return MARK.join([*kept, word[position:]])

    def _secret_length(self, word: str, start: int) -> int:
        """Return the length of the known secret that starts here, or 0."""
        for length in self._longest_first:
            end = start + length
            if end <= len(word) and self._hash(word[start:end]) in self._lengths:
                return length
        return 0

    def _hash(self, text: str) -> bytes:
        data = text.encode(errors="replace")
        return hashlib.blake2b(data, key=self._key, digest_size=_HASH_BYTES).digest()

    def _length_mask(self, digest: bytes) -> int:
        """Return the byte that hides a secret's length from anyone without the key."""
        return hashlib.blake2b(digest, key=self._key, person=b"length").digest()[0]

    @cached_property
    def _key(self) -> bytes:
        return _machine_key(places.state_file(_KEY_FILE))


@cache
def _machine_key(path: str) -> bytes:
    """Read this machine's key, or make it. If it cannot be saved, it lasts for this process."""
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
        # Of two processes that both add a key, both then read the one that came first.
        with open(os.open(path, flags, 0o600), "r+b", buffering=0) as file:
            if os.fstat(file.fileno()).st_size < _KEY_BYTES:
                file.write(os.urandom(_KEY_BYTES))
            file.seek(0)
            return file.read(_KEY_BYTES)
    except OSError:
        return os.urandom(_KEY_BYTES)
