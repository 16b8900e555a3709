"""The state of what surrounds a vault's files: the index, git and the LLM settings. No network is used."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterator
from importlib.util import find_spec

from memnotes.errors import MemnotesError, SyncError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import Problem
from memnotes.settings import Settings
from memnotes.sync.git.remote import Remote
from memnotes.sync.git.repository import Repository, without_credentials
from memnotes.sync.git.worktree import journal_of
from memnotes.vault.files import Vault

_SEMANTIC_MODULES = ("numpy", "onnxruntime", "tokenizers")


def problem_from(error: MemnotesError | str, subject: str, severity: str = "error") -> Problem:
    """An error's message is its cause, and after the last semicolon its remedy."""
    cause, _, remedy = str(error).rpartition("; ")
    return Problem(
        subject, None, cause or remedy, remedy if cause else "correct that, and try again", severity
    )


def index_state(index: Index, snapshot: Snapshot, hidden: int) -> Iterator[Problem]:
    size = f"notes: {snapshot.note_count():,}, passages: {snapshot.passage_count:,}"
    if snapshot.folder:
        yield _info("index", f"up to date in {snapshot.folder} ({size})")
    else:
        message = f"it cannot be kept in {index.folder}, so every command reads all the notes again ({size})"
        yield Problem(
            "index", None, message, "free some space, or set MEMNOTES_CACHE to a writable folder"
        )
    if hidden:
        yield Problem(
            "scope",
            None,
            f"notes outside it, not examined: {hidden:,}",
            "name their user or agent",
            "info",
        )
    if not os.access(index.vault.root, os.W_OK):
        yield Problem(
            "vault", None, "it is read-only, so nothing can be remembered", "check its permissions"
        )


def git_state(vault: Vault) -> list[Problem]:
    if not shutil.which("git"):
        return [_info("git", "not installed, so `sync` cannot be used")]
    try:
        repository = Repository.holding(vault.root)
        return (
            list(_repository_state(repository))
            if repository
            else [_info("git", "the vault is not in git")]
        )
    except SyncError as error:
        return [problem_from(error, "git", "warning")]


def llm_state(settings: Settings) -> Iterator[Problem]:
    if settings.llm == "anthropic":
        yield _anthropic_state(settings)
    elif settings.llm == "command":
        yield _command_state(settings.command)
    else:
        yield _info("llm", "none; no text is sent to a model")
    if settings.semantic and not all(map(find_spec, _SEMANTIC_MODULES)):
        yield Problem(
            "semantic",
            None,
            "it is on, but its extra is not installed",
            "install memnotes again with that extra",
        )


def _repository_state(git: Repository) -> Iterator[Problem]:
    if obstacle := git.obstacle():
        yield problem_from(obstacle, "git")
        return
    if journal_of(git).exists():
        yield Problem(
            "git", None, "a sync was cut short while it updated files", "run `memnotes sync`"
        )
    if os.path.exists(lock := os.path.join(git.git_folder, "index.lock")):
        yield Problem("git", None, "its index is locked", f"if no git is running, delete {lock}")
    changes = git.run(
        "status", "--porcelain", "--untracked-files=all", "--", git.pathspec
    ).splitlines()
    state = f"on {git.branch()}, uncommitted files: {len(changes):,}"
    if git.prefix:
        yield _info("git", f"{state}; part of the repository in {git.top}")
    elif remote := Remote.of(git):
        tip = remote.tip(remote.upstream or git.branch() or "")
        ahead = git.ask("rev-list", "--count", "HEAD", *([f"^{tip}"] if tip else []), "--") or 0
        yield _info("git", f"{state}, unpushed commits: {ahead}; syncs with {remote.address}")
    else:
        yield _info("git", f"{state}; no remote")


def _anthropic_state(settings: Settings) -> Problem:
    address = without_credentials(settings.base_url or os.environ.get("ANTHROPIC_BASE_URL") or "")
    if not address and not (
        os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
    ):
        remedy = "set it, or run: memnotes config llm none"
        return Problem(
            "llm",
            None,
            "the back end is anthropic, but ANTHROPIC_API_KEY is not set",
            remedy,
            "error",
        )
    return _info("llm", f"anthropic, with {settings.model}" + (f" at {address}" if address else ""))


def _command_state(command: str) -> Problem:
    """Only the program is named, as its arguments may hold a key."""
    remedy = 'set one, as in: memnotes config command "ollama run llama3"'
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError:
        return Problem("llm", None, "the command has an unclosed quote", remedy, "error")
    if not words:
        return Problem(
            "llm", None, "the back end is command, but no command is set", remedy, "error"
        )
    if not shutil.which(os.path.expanduser(words[0].strip('"'))):
        return Problem(
            "llm", None, f"the program {words[0]} is not found", f"install it, or {remedy}", "error"
        )
    return _info("llm", f"command, with {words[0]}")


def _info(subject: str, state: str) -> Problem:
    return Problem(subject, None, state, "", "info")
