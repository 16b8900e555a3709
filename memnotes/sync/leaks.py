"""Finding likely secrets in what git is about to record or send. Only place and kind are told."""

from __future__ import annotations

import hmac
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memnotes import places
from memnotes.errors import SyncError, WriteError
from memnotes.sync.git.repository import Repository, changed_paths
from memnotes.text.encoding import decode, unix_lines
from memnotes.text.redact import Redactor
from memnotes.vault import names
from memnotes.vault.files import MAX_TRANSCRIPT_BYTES

# Like git, take a file for binary if it has a NUL this early.
_BINARY_TEST_CHARS = 8000
# The first line of a private key is the same for all, so a few more are needed to tell two apart.
_LINES_OF_A_BLOCK = 4


class Secret(NamedTuple):
    """A likely secret in a text. `context` is its line, by which it is known again."""

    line: int
    kind: str
    context: str


class Leak(NamedTuple):
    """Where in git a likely secret is, and of what kind."""

    place: str
    kind: str

    def __str__(self) -> str:
        return f"{self.place} ({self.kind})"


class SecretsError(SyncError):
    """A sync stopped over likely secrets. `leaks` has them all, as the message names only a few."""

    leaks: Sequence[Leak] = ()


class Acceptances:
    """The findings that the last refused sync showed, and those that the user has accepted.

    They are kept as keyed hashes beside the user's settings, so that none of it is in the vault.
    """

    def __init__(self, vault_root: str) -> None:
        self._file = Path(places.state_file(f"secrets-{names.derived_id(vault_root)}.json"))
        self._key = os.urandom(16).hex()
        self._shown: set[str] = set()
        self._accepted: set[str] = set()
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._file.read_bytes())
            self._key = str(stored["key"])
            self._shown = set(map(str, stored["shown"]))
            self._accepted = set(map(str, stored["accepted"]))

    def covers(self, context: str) -> bool:
        return self._hash(context) in self._accepted

    def remember_shown(self, contexts: Iterable[str]) -> None:
        self._shown = set(map(self._hash, contexts))
        self._save()

    def accept_shown(self) -> None:
        if self._shown:
            self._accepted |= self._shown
            self._shown = set()
            self._save()

    def _hash(self, context: str) -> str:
        return hmac.digest(self._key.encode(), context.encode(errors="replace"), "sha256").hex()

    def _save(self) -> None:
        state = {"key": self._key, "shown": sorted(self._shown), "accepted": sorted(self._accepted)}
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.touch(mode=0o600)
            self._file.write_text(json.dumps(state), encoding="ascii")
        except OSError as error:
            raise WriteError(
                f"cannot write {self._file}: {error.strerror}; make it writable", path=self._file
            ) from error


def secrets_in(text: str, redactor: Redactor) -> Iterator[Secret]:
    found = redactor.find(text)
    lines = text.split("\n") if found else []
    for line, kind in found:
        extent = _LINES_OF_A_BLOCK if kind.startswith("private") else 1
        yield Secret(line, kind, "\n".join(lines[line - 1 : line - 1 + extent]).strip())


def find_leaks(
    git: Repository, redactor: Redactor, commit: str, known: str | None
) -> list[tuple[Leak, str]]:
    """Search the files, names and messages that `commit` has and the `known` commit lacks.

    Each leak comes with its line. A line that the known commit holds was let through before, and
    is not reported at each later edit.
    """
    excluded = [known] if known else []
    paths = {}
    for row in git.run("rev-list", "--objects", commit, "--not", *excluded, "--").split("\n"):
        name, _, path = row.partition(" ")
        if name:
            paths[name] = path
    found = list(dict.fromkeys(_leaks_in(git, redactor, paths)))
    if not (found and known):
        return found
    old = git.tree(known)
    changed = [path for path in changed_paths(old, git.tree(commit)) if path in old]
    earlier = {old[path].object: path for path in changed}
    allowed = {context for _, context in _leaks_in(git, redactor, earlier)}
    allowed.update(name for path in old for name in path.split("/"))
    return [(leak, context) for leak, context in found if context not in allowed]


def _leaks_in(
    git: Repository, redactor: Redactor, paths: dict[str, str]
) -> Iterator[tuple[Leak, str]]:
    """Search git's objects, which are given as their hashes with their paths."""
    for name, kind, data in git.objects(list(paths), MAX_TRANSCRIPT_BYTES):
        if kind == "tree":
            # Each entry is a mode, a name, a NUL and a hash in bytes.
            data = b"\n".join(re.findall(rb"(?s)\d+ ([^\0]+)\0.{%d}" % (len(name) // 2), data))
        elif kind == "commit":
            data = data.partition(b"\n\n")[2]
        text = unix_lines(decode(data).text)
        if "\0" in text[:_BINARY_TEST_CHARS]:
            continue
        for secret in secrets_in(text, redactor):
            path = redactor.clean(paths[name])
            place = {
                "blob": f"{path}:{secret.line}",
                "tree": f"a name in {path}/",
                "commit": f"the message of {name[:8]}",
            }[kind]
            yield Leak(place, secret.kind), secret.context
