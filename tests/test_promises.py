"""What a release promised: its vaults still open, and programs written against it still work."""

import json
import shutil
from pathlib import Path

import pytest
import surface
from support import chat, files

from memnotes import Memory

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def format_1(home):
    shutil.copytree(RELEASED / "format-1", home / "vault")
    return Memory(home / "vault", user="ben", agent="coder")


def test_no_public_name_flag_or_key_has_gone():
    recorded, present = set(surface.RECORD.read_text().splitlines()), surface.surface()
    assert sorted(recorded - present) == []
    assert sorted(present - recorded) == [], "run: python tests/surface.py"


def test_a_format_1_vault_opens_whole(format_1):
    found = {
        note.path: note for note in format_1.notes(history=True) + format_1.notes(forgotten=True)
    }
    expected = [
        json.loads(line)
        for line in (RELEASED / "format-1.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    assert sorted(found) == [row["path"] for row in expected]
    for row in expected:
        assert (
            json.loads(
                json.dumps({key: getattr(found[row["path"]], key) for key in row}, default=str)
            )
            == row
        )
    assert format_1.get("Coffee").frontmatter["my_own_key"] == "0123"
    assert [problem for problem in format_1.doctor() if problem.severity == "error"] == []
    assert files(format_1.path) == files(RELEASED / "format-1")


def test_a_format_1_vault_means_what_it_meant(format_1):
    def shown(query):
        return " ".join(hit.text for hit in format_1.search(query))

    assert [note.text for note in format_1.history("live-in-porto")] == [
        f"I live in {city}." for city in ("Berlin", "Lisbon", "Porto")
    ]
    assert "scrape the tip" in shown("reeds")
    assert "Carrots are fine" in shown("carrots")
    assert "sleeper train" in shown("Vienna")
    assert {hit.speaker for hit in format_1.search("bees", type="transcript")} == {"Ada · L."}
    assert [
        word for word in ("Saab", "Miso", "stamps", "40467", "4512") if word in shown(word)
    ] == []
    plain = Memory(format_1.path)
    roles = [message["role"] for message in plain.thread("trip").messages()]
    assert roles == ["system", "user", "assistant", "user", "assistant", "user"]
    assert "notes/Old.md" in plain.restore("Old (1a2b)")


def test_a_format_1_vault_still_knows_its_conversations(format_1):
    assert Memory(format_1.path).ingest(chat("I play the oboe.", "Yes.", id="b")).unchanged == 1
    assert files(format_1.path) == files(RELEASED / "format-1")
