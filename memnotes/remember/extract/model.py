"""Having a model read a conversation. Its answer is checked against what was sent."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from math import inf
from typing import Any, NamedTuple

from memnotes.errors import InputError, LLMError
from memnotes.llm.backend import Backend
from memnotes.llm.replies import is_notice
from memnotes.model import SPOKEN_ROLES, STATEMENT_TYPES, Turn
from memnotes.remember.extract import prompts
from memnotes.remember.extract.offline import extract
from memnotes.remember.extract.requests import (
    Room,
    as_data,
    chunks,
    clipped,
    first_that_fit,
    json_tokens,
    lines,
    present,
    strings,
)
from memnotes.remember.findings import Statement, StoredFact, Summary, format_summary
from memnotes.text.cleaning import Cleaner
from memnotes.text.dates import from_iso, local_day, parse_date
from memnotes.text.safe import one_line, printable

_MOST_QUERIES = 40
_MOST_STORED_SHOWN = 40
_MOST_PENDING_SHOWN = 20
_MOST_NOTES = 60
_LONGEST_NOTE = 2000
_LONGEST_SHOWN = 400
_LABEL_TOKENS = 10
_ONLY_LABELS = re.compile(r"(?:[tn]\d+\W*)+")
_ABOUT_THE_USER = re.compile(r"\b(?:I(?![/.]\w)|[Mm]y|[Mm]e|[Tt]he user|User)\b")

# A note that is shown to the model: a stored one, or one that an earlier chunk gave.
_Shown = StoredFact | Statement


class Task(NamedTuple):
    """What the model is asked, and how to read the summary in its answer."""

    instructions: str
    schema: Mapping[str, Any]
    read_summary: Callable[[Mapping[str, Any], Cleaner], Summary | None]


def _chat_summary(given: Mapping[str, Any], cleaner: Cleaner) -> Summary | None:
    overview = lines(given.get("overview"), cleaner, 6)
    if not overview:
        return None
    titles = lines(given.get("title"), cleaner, 1, 80)
    return Summary(
        title=titles[0] if titles else "Conversation",
        overview=overview,
        topics=lines(given.get("topics"), cleaner, 8, 60),
        decisions=lines(given.get("decisions"), cleaner, 10),
        actions=lines(given.get("actions"), cleaner, 10),
        preferences=lines(given.get("preferences"), cleaner, 10),
    )


CHAT = Task(prompts.EXTRACTION, prompts.EXTRACTION_SCHEMA, _chat_summary)


def read_with_model(
    backend: Backend,
    turns: Sequence[Turn],
    began: date,
    nearest: Callable[[Sequence[str]], list[StoredFact]],
    earlier: str | None,
    cleaner: Cleaner,
    task: Task = CHAT,
) -> tuple[Summary | None, list[Statement]]:
    """Return the summary and the statements that the model finds.

    `nearest` finds the notes near some texts, and `earlier` summarises the turns before these.
    Raises LLMError if any reply is refused, cut off or invalid, so half a reading is never stored.
    """
    room = Room.in_request(backend, task.instructions, task.schema)
    summary = None
    found: list[Statement] = []
    notes_given = 0
    so_far = cleaner.text(earlier or "")
    for chunk in chunks(turns, cleaner, room.turns):
        request = _Request(chunk, began, cleaner)
        so_far_shown = clipped(so_far, room.background * 2 // 3)
        stored = nearest(_queries(chunk, began))[:_MOST_STORED_SHOWN]
        room_for_notes = room.background - json_tokens(so_far_shown)
        request.show([*stored, *found[-_MOST_PENDING_SHOWN:]], room_for_notes)
        answer = backend.complete(task.instructions, request.prompt(so_far_shown), task.schema)
        if new_summary := task.read_summary(_without_labels(answer["summary"]), cleaner):
            summary, so_far = new_summary, format_summary(new_summary)
        elif _holds_notice(answer["summary"]):
            raise LLMError("the model gave a notice or an apology in place of a summary")
        notes_given += len(answer["notes"])
        for item in answer["notes"][:_MOST_NOTES]:
            if isinstance(item, dict):
                request.take(item, found)
    if earlier and not summary:
        raise LLMError("the model gave no summary")
    if notes_given and not (summary or found):
        raise LLMError("nothing in the model's reply could be used; use a stronger model")
    return summary, found


class _Request:
    """One chunk of turns. Turns and notes get short labels, since models copy ids badly."""

    def __init__(self, turns: Sequence[Turn], began: date, cleaner: Cleaner) -> None:
        self._turns = {f"t{number}": turn for number, turn in enumerate(turns, 1)}
        self._notes: dict[str, _Shown] = {}
        self._began = began
        self._cleaner = cleaner

    def show(self, notes: Sequence[_Shown], tokens: int) -> None:
        """Show the model as many of these notes as fit."""
        sized = ((note, json_tokens(self._describe(note)) + _LABEL_TOKENS) for note in notes)
        fitting = first_that_fit(sized, tokens)
        self._notes = {f"n{number}": note for number, note in enumerate(fitting, 1)}

    def prompt(self, summary_so_far: str) -> str:
        notes = [{"label": label, **self._describe(note)} for label, note in self._notes.items()]
        turns = []
        for label, turn in self._turns.items():
            # "Last Friday" cannot be worked out without the weekday.
            day = f"{local_day(turn.time or self._began):%Y-%m-%d, %A}"
            turns.append(
                present(label=label, role=turn.role, name=turn.name, date=day, text=turn.text)
            )
        return as_data(summary_so_far=summary_so_far, existing_notes=notes, conversation=turns)

    def take(self, item: Mapping[str, Any], found: list[Statement]) -> None:
        """Add one note of the answer to what was found, unless it fails a check."""
        action = item.get("action", "new")
        target = None
        if action != "new":
            target = self._notes.get(_label(item.get("target"), "n"))
            if action not in ("repeat", "replaces") or target is None:
                return
        statement = self._statement(item, action, target)
        if statement is None:
            return
        if isinstance(target, Statement):
            if action == "repeat":
                return
            if target in found and self._may_replace(statement.turns, target.type):
                found.remove(target)
        if all((statement.text, statement.turns) != (other.text, other.turns) for other in found):
            found.append(statement)

    def _statement(
        self, item: Mapping[str, Any], action: str, target: _Shown | None
    ) -> Statement | None:
        text = self._text(item)
        if not text and target and action == "repeat":
            text = self._cleaner.text(target.text)
        cited = self._cited(item.get("turns"))
        kind = item.get("type", "fact")
        is_usable = 0 < len(text) <= _LONGEST_NOTE and not is_notice(text)
        if not (is_usable and cited and kind in STATEMENT_TYPES):
            return None
        personal = item.get("about") != "project"
        standing = item.get("standing") is True and kind != "episode"
        if (personal or standing or _ABOUT_THE_USER.search(text)) and not self._user_spoke(cited):
            return None

        repeats = replaces = None
        if isinstance(target, StoredFact) and action == "repeat":
            repeats = target.note.id
        elif isinstance(target, StoredFact) and self._may_replace(cited, target.note.type):
            replaces = target.note.id
        linked = [self._notes.get(_label(label, "n")) for label in strings(item.get("links"))]
        return Statement(
            text,
            kind,
            cited,
            personal=personal,
            standing=standing,
            valid_from=_date(item.get("valid_from")),
            tags=lines(item.get("tags"), self._cleaner, 3, 40),
            keywords=lines(item.get("keywords"), self._cleaner, 6, 40),
            importance=_importance(item.get("importance")),
            repeats=repeats,
            replaces=replaces,
            related=tuple(known.note.id for known in linked if isinstance(known, StoredFact)),
        )

    def _text(self, item: Mapping[str, Any]) -> str:
        texts = _prose(item.get("text"))
        return printable(self._cleaner.text(texts[0])).strip() if texts else ""

    def _cited(self, labels: Any) -> tuple[str, ...]:
        """Return the ids of the spoken turns with these labels, or none if a label was made up."""
        given = labels if isinstance(labels, list) else [labels]
        wanted = {_label(label, "t") for label in given}
        if not wanted <= self._turns.keys():
            return ()
        cited = (turn for label, turn in self._turns.items() if label in wanted)
        return tuple(dict.fromkeys(turn.id for turn in cited if turn.role in SPOKEN_ROLES))

    def _user_spoke(self, cited: Sequence[str]) -> bool:
        return any(turn.role == "user" and turn.id in cited for turn in self._turns.values())

    def _may_replace(self, cited: Sequence[str], old_type: str) -> bool:
        """Allow a replacement only on the user's own words, and never of an episode."""
        return old_type != "episode" and self._user_spoke(cited)

    def _describe(self, note: _Shown) -> dict[str, Any]:
        text = one_line(self._cleaner.text(note.text), _LONGEST_SHOWN)
        if isinstance(note, Statement):
            return present(type=note.type, text=text)
        info = note.note
        return present(
            type=info.type,
            name=self._cleaner.label(info.speaker),
            date=local_day(from_iso(info.date)).isoformat() if info.date else None,
            outdated=note.end != inf,
            text=text,
        )


