"""The state of the index, git and the model settings. No network is used."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterator
from importlib.util import find_spec

from memnotes.errors import LLMError, MemnotesError, SyncError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.llm.endpoint import Endpoint
from memnotes.model import Problem
from memnotes.settings import SERVER_BACKENDS, Settings
from memnotes.sync.git.remote import Remote
from memnotes.sync.git.repository import Repository, without_credentials
from memnotes.sync.git.worktree import journal_of
from memnotes.vault.files import Vault

_SEMANTIC_MODULES = ("numpy", "onnxruntime", "tokenizers")


def problem_from(error: MemnotesError | str, subject: str, severity: str = "error") -> Problem:
    """Turn an error into a problem. Its message has the remedy after the last semicolon."""
    cause, _, remedy = str(error).rpartition("; ")
    if not cause:
        cause, remedy = str(error), "correct that, and try again"
    return Problem(subject, None, cause, remedy, severity)


def index_state(index: Index, snapshot: Snapshot, hidden: int) -> Iterator[Problem]:
    size = f"notes: {snapshot.note_count():,}, passages: {snapshot.passage_count:,}"
    if snapshot.folder:
        yield _info("index", f"up to date in {snapshot.folder} ({size})")
    else:
        message = f"it cannot be kept in {index.folder}, so every command reads all notes ({size})"
        remedy = "free some space, or set MEMNOTES_CACHE to a writable folder"
        yield Problem("index", None, message, remedy)
    if hidden:
        message = f"notes outside it, not examined: {hidden:,}"
        yield Problem("scope", None, message, "name their user or agent", "info")
    if not os.access(index.vault.root, os.W_OK):
        message = "it is read-only, so nothing can be remembered"
        yield Problem("vault", None, message, "check its permissions")


def git_state(vault: Vault) -> list[Problem]:
    if not shutil.which("git"):
        return [_info("git", "not installed, so `sync` cannot be used")]
    try:
        repository = Repository.holding(vault.root)
        if repository is None:
            return [_info("git", "the vault is not in git")]
        return list(_repository_state(repository))
    except SyncError as error:
        return [problem_from(error, "git", "warning")]


def llm_state(settings: Settings) -> Iterator[Problem]:
    if settings.llm in SERVER_BACKENDS:
        yield _server_state(settings)
    elif settings.llm == "command":
        yield _command_state(settings.command)
    else:
        yield _info("llm", "none; no text is sent to a model")
    if settings.semantic and not all(map(find_spec, _SEMANTIC_MODULES)):
        message = "it is on, but its extra is not installed"
        yield Problem("semantic", None, message, "install memnotes again with that extra")


def _repository_state(git: Repository) -> Iterator[Problem]:
    if obstacle := git.obstacle():
        yield problem_from(obstacle, "git")
        return
    if journal_of(git).exists():
        message = "a sync was cut short while it updated files"
        yield Problem("git", None, message, "run `memnotes sync`")
    lock = os.path.join(git.git_folder, "index.lock")
    if os.path.exists(lock):
        yield Problem("git", None, "its index is locked", f"if no git is running, delete {lock}")
    status = git.run("status", "--porcelain", "--untracked-files=all", "--", git.pathspec)
    changes = status.splitlines()
    state = f"on {git.branch()}, uncommitted files: {len(changes):,}"
    if git.prefix:
        yield _info("git", f"{state}; part of the repository in {git.top}")
    elif remote := Remote.of(git):
        tip = remote.tip(remote.upstream or git.branch() or "")
        unpushed = f"{tip}..HEAD" if tip else "HEAD"
        ahead = git.ask("rev-list", "--count", unpushed, "--") or 0
        yield _info("git", f"{state}, unpushed commits: {ahead}; syncs with {remote.address}")
    else:
        yield _info("git", f"{state}; no remote")


def _server_state(settings: Settings) -> Problem:
    endpoint = Endpoint(settings)
    try:
        endpoint.checked_key()
    except LLMError as error:
        cause, _, remedy = str(error).partition("; ")
        return Problem("llm", None, f"the back end is {settings.llm}, but {cause}", remedy, "error")
    if settings.llm != "anthropic" and not find_spec("openai"):
        cause = f"the back end is {settings.llm}, but the openai extra is not installed"
        return Problem("llm", None, cause, "install memnotes again with that extra", "error")
    has_model = settings.llm == "anthropic" or settings.model != Settings().model
    model = settings.model if has_model else "its default model"
    return _info("llm", f"{settings.llm}, with {model} at {without_credentials(endpoint.address)}")


def _command_state(command: str) -> Problem:
    """Check the command back end. Only its program is named, as an argument may be a key."""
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
