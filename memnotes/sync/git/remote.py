"""The remote that a vault syncs with. All use of the network is here."""

from __future__ import annotations

import os
import re
from functools import cached_property

from memnotes.errors import InputError, SyncError
from memnotes.sync.git.repository import Repository, without_credentials


class Remote:
    """A remote by its name, for the branch that is checked out."""

    def __init__(self, repository: Repository, name: str, branch: str) -> None:
        self.name = name
        self._own = branch
        self._git = repository
        self._tracking = f"refs/remotes/{name}/"

    @classmethod
    def of(cls, repository: Repository) -> Remote | None:
        """Find the branch's own remote, or else `origin`, or else the only one."""
        names = repository.run("remote").split()
        branch = repository.branch() or ""
        if len(names) <= 1:
            return cls(repository, names[0], branch) if names else None
        for name in (repository.ask("config", f"branch.{branch}.remote"), "origin"):
            if name and name in names:
                return cls(repository, name, branch)
        raise SyncError("git has several remotes; choose one with `git push --set-upstream`")

    @classmethod
    def configure(cls, repository: Repository, url: str) -> Remote:
        """Set the remote. An address that never worked is corrected, but not one in use."""
        remote = cls.of(repository)
        if remote is None:
            repository.run("remote", "add", "--", "origin", url)
            return cls(repository, "origin", repository.branch() or "")
        if remote.url != url:
            if remote._branches():
                raise SyncError(
                    f"the vault already syncs with {remote.address}; "
                    "change that with `git remote set-url`"
                )
            repository.run("remote", "set-url", "--", remote.name, url)
        return remote

    @property
    def url(self) -> str:
        return self._git.ask("config", f"remote.{self.name}.url") or ""

    @property
    def address(self) -> str:
        """The URL without credentials, for printing."""
        return without_credentials(self.url)

    def fetch(self) -> None:
        quietly = ("--quiet", "--prune", "--no-tags", "--recurse-submodules=no")
        self._git.run("fetch", *quietly, "--", self.name, f"+refs/heads/*:{self._tracking}*")

    def push(self, commit: str, branch: str) -> None:
        only_this = ("--no-follow-tags", "--recurse-submodules=no")
        self._git.run(
            "push", "--quiet", *only_this, "--", self.name, f"{commit}:refs/heads/{branch}"
        )

    def tip(self, branch: str) -> str | None:
        """Return the commit of a remote branch, as of the last fetch."""
        return self._git.commit_at(self._tracking + branch)

    @cached_property
    def upstream(self) -> str | None:
        own = f"branch.{self._own}"
        if self._git.ask("config", f"{own}.remote") != self.name:
            return None
        followed = self._git.ask("config", f"{own}.merge") or ""
        return followed.removeprefix("refs/heads/") or None

    def choose_branch(self, scratch: str) -> str:
        """Choose the remote branch to sync with, after a fetch.

        Machines whose git names the first branch differently must still meet on one.
        """
        own, branches, upstream = self._own, self._branches(), self.upstream
        for name in (upstream, own):
            if name and name in branches:
                return name
        if not branches:
            return upstream or self._unborn_branch(scratch) or own
        main = self._main_branch(branches)
        is_side_branch = self._git.ask("merge-base", "HEAD", self._tracking + main)
        if is_side_branch:
            return upstream or own
        return main

    def track(self, branch: str) -> None:
        """Make the branch follow a remote one, so that a plain `git pull` works too."""
        if self.upstream != branch:
            self._git.run("config", f"branch.{self._own}.remote", self.name)
            self._git.run("config", f"branch.{self._own}.merge", f"refs/heads/{branch}")
            self.upstream = branch

    def start_on(self, branch: str) -> None:
        """Name the branch of a repository that has no commit yet as the remote does."""
        self._git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        self._own, self.upstream = branch, None
        self.track(branch)

    def _branches(self) -> list[str]:
        names = self._git.run("for-each-ref", "--format=%(refname)", self._tracking).split()
        branches = [name.removeprefix(self._tracking) for name in names]
        return [branch for branch in branches if branch != "HEAD"]

    def _main_branch(self, branches: list[str]) -> str:
        head = self._git.run("ls-remote", "--symref", "--", self.name, "HEAD")
        named = re.match(r"ref: refs/heads/(\S+)", head)
        if named and named[1] in branches:
            return named[1]
        return next((name for name in branches if name in ("main", "master")), branches[0])

    def _unborn_branch(self, scratch: str) -> str | None:
        """Find the branch that clones of an empty remote will use. Git tells only a clone."""
        cloned = self._git.ask("clone", "--quiet", "--bare", "--depth=1", "--", self.url, scratch)
        if cloned is None:
            return None
        return self._git.ask(f"--git-dir={scratch}", "symbolic-ref", "--short", "HEAD")


def checked_url(url: str) -> str:
    """Check a remote's address. A folder is made absolute, as git runs in the vault."""
    if url.startswith("-") or not url.strip() or not url.isprintable():
        raise InputError("the remote must be a URL or a folder, and cannot start with a dash")
    is_folder = os.path.exists(url) or ":" not in url.partition("/")[0]
    return os.path.abspath(os.path.expanduser(url)) if is_folder else url
