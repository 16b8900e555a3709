"""Writing the statements of one conversation as notes, unless they are already known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from memnotes.model import Turn
from memnotes.notes.fact_words import FactWords
from memnotes.notes.scope import Scope
from memnotes.remember import reconcile
from memnotes.remember.conversations.session import Progress
from memnotes.remember.findings import AUTOMATIC_CONFIDENCE, Statement, StoredFact
from memnotes.remember.known import StoredFacts
from memnotes.text.cleaning import without_remote_images
from memnotes.text.dates import instant
from memnotes.vault import generated, names
from memnotes.vault.files import Vault


@dataclass
class FactWriter:
    """Writes one conversation's notes, and records them in its `progress`.

    `source` is the link to its session note.
    """

    vault: Vault
    facts: StoredFacts
    conversation: str
    turns: Sequence[Turn]
    began: date
    scope: Scope
    progress: Progress
    source: str

    def write(
        self, statements: Sequence[Statement], keys: Mapping[str, Any] | None = None
    ) -> list[str]:
        """Return the paths of the new notes. `keys` is more frontmatter for each."""
        drafts = [self._draft(statement, keys or {}) for statement in statements]
        stored_near = self._stored_near(drafts)
        earlier = self.progress.turns_by_fact()
        written = []
        for draft in drafts:
            statement = draft.statement
            if self.facts.with_id(draft.id):
                self.progress.made += _entries(draft.id, statement)
                continue
            if self._is_rewording(statement, earlier):
                continue
            nearest = stored_near[draft.id] + self.facts.added_near(statement.text, draft.scope)
            verdict = reconcile.judge(draft, nearest + self._named(draft))
            if verdict.repeats:
                verdict.repeats.confirmed += (draft.said,)
                self.progress.repeats += _entries(verdict.repeats.note.id, statement)
            else:
                written.append(reconcile.write(self.vault, self.facts, draft, verdict).note.path)
                self.progress.made += _entries(draft.id, statement)
        return written

    def _draft(self, statement: Statement, more_keys: Mapping[str, Any]) -> reconcile.Draft:
        cited = [turn for turn in self.turns if turn.id in statement.turns]
        first = next((turn for turn in cited if turn.role == "user"), cited[0])
        said = first.time or self.began
        statement = replace(statement, text=without_remote_images(statement.text))
        # A plan is true now, whatever day it is for.
        if statement.valid_from and instant(statement.valid_from) >= instant(said):
            statement = replace(statement, valid_from=None)
        keys = {
            "confidence": AUTOMATIC_CONFIDENCE,
            "source": self.source,
            "mn_conversation": self.conversation,
            "mn_turns": statement.turns,
            **more_keys,
            **generated.stamp(statement.text),
        }
        # What is true of the person is true in every project.
        scope = self.scope.without_project() if statement.personal else self.scope
        note_id = names.derived_id(self.conversation, first.id, statement.text)
        return reconcile.Draft(note_id, statement, said, scope, first.name, keys)

    def _stored_near(self, drafts: Sequence[reconcile.Draft]) -> dict[str, list[StoredFact]]:
        """Look up the drafts' nearest facts, with one reading of the index for each scope."""
        found: dict[str, list[StoredFact]] = {}
        for personal in (True, False):
            group = [draft for draft in drafts if draft.statement.personal == personal]
            if group:
                texts = [draft.statement.text for draft in group]
                nearest = self.facts.stored_near(texts, group[0].scope)
                found |= zip((draft.id for draft in group), nearest, strict=True)
        return found

    def _named(self, draft: reconcile.Draft) -> list[StoredFact]:
        """Give the notes that a model pointed at. One project's fact cannot end a global one."""
        statement = draft.statement
        replaced = self.facts.with_id(statement.replaces or "")
        others = map(self.facts.with_id, (statement.repeats or "", *statement.related))
        found = [known for known in others if known and known is not replaced]
        if replaced and (replaced.note.project or not draft.scope.project):
            found.append(replaced)
        return found

    def _is_rewording(self, statement: Statement, earlier: Sequence[tuple[str, str]]) -> bool:
        """Tell whether an earlier reading already took this fact from the same turn."""
        for fact, turn in earlier:
            known = self.facts.with_id(fact) if turn in statement.turns else None
            if known and (
                known.note.id in (statement.repeats, statement.replaces)
                or FactWords(statement.text).is_echoed(known.text, nearby=False)
                or FactWords(known.text).is_echoed(statement.text, nearby=False)
            ):
                return True
        return False


def _entries(fact: str, statement: Statement) -> list[str]:
    return [f"{fact}:{turn}" for turn in statement.turns]
