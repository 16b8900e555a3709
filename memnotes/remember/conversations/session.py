"""A session note: the summary of a conversation, and the record of what was learned from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from memnotes.model import Turn
from memnotes.remember.findings import Summary, format_summary
from memnotes.text.dates import local_day
from memnotes.vault import actions, frontmatter, generated, names
from memnotes.vault.files import Vault
from memnotes.vault.note import NoteFile

_TITLE_HASH = "mn_title"


@dataclass
class Progress:
    """How far a conversation has been read, offline and by a model, and what was found.

    `made` and `repeats` hold "fact id:turn id". The first keeps a fact that was deleted by hand
    from coming back, and the second confirms older facts. `llm_due` is set when a model call
    failed, so that a later run tries again. `work_through` is the last turn, actions included,
    that the note of a coding session covers.
    """

    through: str | None = None
    llm_through: str | None = None
    made: list[str] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)
    llm_due: bool = False
    work_through: str | None = None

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
            session.text("mn_work_through"),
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
            "mn_work_through": self.work_through,
            **found,
        }

    def turns_by_fact(self) -> list[tuple[str, str]]:
        pairs = (entry.rpartition(":") for entry in self.made + self.repeats)
        return [(fact, turn) for fact, _, turn in pairs]


def session_id(conversation: str) -> str:
    return names.derived_id("session", conversation)


def session_path(vault: Vault, conversation: str, began: date, title: str) -> str:
    day = local_day(began)
    name = names.file_name(title, session_id(conversation), f"{day}-")
    return f"{vault.layout.folders['session']}/{day.year}/{name}"


def work_summary(transcript: NoteFile, turns: Sequence[Turn]) -> Summary:
    """Summarise a coding session without a model."""
    from memnotes.remember.summarise.work import summarise_work

    return summarise_work(
        turns,
        title=transcript.text("title"),
        agent=transcript.text("mn_format"),
        session=transcript.text(actions.SESSION_KEY),
        branch=transcript.info.branch,
    )


def work_keys(transcript: NoteFile) -> dict[str, str | None]:
    """Return the frontmatter that the note of a coding session takes from its transcript."""
    keys = (actions.BRANCH_KEY, actions.SESSION_KEY, "mn_format")
    return {key: transcript.text(key) for key in keys} if transcript.info.is_work else {}


def create_session(
    vault: Vault, path: str, values: Mapping[str, Any], summary: Summary, progress: Progress
) -> None:
    body = format_summary(summary)
    keys = {**values, **progress.keys(), **generated.stamp(body)}
    if summary.sections:
        keys[_TITLE_HASH] = _title_hash(values["title"])
    vault.create(path, frontmatter.compose(keys, body))


def update_session(
    vault: Vault,
    path: str,
    summary: Summary | None,
    progress: Progress,
    more_keys: Mapping[str, Any] | None = None,
    *,
    retitle: bool = False,
) -> None:
    """Renew a session note. A summary or a title that someone edited stays as it is.

    A chat keeps its first title, unless `retitle` says that it may come from a rewound turn.
    """

    def change(text: str) -> str:
        keys = {**(more_keys or {}), **progress.keys()}
        if summary:
            text = generated.regenerate(text, format_summary(summary))
        if summary and (summary.sections or retitle) and _has_generated_title(path, text):
            keys |= {"title": summary.title, _TITLE_HASH: _title_hash(summary.title)}
        return frontmatter.splice(text, keys)

    vault.edit(path, change)


def _title_hash(title: str) -> str:
    return generated.body_hash(title)[: names.SHORT_ID_LENGTH]


def _has_generated_title(path: str, text: str) -> bool:
    """A note without the title's hash was named after its first title."""
    parts = frontmatter.split(text)
    values = frontmatter.parse(parts.header).values
    title = str(values.get("title", ""))
    if generated.is_edited(values, parts.body):
        return False
    if _TITLE_HASH in values:
        return bool(values[_TITLE_HASH] == _title_hash(title))
    return path.endswith(f"-{names.file_name(title, str(values.get('id')))}")
