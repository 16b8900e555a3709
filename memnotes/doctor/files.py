"""Everything that is wrong with a vault's files, each with its place and remedy. Nothing is changed."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress

from memnotes import places
from memnotes.doctor.state import git_state, index_state, llm_state, problem_from
from memnotes.errors import SettingsError, VaultError
from memnotes.index.snapshot import Snapshot
from memnotes.index.store import Index
from memnotes.model import NoteInfo, Problem
from memnotes.notes.scope import Scope
from memnotes.notes.view import View
from memnotes.settings import Settings
from memnotes.sync.merge.file import is_note
from memnotes.sync.merge.trees import CONFLICT_KEY
from memnotes.text.encoding import decode, unix_lines
from memnotes.text.redact import Redactor
from memnotes.text.safe import storable
from memnotes.vault import names
from memnotes.vault.files import Vault
from memnotes.vault.scan import is_skipped


def examine(index: Index, scope: Scope, settings: Settings) -> list[Problem]:
    """Errors and warnings by file and line, and then the state of the index, git and the LLM as "info"."""
    vault = index.vault
    try:
        redactor, faults = Redactor(settings.redact), []
    except SettingsError as error:
        redactor, faults = Redactor(), [problem_from(error, "settings")]
    files, found = _survey(vault)
    others = _linkable(vault, files)

    def in_index(snapshot: Snapshot) -> tuple[list[Problem], list[NoteInfo], list[Problem]]:
        view = View(vault, snapshot, scope)
        notes = [note for note in snapshot.notes() if scope.sees(note, vault.layout.projects)]
        hidden = {note.path for note in snapshot.notes()} - {note.path for note in notes}
        problems = [problem for problem in snapshot.problems() if problem.path not in hidden]
        for note in notes:
            problems += (
                _outlived(note) if view.is_purged(note.id) else _relations(view, note, others)
            )
        return problems, notes, list(index_state(index, snapshot, len(hidden)))

    problems, notes, state = index.read(in_index)
    found += [problem for note in notes for problem in _in_text(vault, note, redactor)]
    # One report for a place is enough, and another about a secret's line might quote it.
    told = {
        (problem.path, problem.line)
        for problem in found
        if problem.line or problem.severity == "error"
    }
    found += [problem for problem in problems if (problem.path, problem.line) not in told]
    found.sort(key=lambda problem: (problem.path, problem.line or 0))
    everything = [*faults, *found, *state, *git_state(vault), *llm_state(settings)]
    # A file's name may hold a secret too.
    return [
        p._replace(path=redactor.clean(p.path), message=redactor.clean(p.message))
        for p in everything
    ]


def _survey(vault: Vault) -> tuple[list[str], list[Problem]]:
    """Every visible file, and what the index passes over in silence."""
    files: list[str] = []
    problems = []
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            entries = [
                (e.name, e.stat(follow_symlinks=False).st_mode)
                for e in os.scandir(f"{vault.root}/{folder}")
            ]
        except FileNotFoundError:
            continue
        except OSError as error:
            message = f"the folder cannot be read ({error.strerror}), so its notes are not recalled"
            problems += (
                []
                if is_skipped(vault, folder)
                else [_problem(folder, message, "check its permissions", "error")]
            )
            continue
        for path, mode in (
            (folder + name, mode) for name, mode in entries if not name.startswith(".")
        ):
            if stat.S_ISDIR(mode):
                pending += [] if path.endswith("node_modules") else [f"{path}/"]
            else:
                files.append(path)
                problems += (
                    []
                    if stat.S_ISREG(mode) or is_skipped(vault, path)
                    else _irregular(vault, path, mode)
                )
    return files, problems


def _irregular(vault: Vault, path: str, mode: int) -> list[Problem]:
    if not stat.S_ISLNK(mode):
        return [
            _problem(
                path,
                "it is a pipe, a socket or a device, and is not read",
                "move it out of the vault",
            )
        ]
    full = os.path.join(vault.root, path)
    if not places.is_within(os.path.realpath(full), vault.root):
        remedy = "put the real files in the vault, or add it to `ignore` in memnotes.toml"
        return [_problem(path, "the symlink leads outside the vault, and is not followed", remedy)]
    return (
        []
        if os.path.exists(full)
        else [_problem(path, "the symlink leads nowhere, or in a loop", "delete it")]
    )


def _linkable(vault: Vault, files: list[str]) -> set[str]:
    """A link to an attachment, a template or an ignored note is not broken."""
    unindexed = (path for path in files if not is_note(path) or is_skipped(vault, path))
    return {names.link_key(posixpath.basename(path)) for path in unindexed}


def _outlived(note: NoteInfo) -> Iterator[Problem]:
    remedy = "destroy it with `memnotes forget --purge`, or give it another id to keep it"
    yield _problem(
        note.path, "a note with this id was purged, so this file is never recalled", remedy, "error"
    )


def _relations(view: View, note: NoteInfo, others: set[str]) -> Iterator[Problem]:
    twins = [twin.path for twin in view.with_id(note.id)]
    # Without an id of its own, a forgotten note shares one with the note that took its path.
    from_path = note.id == names.path_id(view.vault.layout.unforgotten(note.path))
    if twins[0] != note.path and not from_path:
        remedy = "delete one of the two, or remove the id line from the copy"
        yield _problem(
            note.path,
            f"it has the same id as {twins[0]}",
            remedy,
            "error",
            _line_of(view, note, "id"),
        )
    if note.forgotten:
        return
    links = view.unscoped.links_from(note.path)
    for link in links:
        if not view.unscoped.linked_notes(link.target) and not _is_elsewhere(
            note, link.kind, link.target, others
        ):
            message = f"the link [[{link.target}]] leads to no note"
            yield _problem(note.path, message, "correct it, or write that note", line=link.line)
    replacing = [link for link in links if link.kind in ("supersedes", "superseded_by")]
    if replacing and (
        view.in_cycle(note) or any(view.follow(link.target) == note for link in replacing)
    ):
        remedy = "remove one `supersedes` or `superseded_by` in the cycle"
        yield _problem(
            note.path,
            "it is in a cycle of notes that replace each other",
            remedy,
            "error",
            replacing[0].line,
        )


def _is_elsewhere(note: NoteInfo, kind: str, target: str, others: set[str]) -> bool:
    """A session's transcript may have been kept out of git."""
    return posixpath.basename(target) in others or (note.type == "session" and kind == "source")


