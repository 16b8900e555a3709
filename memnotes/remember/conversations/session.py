"""A session note: a conversation's summary for people, and the record of what was learned from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from memnotes.remember.findings import Summary, format_summary
from memnotes.text.dates import local_day
from memnotes.vault import frontmatter, generated, names
from memnotes.vault.files import Vault
from memnotes.vault.note import NoteFile


@dataclass
class Progress:
    """How far extraction got, offline and by a model, and what it found: "fact id:turn id" for each.

    `made` keeps a fact that was deleted by hand from coming back; `repeats` confirms older facts.
    `llm_due` is set when a model call failed, so that a later run tries again.
    """

    through: str | None = None
    llm_through: str | None = None
    made: list[str] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)
    llm_due: bool = False

    @classmethod
    def of(cls, session: NoteFile | None) -> Progress:
        if session is None:
            return cls()
        through, llm_through = session.text("mn_through"), session.text("mn_llm_through")
        return cls(
            through,
            llm_through,
            session.items("mn_made"),
            session.items("mn_repeats"),
            bool(session.text("mn_llm_due")),
        )

    def keys(self) -> dict[str, Any]:
        found = {
            "mn_made": list(dict.fromkeys(self.made)),
            "mn_repeats": list(dict.fromkeys(self.repeats)),
        }
        return {
            "mn_through": self.through,
            "mn_llm_through": self.llm_through,
            "mn_llm_due": self.llm_due or None,
            **found,
        }

    def turns_by_fact(self) -> list[tuple[str, str]]:
        return [
            (fact, turn)
            for entry in self.made + self.repeats
            for fact, _, turn in [entry.rpartition(":")]
        ]


def session_id(conversation: str) -> str:
    return names.derived_id("session", conversation)


def session_path(vault: Vault, conversation: str, began: date, title: str) -> str:
    day = local_day(began)
    return f"{vault.layout.folders['session']}/{day.year}/{names.file_name(title, session_id(conversation), f'{day}-')}"


def create_session(
    vault: Vault, path: str, values: Mapping[str, Any], summary: Summary, progress: Progress
) -> None:
    body = format_summary(summary)
    vault.create(
        path, frontmatter.compose({**values, **progress.keys(), **generated.stamp(body)}, body)
    )


def update_session(vault: Vault, path: str, summary: Summary | None, progress: Progress) -> None:
    """A summary that someone edited stays as it is, and so does the title."""

    def change(text: str) -> str:
        if summary:
            text = generated.regenerate(text, format_summary(summary))
        return frontmatter.splice(text, progress.keys())

    vault.edit(path, change)
