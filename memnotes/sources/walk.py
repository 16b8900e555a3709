"""Finds the files to import under the paths that the user gave."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from memnotes.sources.records import Skipped

AIDER_HISTORY = ".aider.chat.history.md"
NOT_A_FILE = "it is not a regular file; name a file or a folder, or pipe the data to `-`"

_PASSED_OVER = {
    "subagents",
    "tool-results",
    "node_modules",
    "__pycache__",
    "__MACOSX",
    "CVS",
    "_darcs",
}
_CLAUDE_PROJECT = re.compile(r"-|[A-Za-z]--")


def find_files(paths: Iterable[Path]) -> Iterator[Path | Skipped]:
    """Yield each given file, and the files under each folder in sorted order."""
    entered: set[str] = set()
    for path in paths:
        try:
            if path.is_file():
                yield path
            elif path.is_dir():
                yield from _walk(path, entered)
            else:
                path.stat()
                yield Skipped(str(path), NOT_A_FILE, failed=True)
        except OSError as error:
            yield unreadable(str(path), error)


def unreadable(label: str, error: OSError) -> Skipped:
    """Say why a file or folder could not be opened."""
    if isinstance(error, FileNotFoundError):
        return Skipped(label, "there is no such file or folder; check the path", failed=True)
    return Skipped(
        label,
        f"it cannot be read ({error.strerror or error}); check its path and permissions",
        failed=True,
    )


def is_passed_over(name: str) -> bool:
    """Tell whether a name is hidden, or is that of a folder which holds no history."""
    return name in _PASSED_OVER or (name.startswith(".") and name != AIDER_HISTORY)


def is_claude_project(folder: Path) -> bool:
    """Recognise a project's folder, which Claude Code names after its path, with dashes."""
    parent = folder.parent
    return parent.name == "projects" and (
        parent.parent.name == ".claude" or bool(_CLAUDE_PROJECT.match(folder.name))
    )


def _walk(root: Path, entered: set[str]) -> Iterator[Path | Skipped]:
    # A stack, as folders can be nested deeper than Python recurses.
    stack = [_listing(root, entered, is_root=True)]
    while stack:
        found, is_folder = next(stack[-1], (None, False))
        if found is None:
            stack.pop()
        elif is_folder and isinstance(found, Path):
            stack.append(_listing(found, entered, is_root=False))
        else:
            yield found


def _listing(
    folder: Path, entered: set[str], is_root: bool
) -> Iterator[tuple[Path | Skipped, bool]]:
    """Yield each entry that counts, and whether it is a folder. No folder is listed twice."""
    real = os.path.realpath(folder)
    if real in entered:
        return
    entered.add(real)
    try:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError as error:
        yield unreadable(str(folder), error), False
        return
    if "memnotes.toml" in entries and not is_root:
        yield Skipped(str(folder), "it is a memnotes vault"), False
        return
    wanted = _history_names(folder.absolute())
    for name in sorted(entries):
        if is_passed_over(name) or (wanted and not wanted.fullmatch(name)):
            continue
        if any(twin in entries for twin in _better_twins(name)):
            reason = "its .jsonl or uncompressed twin is read instead"
            yield Skipped(str(folder / name), reason), False
        else:
            yield _classify(folder / name, entries[name])


def _classify(path: Path, entry: os.DirEntry[str]) -> tuple[Path | Skipped, bool]:
    try:
        if entry.is_file() or entry.is_dir():
            return path, entry.is_dir()
    except OSError:
        return Skipped(str(path), "it is a link that cannot be followed"), False
    return Skipped(str(path), "it is not a regular file"), False


def _history_names(folder: Path) -> re.Pattern[str] | None:
    """Give the names that hold history, if this is one of an agent's own folders."""
    if is_claude_project(folder):
        return re.compile(r"memory|(?!agent-).*\.jsonl")
    if folder.parts[-3:-1] == (".gemini", "tmp"):
        return re.compile("chats")
    if folder.parts[-4:-2] == (".gemini", "tmp") and folder.name == "chats":
        return re.compile(r".*\.jsonl?")
    if folder.parent.name == "session-state" and _is_copilot_session(folder):
        return re.compile(r"events\.jsonl")
    if folder.name == "opencode" and any(folder.glob("opencode*.db")):
        return re.compile(r"opencode.*\.db")
    return None


def _is_copilot_session(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in ("workspace.yaml", "events.jsonl"))


def _better_twins(name: str) -> tuple[str, ...]:
    """List the names of files that would hold a newer or plainer copy of this one."""
    if name.endswith(".json"):
        return (name + "l",)
    return (name.removesuffix(".zst"),) if name.endswith(".zst") else ()
