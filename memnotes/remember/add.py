"""Adding one note that a person or an agent wrote."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from memnotes.errors import InputError
from memnotes.index.store import Index
from memnotes.model import ADDABLE_TYPES, STATEMENT_TYPES, NoteRef
from memnotes.notes.pins import refuse_user_pins
from memnotes.notes.scope import Scope
from memnotes.notes.view import View, read_view
from memnotes.remember import reconcile
from memnotes.remember.extract.offline import is_standing
from memnotes.remember.findings import AUTOMATIC_CONFIDENCE, Statement, StoredFact
from memnotes.remember.known import StoredFacts
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import instant, now
from memnotes.vault import frontmatter, log, names
from memnotes.vault.files import MAX_NOTE_BYTES


@dataclass(frozen=True)
class Added:
    """What adding a note did.

    `path` is the new note, or with `repeated` the stored one that says the same. `redacted` is the
    number of secrets that were taken out.
    """

    path: str
    repeated: bool = False
    replaced: tuple[str, ...] = ()
    redacted: int = 0


def add_note(
    index: Index,
    scope: Scope,
    cleaner: Cleaner,
    text: str,
    *,
    note_type: str,
    title: str | None,
    tags: Sequence[str],
    said: date | None,
    expires: date | None,
    pin: bool,
    replaces: NoteRef | None,
    by_model: bool,
) -> Added:
    if note_type not in ADDABLE_TYPES:
        raise InputError(
            f"cannot add a note of type {note_type!r}; use one of {', '.join(ADDABLE_TYPES)}"
        )
    if len(text) > MAX_NOTE_BYTES:
        raise InputError(
            f"the text is over the limit of {MAX_NOTE_BYTES // 10**6} MB; import it with `ingest`"
        )
    text = cleaner.text(text)
    if not text:
        raise InputError("there is nothing to add: the text is empty")
    parts = [part for tag in tags for part in cleaner.text(tag).split(",")]
    tags = list(filter(None, map(names.tag_key, parts)))
    standing = note_type in ("fact", "procedure") and is_standing(text)
    statement = Statement(text, note_type, standing=standing, tags=tuple(tags))
    keys: dict[str, Any] = {
        "title": cleaner.label(title),
        "expires": expires,
        "pinned": pin or None,
        "confidence": AUTOMATIC_CONFIDENCE if by_model else None,
    }
    with index.vault.writing():
        facts = StoredFacts(index)
        if replaces:
            old = _named(index, facts, scope, replaces)
            keys["supersedes"] = names.link_to(old.note.path)
            # A replacement stays in the project of what it replaces, unless the caller names one.
            if not scope.project:
                keys["scope_project"] = old.note.project
                keys["mn_project_root"] = old.note.project_root
        draft = reconcile.Draft(names.random_id(), statement, said or now(), scope, keys=keys)
        verdict = reconcile.Verdict(supersedes=[old]) if replaces else _judge(facts, draft)
        if verdict.repeats:
            _confirm(index, verdict.repeats, draft, by_model=by_model)
            return Added(verdict.repeats.note.path, repeated=True, redacted=cleaner.redacted)
        if by_model:
            refuse_user_pins([known.note for known in verdict.supersedes], "replace")
        path = reconcile.write(index.vault, facts, draft, verdict).note.path
    return Added(
        path, False, tuple(known.note.path for known in verdict.supersedes), cleaner.redacted
    )


def _named(index: Index, facts: StoredFacts, scope: Scope, name: NoteRef) -> StoredFact:
    def look_up(view: View) -> StoredFact:
        return facts.describe(view, view.find(name, forgotten=False))

    return read_view(index, scope, look_up, refresh=False)


def _judge(facts: StoredFacts, draft: reconcile.Draft) -> reconcile.Verdict:
    """Compare with the remembered facts only: adding a forgotten one asks to remember it again."""
    if draft.statement.type not in (*STATEMENT_TYPES, "core"):
        return reconcile.Verdict()
    (nearest,) = facts.stored_near([draft.statement.text], draft.scope)
    return reconcile.judge(draft, [known for known in nearest if not known.note.forgotten])


def _confirm(index: Index, known: StoredFact, draft: reconcile.Draft, *, by_model: bool) -> None:
    """Confirm a stored note, and give it any title, tags, expiry and pin that were asked for."""
    changes = {key: value for key, value in draft.keys.items() if value and key != "confidence"}
    held = known.note.tags.split()
    new_tags = [tag for tag in draft.statement.tags if tag not in held]
    if new_tags:
        changes["tags"] = [*held, *new_tags]
    if draft.statement.type == "core" and not known.note.pinned:
        changes["pinned"] = True
    if changes.get("pinned"):
        changes["mn_pinned_by"] = None
    if changes:
        index.vault.edit(known.note.path, lambda text: frontmatter.splice(text, changes))
    # A confirmed instruction goes into every context, which only the user may bring about.
    if not by_model and instant(draft.said) not in map(instant, known.confirmed):
        log.append_events(index.vault, log.new_event(log.CONFIRM, known.note.id, draft.said))
