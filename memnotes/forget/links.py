"""Removing the links to purged notes, since a link holds a note's words in its name."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from urllib.parse import unquote

from memnotes.forget.drafts import Drafts
from memnotes.model import NoteInfo
from memnotes.notes.fact_words import FactWords
from memnotes.notes.view import View
from memnotes.vault import frontmatter, names
from memnotes.vault.note import LINK_KEYS, link_targets
from memnotes.vault.transcript import PURGED_TEXT

_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]*)\]\(([^()\n]+)\)")


def unlink(view: View, purged: Mapping[str, NoteInfo], drafts: Drafts) -> None:
    """Remove every link to these notes, which are given by path, from the notes that stay."""
    linked_notes = cache(view.unscoped.linked_notes)
    in_bodies: dict[str, set[str]] = defaultdict(set)
    for note in purged.values():
        for other, link in view.unscoped.possible_links_to(note):
            if other.path in purged or linked_notes(link.target)[0].id != note.id:
                continue
            if link.kind in LINK_KEYS:
                instead = _next_in_chain(view, note, link.kind, purged)
                bridge = instead if instead != other else None
                _edit_key(drafts, other.path, link.kind, link.target, bridge)
            else:
                in_bodies[other.path].add(link.target)
        _join_chain(view, note, purged, drafts)
    for path, targets in in_bodies.items():
        _remove_wikilinks(drafts, path, targets)
    _remove_markdown_links(view, purged, drafts)


def retarget(
    view: View, note: NoteInfo, new_path: str, purged: Collection[str], drafts: Drafts
) -> None:
    """Point the links to a note at its new name."""
    new_link = names.link_to(new_path)
    for other, link in view.unscoped.possible_links_to(note):
        if other.path not in purged:
            _replace_wikilinks(drafts, other.path, link.target, new_link)


def _replace_wikilinks(drafts: Drafts, path: str, target: str, new_link: str) -> None:
    def replaced(link: re.Match[str]) -> str:
        if names.link_key(link[1]) != target:
            return link[0]
        drafts.record(path, link[0])
        return new_link

    drafts[path] = names.WIKILINK.sub(replaced, drafts[path])


def _next_in_chain(
    view: View, note: NoteInfo, key: str, purged: Collection[str]
) -> NoteInfo | None:
    """Find the note that a `supersedes` or `superseded_by` link should mean once `note` is gone."""
    if key not in ("supersedes", "superseded_by"):
        return None
    chain = [member for member in view.chain(note) if member == note or member.path not in purged]
    if key == "supersedes":
        chain.reverse()
    beyond = chain[chain.index(note) + 1 :]
    return beyond[0] if beyond else None


def _join_chain(view: View, note: NoteInfo, purged: Collection[str], drafts: Drafts) -> None:
    """Link the notes before and after one that held both links itself."""
    earlier = [other for other in view.links(note, "supersedes") if other.path not in purged]
    later = [other for other in view.links(note, "superseded_by") if other.path not in purged]
    if earlier and later:
        _edit_key(drafts, later[0].path, "supersedes", None, earlier[0])


def _edit_key(
    drafts: Drafts, path: str, key: str, removed: str | None, added: NoteInfo | None
) -> None:
    text = drafts[path]
    value = frontmatter.parse(frontmatter.split(text).header).values.get(key)
    links = []
    for name in link_targets(value):
        if names.link_key(name) == removed:
            drafts.record(path, f"[[{name}]]")
        else:
            links.append(f"[[{name}]]")
    if added and names.link_to(added.path) not in links:
        links.append(names.link_to(added.path))
    is_single = len(links) == 1 and key != "related"
    drafts[path] = frontmatter.splice(text, {key: links[0] if is_single else links})


def _remove_wikilinks(drafts: Drafts, path: str, targets: Collection[str]) -> None:
    def unlinked(link: re.Match[str]) -> str:
        target = names.link_key(link[1])
        if target not in targets:
            return link[0]
        drafts.record(path, link[0])
        return _label(link[2], target)

    drafts[path] = names.WIKILINK.sub(unlinked, drafts[path])


def _remove_markdown_links(view: View, purged: Mapping[str, NoteInfo], drafts: Drafts) -> None:
    """Remove `[label](path)` links. The index does not list these, so passages are searched."""
    targets = set(map(view.vault.layout.unforgotten, purged))
    file_names = set(map(posixpath.basename, targets))
    files = set()
    for passage in view.unscoped.passages_containing("]("):
        for link in _MARKDOWN_LINK.finditer(passage.text):
            if posixpath.basename(unquote(link[2])) in file_names:
                files.add(passage.file)
    for note in map(view.unscoped.note, files):
        if note.type != "transcript" and note.path not in purged:
            _remove_markdown_links_in(drafts, note.path, targets)


def _remove_markdown_links_in(drafts: Drafts, path: str, targets: Collection[str]) -> None:
    def unlinked(link: re.Match[str]) -> str:
        for base in (posixpath.dirname(path), ""):
            target = posixpath.normpath(posixpath.join(base, unquote(link[2])))
            if target in targets:
                drafts.record(path, link[0])
                return _label(link[1], target)
        return link[0]

    drafts[path] = _MARKDOWN_LINK.sub(unlinked, drafts[path])


def _label(label: str | None, target: str) -> str:
    """Keep a link's label, which is part of someone's sentence, unless it repeats the name."""
    if label and not FactWords(names.stem(f"{target}.md")).is_echoed(label, nearby=True):
        return label
    return PURGED_TEXT
