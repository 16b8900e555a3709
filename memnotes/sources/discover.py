"""Finds histories in the places where other tools keep them."""

from __future__ import annotations

import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memnotes.sources.archives import EXPORT_FILE
from memnotes.sources.walk import AIDER_HISTORY, find_files

_EXPORT_KEY = re.compile(rb'"(mapping)"\s*:\s*\{|"chat_messages"\s*:\s*\[')
_PEEK_BYTES = 64 * 1024


@dataclass(frozen=True)
class History:
    """A place that holds a tool's history, with the number of its files and their bytes."""

    tool: str
    path: Path
    files: int
    size: int


def discover() -> list[History]:
    """List the places that hold at least one file. Claude Code's covers its memory folders too."""
    histories = (_measure(tool, path) for tool, path in _places())
    return [history for history in histories if history.files]


def _places() -> Iterator[tuple[str, Path]]:
    home = Path.home()
    claude = _setting("CLAUDE_CONFIG_DIR", home / ".claude")
    codex = _setting("CODEX_HOME", home / ".codex")
    yield "claude-code", claude / "projects"
    if moved := _moved_memory(claude):
        yield "claude-auto-memory", moved
    yield "codex", codex / "sessions"
    yield "codex", codex / "archived_sessions"
    yield "gemini-cli", _setting("GEMINI_CLI_HOME", home) / ".gemini" / "tmp"
    opencode = _setting("XDG_DATA_HOME", home / ".local" / "share") / "opencode"
    for database in sorted(opencode.glob("opencode*.db")):
        yield "opencode", database
    yield "copilot", _setting("COPILOT_HOME", home / ".copilot") / "session-state"
    yield "aider", Path.cwd() / AIDER_HISTORY
    yield from _exports(home / "Downloads")


def _setting(variable: str, usual: Path) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or usual))


def _measure(tool: str, path: Path) -> History:
    sizes = []
    for found in find_files([path]):
        if isinstance(found, Path):
            # Agents delete old sessions while we look.
            with suppress(OSError):
                sizes.append(found.stat().st_size)
    return History(tool, path, len(sizes), sum(sizes))


def _moved_memory(claude: Path) -> Path | None:
    """Find Claude Code's memory folder, if its settings have moved it."""
    try:
        settings = json.loads((claude / "settings.json").read_bytes())
        folder = Path(settings["autoMemoryDirectory"]).expanduser()
        return folder if folder.is_absolute() and (folder / "MEMORY.md").is_file() else None
    except (OSError, ValueError, LookupError, TypeError, RuntimeError):
        return None


def _exports(downloads: Path) -> Iterator[tuple[str, Path]]:
    try:
        paths = sorted([*downloads.glob("*.zip"), *downloads.glob("conversations*.json")])
        paths += sorted(downloads.glob("*/conversations*.json"))
    except OSError:
        return
    for path in paths:
        if key := _EXPORT_KEY.search(_peek(path)):
            yield "chatgpt" if key[1] else "claude-ai", path


def _peek(path: Path) -> bytes:
    """Read the start of an export's conversations. Any other file gives nothing."""
    try:
        if not path.is_file():
            return b""
        if path.suffix == ".json":
            with path.open("rb") as file:
                return file.read(_PEEK_BYTES)
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            wanted = [name for name in names if EXPORT_FILE.fullmatch(name.rpartition("/")[2])]
            with archive.open(min(wanted)) as member:
                return member.read(_PEEK_BYTES)
    except Exception:  # noqa: BLE001 - a download can be broken in any way
        return b""
