"""Syncing with the user's own git: commit, fetch, merge and push. Writers never wait for the network."""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from memnotes.errors import ConflictError, SyncError, VaultError
from memnotes.index.store import Index
from memnotes.settings import Settings
from memnotes.sync.combine import MergeResult, merge_commits
from memnotes.sync.git.remote import Remote, checked_url
from memnotes.sync.git.repository import Repository, changed_paths, run_git
from memnotes.sync.git.worktree import Worktree
from memnotes.sync.leaks import Leak, find_leaks
from memnotes.sync.merge.trees import Conflict
from memnotes.text.redact import Redactor
from memnotes.vault import log
from memnotes.vault.create import create_vault, template_folder
from memnotes.vault.files import Vault

T = TypeVar("T")
_MOST_PUSHES = 10
_MOST_RESTARTS = 4
_MOST_LEAKS_NAMED = 5


@dataclass
class SyncReport:
    """`committed` and `received` are paths. `local_only` says why no exchange was tried, and `failure` why one failed.

    Either way the changes were committed. `remote` is the remote's address, without credentials.
    """

    committed: list[str] = field(default_factory=list)
    received: list[str] = field(default_factory=list)
    pushed: bool = False
    conflicts: list[Conflict] = field(default_factory=list)
    remote: str | None = None
    local_only: str | None = None
    failure: str | None = None


def init_with_git(path: str | os.PathLike[str], remote: str | None) -> Vault:
    """Make a vault that `sync` can use. An empty folder takes what the remote has, if it can be reached."""
    url = checked_url(remote) if remote else None
    root = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        root.mkdir(parents=True, exist_ok=True)
        repository = Repository.holding(str(root))
        if (
            repository
            and repository.prefix
            and url
            and repository.run("ls-files", "--", repository.pathspec)
        ):
            raise SyncError(
                f"{root} is part of the repository in {repository.top}; leave out --remote",
                path=root,
            )
        if repository is None or (repository.prefix and url):
            repository = _new_repository(root)
    except OSError as error:
        raise VaultError(f"cannot make a vault in {root}: {error.strerror}", path=root) from error
    if url:
        _connect(repository, Remote.configure(repository, url))
    return create_vault(root)


def sync(index: Index, settings: Settings, *, allow_secrets: bool) -> SyncReport:
    """Raises SyncError if git is not ready, or before a likely secret is committed or pushed."""
    repository = Repository.holding(index.vault.root)
    if repository is None:
        raise SyncError(
            f"the vault is not in git; run: memnotes init {index.vault.root} --remote URL"
        )
    with Worktree.opened(repository) as worktree:
        return _Sync(index, worktree, None if allow_secrets else Redactor(settings.redact)).run()


def _new_repository(root: Path) -> Repository:
    """An adopted folder gets no .gitignore, so editors' leftovers are excluded from within .git."""
    run_git(str(root), "init", "--quiet")
    (root / ".git/info").mkdir(exist_ok=True)
    with (root / ".git/info/exclude").open("ab") as excluded:
        excluded.write(
            (template_folder() / ".gitignore").read_bytes().partition(b"\n\n")[0] + b"\n"
        )
    repository = Repository.holding(str(root))
    assert repository
    return repository


def _connect(repository: Repository, remote: Remote) -> None:
    """Offline, the vault is made all the same, and the first sync merges it with the remote's."""
    with Worktree.opened(repository) as worktree:
        worktree.recover()
        if repository.commit_at("HEAD"):
            return
        try:
            remote.fetch()
            branch = remote.choose_branch(worktree.scratch())
        except SyncError:
            return
        remote.start_on(branch)
        is_empty = all(name.startswith(".") for name in os.listdir(repository.top))
        if is_empty and (tip := remote.tip(branch)):
            with suppress(ConflictError):
                worktree.advance(None, tip)


