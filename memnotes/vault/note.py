"""What a note's file means. Reading is tolerant: what is wrong is named, and the rest is used."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from memnotes.errors import InputError, VaultError
from memnotes.model import NOTE_TYPES, USUAL_CONFIDENCE, WORK_FORMATS, NoteInfo, Problem
from memnotes.text import markdown
from memnotes.text.dates import parse_date
from memnotes.text.encoding import decode, unix_lines
from memnotes.text.safe import one_line, storable
from memnotes.vault import actions, conflicts, frontmatter, generated, names, transcript
from memnotes.vault.layout import Layout

LINK_KEYS = ("source", "supersedes", "superseded_by", "related")
TITLE_LENGTH = 80
_MAX_ITEMS = 20_000
_LEVELS = {"low": 0.25, "medium": 0.5, "normal": 0.5, "high": 0.9}
_INLINE_TAG = re.compile(r"(?<!\S)#(?!\d+\b|[0-9a-fA-F]{6}\b)(\w[\w/-]*)")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]([01]\d)[-_.]([0-3]\d)(?!\d)")


def link_targets(value: Any) -> list[str]:
    """The notes that a key's value names. An unquoted `[[link]]` is a nested list to YAML, and counts too."""
    items = (storable(item) for item in _flatten(value) if item.strip() and "://" not in item)
    return [
        target
        for item in items
        for target in [link[1] for link in names.WIKILINK.finditer(item)] or [item.split("|")[0]]
    ]


