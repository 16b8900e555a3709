"""Syncing with the user's own git: commit, fetch, merge and push.

The vault is locked only while files change, so other writers never wait for the network.
"""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from memnotes.errors import ConflictError, SyncError, VaultError, WriteError
from memnotes.index.store import Index
from memnotes.remember.reconcile_synced import reconcile_merged
from memnotes.settings import Settings
from memnotes.sync.arrivals import purge_returned
from memnotes.sync.combine import PURGED_MESSAGE, MergeResult, merge_commits
from memnotes.sync.git.remote import Remote, checked_url
from memnotes.sync.git.repository import Repository, changed_paths, run_git
from memnotes.sync.git.worktree import Worktree
from memnotes.sync.leaks import Acceptances, SecretsError, find_leaks
from memnotes.sync.merge.file import is_note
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
    """What a sync did. `committed` and `received` are paths, and `remote` has no credentials.

    `local_only` says why no exchange was tried, and `failure` why one failed. Either way the
    changes were committed.
    """

    committed: list[str] = field(default_factory=list)
    received: list[str] = field(default_factory=list)
    pushed: bool = False
    conflicts: list[Conflict] = field(default_factory=list)
    remote: str | None = None
    local_only: str | None = None
    failure: str | None = None


def init_with_git(path: str | os.PathLike[str], remote: str | None) -> Vault:
    """Make a vault that `sync` can use. An empty folder takes the remote's files, if online."""
    url = checked_url(remote) if remote else None
    root = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        root.mkdir(parents=True, exist_ok=True)
        repository = Repository.holding(str(root))
        if repository and repository.prefix and url:
            if repository.run("ls-files", "--", repository.pathspec):
                raise SyncError(
                    f"{root} is part of the repository in {repository.top}; leave out --remote",
                    path=root,
                )
            repository = None
        repository = repository or _new_repository(root)
    except OSError as error:
        raise VaultError(f"cannot make a vault in {root}: {error.strerror}", path=root) from error
    if url:
        _connect(repository, Remote.configure(repository, url))
    return create_vault(root)


def sync(
    index: Index, settings: Settings, *, allow_secrets: bool, accept_secrets: bool = False
) -> SyncReport:
    """Sync a vault. Raises SyncError if git is not ready, or before a likely secret leaves."""
    repository = Repository.holding(index.vault.root)
    if repository is None:
        raise SyncError(
            f"the vault is not in git; run: memnotes init {index.vault.root} --remote URL"
        )
    with Worktree.opened(repository) as worktree:
        if accept_secrets:
            Acceptances(index.vault.root).accept_shown()
        redactor = None if allow_secrets else Redactor(settings.redact)
        return _Sync(index, worktree, redactor).run()


def _new_repository(root: Path) -> Repository:
    """Run `git init`. An adopted folder gets no .gitignore, so .git excludes editors' leftovers."""
    run_git(str(root), "init", "--quiet")
    leftovers, _, _ = (template_folder() / ".gitignore").read_bytes().partition(b"\n\n")
    (root / ".git/info").mkdir(exist_ok=True)
    with (root / ".git/info/exclude").open("ab") as excluded:
        excluded.write(leftovers + b"\n")
    repository = Repository.holding(str(root))
    assert repository
    return repository


