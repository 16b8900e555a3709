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
        """The branch's own, else `origin`, else the only one."""
        names = repository.run("remote").split()
        branch = repository.branch() or ""
        own = repository.ask("config", f"branch.{branch}.remote") if names[1:] else None
        chosen = next((name for name in (own, "origin") if name in names), None)
        if not chosen and names[1:]:
            raise SyncError("git has several remotes; choose one with `git push --set-upstream`")
        return cls(repository, chosen or names[0], branch) if names else None

    @classmethod
    def configure(cls, repository: Repository, url: str) -> Remote:
        """An address that never worked may be corrected; one that is in use is not replaced."""
        remote = cls.of(repository)
        if remote is None:
            repository.run("remote", "add", "--", "origin", url)
            return cls(repository, "origin", repository.branch() or "")
        if remote.url != url:
            if remote._branches():
                raise SyncError(
                    f"the vault already syncs with {remote.address}; change that with `git remote set-url`"
                )
            repository.run("remote", "set-url", "--", remote.name, url)
        return remote

    @property
    def url(self) -> str:
        return self._git.ask("config", f"remote.{self.name}.url") or ""

    @property
    def address(self) -> str:
        """The URL, fit to print."""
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
        """As of the last fetch."""
        return self._git.commit_at(self._tracking + branch)

    @cached_property
    def upstream(self) -> str | None:
        own = f"branch.{self._own}"
        is_ours = self._git.ask("config", f"{own}.remote") == self.name
        return (
            is_ours and (self._git.ask("config", f"{own}.merge") or "").removeprefix("refs/heads/")
        ) or None

    def choose_branch(self, scratch: str) -> str:
        """After a fetch. Machines whose git calls the first branch differently must still meet on one."""
        own, branches, upstream = self._own, self._branches(), self.upstream
        if upstream in branches or own in branches:
            return upstream if upstream in branches else own
        if not branches:
            return upstream or self._unborn_branch(scratch) or own
        named = re.match(
            r"ref: refs/heads/(\S+)",
            self._git.run("ls-remote", "--symref", "--", self.name, "HEAD"),
        )
        main = (
            named[1]
            if named and named[1] in branches
            else min(branches, key=lambda b: b not in ("main", "master"))
        )
        is_side_branch = self._git.ask("merge-base", "HEAD", self._tracking + main)
        return upstream or own if is_side_branch else main

    def track(self, branch: str) -> None:
        """So that a plain `git pull` works too."""
        if self.upstream != branch:
            self._git.run("config", f"branch.{self._own}.remote", self.name)
            self._git.run("config", f"branch.{self._own}.merge", f"refs/heads/{branch}")
            self.upstream = branch

    def start_on(self, branch: str) -> None:
        """For a repository with no commit yet: call its branch what the remote does."""
        self._git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        self._own, self.upstream = branch, None
        self.track(branch)

    def _branches(self) -> list[str]:
        names = self._git.run("for-each-ref", "--format=%(refname)", self._tracking).split()
        return [branch for name in names if (branch := name.removeprefix(self._tracking)) != "HEAD"]

    def _unborn_branch(self, scratch: str) -> str | None:
        """The branch that later clones of an empty remote will look for. Git tells it only to a clone."""
        if (
            self._git.ask("clone", "--quiet", "--bare", "--depth=1", "--", self.url, scratch)
            is None
        ):
            return None
        return self._git.ask(f"--git-dir={scratch}", "symbolic-ref", "--short", "HEAD")


def checked_url(url: str) -> str:
    """A folder is given from where the user stands, but git will look for it from the vault."""
    if url.startswith("-") or not url.strip() or not url.isprintable():
        raise InputError("the remote must be a URL or a folder, and cannot start with a dash")
    is_folder = os.path.exists(url) or ":" not in url.partition("/")[0]
    return os.path.abspath(os.path.expanduser(url)) if is_folder else url
