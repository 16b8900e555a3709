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
from memnotes.vault import (
    actions,
    conflicts,
    frontmatter,
    generated,
    names,
    stray_scopes,
    transcript,
)
from memnotes.vault.layout import Layout

LINK_KEYS = ("source", "supersedes", "superseded_by", "related")
TITLE_LENGTH = 80
_MAX_ITEMS = 20_000
# Pasted text can bring a NUL or two. Binary files have more.
_MOST_STRAY_NULS = 2
_LEVELS = {"low": 0.25, "medium": 0.5, "normal": 0.5, "high": 0.9}
_INLINE_TAG = re.compile(r"(?<!\S)#(?!\d+\b|[0-9a-fA-F]{6}\b)(\w[\w/-]*)")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]([01]\d)[-_.]([0-3]\d)(?!\d)")


def link_targets(value: Any) -> list[str]:
    """Return the notes that a key's value names.

    An unquoted `[[link]]` is a nested list to YAML, and counts too.
    """
    targets = []
    for item in map(storable, _flatten(value)):
        if item.strip() and "://" not in item:
            linked = [link[1] for link in names.WIKILINK.finditer(item)]
            targets += linked or [item.split("|")[0]]
    return targets


class NoteFile:
    """A parsed note. Raises VaultError only for a file past a limit, or one that is not text."""

    def __init__(self, path: str, data: bytes, layout: Layout) -> None:
        self.path = path
        self.problems: list[Problem] = []
        text = decode(data).text
        if text.count("\0", 0, 4096) > _MOST_STRAY_NULS:
            raise VaultError("it is not text")
        self._home = layout.unforgotten(path)
        role = layout.role_of(self._home)
        parts = frontmatter.split(text)
        self._header = unix_lines(parts.header)
        self._header_line = parts.opening.count("\n") + 1
        self.body_line = unix_lines(parts.opening + parts.header + parts.closing).count("\n") + 1
        self.values = self._read_header()
        kind = self._type(role)
        self.body = storable(parts.body if kind == "transcript" else unix_lines(parts.body))
        self._check_conflict(kind)
        self._stray_scopes = self._read_stray_scopes()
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
        """Return a key's list, whether it is written as YAML or as text with commas."""
        value = self.values.get(key)
        found = value.split(",") if isinstance(value, str) else _flatten(value)
        return [storable(item).strip() for item in found if item.strip()]

    def links(self) -> list[tuple[str, str, int]]:
        """Return each link as its key (or "body"), its target and its line."""
        found = []
        for key in LINK_KEYS:
            value = self.values.get(key)
            # People's own `source` is often a URL or a book, and no link.
            is_citation = key == "source" and isinstance(value, str) and "[[" not in value
            if value and not is_citation:
                found += [(key, target, self._line_of(key)) for target in link_targets(value)]
        if "[[" in self._prose:
            for number, line in enumerate(self._prose.split("\n"), self.body_line):
                found += [("body", link[1], number) for link in names.WIKILINK.finditer(line)]
        return found

    def origins(self) -> list[tuple[str, str]]:
        """Return pairs of a fact's id and the id of a turn that stated it.

        A fact lists its own turns, and a session lists the turns that repeated known facts.
        """
        pairs = [(self.info.id, turn) for turn in self.items("mn_turns")]
        for item in self.items("mn_repeats"):
            fact, _, turn = item.rpartition(":")
            pairs.append((fact, turn))
        return pairs

    def _type(self, folder_role: str | None) -> str:
        declared = (self.text("type") or "").lower()
        if declared in NOTE_TYPES:
            return declared
        return folder_role if folder_role in NOTE_TYPES else "note"

    def _read_stray_scopes(self) -> dict[str, str]:
        """Report the scopes that were meant but not read as keys, and return them by key."""
        found = [(self._header_line, stray) for stray in stray_scopes.in_header(self._header)]
        # Under a header with an id, which memnotes writes, the body is only the user's text.
        if "id" not in self.values:
            found += [(self.body_line, stray) for stray in stray_scopes.at_top_of(self.body)]
        scopes: dict[str, str] = {}
        for first_line, stray in found:
            if stray.key not in self.values and stray.key not in scopes:
                scopes[stray.key] = storable(stray.value)
                line = first_line + stray.line
                self.problems.append(
                    Problem(self.path, line, stray_scopes.MESSAGE, stray_scopes.REMEDY)
                )
        return scopes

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
        line = None
        if kind != "transcript":
            line = conflicts.first_marker_line(self.body)
            if line:
                self.body = conflicts.without_markers(self.body)
        elif "<<<<<<<" in self.body:
            line = transcript.conflict_line(self.body, transcript.spans(self.body))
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
        """Return a scope's value. One that is not plain text hides the note from everyone."""
        if not self.values.get(key):
            return self._stray_scopes.get(key)
        return self.text(key) or ", ".join(self.items(key)) or "?"

    def _implied_title(self, kind: str) -> str:
        """Return the opening heading, else the first line of a statement, else the file's name."""
        if kind == "transcript":
            return names.stem(self.path)
        blank_lines = self.body.count("\n", 0, len(self.body) - len(self.body.lstrip()))
        headings = markdown.outline(self.body).headings
        if headings and headings[0].lines.start == blank_lines:
            return headings[0].title
        if kind in ("note", "document") and not self.text("id"):
            return names.stem(self.path)
        return self.body.strip().partition("\n")[0]

    def _tags(self) -> list[str]:
        listed = self.items("tags") + self.items("tag")
        written = self.values.get("tags")
        if isinstance(written, str) and "," not in written:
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
        """Read a number from 0 to 1. People also write "high", 8 (of 10) and 80%."""
        text = (self.text(key) or "").lower()
        if not re.fullmatch(r"\d{0,3}[.,]?\d{1,20} ?%?", text):
            return _LEVELS.get(text, default)
        number = float(text.rstrip(" %").replace(",", "."))
        if number > 10 or "%" in text:
            return min(1.0, number / 100)
        return number / 10 if number > 1 else number

    def _line_of(self, key: str) -> int:
        start = f"\n{self._header.lower()}".find(f"\n{key}")
        return self._header_line + self._header.count("\n", 0, max(0, start))


def _flatten(value: Any) -> list[str]:
    """Return the texts in nested lists, up to a limit: a few YAML aliases can mean millions."""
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