def _connect(repository: Repository, remote: Remote) -> None:
    """Start a new repository from the remote. If offline, the first sync merges the two."""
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
        """Fetch, merge and push, and try again while other machines keep pushing first."""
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
            # One tip gets two tries, as another machine may only have held the remote's lock.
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
        self._report.failure = (
            "the changes are committed here, "
            f"but could not be pushed to {remote.address}: {refusal}"
        )

    def _prepare(self, tip: str | None) -> str:
        """Return the commit to push, after merging the remote's `tip` into it."""
        head = self._git.run("rev-parse", "HEAD")
        if head == tip:
            return head
        # This comes first, as a refusal after the merge would hide the merge's conflicts.
        undo = "git update-ref -d HEAD"
        if tip:
            undo = f"git reset --soft $(git merge-base HEAD {tip[:12]})"
        self._refuse_secrets(
            head,
            tip,
            "nothing was pushed, as commits that the remote lacks seem to hold a secret",
            f"remove it and undo those commits with `{undo}`, which keeps your files",
        )
        if tip is None:
            return head
        if self._git.ask("merge-base", "--is-ancestor", tip, head) is None:
            head = self._locally(lambda: self._merge(tip))
        return self._locally(self._commit) if self._reconcile(head, tip) else head

    def _reconcile(self, head: str, tip: str) -> bool:
        """Link the facts that met in the merges that are not pushed yet. Say if a note changed.

        That takes in a plain `git pull`, and the merge of a sync that was cut short.
        """
        changed = []
        merges = self._git.run("rev-list", "--reverse", "--merges", "--parents", f"{tip}..{head}")
        for merge in merges.splitlines():
            ours, theirs = merge.split()[1:3]
            base = self._git.tree(self._git.ask("merge-base", ours, theirs))
            our_paths = self._git.tree(ours).keys() - base.keys()
            their_paths = self._git.tree(theirs).keys() - base.keys()
            changed += reconcile_merged(self._index, our_paths, their_paths)
        return bool(changed)

    def _locally(self, step: Callable[[], T]) -> T:
        """Run a step under the lock. Editors take none, so it starts again if a file changes."""
        with self._vault.writing():
            for _ in range(_MOST_RESTARTS):
                with suppress(ConflictError):
                    return step()
            try:
                return step()
            except ConflictError as error:
                raise SyncError(str(error)) from error

    def _commit(self) -> str:
        """Commit the vault's changes, and return the branch's commit."""
        if obstacle := self._git.obstacle():
            raise SyncError(obstacle)
        self._worktree.recover()
        self._vault.reload()
        head = commit = self._git.commit_at("HEAD")
        with self._worktree.editing_index() as index:
            self._git.run("add", "--all", "--", self._git.pathspec, index=index)
            staged = self._git.staged(index)
            changed = changed_paths(self._git.tree(head), staged)
            if changed:
                # The message names no file, since a name may be purged one day.
                files = "1 file" if len(changed) == 1 else f"{len(changed):,} files"
                changes = {path: staged.get(path) for path in changed}
                commit = self._worktree.write_commit(
                    changes, [head], f"Update {files} of the memnotes vault"
                )
                # Until it is committed, deleting a secret is all that it takes.
                refusal = "nothing was committed or pushed, as there seems to be a secret"
                self._refuse_secrets(commit, head, refusal, "remove it")
        if commit is None:
            raise SyncError("git ignores every file of the vault; check .gitignore")
        if commit != head:
            self._worktree.move_branch(head, commit)
            paths = {path.removeprefix(self._git.prefix) for path in changed}
            self._report.committed = sorted(paths.union(self._report.committed))
        return commit

    def _refuse_secrets(self, commit: str, known: str | None, refusal: str, remedy: str) -> None:
        found = find_leaks(self._git, self._redactor, commit, known) if self._redactor else []
        if not found:
            return
        acceptances = Acceptances(self._vault.root)
        found = [(leak, context) for leak, context in found if not acceptances.covers(context)]
        if not found:
            return
        with suppress(WriteError):  # The refusal matters more.
            acceptances.remember_shown(context for _, context in found)
        leaks = list(dict.fromkeys(leak for leak, _ in found))
        named = ", ".join(map(str, leaks[:_MOST_LEAKS_NAMED]))
        if len(leaks) > _MOST_LEAKS_NAMED:
            named += f", and {len(leaks) - _MOST_LEAKS_NAMED:,} more"
        error = SecretsError(
            f"{refusal}: {named}; {remedy}, or if none is real, sync again with --accept-secrets"
        )
        error.leaks = leaks
        raise error

    def _merge(self, tip: str) -> str:
        head = self._commit()
        merged = merge_commits(self._worktree, self._vault, head, tip)
        with self._index.erased() if merged.purges else nullcontext():
            self._finish_purges(merged)
            received = self._worktree.advance(head, merged.commit)
        self._report.received = sorted({*self._report.received, *received})
        self._report.conflicts += merged.conflicts
        self._vault.reload()
        had = self._git.tree(head)
        added = [path for path in received if is_note(path) and path not in had]
        returned = purge_returned(self._index, added, merged.purges) if added else []
        self._report.conflicts += [Conflict(path, PURGED_MESSAGE) for path in returned]
        return self._commit() if merged.tombstones or returned else merged.commit

    def _finish_purges(self, merged: MergeResult) -> None:
        """Purge what git does not track. After the merge, the tombstones would count as seen."""
        if merged.tombstones:
            log.append_events(self._vault, *merged.tombstones)
        deletions = []
        for path, (old, new) in merged.untracked.items():
            if new is None:
                deletions.append(path)
            elif old is None:
                self._vault.create(path, new)
            else:
                self._vault.replace(path, old, new)
        for path in deletions:
            self._vault.delete(path)
