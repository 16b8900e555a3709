"""Changing the working tree, the index and the branch, so that a kill at any moment does no harm.

Git only ever writes to scratch indexes and folders. Their results are renamed into place, so the
real index is never locked and no file is half written. A journal lets the next run undo an update
that was cut short.
"""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from memnotes import places
from memnotes.errors import ConflictError, SyncError, WriteError
from memnotes.sync.git.repository import (
    SUBMODULE_MODE,
    Entry,
    Repository,
    Tree,
    changed_paths,
    run_git,
)
from memnotes.vault.files import STAGING_NAME, flush_folder
from memnotes.vault.lock import lock_folder

_LOCK_PATIENCE_SECONDS = 2
Signature = tuple[int, int, int, int] | None


class Worktree:
    """A repository's working files during one sync. Hold `vault.writing()` to change them."""

    def __init__(self, repository: Repository, scratch: Path) -> None:
        self.git = repository
        self._top = Path(repository.top)
        self._scratch = scratch
        self._numbers = count()
        self._index = Path(repository.git_folder, "index")
        self._journal = journal_of(repository)

    @classmethod
    @contextmanager
    def opened(cls, repository: Repository) -> Iterator[Worktree]:
        """Open a repository for one sync at a time. Other commands do not wait for this lock."""
        home = journal_of(repository).parent
        try:
            home.mkdir(mode=0o700, exist_ok=True)
            with lock_folder(str(home)):
                for leftover in home.glob("run-*"):
                    _clear_stale_locks(repository, leftover.stat().st_mtime)
                    shutil.rmtree(leftover, ignore_errors=True)
                with tempfile.TemporaryDirectory(
                    prefix="run-", dir=home, ignore_cleanup_errors=True
                ) as scratch:
                    # One level down, so that the run's folder keeps the time at which it began.
                    Path(scratch, "scratch").mkdir()
                    yield cls(repository, Path(scratch, "scratch"))
        except OSError as error:
            remedy = "check that the vault is writable and the disk has space, and try again"
            raise WriteError(
                f"cannot write {error.filename or repository.top}: {error.strerror}; {remedy}"
            ) from error

    def scratch(self) -> str:
        """Return an unused path, which is removed when the sync ends."""
        return str(self._scratch / str(next(self._numbers)))

    @contextmanager
    def editing_index(self) -> Iterator[str]:
        """Give a copy of the index, which takes its place unless the block raises."""
        copy, before = self.scratch(), _signature(self._index)
        if before:
            shutil.copy2(self._index, copy)
        yield copy
        lock = self._index.with_name("index.lock")
        if not _goes_away(lock):
            raise SyncError(
                f"another git is at work here; wait for it, or if none is running, delete {lock}"
            )
        if _signature(self._index) != before:
            raise ConflictError("git's index changed during the sync; try again")
        if os.path.exists(copy):
            _flush(Path(copy))
            places.retry_while_open(os.replace, copy, self._index)

    def write_commit(
        self, changes: Mapping[str, Entry | None], parents: Sequence[str | None], message: str
    ) -> str:
        """Write a commit that is the first parent with some files changed."""
        index = self.scratch()
        self.git.run("read-tree", parents[0] or "--empty", index=index)
        self.git.stage(index, changes)
        return self.git.commit(self.git.run("write-tree", index=index), parents, message)

    def move_branch(self, old: str | None, new: str) -> None:
        arguments = ("update-ref", "-m", "memnotes sync", "HEAD", new, old or "")
        run_git(self.git.top, *arguments, variables=self.git.identity)

    def read(self, entries: Tree) -> dict[str, bytes]:
        """Read files as a checkout would write them: decrypted, say, or with other line ends."""
        folder = self._export(entries, {})
        return {path: (folder / path).read_bytes() for path in entries}

    def advance(self, old: str | None, new: str) -> list[str]:
        """Move the files, the index and the branch to a later commit, and list what changed.

        Raises ConflictError, and leaves all as it was, if one of those files was edited meanwhile.
        """
        before, after = self.git.tree(old), self.git.tree(new)
        pending = Path(self.scratch())
        pending.write_text(f"{old or ''} {new}", encoding="ascii")
        _flush(pending)
        pending.replace(self._journal)
        flush_folder(str(self._journal.parent))
        try:
            self._switch(before, after, insist=True)
            self._reset_index(new)
            self.move_branch(old, new)
        except BaseException:
            # If this fails too, the journal stays, and the first failure is reported.
            with suppress(OSError, SyncError, ConflictError):
                self.recover()
            raise
        self._journal.unlink()
        return changed_paths(before, after)

    def recover(self) -> None:
        """Undo an `advance` that was cut short. A file that was edited since then stays."""
        if self._journal.exists():
            old, _, new = self._journal.read_text(encoding="ascii", errors="replace").partition(" ")
            if (self.git.commit_at("HEAD") or "") == old and self.git.commit_at(new):
                self._switch(self.git.tree(new), self.git.tree(old), insist=False)
                self._reset_index(old)
            self._journal.unlink()

    def _reset_index(self, commit: str) -> None:
        with self.editing_index() as index:
            source = ["--reset", commit] if commit else ["--empty"]
            self.git.run("read-tree", *source, index=index)
            self.git.run("update-index", "-q", "--refresh", index=index)

    def _switch(self, before: Tree, after: Tree, *, insist: bool) -> None:
        """Change the files from one tree to another.

        A file that is not as `before` has it raises ConflictError with `insist`, and else stays.
        """
        changed = changed_paths(before, after)
        old, new = _files_among(before, changed), _files_among(after, changed)
        attributes = {
            path: entry for path, entry in after.items() if Path(path).name == ".gitattributes"
        }
        folder = self._export(new, attributes if attributes.keys() & changed else {})
        seen = {path: _signature(self._top / path) for path in old}
        edited = self._differing(old)
        # New files go first, so that a moved note is never missing. Only a file whose place is
        # still taken waits until the old ones are gone.
        early = [path for path in new if path in old or self._is_free(path)]
        leaving = [path for path in old if path not in new]
        for path in dict.fromkeys([*early, *leaving, *new]):
            fault = None
            if path in old and (path in edited or _signature(self._top / path) != seen[path]):
                fault = "changed during the sync; try again"
            elif path not in old and not self._is_free(path):
                fault = "would be overwritten by the remote's file, and git does not track it here"
                fault += "; move it aside"
            elif path in new:
                self._put(folder / path, path)
            else:
                self._remove(path)
            if fault and insist:
                raise ConflictError(f"{path} {fault}", path=path)
        for parent in {(self._top / path).parent for path in changed}:
            flush_folder(str(parent))

    def _export(self, entries: Tree, attributes: Tree) -> Path:
        """Check files out into a scratch folder. `attributes` overrule the working tree's."""
        folder, index = Path(self.scratch()), self.scratch()
        if entries:
            self.git.stage(index, entries | attributes)
            if refused := entries.keys() - self.git.staged(index).keys():
                raise SyncError(
                    f"git will not write a file named {min(refused)}; remove it from the remote"
                )
            folder.mkdir()
            elsewhere = [f"--work-tree={folder}"] if attributes else []
            self.git.run(
                *elsewhere, "checkout-index", "--all", f"--prefix={folder.as_posix()}/", index=index
            )
        return folder

    def _differing(self, entries: Tree) -> set[str]:
        if not entries:
            return set()
        index = self.scratch()
        self.git.stage(index, entries)
        self.git.run("update-index", "-q", "--refresh", index=index)
        return set(self.git.run("diff-files", "--name-only", "-z", index=index).split("\0"))

    def _is_free(self, path: str) -> bool:
        """Say whether nothing is at a path, and no file or symlink is on the way to it."""
        target = self._top / path
        way = [self._top / parent for parent in Path(path).parents]
        return not os.path.lexists(target) and not any(
            step.is_symlink() or step.is_file() for step in way
        )

    def _put(self, source: Path, path: str) -> None:
        target, staged = self._top / path, self._top / STAGING_NAME
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.unlink(missing_ok=True)
        # The git folder may be on another disk, from which a move is a copy.
        shutil.move(source, staged)
        if not staged.is_symlink():
            _flush(staged)
            if target.is_file() and not target.is_symlink():
                staged.chmod(_mode_after_update(target.stat().st_mode, staged.stat().st_mode))
        places.retry_while_open(os.replace, staged, target)

    def _remove(self, path: str) -> None:
        places.retry_while_open(os.unlink, self._top / path)
        with suppress(OSError):
            for parent in Path(path).parents[:-1]:
                (self._top / parent).rmdir()


