"""Which project a folder belongs to: by root commit, remote, alias or full path, never by a folder's base name."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from memnotes import places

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
        self.folder: str | None = None
        if os.path.isabs(self._spelling) and os.path.isdir(self._spelling):
            self.folder = repository_of(self._spelling)
            self._spelling = self.folder or self._spelling

    @classmethod
    def as_recorded(cls, name: str, root_commit: str | None) -> Project:
        """The project of a stored note, whatever this machine has at that path."""
        project = cls(name)
        project.folder, project._spelling, project.root_commit = None, normalise(name), root_commit
        return project

    @property
    def name(self) -> str:
        """What `scope_project` is set to: the remote where there is one, as it is the same on every machine."""
        return self._remotes[0] if self._remotes else self._spelling

    @cached_property
    def root_commit(self) -> str | None:
        """Finding it walks the whole history, so it is cached for as long as that `.git` exists."""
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

    def matches(
        self, name: str, root_commit: str | None, aliases: Mapping[str, tuple[str, ...]]
    ) -> bool:
        """Whether a note with this `scope_project` and `mn_project_root` is ours."""
        spellings = {normalise(name)}
        for alias, members in aliases.items():
            if spellings & (group := set(map(normalise, (alias, *members)))):
                spellings |= group
        if self._spelling in spellings or spellings.intersection(self._remotes):
            return True
        commits = {
            root_commit,
            *(text for text in spellings if re.fullmatch("[0-9a-f]{40,64}", text)),
        } - {None}
        return bool(commits) and (self._spelling in commits or self.root_commit in commits)

    @cached_property
    def _remotes(self) -> list[str]:
        lines = (
            self._git("config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
            if self.folder
            else []
        )
        urls = [
            line.partition(" ")[2]
            for line in sorted(lines, key=lambda line: "remote.origin." not in line)
        ]
        return [normalise(url) for url in urls if _REMOTE.fullmatch(url)] or list(
            filter(None, [self._known_remote])
        )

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
    """A path becomes real; a remote loses its scheme, credentials, port and `.git`; a name loses its case."""
    spelling = spelling.strip()
    if (
        spelling in (".", "..")
        or spelling.startswith(("~", "./", "../"))
        or os.path.isabs(spelling)
    ):
        return os.path.realpath(os.path.expanduser(spelling))
    if remote := _REMOTE.fullmatch(spelling):
        spelling = f"{remote[1] or remote[2]}/{remote[3].partition('?')[0]}"
    return spelling.rstrip("/").removesuffix(".git").casefold()


def repository_of(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def repository_here(vault_root: str) -> str | None:
    """The repository that we run in, unless we are in the vault."""
    working = places.working_folder()
    return repository_of(working) if working and not places.is_within(working, vault_root) else None