def _queries(chunk: Sequence[Turn], began: date) -> list[str]:
    """Return the texts to look up notes by. The likeliest go first, as only so many are shown."""
    queries = [statement.text for statement in extract(chunk, began)]
    for role in ("user", "assistant"):
        queries += [turn.text for turn in chunk if turn.role == role]
    return queries[:_MOST_QUERIES]


def _prose(value: Any) -> list[str]:
    """Return the texts in a value. A small model may write only labels, such as "t1", in one."""
    return [text for text in strings(value) if not _ONLY_LABELS.fullmatch(text.strip())]


def _without_labels(summary: Mapping[str, Any]) -> dict[str, list[str]]:
    return {key: _prose(value) for key, value in summary.items()}


def _holds_notice(summary: Mapping[str, Any]) -> bool:
    texts = [text for key in ("title", "overview", "goal") for text in strings(summary.get(key))]
    return any(map(is_notice, texts))


def _label(given: Any, prefix: str) -> str:
    """Return a label in its right form. Small models drop the letter, or change its case."""
    return prefix + str(given).strip().lower().removeprefix(prefix)


def _date(given: Any) -> date | None:
    if not (isinstance(given, str) and given):
        return None
    try:
        return parse_date(given)
    except InputError:
        return None


def _importance(given: Any) -> float | None:
    is_number = isinstance(given, int | float) and not isinstance(given, bool)
    return round(float(given), 2) if is_number and 0 <= given <= 1 else None
