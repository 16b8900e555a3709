"""Merging two machines' files: which is which, where each ends up, and what is kept twice."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from memnotes.sync.merge.file import is_note, merge_file, text_of
from memnotes.sync.merge.note import header_values
from memnotes.sync.merge.text import likeness, pick
from memnotes.text.encoding import decode
from memnotes.vault import frontmatter, generated, names
from memnotes.vault.layout import Layout

Files = dict[str, bytes]
# On a conflict copy: the id of the note that it is another version of.
CONFLICT_KEY = "mn_conflict_of"
# Two texts with this share of their words in common are taken for one note.
ALIKE = 0.6
_MOST_COMPARISONS = 40_000


class Conflict(NamedTuple):
    """Something to look at after a merge. `copy` is the file with the other version, if any."""

    path: str
    message: str
    copy: str | None = None


class Merged(NamedTuple):
    files: Files
    conflicts: list[Conflict]


def merge_files(
    base: Files, ours: Files, theirs: Files, layout: Layout, untouched: Iterable[str] = ()
) -> Merged:
    """Merge the files that either side changed. `untouched` names all the others."""
    merge = _Merge(layout, untouched)
    for old, our, their in _paths_of_each_file(base, ours, theirs, layout):
        if our and their:
            path = _destination(old, our, their, layout)
            merge.combine(path, base[old] if old else None, ours[our], theirs[their])
        elif our or their:
            path = our or their or ""
            data = ours[path] if our else theirs[path]
            if not old:
                merge.keep(path, data)
            elif data != base[old]:
                remark = "it was edited on one machine and deleted on another, and is kept"
                merge.keep(path, data, remark)
    return merge.finish()


def new_paths(base: Files, side: Files, layout: Layout) -> dict[str, str]:
    """Find where each file of `base` is on one side, unless it was deleted there."""
    added = {path: side[path] for path in side if path not in base}
    changed = {path: base[path] for path in base if side.get(path) != base[path]}
    same_id = _matches(changed, added, partial(note_id, layout=layout))
    moves = {
        old: new
        for old, new in same_id.items()
        if old not in side or _was_replaced(base[old], side[old], side[new])
    }
    gone = {path: data for path, data in changed.items() if added and _is_gone(path, data, side)}
    for match in (_same_bytes, _alike):
        moves |= match(_without(gone, moves), _without(added, moves.values()))
    return {path: path for path in base if path in side} | moves


def note_id(path: str, data: bytes, layout: Layout) -> str | None:
    """Return a note's own id, or else the one that its path gives it."""
    if not is_note(path):
        return None
    home = header_text(data, "mn_from") or layout.unforgotten(path)
    return header_text(data, "id") or names.path_id(home)


def header_text(data: bytes, key: str) -> str | None:
    value = header_values(decode(data).text).get(key)
    if not isinstance(value, str):
        return None
    return value.strip() or None


def are_alike(one: bytes, other: bytes) -> bool:
    return likeness(body_of(one), body_of(other)) >= ALIKE


def _paths_of_each_file(
    base: Files, ours: Files, theirs: Files, layout: Layout
) -> Iterator[tuple[str | None, ...]]:
    """Give each file's path in the base, on our side and on theirs. None means it is absent."""
    our_moves, their_moves = new_paths(base, ours, layout), new_paths(base, theirs, layout)
    for path in sorted(base):
        yield path, our_moves.get(path), their_moves.get(path)
    our_new, their_new = _without(ours, our_moves.values()), _without(theirs, their_moves.values())
    twins = {
        path: path
        for path in our_new
        if path in their_new and not _ids_differ(ours[path], theirs[path])
    }
    twins |= _matches(
        _without(our_new, twins),
        _without(their_new, twins),
        partial(_identity, layout=layout),
    )
    for path in sorted(our_new):
        yield None, path, twins.get(path)
    for path in sorted(_without(their_new, twins.values())):
        yield None, None, path


def _identity(path: str, data: bytes, layout: Layout) -> Hashable:
    """Give a key that two notes share if both machines made the same one.

    People copy notes, so an id alone is enough only for a generated note.
    """
    own = header_text(data, "id") if is_note(path) else None
    if not own:
        return None
    values = header_values(decode(data).text)
    is_generated = generated.was_generated(values) or header_text(data, "type") == "transcript"
    return own if is_generated else (own, layout.unforgotten(path))


def _destination(old: str | None, our: str, their: str, layout: Layout) -> str:
    """Decide a note's path. Renaming and forgetting are separate changes.

    Of two new names the remote's wins, as other machines have seen it.
    """
    paths = old, their, our
    homes = [path and layout.unforgotten(path) for path in paths]
    is_forgotten = pick(*(path != home for path, home in zip(paths, homes, strict=True)))
    home = pick(*homes) or their
    return f"{layout.folders['forgotten']}/{home}" if is_forgotten else home


def _matches(old: Files, new: Files, key: Callable[[str, bytes], Hashable]) -> dict[str, str]:
    """Pair the paths whose keys agree. The same name, and then the same text, goes first."""
    if not (old and new):
        return {}
    candidates: dict[Hashable, list[str]] = {}
    for path in sorted(new):
        candidates.setdefault(key(path, new[path]), []).append(path)
    candidates.pop(None, None)
    if not candidates:
        return {}
    ranked = []
    for path in old:
        for other in candidates.get(key(path, old[path]), ()):
            was_renamed = posixpath.basename(path) != posixpath.basename(other)
            ranked.append((was_renamed, old[path] != new[other], path, other))
    return _one_to_one((path, other) for _, _, path, other in sorted(ranked))


