"""Working out the merge of two commits, without touching the vault."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from memnotes.errors import SyncError, VaultError
from memnotes.places import VAULT_MARKER
from memnotes.sync.git.repository import Entry, Tree, changed_paths
from memnotes.sync.git.worktree import Worktree
from memnotes.sync.merge.file import is_note, merge_file
from memnotes.sync.merge.text import pick
from memnotes.sync.merge.trees import Conflict, Files, body_of, merge_files
from memnotes.sync.purges import Machine, PurgeReplay, unseen_tombstones
from memnotes.text.encoding import decode
from memnotes.vault import log, names
from memnotes.vault.create import template_folder
from memnotes.vault.files import Vault
from memnotes.vault.layout import Layout, parse_layout
from memnotes.vault.scan import is_skipped

# Stands for the content of a file that is not read, such as an attachment or a symlink.
# The NUL makes the merge treat it as binary.
_UNREAD = b"\0unread "
_PLAIN_MODE = "100644"
PURGED_MESSAGE = "it was purged on one machine, so it is gone"


@dataclass
class MergeResult:
    """A merge that is ready to be checked out. Its `commit` descends from both sides.

    `purges` are the tombstones that the remote brought, and `tombstones` are further ones for the
    log. `untracked` has the old and new content of the notes outside git that the purges change.
    None stands for no file.
    """

    commit: str
    conflicts: list[Conflict] = field(default_factory=list)
    purges: list[log.Event] = field(default_factory=list)
    tombstones: list[log.Event] = field(default_factory=list)
    untracked: dict[str, tuple[bytes | None, bytes | None]] = field(default_factory=dict)


class _Version(NamedTuple):
    """A commit, its files' entries, and the content of those that have been read so far."""

    commit: str | None
    tree: Tree
    files: Files


def merge_commits(worktree: Worktree, vault: Vault, ours: str, theirs: str) -> MergeResult:
    """Merge the remote's commit with ours. Only the files that either side changed are read."""
    return _CommitMerge(worktree, vault, ours, theirs).run()


