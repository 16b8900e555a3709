"""Having a model read a conversation. Nothing in its answer is trusted until it is checked against what was sent."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from math import inf
from typing import Any

from memnotes.errors import InputError, LLMError
from memnotes.llm.backend import Backend
from memnotes.llm.replies import is_notice
from memnotes.model import STATEMENT_TYPES, Turn
from memnotes.remember.extract import prompts
from memnotes.remember.extract.requests import as_data, chunks, lines, strings
from memnotes.remember.extract.rules.extract import extract
from memnotes.remember.findings import Statement, StoredFact, Summary, format_summary
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import from_iso, local_day, parse_date
from memnotes.text.safe import one_line, printable

_MOST_CUES = 40
_MOST_SHOWN = 40
_MOST_PENDING = 20
_MOST_NOTES = 60
_LONGEST_NOTE = 2000
_LONGEST_SHOWN = 400
_ABOUT_THE_USER = re.compile(r"\b(?:I(?![/.]\w)|[Mm]y|[Mm]e|[Tt]he user|User)\b")


def read_with_model(
    backend: Backend,
    turns: Sequence[Turn],
    began: date,
    nearest: Callable[[Sequence[str]], list[StoredFact]],
    earlier: str | None,
    cleaner: Cleaner,
) -> tuple[Summary | None, list[Statement]]:
    """`nearest` finds the notes near some texts, and `earlier` summarises the turns before these.

    Raises LLMError if any reply is refused, cut off or invalid, so that half a reading is never stored.
    """
    summary = None
    found: list[Statement] = []
    so_far = cleaner.text(earlier or "")
    for chunk in chunks(turns, cleaner):
        request = _Request(
            chunk, began, nearest(_cues(chunk, began)), found[-_MOST_PENDING:], cleaner
        )
        answer = backend.complete(
            prompts.EXTRACTION, request.prompt(so_far), prompts.EXTRACTION_SCHEMA
        )
        summary = _summary(answer["summary"], cleaner) or summary
        so_far = format_summary(summary) if summary else so_far
        for item in answer["notes"][:_MOST_NOTES]:
            request.take(item, found)
    if earlier and not summary:
        raise LLMError("the model gave no summary")
    return summary, found


class _Request:
    """One chunk, with short labels in place of ids, which models copy badly.

    What earlier chunks found is shown among the existing notes, though it is not yet stored.
    """

    def __init__(
        self,
        turns: Sequence[Turn],
        began: date,
        known: Sequence[StoredFact],
        pending: Sequence[Statement],
        cleaner: Cleaner,
    ) -> None:
        shown: list[StoredFact | Statement] = [*known[:_MOST_SHOWN], *pending]
        self._turns = {f"t{number}": turn for number, turn in enumerate(turns, 1)}
        self._notes = {f"n{number}": note for number, note in enumerate(shown, 1)}
        self._began = began
        self._cleaner = cleaner

    def prompt(self, summary_so_far: str) -> str:
        notes = [
            _present(label=label, **self._describe(note)) for label, note in self._notes.items()
        ]
        turns = [
            _present(
                label=label,
                role=turn.role,
                name=turn.name,
                date=_day(turn.time or self._began),
                text=turn.text,
            )
            for label, turn in self._turns.items()
        ]
        return as_data(summary_so_far=summary_so_far, existing_notes=notes, conversation=turns)

    def take(self, item: Any, found: list[Statement]) -> None:
        """Add one item of the answer to what was found, if it holds up."""
        if not isinstance(item, dict):
            return
        action = item.get("action", "new")
        target = self._notes.get(_label(item.get("target"), "n")) if action != "new" else None
        if action != "new" and (action not in ("repeat", "replaces") or target is None):
            return
        if not (statement := self._statement(item, action, target)):
            return
        if isinstance(target, Statement) and action == "repeat":
            return
        if (
            isinstance(target, Statement)
            and target in found
            and self._may_replace(statement.turns, target.type)
        ):
            found.remove(target)
        if all((statement.text, statement.turns) != (other.text, other.turns) for other in found):
            found.append(statement)

    def _statement(
        self, item: Mapping[str, Any], action: str, target: StoredFact | Statement | None
    ) -> Statement | None:
        text = printable(self._cleaner.text("".join(strings(item.get("text"))[:1]))).strip()
        text = text or (self._cleaner.text(target.text) if target and action == "repeat" else "")
        cited, kind = self._cited(item.get("turns")), item.get("type", "fact")
        if (
            not (text and cited)
            or len(text) > _LONGEST_NOTE
            or is_notice(text)
            or kind not in STATEMENT_TYPES
        ):
            return None
        personal, standing = (
            item.get("about") != "project",
            item.get("standing") is True and kind != "episode",
        )
        if not self._user_spoke(cited) and (personal or standing or _ABOUT_THE_USER.search(text)):
            return None
        stored = target.note if isinstance(target, StoredFact) else None
        linked = (self._notes.get(_label(label, "n")) for label in strings(item.get("links")))
        return Statement(
            text,
            kind,
            cited,
            personal=personal,
            standing=standing,
            valid_from=_date(item.get("valid_from")),
            tags=lines(item.get("tags"), self._cleaner, 3, 40),
            keywords=lines(item.get("keywords"), self._cleaner, 6, 40),
            importance=_share(item.get("importance")),
            repeats=stored.id if stored and action == "repeat" else None,
            replaces=stored.id
            if stored and action == "replaces" and self._may_replace(cited, stored.type)
            else None,
            related=tuple(known.note.id for known in linked if isinstance(known, StoredFact)),
        )

    def _cited(self, labels: Any) -> tuple[str, ...]:
        """The turns' ids, or none if any label was made up."""
        wanted = {
            _label(label, "t") for label in (labels if isinstance(labels, list) else [labels])
        }
        ids = (turn.id for label, turn in self._turns.items() if label in wanted)
        return tuple(dict.fromkeys(ids)) if wanted <= self._turns.keys() else ()

    def _user_spoke(self, cited: Sequence[str]) -> bool:
        return any(turn.role == "user" and turn.id in cited for turn in self._turns.values())

    def _may_replace(self, cited: Sequence[str], old_type: str) -> bool:
        """What happened stays true, and only the user's own words retire a note."""
        return old_type != "episode" and self._user_spoke(cited)

    def _describe(self, note: StoredFact | Statement) -> dict[str, Any]:
        text = one_line(self._cleaner.text(note.text), _LONGEST_SHOWN)
        if isinstance(note, Statement):
            return {"type": note.type, "text": text}
        info = note.note
        said = local_day(from_iso(info.date)).isoformat() if info.date else None
        speaker = self._cleaner.label(info.speaker)
        return {
            "type": info.type,
            "name": speaker,
            "date": said,
            "outdated": note.end != inf,
            "text": text,
        }


