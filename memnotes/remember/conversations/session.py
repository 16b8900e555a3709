"""A session note: a conversation's summary for people, and the record of what was learned from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from memnotes.dates import local_day
from memnotes.remember.cleaning import without_remote_images
from memnotes.remember.findings import Summary
from memnotes.safetext import one_line
from memnotes.vault import frontmatter, names
from memnotes.vault.files import Vault
from memnotes.vault.note import NoteFile, body_hash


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
        found = {"mn_made": list(dict.fromkeys(self.made)), "mn_repeats": list(dict.fromkeys(self.repeats))}
        return {
            "mn_through": self.through,
            "mn_llm_through": self.llm_through,
            "mn_llm_due": self.llm_due or None,
            **found,
        }

    def turns_by_fact(self) -> list[tuple[str, str]]:
        return [(fact, turn) for entry in self.made + self.repeats for fact, _, turn in [entry.rpartition(":")]]


def session_id(conversation: str) -> str:
    return names.derived_id("session", conversation)


def session_path(vault: Vault, conversation: str, began: date, title: str) -> str:
    day = local_day(began)
    return f"{vault.layout.folders['session']}/{day.year}/{names.file_name(title, session_id(conversation), f'{day}-')}"


def create_session(vault: Vault, path: str, values: Mapping[str, Any], summary: Summary, progress: Progress) -> None:
    body = format_summary(summary)
    vault.create(path, frontmatter.compose({**values, **progress.keys(), "mn_hash": body_hash(body)}, body))


def update_session(vault: Vault, path: str, summary: Summary | None, progress: Progress) -> None:
    """A summary that someone edited stays as it is, and so does the title."""

    def change(text: str) -> str:
        parts = frontmatter.split(text)
        keys = progress.keys()
        if summary and frontmatter.parse(parts.header).values.get("mn_hash") == body_hash(parts.body):
            body = format_summary(summary)
            keys["mn_hash"] = body_hash(body)
            text = text.removesuffix(parts.body) + (body.replace("\n", "\r\n") if "\r\n" in parts.closing else body)
        return frontmatter.splice(text, keys)

    vault.edit(path, change)


def format_summary(summary: Summary) -> str:
    sections = {
        "Summary": summary.overview,
        "Topics": [", ".join(summary.topics)] if summary.topics else [],
        "Decisions": summary.decisions,
        "Action items": summary.actions,
        "Preferences": summary.preferences,
    }
    written = [
        f"## {heading}\n" + "".join(f"- {without_remote_images(one_line(item))}\n" for item in items)
        for heading, items in sections.items()
        if items
    ]
    return "\n".join(written)
