"""Likely secrets in what git is about to record or send. Only their place and kind are ever told."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memnotes.sync.git.repository import Repository, changed_paths
from memnotes.text.encoding import decode, unix_lines
from memnotes.text.redact import Redactor
from memnotes.vault.files import MAX_TRANSCRIPT_BYTES


class Leak(NamedTuple):
    place: str
    kind: str


def find_leaks(
    git: Repository, redactor: Redactor, commit: str, known: Sequence[str]
) -> list[Leak]:
    """In every file, name and message of `commit` and its ancestors that the `known` commits do not have.

    A line that a known commit already holds was let through before, and is not reported at each later edit.
    """
    rows = git.run("rev-list", "--objects", commit, "--not", *known, "--").split("\n")
    paths = {name: path for name, _, path in (row.partition(" ") for row in rows if row)}
    found = list(_secrets(git, redactor, paths))
    if not found:
        return []
    tree = git.tree(commit)
    earlier: dict[str, str] = {}
    for old_commit in known:
        old = git.tree(old_commit)
        earlier |= {old[path].object: path for path in changed_paths(old, tree) if path in old}
    allowed = {words for _, words in _secrets(git, redactor, earlier)}
    allowed |= {
        part for old_commit in known for path in git.tree(old_commit) for part in path.split("/")
    }
    return list(dict.fromkeys(leak for leak, words in found if words not in allowed))


def _secrets(
    git: Repository, redactor: Redactor, paths: dict[str, str]
) -> Iterator[tuple[Leak, str]]:
    """Each with the text around it."""
    for name, kind, data in git.objects(list(paths), MAX_TRANSCRIPT_BYTES):
        if kind == "tree":
            data = b"\n".join(re.findall(rb"(?s)\d+ ([^\0]+)\0.{%d}" % (len(name) // 2), data))
        elif kind == "commit":
            data = data.partition(b"\n\n")[2]
        text = unix_lines(decode(data).text)
        secrets = [] if "\0" in text[:8000] else redactor.find(text)
        lines = text.split("\n") if secrets else []
        for line, what in secrets:
            path = redactor.clean(paths[name])
            places = {
                "blob": f"{path}:{line}",
                "tree": f"a name in {path}/",
                "commit": f"the message of {name[:8]}",
            }
            # The first line of a private key or block is the same for all.
            extent = 4 if what.startswith("private") else 1
            yield Leak(places[kind], what), "\n".join(lines[line - 1 : line - 1 + extent]).strip()