class _CommitMerge:
    def __init__(self, worktree: Worktree, vault: Vault, ours: str, theirs: str) -> None:
        self._worktree = worktree
        self._git = worktree.git
        self._vault = vault
        self._parents = ours, theirs
        commits = self._git.ask("merge-base", ours, theirs), ours, theirs
        self._versions = [_Version(commit, self._git.tree(commit), {}) for commit in commits]
        self._base, self._ours, self._theirs = self._versions
        self._result = MergeResult(theirs)
        self._loaded_paths: set[str] = set()
        self._unread: dict[bytes, Entry] = {}

    def run(self) -> MergeResult:
        our_changes = set(changed_paths(self._base.tree, self._ours.tree))
        their_changes = set(changed_paths(self._base.tree, self._theirs.tree))
        changed = our_changes | their_changes
        self._load({path for path in changed if path.lower().endswith(".jsonl")} | {VAULT_MARKER})
        settings = self._merged_settings()
        layout = parse_layout(settings, VAULT_MARKER)
        is_behind = self._base.commit == self._ours.commit
        if is_behind and not unseen_tombstones(self._theirs.files, self._ours.files, layout):
            return self._result
        self._load(set(filter(is_note, changed)) | (our_changes & their_changes))
        self._load(changed, content=False)
        base, ours, theirs = self._after_purges(settings, layout)
        if not is_behind:
            untouched = self._ours.tree.keys() - self._loaded_paths
            merged = merge_files(base, ours, theirs, layout, untouched)
            self._result.conflicts += merged.conflicts
            self._result.commit = self._commit(merged.files)
        return self._result

    def _load(self, paths: set[str], *, content: bool = True) -> None:
        """Add files to each version. Content that two versions share is read once."""
        paths = paths - self._loaded_paths
        self._loaded_paths |= paths
        known: dict[tuple[str, Entry], bytes] = {}
        for version in self._versions:
            entries = {path: version.tree[path] for path in paths if path in version.tree}
            wanted = {
                path: entry
                for path, entry in entries.items()
                if content and entry.is_regular and (path, entry) not in known
            }
            for path, data in self._worktree.read(wanted).items():
                known[path, wanted[path]] = data
            for path, entry in entries.items():
                is_read = (path, entry) in known
                version.files[path] = known[path, entry] if is_read else self._placeholder(entry)

    def _placeholder(self, entry: Entry) -> bytes:
        placeholder = _UNREAD + " ".join(entry).encode()
        self._unread[placeholder] = entry
        return placeholder

    def _merged_settings(self) -> bytes:
        """Merge memnotes.toml. One that this release cannot use would lock the user out."""
        base, ours, theirs = (version.files.get(VAULT_MARKER) for version in self._versions)
        if theirs is None and base is not None:
            raise SyncError(
                f"the remote's {VAULT_MARKER} was deleted; restore it there, then sync again"
            )
        ours = ours or self._vault.read(VAULT_MARKER)
        theirs = theirs or ours
        try:
            parse_layout(theirs, f"the remote's {VAULT_MARKER}")
        except VaultError as error:
            raise SyncError(f"nothing was merged: {error}") from error
        base = base or _template(VAULT_MARKER)
        return merge_file(VAULT_MARKER, base, ours, theirs, Layout())[0]

    def _machines(self, layout: Layout) -> tuple[Files, Machine, Machine]:
        """Return the base's files, our machine and theirs."""
        base, ours, theirs = (dict(version.files) for version in self._versions)
        if self._base.commit is None:
            # Vaults that were made apart both began as the template.
            for path in ours.keys() & theirs.keys():
                data = None if path.endswith(".gitkeep") else _template(path)
                if data is not None:
                    base[path] = data
            ours, theirs = _moved_to_layout(ours, layout), _moved_to_layout(theirs, layout)
        our_machine = Machine(ours, unseen_tombstones(ours, theirs, layout))
        their_machine = Machine(theirs, unseen_tombstones(theirs, ours, layout))
        return base, our_machine, their_machine

    def _after_purges(self, settings: bytes, layout: Layout) -> tuple[Files, Files, Files]:
        """Return the files of the base, ours and theirs, with every new purge made on each."""
        base, ours, theirs = self._machines(layout)
        if not (ours.tombstones or theirs.tombstones):
            return base, ours.files, theirs.files
        self._load(self._linked_notes())
        base, ours, theirs = self._machines(layout)
        for machine, commit in zip((ours, theirs), self._parents, strict=True):
            machine.moves = list(self._git.moves(self._base.commit, commit))
        self._result.purges = theirs.tombstones
        untracked = self._untracked_notes() if theirs.tombstones else {}
        ours.files |= untracked
        replays = [
            (PurgeReplay(base, purging, other, settings, self._worktree.scratch), other)
            for purging, other in ((theirs, ours), (ours, theirs))
            if purging.tombstones
        ]
        base_texts = {body_of(data) for path, data in base.items() if is_note(path)}
        for replay, other in replays:
            replayed = replay.on_other_machine()
            for path in replayed.deleted:
                if body_of(other.files[path]) not in base_texts:
                    self._result.conflicts.append(Conflict(path, PURGED_MESSAGE))
            self._result.tombstones += replayed.tombstones
            base = replay.on_base(base)
            other.files = replayed.files
            if other is ours:
                self._set_untracked_aside(untracked, ours.files, replayed.renames)
        return base, ours.files, theirs.files

    def _linked_notes(self) -> set[str]:
        """Find the notes that the loaded ones link to, which a purge needs to mend its links."""
        targets = set()
        for version in self._versions:
            for path in filter(is_note, version.files):
                for link in names.WIKILINK.finditer(decode(version.files[path]).text):
                    targets.add(posixpath.basename(names.link_key(link[1])))
        notes = filter(is_note, self._ours.tree)
        return {path for path in notes if names.link_key(names.stem(path)) in targets}

    def _untracked_notes(self) -> Files:
        """Read the notes that the user keeps out of git, such as transcripts."""
        found = {}
        for path in self._git.run("ls-files", "-z", "--others").split("\0"):
            if is_note(path) and not is_skipped(self._vault, path):
                with suppress(VaultError):
                    found[path] = self._vault.read(path)
        return found

    def _set_untracked_aside(self, untracked: Files, files: Files, renames: dict[str, str]) -> None:
        """Take the untracked notes out of the merge again, and keep what a purge did to them."""
        renamed = [new for old, new in renames.items() if old in untracked]
        for path in [*untracked, *renamed]:
            old, new = untracked.get(path), files.pop(path, None)
            if new != old:
                self._result.untracked[path] = old, new

    def _commit(self, files: Files) -> str:
        changes: dict[str, Entry | None] = dict.fromkeys(self._loaded_paths - files.keys())
        changes |= {path: self._entry(path, data) for path, data in files.items()}
        return self._worktree.write_commit(changes, self._parents, "Merge another machine's notes")

    def _entry(self, path: str, data: bytes) -> Entry:
        if data in self._unread:
            return self._unread[data]
        modes = []
        stored = None
        for version in self._versions:
            entry = version.tree.get(path)
            modes.append(entry.mode if entry and entry.is_regular else None)
            if entry and version.files.get(path) == data:
                stored = stored or entry.object
        return Entry(pick(*modes) or _PLAIN_MODE, stored or self._git.store(path, data))


def _template(path: str) -> bytes | None:
    file = template_folder() / path
    return file.read_bytes() if file.is_file() else None


def _moved_to_layout(files: Files, layout: Layout) -> Files:
    """Move files to the merged layout's folders, as two vaults may name their folders apart."""
    own = parse_layout(files[VAULT_MARKER], VAULT_MARKER) if VAULT_MARKER in files else layout

    def moved(path: str) -> str:
        role = own.role_of(path)
        if not role:
            return path
        rest = path.removeprefix(f"{own.folders[role]}/")
        if role == "forgotten":
            rest = moved(rest)
        return f"{layout.folders[role]}/{rest}"

    result = {}
    for path, data in files.items():
        target = moved(path)
        result[path if target in files else target] = data
    return result
