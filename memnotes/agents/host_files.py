"""Changing another program's settings file, keeping a backup, its layout and its permissions."""

from __future__ import annotations

import difflib
import json
import os
import re
import stat
import tempfile
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memnotes import places
from memnotes.errors import ConflictError, SettingsError

Table = MutableMapping[str, Any]
_BOM = "\ufeff"


class Change(NamedTuple):
    """A file's content before and after. `old` is None for a file that does not exist yet."""

    path: str
    old: bytes | None
    new: bytes

    def preview(self) -> str:
        """Return a diff, without the lines around a change, since these files hold keys."""
        old, new = (content.decode().splitlines() for content in (self.old or b"", self.new))
        return "\n".join(difflib.unified_diff(old, new, self.path, self.path, n=0, lineterm=""))

    def apply(self) -> str | None:
        """Write the file, or a symlink's target, and return the backup's path if there is one."""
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
                    f"{self.path} changed while memnotes was working on it; try again",
                    path=self.path,
                )
            backup = None if self.old is None else _back_up(self.path, self.old)
            if backup:
                _copy_access(target, staged)
            places.retry_while_open(os.replace, staged, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(staged)
        return backup


def plan_change(path: str, edit: Callable[[Table], None]) -> Change | None:
    """Return what `edit` would do to a JSON or TOML file, if anything. Raises SettingsError."""
    old = _content(path)
    try:
        text = (old or b"").decode()
        body = text.removeprefix(_BOM)
        new = _edit_toml(body, edit) if path.endswith(".toml") else _edit_json(body, edit)
    except (ValueError, TOMLKitError, RecursionError) as error:
        raise SettingsError(
            f"{path} cannot be parsed or edited ({error}); correct it and try again", path=path
        ) from error
    if new is None:
        return None
    if "\r\n" in body:
        new = re.sub(r"\r?\n", "\r\n", new)
    if text.startswith(_BOM):
        new = _BOM + new
    # An escaped lone surrogate in JSON goes back as the same escape.
    return Change(path, old, new.encode(errors="backslashreplace"))


def table_in(parent: Table, key: str) -> Table:
    """Return the table under a key, adding it if need be. Raises ValueError for any other value."""
    if key not in parent:
        parent[key] = {}
    table = parent[key]
    if not isinstance(table, MutableMapping):
        raise ValueError(f"{key} should hold named entries")
    return table


def _edit_json(text: str, edit: Callable[[Table], None]) -> str | None:
    source = text if text.strip() else "{}"
    before = json.loads(source, object_pairs_hook=_without_repeats)
    after = json.loads(source)
    if not isinstance(after, dict):
        raise ValueError("it should be a JSON object")
    edit(after)
    if after == before:
        return None
    first_indent = re.search(r'\n([ \t]+)"', text)
    indent = first_indent[1] if first_indent else "  "
    ending = "\n" if text.endswith("\n") or not text else ""
    return json.dumps(after, indent=indent, ensure_ascii=False, allow_nan=False) + ending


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
    """Write a backup that only its owner can read, without overwriting an earlier one."""
    backup = f"{path}.memnotes-backup"
    number = 1
    while os.path.lexists(backup):
        number += 1
        backup = f"{path}.memnotes-backup-{number}"
    with open(backup, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    return backup


def _copy_access(source: str, target: str) -> None:
    status = os.stat(source)
    os.chmod(target, stat.S_IMODE(status.st_mode))
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(target, status.st_uid, status.st_gid)
