"""Listing a vault's notes, each with a signature that changes when the file does."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from memnotes.errors import VaultError
from memnotes.vault.files import Vault

# A listing maps a file's name to its signature.
Listing = dict[str, int]
UNSETTLED = 0
UNREADABLE_FOLDER: Listing = {"": UNSETTLED}

NOTE_SUFFIXES = (".md", ".markdown")
_SKIPPED_FOLDERS = ("node_modules", "__pycache__")
_LEFTOVER = re.compile(r"~\$|.*[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+\.")
# A second write within one tick of the file system's clock would leave the signature as it was.
_TICK_NS, _COARSE_TICK_NS = 50_000_000, 2_100_000_000


def scan(vault: Vault, folders: Iterable[str] | None = None) -> Iterator[tuple[str, Listing]]:
    """Yield each folder ("" or "a/b/") with its notes or logs: all folders, or the given ones."""
    starts = [""] if folders is None else folders
    pending = [folder for folder in starts if not is_skipped(vault, folder)]
    while pending:
        folder = pending.pop()
        listing, subfolders = list_folder(vault, folder)
        yield folder, listing
        if folders is None:
            pending += subfolders


def list_folder(vault: Vault, folder: str) -> tuple[Listing, list[str]]:
    """Return one folder's notes or logs, and the folders in it that are not skipped."""
    holds_logs = folder == vault.layout.folders["log"] + "/"
    suffixes = (".jsonl",) if holds_logs else NOTE_SUFFIXES
    try:
        listing, children = _list(f"{vault.root}/{folder}", suffixes)
    except (FileNotFoundError, NotADirectoryError):
        return {}, []
    except OSError:
        return UNREADABLE_FOLDER, []
    subfolders = (f"{folder}{name}/" for name in children)
    return listing, [path for path in subfolders if not is_skipped(vault, path)]


def is_skipped(vault: Vault, path: str) -> bool:
    """Say whether a file, or a folder (ending in `/`), is hidden, ignored or an editor's copy."""
    parts = path.split("/")
    return (
        any(part.startswith(".") or part in _SKIPPED_FOLDERS for part in parts)
        or path.lower() == "readme.md"
        or path.lower().startswith("templates/")
        or bool(_LEFTOVER.match(parts[-1]))
        or bool(path and vault.layout.ignore and _ignores(vault.layout.ignore)(path))
    )


@lru_cache(maxsize=4)
def _ignores(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise VaultError(f"memnotes.toml has a bad ignore pattern ({error}); correct it") from error


def _list(folder: str, suffixes: tuple[str, ...]) -> tuple[Listing, list[str]]:
    if os.scandir not in os.supports_fd:
        return _list_entries(os.scandir(folder), suffixes)
    # Through a descriptor, each stat skips the walk down the path.
    descriptor = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
    try:
        return _list_entries(os.scandir(descriptor), suffixes)
    finally:
        os.close(descriptor)


def _list_entries(
    entries: Iterable[os.DirEntry[str]], suffixes: tuple[str, ...]
) -> tuple[Listing, list[str]]:
    """Return the files' signatures and the names of the folders. Symlinks and pipes are left out.

    The change time in a signature catches an edit that restored the size and modification time.
    """
    listing: Listing = {}
    children = []
    now = time.time_ns()
    long_ago = now - _COARSE_TICK_NS
    for entry in entries:
        if entry.is_symlink():
            continue
        name = entry.name
        if (name.endswith(suffixes) or name.lower().endswith(suffixes)) and entry.is_file():
            try:
                status = entry.stat()
            except FileNotFoundError:
                continue
            changed = status.st_ctime_ns
            if changed < long_ago or _has_settled(changed, now):
                listing[name] = hash((changed, status.st_mtime_ns, status.st_size, status.st_ino))
            else:
                listing[name] = UNSETTLED
        elif entry.is_dir():
            children.append(name)
    return listing, children


def _has_settled(changed: int, now: int) -> bool:
    """Say whether another write to a file would give it a new change time."""
    # A time far in the future is from another machine's clock, and will not come up again.
    if changed > now + _COARSE_TICK_NS:
        return True
    has_coarse_clock = changed % 10_000_000 == 0
    return changed < now - _TICK_NS and not has_coarse_clock
