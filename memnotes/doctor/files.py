"""Finding what is wrong with a vault's files, each with its place and remedy. None is changed."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Iterator

from memnotes import places
from memnotes.doctor.cache import repair_cache
from memnotes.doctor.links import LinkCheck
from memnotes.doctor.projects import orphaned_memory
from memnotes.doctor.state import git_state, index_state, llm_state, problem_from
from memnotes.errors import SettingsError, VaultError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import NoteInfo, Problem
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.settings import Settings
from memnotes.sync.leaks import Acceptances, secrets_in
from memnotes.sync.merge.file import is_note
from memnotes.sync.merge.trees import CONFLICT_KEY
from memnotes.text.encoding import Decoded, decode, unix_lines
from memnotes.text.redact import Redactor
from memnotes.text.safe import storable
from memnotes.vault import names, stray_scopes
from memnotes.vault.files import Vault
from memnotes.vault.scan import is_skipped


def examine(index: Index, scope: Scope, settings: Settings) -> list[Problem]:
    """List errors and warnings by file and line, then the state of the index, git and the model."""
    vault = index.vault
    try:
        redactor, general = Redactor(settings.redact), []
    except SettingsError as error:
        redactor, general = Redactor(), [problem_from(error, "settings")]
    general += repair_cache(index)
    files, found = _survey(vault)
    unindexed = _unindexed_names(vault, files)

    def in_index(snapshot: Snapshot) -> tuple[list[Problem], list[NoteInfo], list[Problem]]:
        view = View(vault, snapshot, scope)
        every = snapshot.notes()
        notes = [note for note in every if scope.sees(note, vault.layout.projects)]
        hidden = {note.path for note in every} - {note.path for note in notes}
        # A misplaced scope hides its note, so its writer would otherwise never be told.
        problems = [
            problem
            for problem in snapshot.problems()
            if problem.path not in hidden or problem.message == stray_scopes.MESSAGE
        ]
        links = LinkCheck(view, unindexed)
        for note in notes:
            problems += links.problems_of(note)
        state = [*index_state(index, snapshot, len(hidden)), *orphaned_memory(view)]
        return problems, notes, state

    problems, notes, state = index.read(in_index)
    accepted = Acceptances(vault.root)
    for note in notes:
        found += _problems_in_text(vault, note, redactor, accepted)
    # One report for a place is enough, and another about a secret's line might quote it.
    told = {(known.path, known.line) for known in found if known.line or known.severity == "error"}
    found += [problem for problem in problems if (problem.path, problem.line) not in told]
    found.sort(key=lambda problem: (problem.path, problem.line or 0))
    everything = [*general, *found, *state, *git_state(vault), *llm_state(settings)]
    # A file's name may hold a secret too.
    return [
        problem._replace(path=redactor.clean(problem.path), message=redactor.clean(problem.message))
        for problem in everything
    ]


def _survey(vault: Vault) -> tuple[list[str], list[Problem]]:
    """List every visible file, and the problems that the index passes over in silence."""
    files: list[str] = []
    problems: list[Problem] = []
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            modes = _modes_in(vault, folder)
        except FileNotFoundError:
            continue
        except OSError as error:
            if not is_skipped(vault, folder):
                message = f"the folder cannot be read ({error.strerror}), so it is not recalled"
                problems.append(_problem(folder, message, "check its permissions", "error"))
            continue
        for path, mode in modes.items():
            if not stat.S_ISDIR(mode):
                files.append(path)
                if not (stat.S_ISREG(mode) or is_skipped(vault, path)):
                    problems += _irregular_file(vault, path, mode)
            elif not path.endswith("node_modules"):
                pending.append(f"{path}/")
    return files, problems


def _modes_in(vault: Vault, folder: str) -> dict[str, int]:
    with os.scandir(f"{vault.root}/{folder}") as entries:
        return {
            folder + entry.name: entry.stat(follow_symlinks=False).st_mode
            for entry in entries
            if not entry.name.startswith(".")
        }


def _irregular_file(vault: Vault, path: str, mode: int) -> Iterator[Problem]:
    full = os.path.join(vault.root, path)
    if not stat.S_ISLNK(mode):
        message = "it is a pipe, a socket or a device, and is not read"
        yield _problem(path, message, "move it out of the vault")
    elif not places.is_within(os.path.realpath(full), vault.root):
        remedy = "put the real files in the vault, or add it to `ignore` in memnotes.toml"
        yield _problem(path, "the symlink leads outside the vault, and is not followed", remedy)
    elif not os.path.exists(full):
        yield _problem(path, "the symlink leads nowhere, or in a loop", "delete it")


def _unindexed_names(vault: Vault, files: list[str]) -> set[str]:
    """Name the attachments, templates and ignored notes, since a link to one is not broken."""
    unindexed = (path for path in files if not is_note(path) or is_skipped(vault, path))
    return {names.link_key(posixpath.basename(path)) for path in unindexed}


def _problems_in_text(
    vault: Vault, note: NoteInfo, redactor: Redactor, accepted: Acceptances
) -> Iterator[Problem]:
    try:
        data = vault.read(note.path, scanned=True)
    except VaultError:
        return  # The file went away meanwhile.
    decoded = decode(data)
    yield from _encoding_problems(note, data, decoded)
    text = unix_lines(decoded.text)
    for secret in secrets_in(text, redactor):
        if not accepted.covers(secret.context):
            message = f"it seems to hold a secret ({secret.kind})"
            remedy = "remove it, and if it is real and was pushed or sent, get a new one"
            yield _problem(note.path, message, remedy, line=secret.line)
    if not note.forgotten and note.type != "transcript" and f"\n{CONFLICT_KEY}:" in text:
        remedy = f"forget the wrong version, or remove the {CONFLICT_KEY} line to keep both"
        yield _problem(note.path, "it is a second version of a note, kept by a sync", remedy)


def _encoding_problems(note: NoteInfo, data: bytes, decoded: Decoded) -> Iterator[Problem]:
    if decoded.encoding != "utf-8":
        message = f"it is not UTF-8, and is read as {decoded.encoding}"
        yield _problem(note.path, message, "check that it reads correctly, and save it as UTF-8")
    elif decoded.encode(decoded.text) != data:
        line = decoded.text.count("\n", 0, decoded.text.find("\ufffd")) + 1
        remedy = "type the damaged characters again, and save it as UTF-8"
        yield _problem(note.path, "it holds bytes that are not UTF-8", remedy, line=line)


def _problem(
    path: str, message: str, remedy: str, severity: str = "warning", line: int | None = None
) -> Problem:
    return Problem(storable(path) or ".", line, message, remedy, severity)