def _in_text(vault: Vault, note: NoteInfo, redactor: Redactor) -> Iterator[Problem]:
    yield from _encoding_problems(vault, note)
    text = _text(vault, note)
    for line, kind in redactor.find(text):
        remedy = "remove it, and if it is real and was pushed or sent, replace it with a new one"
        yield _problem(note.path, f"it seems to hold a secret ({kind})", remedy, line=line)
    if not note.forgotten and note.type != "transcript" and f"\n{CONFLICT_KEY}:" in text:
        remedy = f"keep the right version and forget the other; to keep both, remove the {CONFLICT_KEY} line"
        yield _problem(note.path, "it is a second version of a note, kept by a sync", remedy)


def _encoding_problems(vault: Vault, note: NoteInfo) -> Iterator[Problem]:
    with suppress(VaultError):
        data = vault.read(note.path, scanned=True)
        decoded = decode(data)
        if decoded.encoding != "utf-8":
            message = f"it is not UTF-8, and is read as {decoded.encoding}"
            yield _problem(note.path, message, "check that it reads rightly, and save it as UTF-8")
        elif decoded.encode(decoded.text) != data:
            line = decoded.text.count("\n", 0, decoded.text.find("\ufffd")) + 1
            remedy = "type the damaged characters again, and save it as UTF-8"
            yield _problem(note.path, "it holds bytes that are not UTF-8", remedy, line=line)


def _line_of(view: View, note: NoteInfo, key: str) -> int | None:
    lines = _text(view.vault, note).lower().split("\n")
    return next(
        (number for number, line in enumerate(lines, 1) if line.startswith(f"{key}:")), None
    )


def _text(vault: Vault, note: NoteInfo) -> str:
    """Empty for a file that went away meanwhile."""
    with suppress(VaultError):
        return unix_lines(decode(vault.read(note.path, scanned=True)).text)
    return ""


def _problem(
    path: str, message: str, remedy: str, severity: str = "warning", line: int | None = None
) -> Problem:
    return Problem(storable(path) or ".", line, message, remedy, severity)