def _cues(chunk: Sequence[Turn], began: date) -> list[str]:
    """What to look for existing notes by: the likeliest statements first, as only so many notes are shown."""
    spoken = [turn.text for role in ("user", "assistant") for turn in chunk if turn.role == role]
    return [*(statement.text for statement in extract(chunk, began)), *spoken][:_MOST_CUES]


def _summary(given: Mapping[str, Any], cleaner: Cleaner) -> Summary | None:
    overview = lines(given.get("overview"), cleaner, 6)
    if not overview:
        if any(map(is_notice, strings(given.get("overview")) + strings(given.get("title")))):
            raise LLMError("the model gave a notice or an apology in place of a summary")
        return None
    (title,) = lines(given.get("title"), cleaner, 1, 80) or ("Conversation",)
    listed = {
        name: lines(given.get(name), cleaner, 10)
        for name in ("decisions", "actions", "preferences")
    }
    return Summary(title, overview, lines(given.get("topics"), cleaner, 8, 60), **listed)


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _day(when: date) -> str:
    """With the weekday, which "last Friday" needs."""
    return f"{local_day(when):%Y-%m-%d, %A}"


def _label(given: Any, prefix: str) -> str:
    """Small models drop the letter, or change its case."""
    return prefix + str(given).strip().lower().removeprefix(prefix)


def _date(given: Any) -> date | None:
    with suppress(InputError):
        return parse_date(given) if isinstance(given, str) and given else None
    return None


def _share(given: Any) -> float | None:
    is_number = isinstance(given, int | float) and not isinstance(given, bool)
    return round(float(given), 2) if is_number and 0 <= given <= 1 else None
