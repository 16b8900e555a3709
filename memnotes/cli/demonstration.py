"""What `memnotes demo` runs: the main job, on an invented conversation, with nothing left behind."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from unittest import mock

from memnotes.memory import Memory

CONVERSATION = {
    "id": "demo",
    "date": "2026-03-15T14:02:00",
    "title": "Tokyo trip",
    "messages": [
        {
            "role": "user",
            "content": "I'm going to Tokyo for a week in April. Where should I stay? I hate noisy streets.",
        },
        {
            "role": "assistant",
            "content": "I recommend the Hotel Kumo in Yanaka. It is on a quiet lane, ten minutes from Ueno station.",
        },
        {
            "role": "user",
            "content": "Let's go with that one. I'm allergic to sesame. Any tips for eating out?",
        },
        {
            "role": "assistant",
            "content": "Sesame is called goma, and it is in many sauces. Carry a card that says so.",
        },
        {
            "role": "user",
            "content": "Thanks! From now on, give me prices in euros. I need to book the hotel by Friday.",
        },
        {"role": "assistant", "content": "Will do. A double room is about 140 euros a night."},
    ],
}
QUESTIONS = ("which hotel did you recommend?", "How do black holes evaporate?")


def demonstrate() -> Iterator[tuple[str, str]]:
    """(heading, text) for each step."""
    with tempfile.TemporaryDirectory() as scratch:
        own = {"MEMNOTES_CONFIG": f"{scratch}/config.toml", "MEMNOTES_CACHE": f"{scratch}/cache"}
        with mock.patch.dict(os.environ, own, MEMNOTES_LLM="none", MEMNOTES_SEMANTIC="0"):
            memory = Memory.init(f"{scratch}/vault")
            written = memory.ingest(CONVERSATION).written
            yield "memnotes ingest tokyo.json", "\n".join(written)
            for note in memory.notes(type=("fact", "procedure", "session")):
                yield note.path, (memory.path / note.path).read_text(encoding="utf-8")
            for question in QUESTIONS:
                yield (
                    f'memnotes context "{question}"',
                    memory.context(question).text or "(nothing: no memory fits)",
                )
