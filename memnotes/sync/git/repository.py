"""Running the user's own git. Nothing here changes the working tree, the index or a branch."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from memnotes.errors import SyncError
from memnotes.text.safe import one_line

SUBMODULE_MODE = "160000"
# Git is stopped after this long, unless it runs in a terminal.
UNATTENDED_SECONDS = 600
_BATCH_BYTES = 50_000_000
_LITTLE_SPACE_BYTES = 1_000_000
# Set within a git hook, these would point us at another repository.
_INHERITED = re.compile(
    r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE|\w+_PATHSPECS)"
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
}
_OPTIONS = (
    "-c",
    "core.fsync=committed,reference",
    "-c",
    "core.fsyncMethod=batch",
    "-c",
    "core.safecrlf=false",
)
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class Entry(NamedTuple):
    """A file as git records it."""

    mode: str
    object: str

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


Tree = dict[str, Entry]


def changed_paths(old: Tree, new: Tree) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def without_credentials(text: str) -> str:
    """Remove the user, password and query of each URL, since any of them may be a token."""
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", re.sub(r"://\S*@", "://", text))


def run_git(
    folder: str,
    *arguments: str,
    feed: bytes = b"",
    variables: Mapping[str, str] | None = None,
    check: bool = True,
) -> subprocess.CompletedProcess[bytes]:
    """Run git. Without a terminal it gets its own session, so that ssh cannot prompt either."""
    attended = os.isatty(0) and os.isatty(2)
    environment = {
        name: value for name, value in os.environ.items() if not _INHERITED.fullmatch(name)
    }
    environment |= {"LANGUAGE": "en", "GIT_OPTIONAL_LOCKS": "0"}
    if not attended:
        environment |= _NO_PROMPTS
    environment |= variables or {}
    command, pipe = ["git", "-C", folder, *_OPTIONS, *arguments], subprocess.PIPE
    try:
        process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            start_new_session=not attended,
        )
    except OSError as error:
        raise SyncError(
            f"cannot run git: {error.strerror}; install git, and put it on the PATH"
        ) from error
    with process:
        try:
            output, errors = process.communicate(feed, None if attended else UNATTENDED_SECONDS)
        except subprocess.TimeoutExpired:
            _stop(process)
            raise SyncError(
                f"git {arguments[0]} gave no answer in {UNATTENDED_SECONDS} s; try it by hand"
            ) from None
    if check and process.returncode:
        cause = _error_line(errors) or _exit_cause(process.returncode)
        raise SyncError(f"git {arguments[0]} failed: {cause}{_full_disk_hint(folder)}")
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End git gently, so that it removes its locks."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.terminate()
        else:
            os.killpg(process.pid, signal.SIGTERM)


def _error_line(errors: bytes) -> str:
    lines = without_credentials(errors.decode(errors="replace")).splitlines()
    telling = [
        line for line in lines if line.strip() and not line.startswith(("hint:", "warning:", "To "))
    ]
    return one_line(" ".join(re.sub(r"^(?:fatal|error): ", "", line) for line in telling[:3]), 400)


def _full_disk_hint(folder: str) -> str:
    """Say if the disk is full, since git does not always tell why it could not write."""
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _LITTLE_SPACE_BYTES:
            return "; the disk is full, so free some space"
    return ""


def _exit_cause(status: int) -> str:
    signal_name = signal.strsignal(-status) if status < 0 else None
    return signal_name or f"exit status {status}"


class Repository:
    """The repository that holds a folder.

    Paths count from its `top`. `prefix` is the folder's own path, as "" or "a/b/".
    """

    def __init__(self, top: str, prefix: str, git_folder: str, common_folder: str) -> None:
        self.top = top
        self.prefix = prefix
        self.git_folder = git_folder
        self.common_folder = common_folder
        self._listings: dict[str, str] = {}

    @classmethod
    def holding(cls, folder: str) -> Repository | None:
        """Find a folder's repository. A larger one that ignores the folder does not count."""
        questions = ("--show-toplevel", "--show-prefix", "--absolute-git-dir", "--git-common-dir")
        done = run_git(folder, "rev-parse", *questions, check=False)
        if done.returncode:
            if b"not a git repository" in done.stderr:
                return None
            raise SyncError(f"git cannot use {folder}: {_error_line(done.stderr)}")
        top, prefix, git_folder, common = os.fsdecode(done.stdout).split("\n")[:4]
        if prefix:
            check = run_git(folder, "check-ignore", "-q", "memnotes.toml", check=False)
            if check.returncode == 0:
                return None
        common = os.path.realpath(os.path.join(folder, common))
        return cls(os.path.realpath(top), prefix, git_folder, common)

    def run(self, *arguments: str, feed: bytes = b"", index: str | None = None) -> str:
        """Run git and return its output. `index` is a file to use in place of the real index."""
        variables = {"GIT_INDEX_FILE": index} if index else None
        done = run_git(self.top, *arguments, feed=feed, variables=variables)
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """Run git and return its output, or None if it fails."""
        done = run_git(self.top, *arguments, check=False)
        return None if done.returncode else os.fsdecode(done.stdout).strip()

    @property
    def pathspec(self) -> str:
        return f":(literal){self.prefix}" if self.prefix else "."

    def commit_at(self, name: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", f"{name}^{{commit}}")

    def branch(self) -> str | None:
        return (self.ask("symbolic-ref", "-q", "HEAD") or "").removeprefix("refs/heads/") or None

    def obstacle(self) -> str | None:
        """Say why nothing may be committed now, if so, with the remedy."""
        for name, operation in _UNFINISHED.items():
            if os.path.exists(os.path.join(self.git_folder, name)):
                remedy = "finish or abort it first (see `git status`)"
                return f"git is in the middle of a {operation}; {remedy}"
        if self.run("ls-files", "--unmerged"):
            return "git has unresolved conflicts; resolve them first (see `git status`)"
        return None if self.branch() else "git is on no branch; go back to one with `git switch`"

    def tree(self, commit: str | None) -> Tree:
        """List the folder's files in a commit, which is given by its hash."""
        if commit and commit not in self._listings:
            only = [self.pathspec] if self.prefix else []
            self._listings[commit] = self.run("ls-tree", "-r", "-z", commit, "--", *only)
        rows = self._listings[commit] if commit else ""
        return {path: Entry(mode, name) for (mode, _, name), path in _rows(rows)}

    def moves(self, base: str | None, commit: str) -> Iterator[tuple[str, str | None]]:
        """Give each rename since `base`, oldest first. A deleted file's new path is None."""
        since = f"{base}..{commit}" if base else commit
        commits = self.run("rev-list", "--reverse", "--topo-order", "--no-merges", since)
        feed = f"{commits}\n".lstrip().encode()
        options = ("-r", "-z", "-M", "--no-commit-id", "--name-status", "--diff-filter=DR")
        fields = iter(self.run("diff-tree", "--stdin", *options, feed=feed).split("\0")[:-1])
        for status in fields:
            old = next(fields)
            new = None if status == "D" else next(fields)
            yield old, new

    def staged(self, index: str) -> Tree:
        rows = self.run("ls-files", "--stage", "-z", "--", self.pathspec, index=index)
        return {path: Entry(mode, name) for (mode, name, _), path in _rows(rows)}

    def stage(self, index: str, entries: Mapping[str, Entry | None]) -> None:
        """Set entries in an index, or with None remove them."""
        gone = Entry("0", "0" * self.hash_length)
        ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
        rows = "".join(f"{' '.join(entry or gone)}\t{path}\0" for path, entry in ordered)
        self.run("update-index", "-z", "--index-info", feed=os.fsencode(rows), index=index)

    def store(self, path: str, data: bytes) -> str:
        """Store a file through its path's filters, as `git add` would, and return its hash."""
        return self.run("hash-object", "-w", "--stdin", f"--path={path}", feed=data)

    def commit(self, tree: str, parents: Iterable[str | None], message: str) -> str:
        """Write a commit that no branch points at yet, and return its hash."""
        arguments = []
        for parent in filter(None, parents):
            arguments += ["-p", parent]
        if self.ask("config", "--bool", "commit.gpgsign") == "true":
            arguments.append("-S")
        done = run_git(
            self.top, "commit-tree", *arguments, "-m", message, tree, variables=self.identity
        )
        return done.stdout.decode().strip()

    def objects(self, names: Sequence[str], largest: int) -> Iterator[tuple[str, str, bytes]]:
        """Give the hash, kind and stored content of each object up to a size."""
        sizes = self.run(
            "cat-file", "--batch-check", feed="".join(f"{name}\n" for name in names).encode()
        )
        batch, total = [], 0
        for name, *_, size in map(str.split, sizes.splitlines()):
            if size.isdigit() and int(size) <= largest:
                batch.append(name)
                total += int(size)
            if total > _BATCH_BYTES:
                yield from self._contents(batch)
                batch, total = [], 0
        if batch:
            yield from self._contents(batch)

    @cached_property
    def identity(self) -> dict[str, str]:
        """The variables that name an author, for a user who has not told git who they are."""
        variables = {}
        for role in ("AUTHOR", "COMMITTER"):
            if not self.ask("var", f"GIT_{role}_IDENT"):
                variables[f"GIT_{role}_NAME"] = self.ask("config", "user.name") or "memnotes"
                variables[f"GIT_{role}_EMAIL"] = "memnotes@localhost"
        return variables

    @cached_property
    def hash_length(self) -> int:
        return len(self.run("hash-object", "--stdin"))

    def _contents(self, names: Sequence[str]) -> Iterator[tuple[str, str, bytes]]:
        output = run_git(
            self.top, "cat-file", "--batch", feed="\n".join([*names, ""]).encode()
        ).stdout
        position = 0
        for _ in names:
            start = output.index(b"\n", position) + 1
            name, kind, size = output[position:start].decode().split()
            yield name, kind, output[start : start + int(size)]
            position = start + int(size) + 1


def _rows(listing: str) -> Iterator[tuple[list[str], str]]:
    for row in filter(None, listing.split("\0")):
        details, _, path = row.partition("\t")
        yield details.split(), path
