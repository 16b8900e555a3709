"""What `memnotes demo` runs: the main job, on invented conversations, with nothing left behind."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest import mock

from memnotes.memory import Memory

_CHAT = (
    "I'm going to Tokyo for a week in April. Where should I stay? I hate noisy streets.",
    "I recommend the Hotel Kumo in Yanaka. It is on a quiet lane, ten minutes from Ueno station.",
    "Let's go with that one. I'm allergic to sesame. Any tips for eating out?",
    "Sesame is called goma, and it is in many sauces. Carry a card that says so.",
)
_PROJECT = "/srv/shop"
_TEST = {"command": "pytest tests/test_cart.py", "description": "Run the cart tests"}
_ERROR = "FAILED tests/test_cart.py::test_total - AssertionError: Decimal('19.98') != 19.99"
_REPLY = """The cause is that `line_total` rounded each line before summing them.
I now sum the exact amounts, and round once in `Cart.total`. The tests pass.
Refunds still need the same change."""
_QUESTIONS = (
    "the cart total is a cent off again",
    "yes, do option 1",
    "which hotel did you recommend?",
)


def demonstrate() -> Iterator[tuple[str, str]]:
    """Give a heading and a text for each step."""
    with tempfile.TemporaryDirectory() as scratch:
        own = {"MEMNOTES_CONFIG": f"{scratch}/config.toml", "MEMNOTES_CACHE": f"{scratch}/cache"}
        with mock.patch.dict(os.environ, own, MEMNOTES_LLM="none", MEMNOTES_SEMANTIC="0"):
            memory = Memory.init(f"{scratch}/vault")
            written = memory.ingest(_coding_session(), _chat()).written
            yield "memnotes ingest session.jsonl tokyo.json", "\n".join(written)
            for note in reversed(memory.notes(type=("fact", "session"))):
                yield note.path, (memory.path / note.path).read_text(encoding="utf-8")
            for question in _QUESTIONS:
                context = memory.context(question).text
                yield f'memnotes context "{question}"', context or "(nothing: no memory fits)"


def _chat() -> dict[str, Any]:
    roles = ("user", "assistant") * (len(_CHAT) // 2)
    messages = [{"role": role, "content": text} for role, text in zip(roles, _CHAT, strict=True)]
    return {"id": "demo", "date": "2026-03-15T14:02", "title": "Tokyo trip", "messages": messages}


def _coding_session() -> str:
    """Write a session as Claude Code records it."""
    said: list[tuple[str, Any]] = [("user", "The cart total is one cent off for some orders.")]
    calls = (
        ("Bash", _TEST, f"Exit code 1\n{_ERROR}"),
        ("Edit", {"file_path": f"{_PROJECT}/shop/cart.py"}, ""),
        ("Bash", _TEST, ""),
    )
    for number, (tool, given, error) in enumerate(calls):
        call = {"type": "tool_use", "id": f"c{number}", "name": tool, "input": given}
        result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": error}
        said += [("assistant", [call]), ("user", [{**result, "is_error": bool(error)}])]
    said.append(("assistant", _REPLY))
    session = {"sessionId": "7c1e52aa", "cwd": _PROJECT, "gitBranch": "fix-rounding"}
    records = (
        {
            **session,
            "type": role,
            "uuid": f"u{number}",
            "timestamp": f"2026-03-12T09:30:{number:02}Z",
            "message": {"role": role, "content": content},
        }
        for number, (role, content) in enumerate(said)
    )
    return "".join(f"{json.dumps(record)}\n" for record in records)