def journal_of(repository: Repository) -> Path:
    """Return the journal's path. It exists during an update, and after one was cut short."""
    return Path(repository.git_folder, "memnotes", "journal")


def _files_among(tree: Tree, paths: Sequence[str]) -> Tree:
    present = [path for path in paths if path in tree]
    return {path: tree[path] for path in present if tree[path].mode != SUBMODULE_MODE}


def _mode_after_update(old: int, new: int) -> int:
    """Keep a file's permissions, and take only whether it is executable from its new version."""
    kept = stat.S_IMODE(old)
    if new & stat.S_IXUSR:
        may_read = kept & 0o444
        return kept | may_read >> 2
    return kept & ~0o111


def _clear_stale_locks(repository: Repository, since: float) -> None:
    """Remove the locks of a git that died together with an earlier sync, as in a power cut."""
    common = Path(repository.common_folder)
    ours = [
        Path(repository.git_folder, "HEAD.lock"),
        common / "config.lock",
        common / "packed-refs.lock",
    ]
    ours += [
        common / f"refs/heads/{repository.branch()}.lock",
        *common.glob("refs/remotes/**/*.lock"),
    ]
    for lock in ours:
        with suppress(FileNotFoundError):
            if lock.stat().st_mtime >= since and not _goes_away(lock):
                lock.unlink()


def _goes_away(lock: Path) -> bool:
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while lock.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return not lock.exists()


def _signature(path: Path) -> Signature:
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
