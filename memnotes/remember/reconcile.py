"""Only what is new gets a note: a repeat confirms, and a change supersedes. When unsure, both are kept."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import inf
from typing import Any, NamedTuple

from memnotes.model import NoteInfo
from memnotes.notes.scope import Scope
from memnotes.notes.traces import FactWords
from memnotes.remember.extract.rules.compare import relation
from memnotes.remember.findings import Statement, StoredFact
from memnotes.remember.known import StoredFacts
from memnotes.text.dates import from_iso, instant, local_day
from memnotes.vault import frontmatter, names
from memnotes.vault.files import Vault

_MOST_RELATED = 3
# A longer note says several things, and a new sentence can outdate one of them at most.
_LONGEST_REPLACEABLE = 400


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
    """By date, so that the order of import does not matter."""
    statement = draft.statement
    moment = instant(draft.said, end_of_day=True)
    nearest = list(
        {known.note.id: known for known in nearest if known.note.speaker == draft.speaker}.values()
    )
    held = [known for known in nearest if known.start <= moment < known.end or known.note.forgotten]
    for known in held:
        if known.note.id == statement.repeats or _is_repeat(draft, known):
            return Verdict(repeats=known)
    living = [known for known in nearest if not known.note.forgotten]
    supersedes = [
        known
        for known in held
        if not known.note.forgotten
        and (
            known.note.id == statement.replaces
            or _replaces(known.text, known.note.type, statement.text)
        )
    ]
    later = [
        known
        for known in living
        if known.start > moment
        and (
            known.note.id in (statement.replaces, statement.repeats)
            or _is_repeat(draft, known)
            or _replaces(statement.text, statement.type, known.text)
        )
    ]
    superseded_by = min(later, key=lambda known: known.start, default=None)
    others = [
        known
        for known in living
        if known.end == inf and known not in supersedes and known not in later
    ]
    return Verdict(None, supersedes, superseded_by, _relatives(statement, others))


def write(vault: Vault, facts: StoredFacts, draft: Draft, verdict: Verdict) -> StoredFact:
    """Create the note. It points at what it replaces; no other file changes."""
    statement = draft.statement
    path = f"{vault.layout.folders[statement.type]}/{names.file_name(statement.text, draft.id)}"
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
        "pinned": any(known.note.pinned for known in verdict.supersedes) or None,
        "mn_pinned_by": next(
            (known.note.pinned_by for known in verdict.supersedes if known.note.pinned), None
        ),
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
    """If the old fact was said again after this change, it came back: Berlin, Lisbon, Berlin is three facts."""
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


def _is_repeat(draft: Draft, known: StoredFact) -> bool:
    """The same thing happening on another day is another episode, unless its text gives the date."""
    if "episode" in (draft.statement.type, known.note.type):
        same_day = known.note.date and local_day(from_iso(known.note.date)) == local_day(draft.said)
        if not same_day and not re.search(r"\b(?:19|20)\d\d\b", known.text):
            return False
    if max(len(known.text), len(draft.statement.text)) > _LONGEST_REPLACEABLE:
        return known.text.split() == draft.statement.text.split()
    return relation(known.text, draft.statement.text) == "same"


def _replaces(old: str, old_type: str, new: str) -> bool:
    """What happened stays true."""
    if old_type == "episode" or max(len(old), len(new)) > _LONGEST_REPLACEABLE:
        return False
    return relation(old, new) == "replaces"


def _relatives(statement: Statement, nearest: list[StoredFact]) -> list[StoredFact]:
    """Those that a model named, then those that share two telling words or a name."""
    fact_words = FactWords(statement.text)
    named = [known for known in nearest if known.note.id in statement.related]
    alike = [
        known
        for known in nearest[: 2 * _MOST_RELATED]
        if known not in named and fact_words.is_related(known.text)
    ]
    return (named + alike)[:_MOST_RELATED]


def _links(targets: Sequence[StoredFact]) -> str | list[str]:
    links = [names.link_to(known.note.path) for known in targets]
    return links[0] if len(links) == 1 else links
