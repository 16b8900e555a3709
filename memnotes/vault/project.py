"""Which project a folder belongs to.

Projects match by an alias, by remote, by root commit, or by full path, and never by a folder's
base name.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from memnotes import places

Aliases = Mapping[str, tuple[str, ...]]

_COMMIT = re.compile("[0-9a-f]{40,64}")
_GIT_SECONDS = 10
_REMOTE = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]+@)?([\w.-]{2,}):(?!//))/?(.+)", re.I
)


class Project:
    """A folder, a remote or a plain name. Git is asked only once a match depends on it."""

    def __init__(self, spelling: str, remote: str | None = None) -> None:
        self._known_remote = remote and normalise(remote)
        is_repository = "\0" not in spelling and os.path.exists(os.path.join(spelling, ".git"))
        self._spelling = normalise(os.path.abspath(spelling) if is_repository else spelling)
        # The folder itself, where `folder` is the root of its repository.
        self._place = self._spelling if os.path.isabs(self._spelling) else None
        self.folder = repository_of(self._place) if self._place else None
        # A folder that is gone may have been a repository of its own.
        is_gone = bool(self._place and not os.path.isdir(self._place))
        if is_gone and self._known_remote and self._known_remote not in self._configured_remotes():
            self.folder = None
        self._spelling = self.folder or self._spelling

    @classmethod
    def as_recorded(cls, name: str, root_commit: str | None) -> Project:
        """Make a stored note's project, whatever this machine has at that path."""
        project = cls(name)
        project.folder = None
        project._spelling = normalise(name)
        project.root_commit = root_commit
        return project

    @property
    def name(self) -> str:
        """The value of `scope_project`: the remote if there is one, as all machines share it."""
        return self._remotes[0] if self._remotes else self._spelling

    @cached_property
    def root_commit(self) -> str | None:
        """The first commit. Finding it walks the whole history, so it is cached on disk."""
        if not self.folder:
            return None
        created = os.path.join(self.folder, ".git", "description")
        stamp = os.stat(created if os.path.exists(created) else self.folder)
        cached = places.cache_folder(f"{self.folder}:{stamp.st_ino}:{stamp.st_mtime_ns}") + ".root"
        with suppress(OSError), open(cached, encoding="ascii", errors="replace") as file:
            if (commit := file.read()).endswith("\n"):
                return commit.strip()
        roots = self._git("rev-list", "--max-parents=0", "--first-parent", "HEAD").split()
        if roots:
            with suppress(OSError), open(cached, "w", encoding="ascii") as file:
                file.write(roots[-1] + "\n")
        return roots[-1] if roots else None

    @cached_property
    def branch(self) -> str | None:
        """The branch that is checked out."""
        if not self.folder:
            return None
        return self._git("symbolic-ref", "--quiet", "--short", "HEAD").strip() or None

    def matches(self, name: str, root_commit: str | None, aliases: Aliases) -> bool:
        """Tell whether a note with this `scope_project` and `mn_project_root` is this project's."""
        name = normalise(name)
        spellings = {name}
        for alias, members in aliases.items():
            group = set(map(normalise, (alias, *members)))
            if spellings & group:
                spellings |= group
        if self._spelling in spellings:
            return True
        if not root_commit and _is_plain_folder(name) and self._takes_in(name):
            return True
        if spellings.intersection(self._remotes):
            return True
        commits = set(filter(_COMMIT.fullmatch, spellings))
        if root_commit and not self._has_another_name(name):
            commits.add(root_commit)
        return bool(commits) and (self._spelling in commits or self.root_commit in commits)

    def inherits(self, name: str, root_commit: str | None) -> bool:
        """Tell whether a note is from a plain folder above this project, and so holds in it too."""
        folder = normalise(name)
        is_below = bool(self._place and places.is_within(self._place, folder))
        return is_below and not root_commit and _is_plain_folder(folder)

    def is_same(self, other: Project, aliases: Aliases) -> bool:
        """Tell whether two folders, remotes or names are one project."""
        return self.matches(other.name, other.root_commit, aliases)

    def may_have_been(self, name: str, root_commit: str | None, aliases: Aliases) -> bool:
        """Tell whether notes that do not match look like this project's from before a renaming.

        They do if they share its root commit, or name a folder of the same name that is gone.
        """
        if self.matches(name, root_commit, aliases) or self.inherits(name, root_commit):
            return False
        if root_commit:
            return root_commit == self.root_commit
        has_our_name = os.path.basename(name) == os.path.basename(self._spelling)
        return has_our_name and os.path.isabs(name) and not os.path.exists(name)

    def _takes_in(self, folder: str) -> bool:
        """Tell whether a plain folder is now in our repository, or is the one that we are in."""
        if self.folder:
            return repository_of(folder) == self.folder
        return bool(self._place and places.is_within(self._place, folder))

    def _has_another_name(self, name: str) -> bool:
        """Tell whether a remote names another repository, as a clone of a starter does."""
        ours = self._remotes or [self._spelling]
        repositories = {remote.rpartition("/")[2] for remote in ours if _is_remote(remote)}
        if not (repositories and _is_remote(name)):
            return False
        return name.rpartition("/")[2] not in repositories

    @cached_property
    def _remotes(self) -> list[str]:
        return self._configured_remotes() or ([self._known_remote] if self._known_remote else [])

    def _configured_remotes(self) -> list[str]:
        if not self.folder:
            return []
        lines = self._git("config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
        lines.sort(key=lambda line: "remote.origin." not in line)
        urls = [line.partition(" ")[2] for line in lines]
        return [normalise(url) for url in urls if _REMOTE.fullmatch(url)]

    def _git(self, *arguments: str) -> str:
        import subprocess

        command = ["git", "-C", self.folder or ".", *arguments]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        return done.stdout.decode("utf-8", "replace") if done.returncode == 0 else ""


def normalise(spelling: str) -> str:
    """Make a path real, cut a remote down to its host and path, and put a name in lower case."""
    spelling = spelling.strip().replace("\0", "")
    is_relative = spelling in (".", "..") or spelling.startswith(("~", "./", "../"))
    if is_relative or os.path.isabs(spelling):
        return os.path.realpath(os.path.expanduser(spelling))
    if remote := _REMOTE.fullmatch(spelling):
        spelling = f"{remote[1] or remote[2]}/{remote[3].partition('?')[0]}"
    return spelling.rstrip("/").removesuffix(".git").casefold()


def repository_of(folder: str) -> str | None:
    """Find the root of the repository that holds a folder, even one that is gone.

    A repository of dotfiles in the home folder does not hold the folders below it.
    """
    root = _nearest_repository(folder)
    return None if root and root != folder and _is_home_or_above(root) else root


def repository_here(vault_root: str) -> str | None:
    """Find the project's folder for a command that runs in a repository other than the vault."""
    working = places.working_folder()
    if not working or places.is_within(working, vault_root) or not _nearest_repository(working):
        return None
    return repository_of(working) or working


def _nearest_repository(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def _is_home_or_above(folder: str) -> bool:
    return places.is_within(os.path.realpath(os.path.expanduser("~")), os.path.realpath(folder))


def _is_plain_folder(name: str) -> bool:
    """Tell whether a project is a folder without a repository of its own, other than home."""
    if not os.path.isabs(name) or os.path.exists(os.path.join(name, ".git")):
        return False
    return not _is_home_or_above(name)


def _is_remote(name: str) -> bool:
    return "/" in name and not name.startswith("/") and ":" not in name
