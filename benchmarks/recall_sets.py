"""Reading the data sets that recall is measured and fitted on, and making vaults of them.

A set of conversations is the public locomo10.json, or JSON (which may be gzipped) of this shape:

    [{"sessions": [{"date", "turns": [{"id", "speaker", "text"}]}],
      "questions": [{"question", "evidence": [the ids of the turns that answer it]}]}]

A speaker is "user", "assistant" or a name.
"""

from __future__ import annotations

import gzip
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memnotes import Memory, Settings

LOCOMO_UNANSWERABLE = 5
_UNDERLINED_HEADING = re.compile(r'^(\S.*)\n[-=^"*~]{4,}\n', re.MULTILINE)
_SHORTEST_SECTION = 150


class Question(NamedTuple):
    """`evidence` holds the turns that answer it, or else a phrase or file name of each answer."""

    text: str
    evidence: list[str]


@dataclass
class History:
    """What goes into one vault, and what is asked of it. `notes` holds texts by their paths."""

    name: str
    questions: list[Question]
    chats: list[dict[str, Any]] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    facts: list[str] = field(default_factory=list)

    def open(self, folder: Path, *, semantic: bool) -> Memory:
        """Open the history's vault under a working folder. It is made offline on first use."""
        os.environ["MEMNOTES_CACHE"] = str(folder / "cache")
        os.environ["MEMNOTES_CONFIG"] = str(folder / "config.toml")
        vault = folder / self.name
        if not vault.exists():
            self._write(vault)
        memory = Memory(vault, settings=Settings(semantic=semantic))
        if semantic:
            memory.embed()
            missing = [warning for warning in memory.warnings if "keywords alone" in warning]
            if missing:
                raise SystemExit(missing[0])
        return memory

    def _write(self, vault: Path) -> None:
        memory = Memory.init(vault)
        for path, text in self.notes.items():
            (vault / path).parent.mkdir(parents=True, exist_ok=True)
            (vault / path).write_text(text, encoding="utf-8")
        for fact in self.facts:
            memory.add(fact, date="2025-06-01")
        if self.chats:
            memory.ingest(*self.chats, llm="none")


def read_conversations(path: Path) -> list[History]:
    histories = []
    for number, sample in enumerate(json.loads(_read_text(path))):
        if "qa" in sample:
            sample = _from_locomo(sample)
        sessions = sample["sessions"]
        said = {turn["id"]: turn["text"] for session in sessions for turn in session["turns"]}
        questions = [
            Question(item["question"], [said[turn] for turn in item["evidence"] if turn in said])
            for item in sample["questions"]
        ]
        chats = [
            {"id": f"chat-{place}", "date": session["date"], "messages": _messages(session)}
            for place, session in enumerate(sessions)
        ]
        answerable = [question for question in questions if question.evidence]
        histories.append(History(f"{name_of(path)}-{number}", answerable, chats))
    return histories


def read_prompts(path: Path) -> list[str]:
    """Read a file with one prompt on each line."""
    return [line for line in _read_text(path).splitlines() if line.strip()]


def read_documentation(folders: list[Path]) -> dict[str, str]:
    """Turn folders of manuals into notes. Sphinx sources give one short note for each section."""
    notes = {}
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.name.endswith(".rst.txt"):
                notes |= {f"{folder.name}/{name}.md": text for name, text in _sections(path)}
            elif re.search(r"\.md(\.gz)?$|^git.*\.txt$", path.name) and path.is_file():
                is_log = path.parent.name == "api" or "changelog" in path.name.lower()
                if not is_log:
                    notes[f"{folder.name}/{name_of(path)}.md"] = _read_text(path)
    return notes


def name_of(path: Path) -> str:
    return path.name.partition(".")[0]


def _sections(path: Path) -> Iterator[tuple[str, str]]:
    parts = _UNDERLINED_HEADING.split(_read_text(path))
    for title, body in zip(parts[1::2], parts[2::2], strict=True):
        if len(body) > _SHORTEST_SECTION:
            yield re.sub(r"\W+", "-", title.lower()).strip("-")[:60], f"# {title}\n{body}"


def _messages(session: dict[str, Any]) -> list[dict[str, str]]:
    messages = []
    for turn in session["turns"]:
        if turn["speaker"] in ("user", "assistant"):
            messages.append({"role": turn["speaker"], "content": turn["text"]})
        else:
            messages.append({"role": "user", "name": turn["speaker"], "content": turn["text"]})
    return messages


def _from_locomo(sample: dict[str, Any]) -> dict[str, Any]:
    conversation = sample["conversation"]
    sessions = [
        {"date": conversation[f"{name}_date_time"], "turns": list(map(_locomo_turn, turns))}
        for name, turns in conversation.items()
        if re.fullmatch(r"session_\d+", name)
    ]
    questions = [
        {"question": item["question"], "evidence": re.findall(r"D\d+:\d+", str(item["evidence"]))}
        for item in sample["qa"]
        if item["category"] != LOCOMO_UNANSWERABLE
    ]
    return {"sessions": sessions, "questions": questions}


def _locomo_turn(turn: dict[str, str]) -> dict[str, str]:
    text = turn["text"]
    if turn.get("blip_caption"):
        text += f" [image: {turn['blip_caption']}]"
    return {"id": turn["dia_id"], "speaker": turn["speaker"], "text": text}


def _read_text(path: Path) -> str:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode("utf-8")