def _same_bytes(old: Files, new: Files) -> dict[str, str]:
    return _matches(old, new, lambda _, data: data.strip() or None)


def _alike(old: Files, new: Files) -> dict[str, str]:
    """Pair the notes without an id that were moved and edited at once."""
    if not (old and new):
        return {}
    before, after = _bodies_without_id(old), _bodies_without_id(new)
    if len(before) * len(after) <= _MOST_COMPARISONS:
        pairs = [(path, other) for path in before for other in after]
    else:
        named = {posixpath.basename(path): path for path in after}
        pairs = [(path, other) for path in before if (other := named.get(posixpath.basename(path)))]
    scored = sorted((-likeness(before[path], after[other]), path, other) for path, other in pairs)
    return _one_to_one((path, other) for score, path, other in scored if -score >= ALIKE)


def _bodies_without_id(files: Files) -> dict[str, str]:
    notes = filter(is_note, files)
    return {path: body_of(files[path]) for path in notes if not header_text(files[path], "id")}


def _one_to_one(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    taken = set()
    for old, new in pairs:
        if old not in found and new not in taken:
            found[old] = new
            taken.add(new)
    return found


def _is_gone(path: str, old: bytes, side: Files) -> bool:
    """Say whether a file was deleted, or is a note without an id that now has another text."""
    if path not in side:
        return True
    return is_note(path) and not header_text(old, "id") and not are_alike(old, side[path])


def _was_replaced(old: bytes, in_place: bytes, elsewhere: bytes) -> bool:
    """Say whether a note moved away and another took its path."""
    if own := header_text(old, "id"):
        return header_text(in_place, "id") != own
    return likeness(body_of(old), body_of(elsewhere)) > likeness(body_of(old), body_of(in_place))


def _ids_differ(one: bytes, other: bytes) -> bool:
    return len({header_text(one, "id"), header_text(other, "id")} - {None}) == 2


def body_of(data: bytes) -> str:
    return frontmatter.split(decode(data).text).body


def _without(files: Mapping[str, bytes], paths: Iterable[str]) -> Files:
    excluded = set(paths)
    return {path: data for path, data in files.items() if path not in excluded}


class _Merge:
    """Collects the merged files, and then gives each a path of its own."""

    def __init__(self, layout: Layout, untouched: Iterable[str]) -> None:
        self._layout = layout
        self._untouched = set(untouched)
        self._wanted: list[tuple[str, bytes]] = []
        self._conflicts: list[Conflict] = []

    def keep(self, path: str, data: bytes, remark: str | None = None) -> None:
        self._wanted.append((path, data))
        if remark:
            self._conflicts.append(Conflict(path, remark))

    def combine(self, path: str, base: bytes | None, ours: bytes, theirs: bytes) -> None:
        data, rival, doubled = merge_file(path, base, ours, theirs, self._layout)
        remark = "two machines changed the same turn; it now holds both versions"
        self.keep(path, data, remark if doubled else None)
        if rival != data:
            copy, content = self._copy(path, rival)
            self._wanted.append((copy, content))
            message = f"two machines changed the same words; the other version is in {copy}"
            self._conflicts.append(Conflict(path, message, copy))

    def finish(self) -> Merged:
        """Place the files. One whose path went to another file or a folder gets a new name."""
        files: Files = {}
        folders: set[str] = set()
        for path in (*self._untouched, *dict(self._wanted)):
            folders.update(_folders_of(path))
        for path, data in sorted(set(self._wanted)):
            if path in files or path in folders or path in self._untouched:
                copy = _beside(path, _digest(path, data))
                message = f"two machines used this name; one file is now {copy}"
                self._conflicts.append(Conflict(path, message, copy))
                path = copy
            files[path] = data
        return Merged(files, self._conflicts)

    def _copy(self, path: str, data: bytes) -> tuple[str, bytes]:
        """Make a conflict copy. Its id comes from its content, so every machine agrees on it."""
        original = header_text(data, CONFLICT_KEY) or note_id(path, data, self._layout)
        copy_id = _digest(original or path, data)
        if original and (text := text_of(data)) is not None:
            keys: dict[str, str | None] = {"id": copy_id, CONFLICT_KEY: original, "mn_from": None}
            if header_text(data, "type") == "transcript":
                keys["type"] = "note"
            data = decode(data).encode(frontmatter.splice(text, keys))
        return _beside(path, copy_id), data


def _digest(name: str, data: bytes) -> str:
    return names.derived_id("conflict", name, hashlib.sha256(data).hexdigest())


def _beside(path: str, copy_id: str) -> str:
    folder, name = posixpath.split(path)
    stem, suffix = posixpath.splitext(name)
    short = stem.partition("-conflict-")[0].encode(errors="replace")[:150].decode(errors="ignore")
    return posixpath.join(folder, f"{short}-conflict-{copy_id[: names.SHORT_ID_LENGTH]}{suffix}")


def _folders_of(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path