class NoteFile:
    """A parsed note. Raises VaultError only for a file past a limit, or one that is not text."""

    def __init__(self, path: str, data: bytes, layout: Layout) -> None:
        self.path = path
        self.problems: list[Problem] = []
        text = decode(data).text
        if "\0" in text[:4096]:
            raise VaultError("it is not text")
        self._home = layout.unforgotten(path)
        role = layout.role_of(self._home)
        parts = frontmatter.split(text)
        self._header = unix_lines(parts.header)
        self._header_line = parts.opening.count("\n") + 1
        self.body_line = unix_lines(parts.opening + parts.header + parts.closing).count("\n") + 1
        self.values = self._read_header()
        declared = (self.text("type") or "").lower()
        kind = declared if declared in NOTE_TYPES else role if role in NOTE_TYPES else "note"
        self.body = storable(parts.body if kind == "transcript" else unix_lines(parts.body))
        self._check_conflict(kind)
        self._prose = "" if kind == "transcript" else markdown.without_code(self.body)
        self.info = self._info(kind, role)

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, str) or value.strip() in ("", "~", "null"):
            return None
        return storable(value).strip()

    def items(self, key: str) -> list[str]:
        """A list, however it is written: as YAML, or as text with commas."""
        value = self.values.get(key)
        found = value.split(",") if isinstance(value, str) else _flatten(value)
        return [storable(item).strip() for item in found if item.strip()]

    def links(self) -> list[tuple[str, str, int]]:
        """(key or "body", target, line)."""
        found = []
        for key in LINK_KEYS:
            # People's own `source` is often a URL or a book, and no link.
            if (value := self.values.get(key)) and (
                key != "source" or not isinstance(value, str) or "[[" in value
            ):
                found += [(key, target, self._line_of(key)) for target in link_targets(value)]
        for number, line in enumerate(
            self._prose.split("\n") if "[[" in self._prose else (), self.body_line
        ):
            found += [("body", link[1], number) for link in names.WIKILINK.finditer(line)]
        return found

    def origins(self) -> list[tuple[str, str]]:
        """(fact id, turn id): a fact's own turns, or the turns in which a session repeated known facts."""
        repeated = [item.rpartition(":") for item in self.items("mn_repeats")]
        return [(self.info.id, turn) for turn in self.items("mn_turns")] + [
            (fact, turn) for fact, _, turn in repeated
        ]

    def _read_header(self) -> Mapping[str, Any]:
        header = self._header
        if line := conflicts.first_marker_line(header):
            self._report_conflict(self._header_line + line - 1)
            header = conflicts.sides(header)[0]
        values, fault = frontmatter.parse(header)
        if fault:
            remedy = "put quotes around the value, and indent with spaces"
            message = f"the frontmatter is not valid YAML ({fault[1]})"
            self.problems.append(Problem(self.path, self._header_line + fault[0], message, remedy))
        return values

    def _check_conflict(self, kind: str) -> None:
        if kind == "transcript":
            line = (
                transcript.conflict_line(self.body, transcript.spans(self.body))
                if "<<<<<<<" in self.body
                else None
            )
        elif line := conflicts.first_marker_line(self.body):
            self.body = conflicts.without_markers(self.body)
        if line:
            self._report_conflict(self.body_line + line - 1)

    def _report_conflict(self, line: int) -> None:
        remedy = "keep the right text, and delete the marker lines"
        self.problems.append(
            Problem(self.path, line, "it holds git conflict markers", remedy, "error")
        )

    def _info(self, kind: str, role: str | None) -> NoteInfo:
        note_id = self.text("id") or names.path_id(self.text("mn_from") or self._home)
        pinned = self._switch("pinned")
        return NoteInfo(
            path=self.path,
            id=note_id,
            type=kind,
            title=one_line(self.text("title") or self._implied_title(kind), TITLE_LENGTH),
            date=self._date("created") or self._date("date") or self._date_in_name(),
            tags=" ".join(self._tags()),
            valid_from=self._date("valid_from"),
            valid_to=self._date("valid_to"),
            expires=self._date("expires"),
            pinned=(kind == "core" or role == "core") if pinned is None else pinned,
            pinned_by=self.text("mn_pinned_by"),
            standing=bool(self._switch("standing")),
            forgotten=self._home != self.path,
            edited=generated.is_edited(self.values, self.body),
            importance=self._share("importance", 0.5),
            confidence=self._share("confidence", USUAL_CONFIDENCE),
            project=self._scope("scope_project"),
            project_root=self.text("mn_project_root"),
            user=self._scope("scope_user"),
            agent=self._scope("scope_agent"),
            conversation=note_id if kind == "transcript" else self.text("mn_conversation"),
            speaker=self.text("speaker"),
            is_work=self.text("mn_format") in WORK_FORMATS,
            branch=self.text(actions.BRANCH_KEY),
        )

    def _scope(self, key: str) -> str | None:
        """A scope that is not plain text must hide the note, not open it to everyone."""
        return (
            self.text(key) or ", ".join(self.items(key)) or ("?" if self.values.get(key) else None)
        )

    def _implied_title(self, kind: str) -> str:
        if kind != "transcript":
            blank_lines = self.body.count("\n", 0, len(self.body) - len(self.body.lstrip()))
            for heading in markdown.outline(self.body).headings[:1]:
                if heading.lines.start == blank_lines:
                    return heading.title
        if kind not in ("note", "document", "transcript") or self.text("id"):
            return (
                names.stem(self.path)
                if kind == "transcript"
                else self.body.strip().partition("\n")[0]
            )
        return names.stem(self.path)

    def _tags(self) -> list[str]:
        listed = self.items("tags") + self.items("tag")
        if isinstance(written := self.values.get("tags"), str) and "," not in written:
            listed = " ".join(listed).split()
        inline = _INLINE_TAG.findall(self._prose) if "#" in self._prose else []
        return list(dict.fromkeys(filter(None, map(names.tag_key, listed + inline))))

    def _date(self, key: str) -> str | None:
        if (text := self.text(key)) is None:
            return None
        try:
            return parse_date(text.strip("[]")).isoformat()
        except InputError as error:
            cause, _, remedy = str(error).rpartition("; ")
            self.problems.append(Problem(self.path, self._line_of(key), f"{key}: {cause}", remedy))
            return None

    def _date_in_name(self) -> str | None:
        found = _DATE_IN_NAME.search(names.stem(self.path))
        try:
            return date(*map(int, found.groups())).isoformat() if found else None
        except ValueError:
            return None

    def _switch(self, key: str) -> bool | None:
        text = self.text(key)
        return None if text is None else text.lower() in ("true", "yes", "on", "1", "y")

    def _share(self, key: str, default: float) -> float:
        """From 0 to 1; people also write "high", 8 (of 10) and 80%."""
        text = (self.text(key) or "").lower()
        if not re.fullmatch(r"\d{0,3}[.,]?\d{1,20} ?%?", text):
            return _LEVELS.get(text, default)
        number = float(text.rstrip(" %").replace(",", "."))
        return min(1.0, number / (100 if number > 10 or "%" in text else 10 if number > 1 else 1))

    def _line_of(self, key: str) -> int:
        return self._header_line + self._header.count(
            "\n", 0, max(0, f"\n{self._header.lower()}".find(f"\n{key}"))
        )


def _flatten(value: Any) -> list[str]:
    """Bounded, since a few YAML aliases can stand for millions of items."""
    found, pending = [], [value]
    for _ in range(_MAX_ITEMS):
        if not pending:
            break
        item = pending.pop()
        if isinstance(item, list):
            pending += reversed(item[:_MAX_ITEMS])
        elif isinstance(item, str):
            found.append(item)
    return found
