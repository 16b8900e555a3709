"""Changing another program's settings file, with a backup, and with its layout, links and permissions kept."""

from __future__ import annotations

import difflib
import json
import os
import re
import stat
import tempfile
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memnotes.errors import ConflictError, SettingsError

Table = MutableMapping[str, Any]
_BOM = "\ufeff"


class Change(NamedTuple):
    """`old` is None for a file that does not exist yet."""

    path: str
    old: bytes | None
    new: bytes

    def preview(self) -> str:
        """Without the lines around a change, since these files hold keys."""
        old, new = (content.decode().splitlines() for content in (self.old or b"", self.new))
        return "\n".join(difflib.unified_diff(old, new, self.path, self.path, n=0, lineterm=""))

    def apply(self) -> str | None:
        """Returns the backup's path. A symlink stays one: the file it leads to is replaced."""
        target = os.path.realpath(self.path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        descriptor, staged = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".memnotes-")
        try:
            with open(descriptor, "wb") as file:
                file.write(self.new)
                file.flush()
                os.fsync(descriptor)
            if _content(self.path) != self.old:
                raise ConflictError(
                    f"{self.path} changed while memnotes was working on it; try again"
                )
            backup = None if self.old is None else _back_up(self.path, self.old)
            if backup:
                _copy_access(target, staged)
            os.replace(staged, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(staged)
        return backup


def plan_change(path: str, edit: Callable[[Table], None]) -> Change | None:
    """What `edit` would do to a JSON or TOML file, or None if nothing. Raises SettingsError."""
    old = _content(path)
    try:
        text = (old or b"").decode()
        body = text.removeprefix(_BOM)
        new = (_edit_toml if path.endswith(".toml") else _edit_json)(body, edit)
    except (ValueError, TOMLKitError, RecursionError) as error:
        raise SettingsError(
            f"{path} cannot be parsed or edited ({error}); correct it and try again", path=path
        ) from error
    if new is None:
        return None
    if "\r\n" in body:
        new = re.sub(r"\r?\n", "\r\n", new)
    # An escaped lone surrogate in JSON goes back as the same escape.
    return Change(
        path, old, (text[: len(text) - len(body)] + new).encode(errors="backslashreplace")
    )


def table_in(parent: Table, key: str) -> Table:
    """The table under a key, made if there is none. Raises ValueError if something else is there."""
    if key not in parent:
        parent[key] = {}
    table = parent[key]
    if not isinstance(table, MutableMapping):
        raise ValueError(f"{key} should hold named entries")
    return table


def _edit_json(text: str, edit: Callable[[Table], None]) -> str | None:
    before, after = (
        json.loads(text if text.strip() else "{}", object_pairs_hook=_without_repeats)
        for _ in range(2)
    )
    if not isinstance(after, dict):
        raise ValueError("it should be a JSON object")
    edit(after)
    if after == before:
        return None
    indent = re.search(r'\n([ \t]+)"', text)
    ending = "\n" if text.endswith("\n") or not text else ""
    return (
        json.dumps(after, indent=indent[1] if indent else 2, ensure_ascii=False, allow_nan=False)
        + ending
    )


def _edit_toml(text: str, edit: Callable[[Table], None]) -> str | None:
    document = tomlkit.parse(text)
    before = document.unwrap()
    edit(document)
    new = tomlkit.dumps(document)
    if tomlkit.parse(new).unwrap() != document.unwrap():
        raise ValueError("write its dotted keys as [tables]")
    return None if document.unwrap() == before else new


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("a key is given twice, and one would be lost")
    return table


def _content(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _back_up(path: str, content: bytes) -> str:
    """Only its owner can read it, and an earlier backup is never overwritten."""
    names = (f"{path}.memnotes-backup{f'-{number}' if number > 1 else ''}" for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with open(backup, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    return backup


def _copy_access(source: str, target: str) -> None:
    status = os.stat(source)
    os.chmod(target, stat.S_IMODE(status.st_mode))
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(target, status.st_uid, status.st_gid)
