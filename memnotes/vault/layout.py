"""A vault's `memnotes.toml`: its format, its folders, and the settings that travel with it."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from memnotes.errors import VaultError
from memnotes.places import VAULT_MARKER
from memnotes.text.encoding import decode

FORMAT = 1
USUAL_FOLDERS = {
    "core": "core",
    "fact": "facts",
    "procedure": "procedures",
    "episode": "episodes",
    "session": "sessions",
    "transcript": "transcripts",
    "document": "documents",
    "note": "notes",
    "log": "log",
    "forgotten": "forgotten",
}
_MAX_BYTES = 1_000_000


class Layout(NamedTuple):
    """The settings of a vault.

    `folders` maps a note type, "log" or "forgotten" to a folder. `projects` maps an alias to the
    remotes and paths that it stands for.
    """

    folders: Mapping[str, str] = USUAL_FOLDERS
    budget: int = 2000
    pinned_share: float = 0.3
    ignore: tuple[str, ...] = ()
    projects: Mapping[str, tuple[str, ...]] = {}

    def role_of(self, path: str) -> str | None:
        for role, folder in self.folders.items():
            if path.startswith(folder + "/"):
                return role
        return None

    def unforgotten(self, path: str) -> str:
        """Return the path that a note had before it was moved below the forgotten folder."""
        return path.removeprefix(self.folders["forgotten"] + "/")


def read_layout(root: str) -> Layout:
    path = os.path.join(root, VAULT_MARKER)
    if not os.path.isfile(path):
        raise VaultError(
            f"{root} is not a vault; make it one with: memnotes init {root}", path=root
        )
    try:
        with open(path, "rb") as file:
            return parse_layout(file.read(_MAX_BYTES), path)
    except OSError as error:
        raise VaultError(
            f"cannot read {path}: {error.strerror}; check its permissions", path=path
        ) from error


@lru_cache(maxsize=4)  # Every query reads the file again, and it seldom changes.
def parse_layout(data: bytes, path: str) -> Layout:
    """Read the bytes of a `memnotes.toml`. `path` names the file in errors."""
    try:
        values = tomllib.loads(decode(data).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VaultError(
            f"{path} is not valid TOML ({error}); correct that line", path=path
        ) from error
    version = values.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise VaultError(
            f"{path} has vault format {version}, and this memnotes reads up to {FORMAT};"
            " upgrade memnotes",
            path=path,
        )
    try:
        _require(version == FORMAT, f"format must be {FORMAT}")
        return _layout(values)
    except ValueError as error:
        raise VaultError(f"{path}: {error}", path=path) from error


def _layout(values: Mapping[str, Any]) -> Layout:
    usual = Layout()
    budget = values.get("budget", usual.budget)
    share = values.get("pinned_share", usual.pinned_share)
    folders = values.get("folders", {})
    projects = values.get("projects", {})
    _require(isinstance(budget, int) and budget > 0, "budget must be a whole number above 0")
    _require(
        isinstance(share, int | float) and 0 <= share <= 1, "pinned_share must be between 0 and 1"
    )
    _require(
        isinstance(folders, dict) and isinstance(projects, dict),
        "folders and projects must be tables",
    )
    chosen = {role: _folder(folders.get(role, name)) for role, name in USUAL_FOLDERS.items()}
    _require(
        len(set(chosen.values())) == len(chosen), "each role under [folders] needs its own folder"
    )
    aliases = {name: _texts(places, f"projects.{name}") for name, places in projects.items()}
    return Layout(chosen, budget, share, _texts(values.get("ignore", []), "ignore"), aliases)


def _folder(name: Any) -> str:
    parts = str(name).rstrip("/").split("/")
    plain = all(part and part[0] != "." and "\\" not in part and ":" not in part for part in parts)
    _require(
        isinstance(name, str) and plain,
        f"the folder {name!r} must be a visible folder inside the vault",
    )
    return "/".join(parts)


def _texts(value: Any, name: str) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    _require(all(isinstance(item, str) for item in items), f"{name} must be a list of texts")
    return tuple(items)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise ValueError(message)