class _Sync:
    def __init__(self, index: Index, worktree: Worktree, redactor: Redactor | None) -> None:
        self._index = index
        self._vault = index.vault
        self._worktree = worktree
        self._git = worktree.git
        self._redactor = redactor
        self._report = SyncReport()

    def run(self) -> SyncReport:
        self._locally(self._commit)
        if self._git.prefix:
            self._report.local_only = (
                f"the vault is part of the repository in {self._git.top}, so that is up to you"
            )
        elif remote := Remote.of(self._git):
            self._report.remote = remote.address
            self._exchange(remote)
        else:
            self._report.local_only = (
                "there is no remote; add one with `memnotes init --remote URL`"
            )
        return self._report

    def _exchange(self, remote: Remote) -> None:
        """A refused push is tried again while other machines keep getting there first."""
        tried: list[str | None] = []
        refusal = None
        for attempt in range(_MOST_PUSHES):
            try:
                remote.fetch()
                branch = remote.choose_branch(self._worktree.scratch())
            except SyncError as error:
                refusal = error
                break
            remote.track(branch)
            tip = remote.tip(branch)
            # Once more with the same tip, as another machine's push may only have held the remote's lock.
            if tried.count(tip) == 2:
                break
            tried.append(tip)
            head = self._prepare(tip)
            try:
                if head != tip:
                    remote.push(head, branch)
                    self._report.pushed = True
                return
            except SyncError as error:
                refusal = error
                time.sleep(random.uniform(0, 0.1 * (attempt + 1)))
        self._report.failure = f"the changes are committed here, but could not be pushed to {remote.address}: {refusal}"

    def _prepare(self, tip: str | None) -> str:
        """The commit to push. Secrets are looked for first, so that a refusal hides no news of a merge."""
        head = self._git.run("rev-parse", "HEAD")
        if head == tip:
            return head
        if self._redactor and (
            leaks := find_leaks(self._git, self._redactor, head, [tip] if tip else [])
        ):
            undo = (
                f"git reset --soft $(git merge-base HEAD {tip[:12]})"
                if tip
                else "git update-ref -d HEAD"
            )
            raise SyncError(
                f"nothing was pushed, as commits that the remote lacks seem to hold a secret: {_named(leaks)}; "
                f"remove it and undo those commits with `{undo}`, which keeps your files, or use --allow-secrets"
            )
        if tip is None or self._git.ask("merge-base", "--is-ancestor", tip, head) is not None:
            return head
        return self._locally(lambda: self._merge(tip))

    def _locally(self, step: Callable[[], T]) -> T:
        """Editors take no lock, so a step starts again if a file changes under it."""
        with self._vault.writing():
            for _ in range(_MOST_RESTARTS):
                with suppress(ConflictError):
                    return step()
            try:
                return step()
            except ConflictError as error:
                raise SyncError(str(error)) from error

    def _commit(self) -> str:
        """Returns the branch's commit. A message names no file, since a name may be purged one day."""
        if obstacle := self._git.obstacle():
            raise SyncError(obstacle)
        self._worktree.recover()
        self._vault.reload()
        head = commit = self._git.commit_at("HEAD")
        with self._worktree.editing_index() as index:
            self._git.run("add", "--all", "--", self._git.pathspec, index=index)
            staged = self._git.staged(index)
            if changed := changed_paths(self._git.tree(head), staged):
                message = f"Update {len(changed):,} {'file' if len(changed) == 1 else 'files'} of the memnotes vault"
                commit = self._worktree.write_commit(
                    {path: staged.get(path) for path in changed}, [head], message
                )
                self._refuse_secrets(commit, head)
        if commit is None:
            raise SyncError("git ignores every file of the vault; check .gitignore")
        if commit != head:
            self._worktree.move_branch(head, commit)
            self._report.committed = sorted(
                {*self._report.committed, *(p[len(self._git.prefix) :] for p in changed)}
            )
        return commit

    def _refuse_secrets(self, commit: str, head: str | None) -> None:
        """Before the commit and not only before the push, while deleting the secret is all that it takes."""
        if self._redactor and (
            leaks := find_leaks(self._git, self._redactor, commit, [head] if head else [])
        ):
            raise SyncError(
                f"nothing was committed or pushed, as there seems to be a secret: {_named(leaks)}; "
                "remove it, or use --allow-secrets"
            )

    def _merge(self, tip: str) -> str:
        head = self._commit()
        combined = merge_commits(self._worktree, self._vault, head, tip)
        with self._index.erased() if combined.purges else nullcontext():
            self._finish_purges(combined)
            received = self._worktree.advance(head, combined.commit)
        self._report.received = sorted({*self._report.received, *received})
        self._report.conflicts += combined.conflicts
        self._vault.reload()
        return self._commit() if combined.tombstones else combined.commit

    def _finish_purges(self, combined: MergeResult) -> None:
        """Before the merge lands, since after it the remote's tombstones count as seen."""
        if combined.tombstones:
            log.append_events(self._vault, *combined.tombstones)
        for path, (old, new) in sorted(
            combined.untracked.items(), key=lambda item: item[1][1] is None
        ):
            if new is None:
                self._vault.delete(path)
            elif old is None:
                self._vault.create(path, new)
            else:
                self._vault.replace(path, old, new)


def _named(leaks: Sequence[Leak]) -> str:
    more = f", and {len(leaks) - _MOST_LEAKS_NAMED:,} more" if leaks[_MOST_LEAKS_NAMED:] else ""
    return ", ".join(f"{leak.place} ({leak.kind})" for leak in leaks[:_MOST_LEAKS_NAMED]) + more
