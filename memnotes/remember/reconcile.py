"""Deciding whether a statement gets a note, and what that note points at.

A repeat confirms the stored fact, and a change supersedes it. When it is unclear whether there was
a change, both are kept and linked, so that they are recalled together. So are facts that share a
name or two rare words.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import inf
from typing import Any, NamedTuple

from memnotes.model import NoteInfo
from memnotes.notes.fact_words import FactWords
from memnotes.notes.scope import Scope
from memnotes.remember.extract.compare import Relation, relation
from memnotes.remember.findings import Statement, StoredFact
from memnotes.remember.known import StoredFacts
from memnotes.text.dates import from_iso, instant, local_day
from memnotes.vault import frontmatter, names
from memnotes.vault.files import Vault
from memnotes.vault.note import NoteFile

MOST_RELATED = 3


@dataclass(frozen=True)
class Draft:
    """A statement on its way into the vault. `keys` is more frontmatter."""

    id: str
    statement: Statement
    said: date
    scope: Scope
    speaker: str | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)


class Verdict(NamedTuple):
    repeats: StoredFact | None = None
    supersedes: Sequence[StoredFact] = ()
    superseded_by: StoredFact | None = None
    related: Sequence[StoredFact] = ()


def judge(draft: Draft, nearest: Sequence[StoredFact]) -> Verdict:
    """Compare a draft with stored facts. Dates decide which came first, not the order of import."""
    statement = draft.statement
    moment = instant(draft.said, end_of_day=True)
    own_words = FactWords(statement.text)
    supersedes, later, related, alike = [], [], [], []
    for known in {known.note.id: known for known in nearest}.values():
        if known.note.speaker != draft.speaker:
            continue
        is_named = known.note.id in (statement.repeats, statement.replaces)
        if known.note.forgotten or known.start <= moment < known.end:
            found = _bearing_on(known, draft)
            if found == "same":
                return Verdict(repeats=known)
            if found == "replaces" and not known.note.forgotten:
                supersedes.append(known)
                continue
        elif known.start > moment:
            found = relation_of(statement.text, statement.type, known.text)
            if is_named or found == "replaces" or _bearing_on(known, draft) == "same":
                later.append(known)
                continue
        else:
            continue
        if known.end < inf or known.note.forgotten:
            continue
        if found == "unsure" or known.note.id in statement.related:
            related.append(known)
        elif own_words.is_related(known.text):
            alike.append(known)
    superseded_by = min(later, key=lambda known: known.start, default=None)
    return Verdict(None, supersedes, superseded_by, (related + alike)[:MOST_RELATED])


def relation_of(old: str, old_type: str, new: str) -> Relation:
    """Tell how a later text bears on a note. An episode is never replaced: it did happen."""
    found = relation(old, new)
    return "independent" if old_type == "episode" and found != "same" else found


def write(vault: Vault, facts: StoredFacts, draft: Draft, verdict: Verdict) -> StoredFact:
    """Create the note. It points at what it replaces; no other file changes."""
    statement = draft.statement
    path = f"{vault.layout.folders[statement.type]}/{names.file_name(statement.text, draft.id)}"
    pinned = [known.note for known in verdict.supersedes if known.note.pinned]
    values = {
        "id": draft.id,
        "type": statement.type,
        "created": draft.said,
        "valid_from": statement.valid_from,
        "speaker": draft.speaker,
        "tags": [tag for tag in map(names.tag_key, statement.tags) if tag],
        "keywords": statement.keywords,
        "importance": statement.importance,
        "standing": statement.standing or None,
        "pinned": bool(pinned) or None,
        "mn_pinned_by": pinned[0].pinned_by if pinned else None,
        "supersedes": _links(verdict.supersedes),
        "superseded_by": verdict.superseded_by and names.link_to(verdict.superseded_by.note.path),
        "related": [names.link_to(known.note.path) for known in verdict.related],
        **draft.scope.keys(),
        **{key: value for key, value in draft.keys.items() if value is not None},
    }
    if not vault.exists(path):  # An interrupted import may have got this far.
        vault.create(path, frontmatter.compose(values, statement.text))
    project = draft.scope.project.name if draft.scope.project else None
    note = NoteInfo(
        path,
        draft.id,
        statement.type,
        "",
        draft.said.isoformat(),
        project=project,
        speaker=draft.speaker,
    )
    known = StoredFact(note, statement.text, instant(statement.valid_from or draft.said))
    known.end = verdict.superseded_by.start if verdict.superseded_by else inf
    facts.add(known, draft.scope)
    for old in verdict.supersedes:
        _end(vault, facts, draft, old, known)
    return known


def _end(vault: Vault, facts: StoredFacts, draft: Draft, old: StoredFact, new: StoredFact) -> None:
    """End a replaced fact. If it was said again after the change, it comes back as a new note."""
    moment = instant(draft.said, end_of_day=True)
    again = [when for when in old.confirmed if moment < instant(when) < old.end]
    old.end = min(old.end, new.start)
    if again and not draft.keys.get("supersedes"):
        statement = Statement(old.text, old.note.type, standing=bool(old.note.standing))
        returned = Draft(
            names.derived_id(old.note.id, draft.id),
            statement,
            min(again, key=instant),
            draft.scope,
            draft.speaker,
        )
        write(vault, facts, returned, Verdict(supersedes=[new]))


def _bearing_on(known: StoredFact, draft: Draft) -> Relation:
    """Tell how a draft bears on a fact that came before it. What a model said of it goes first."""
    statement = draft.statement
    if known.note.id == statement.repeats:
        return "same"
    found = relation_of(known.text, known.note.type, statement.text)
    if found == "same" and _happened_again(known, draft):
        found = "independent"
    if found != "same" and known.note.id == statement.replaces:
        return "replaces"
    return found


def _happened_again(known: StoredFact, draft: Draft) -> bool:
    """The same words on another day tell of another episode, unless they give its date."""
    if "episode" not in (draft.statement.type, known.note.type):
        return False
    same_day = known.note.date and local_day(from_iso(known.note.date)) == local_day(draft.said)
    return not same_day and not re.search(r"\b(?:19|20)\d\d\b", known.text)


def _links(targets: Sequence[StoredFact]) -> str | list[str]:
    links = [names.link_to(known.note.path) for known in targets]
    return links[0] if len(links) == 1 else links


def add_links(vault: Vault, note: NoteInfo, key: str, targets: Sequence[NoteInfo]) -> None:
    """Make a stored note point at others. As `supersedes`, it also takes over their pin."""
    pinned = [target for target in targets if target.pinned]

    def change(text: str) -> str:
        held = NoteFile(note.path, text.encode(), vault.layout).items(key)
        links = list(dict.fromkeys([*held, *(names.link_to(target.path) for target in targets)]))
        changes: dict[str, Any] = {key: links}
        if key == "supersedes" and pinned and not note.pinned:
            changes |= {"pinned": True, "mn_pinned_by": pinned[0].pinned_by}
        return frontmatter.splice(text, changes)

    vault.edit(note.path, change)
