"""Working out what two commits make together, without touching the vault."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field

from memnotes.errors import SyncError, VaultError
from memnotes.places import VAULT_MARKER
from memnotes.sync.git.repository import Entry, changed_paths
from memnotes.sync.git.worktree import Worktree
from memnotes.sync.merge.file import is_note, merge_file
from memnotes.sync.merge.text import pick
from memnotes.sync.merge.trees import Conflict, Files, body_of, merge_files
from memnotes.sync.purges import Purger, Side, unseen_tombstones
from memnotes.text.encoding import decode
from memnotes.vault import log, names
from memnotes.vault.create import template_folder
from memnotes.vault.files import Vault
from memnotes.vault.layout import Layout, parse_layout
from memnotes.vault.scan import is_skipped

# Stands for the content of a file that is not read, such as an attachment or a symlink. The NUL makes it binary.
_UNREAD = b"\0unread "
_PLAIN_MODE = "100644"


@dataclass
class Combination:
    """`commit` descends from both. If the remote brought purges, `untracked` has the (old, new or None) content of
    the notes outside git that they change, and `tombstones` is what must be added to the log.
    """

    commit: str
    conflicts: list[Conflict] = field(default_factory=list)
    purges: bool = False
    tombstones: list[log.Event] = field(default_factory=list)
    untracked: dict[str, tuple[bytes | None, bytes | None]] = field(default_factory=dict)


class Combiner:
    """Only the files that either side changed are read, with the notes that they link to if there was a purge."""

    def __init__(self, worktree: Worktree, vault: Vault, ours: str, theirs: str) -> None:
        self._worktree = worktree
        self._git = worktree.git
        self._vault = vault
        self._commits = self._git.ask("merge-base", ours, theirs), ours, theirs
        self._trees = [self._git.tree(commit) for commit in self._commits]
        self._result = Combination(theirs)
        self._paths: set[str] = set()
        self._read: list[Files] = [{}, {}, {}]
        self._unread: dict[bytes, Entry] = {}

    def combine(self) -> Combination:
        ours, theirs = (set(changed_paths(self._trees[0], tree)) for tree in self._trees[1:])
        is_behind = self._commits[0] == self._commits[1]
        disputed = ours & theirs
        self._load(
            {path for path in ours | theirs if path.lower().endswith(".jsonl")} | {VAULT_MARKER}
        )
        settings = self._settings()
        layout = parse_layout(settings, VAULT_MARKER)
        if is_behind and not unseen_tombstones(self._read[2], self._read[1], layout):
            return self._result
        self._load({path for path in ours | theirs if is_note(path) or path in disputed})
        self._load(ours | theirs, content=False)
        base, our_files, their_files = self._purged(settings, layout)
        if not is_behind:
            merged = merge_files(
                base, our_files, their_files, layout, self._trees[1].keys() - self._paths
            )
            self._result.conflicts += merged.conflicts
            self._result.commit = self._commit(merged.files)
        return self._result

    def _load(self, paths: set[str], *, content: bool = True) -> None:
        paths = paths - self._paths
        self._paths |= paths
        known: dict[tuple[str, Entry], bytes] = {}
        for tree, files in zip(self._trees, self._read, strict=True):
            entries = {path: tree[path] for path in paths if path in tree}
            wanted = {
                p: entry
                for p, entry in entries.items()
                if content and entry.is_regular and (p, entry) not in known
            }
            known |= {
                (path, wanted[path]): data for path, data in self._worktree.read(wanted).items()
            }
            files |= {
                p: known[p, entry] if (p, entry) in known else self._token(entry)
                for p, entry in entries.items()
            }

    def _token(self, entry: Entry) -> bytes:
        token = _UNREAD + " ".join(entry).encode()
        self._unread[token] = entry
        return token

    def _settings(self) -> bytes:
        """The merged memnotes.toml. One that this version cannot use would lock the user out of the vault."""
        base, ours, theirs = (files.get(VAULT_MARKER) for files in self._read)
        if theirs is None and base is not None:
            raise SyncError(
                f"the remote's {VAULT_MARKER} was deleted; restore it there, then sync again"
            )
        ours = ours or self._vault.read(VAULT_MARKER)
        try:
            parse_layout(theirs or ours, f"the remote's {VAULT_MARKER}")
        except VaultError as error:
            raise SyncError(f"nothing was merged: {error}") from error
        return merge_file(
            VAULT_MARKER, base or _template(VAULT_MARKER), ours, theirs or ours, Layout()
        )[0]

    def _sides(self, layout: Layout) -> tuple[Files, Side, Side]:
        """Vaults that were made apart both began as the template, and may have given a role to different folders."""
        base, ours, theirs = map(dict, self._read)
        if self._commits[0] is None:
            shared = (path for path in ours if path in theirs and not path.endswith(".gitkeep"))
            base = {path: data for path in shared if (data := _template(path)) is not None}
            ours, theirs = _rehoused(ours, layout), _rehoused(theirs, layout)
        our_side = Side(ours, unseen_tombstones(ours, theirs, layout))
        return base, our_side, Side(theirs, unseen_tombstones(theirs, ours, layout))

    def _purged(self, settings: bytes, layout: Layout) -> tuple[Files, Files, Files]:
        base, ours, theirs = self._sides(layout)
        if not (ours.tombstones or theirs.tombstones):
            return base, ours.files, theirs.files
        self._load(self._linked())
        base, ours, theirs = self._sides(layout)
        for side, commit in ((ours, self._commits[1]), (theirs, self._commits[2])):
            side.departures = list(self._git.departures(self._commits[0], commit))
        self._result.purges = bool(theirs.tombstones)
        untracked = self._untracked_notes() if theirs.tombstones else {}
        ours.files |= untracked
        purgers = [
            (Purger(base, by, other, settings, self._worktree.scratch), other)
            for by, other in ((theirs, ours), (ours, theirs))
            if by.tombstones
        ]
        bodies = {body_of(data) for path, data in base.items() if is_note(path)}
        for purger, other in purgers:
            purged = purger.on_other_side()
            edited = [path for path in purged.deleted if body_of(other.files[path]) not in bodies]
            self._result.conflicts += [
                Conflict(p, "it was purged on one machine, so it is gone") for p in edited
            ]
            self._result.tombstones += purged.found
            base, other.files = purger.on_base(base), purged.files
            if other is ours:
                self._set_untracked_aside(untracked, ours.files, purged.renames)
        return base, ours.files, theirs.files

    def _linked(self) -> set[str]:
        """A purge joins up a chain of notes, and must know which of two notes with one name a link means."""
        texts = (
            decode(data).text
            for files in self._read
            for path, data in files.items()
            if is_note(path)
        )
        targets = {
            posixpath.basename(names.link_key(link[1]))
            for text in texts
            for link in names.WIKILINK.finditer(text)
        }
        return {
            path
            for path in self._trees[1]
            if is_note(path) and names.link_key(names.stem(path)) in targets
        }

    def _untracked_notes(self) -> Files:
        """Such as transcripts that the user keeps out of git."""
        found = {}
        for path in self._git.run("ls-files", "-z", "--others").split("\0"):
            if is_note(path) and not is_skipped(self._vault, path):
                with suppress(VaultError):
                    found[path] = self._vault.read(path)
        return found

    def _set_untracked_aside(self, untracked: Files, files: Files, renames: dict[str, str]) -> None:
        for path in [*untracked, *(new for old, new in renames.items() if old in untracked)]:
            if (new := files.pop(path, None)) != untracked.get(path):
                self._result.untracked[path] = untracked.get(path), new

    def _commit(self, files: Files) -> str:
        changes: dict[str, Entry | None] = dict.fromkeys(self._paths - files.keys())
        changes |= {path: self._entry(path, data) for path, data in files.items()}
        return self._worktree.write_commit(
            changes, self._commits[1:], "Merge another machine's notes"
        )

    def _entry(self, path: str, data: bytes) -> Entry:
        if data in self._unread:
            return self._unread[data]
        modes = [
            tree[path].mode if path in tree and tree[path].is_regular else None
            for tree in self._trees
        ]
        known = (
            tree[path].object
            for tree, files in zip(self._trees, self._read, strict=True)
            if files.get(path) == data
        )
        return Entry(pick(*modes) or _PLAIN_MODE, next(known, None) or self._git.store(path, data))


def _template(path: str) -> bytes | None:
    file = template_folder() / path
    return file.read_bytes() if file.is_file() else None


def _rehoused(files: Files, layout: Layout) -> Files:
    """With each role's files in the folder that has that role after the merge."""
    own = parse_layout(files[VAULT_MARKER], VAULT_MARKER) if VAULT_MARKER in files else layout

    def moved(path: str) -> str:
        role = own.role_of(path)
        rest = path.removeprefix(f"{own.folders[role]}/") if role else path
        return (
            f"{layout.folders[role]}/{moved(rest) if role == 'forgotten' else rest}"
            if role
            else path
        )

    return {(path if moved(path) in files else moved(path)): data for path, data in files.items()}
