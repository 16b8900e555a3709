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


@pytest.fixture
def with_actions(home):
    shutil.copytree(RELEASED / "format-1-actions", home / "vault")
    return Memory(home / "vault", project="/srv/shop")


def assert_opens_whole(memory, name):
    notes = memory.notes(history=True) + memory.notes(forgotten=True)
    found = {note.path: note for note in notes}
    lines = (RELEASED / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    expected = [json.loads(line) for line in lines]
    assert sorted(found) == [row["path"] for row in expected]
    for row in expected:
        fields = {key: getattr(found[row["path"]], key) for key in row}
        assert json.loads(json.dumps(fields, default=str)) == row
    assert [problem for problem in memory.doctor() if problem.severity == "error"] == []
    assert files(memory.path) == files(RELEASED / name)


def test_no_public_name_flag_or_key_has_gone():
    recorded, present = set(surface.RECORD.read_text().splitlines()), surface.surface()
    assert sorted(recorded - present) == []
    assert sorted(present - recorded) == [], "run: python tests/surface.py"


def test_a_format_1_vault_opens_whole(format_1):
    assert_opens_whole(format_1, "format-1")
    assert format_1.get("Coffee").frontmatter["my_own_key"] == "0123"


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


def test_a_vault_with_actions_opens_whole(with_actions):
    seeing_all = Memory(with_actions.path, project="/srv/shop", agent="langgraph-store")
    assert_opens_whole(seeing_all, "format-1-actions")


def test_stored_actions_mean_what_they_meant(with_actions):
    (session,) = with_actions.notes(file="cart/totals.py")
    assert session.title == "Round the total once"
    error = "FAILED tests/test_totals.py::test_coupon - AssertionError: expected 1999, got 2000"
    assert "cart/totals.py" in with_actions.help_with(error).text
    for query, words in [
        ("where are coupons applied", "before adding them up"),
        ("decimals", "Keep the lines as decimals."),
        ("3fa9c1e", "Round the cart total once"),
        ("example shop pull", "shop/pull/7"),
        ("refunds", "Check refunds for the same rounding"),
    ]:
        assert words in " ".join(hit.text for hit in with_actions.search(query, type="transcript"))
    assert list(Memory(with_actions.path, project="/srv/blog").search("coupon")) == []


def test_stored_decisions_mean_what_they_meant(with_actions):
    assert [note.text for note in with_actions.notes(type="procedure")] == ["Run the tests first."]
    assert with_actions.doubtful() == []
    # The fact was dropped as wrong, so its turn is still recalled.
    assert "I keep bees." in [hit.text for hit in with_actions.search("bees", type="transcript")]
    # Only one clause of the turn was purged.
    assert with_actions.get("son-theo").current
    assert with_actions.unsure_pairs() == []
    shutil.rmtree(with_actions.path / "log")
    assert len(with_actions.unsure_pairs()) == 1


def test_a_stored_thread_reads_back(with_actions):
    messages = Memory(with_actions.path).thread("trip").messages()
    assert [message["role"] for message in messages] == ["user", "assistant", "user", "assistant"]
    assert messages[1]["content"][0]["input"] == {"to": "Naxos"}
    assert messages[2]["content"][0]["content"] == "07:25 from Piraeus"


def test_stored_langgraph_items_read_back(with_actions):
    pytest.importorskip("langgraph")
    from memnotes.langgraph import VaultStore

    store, ada = VaultStore(with_actions.path), ("users", "ada")
    assert store.get(ada, "food").value == {"text": "Ada dislikes coriander.", "source": "chat"}
    assert store.get(ada, "sizes").value == {"shoe": 38, "hats": [None, True, 1.5]}
    assert [item.key for item in store.search(ada, query="coriander shoe") if item.score] == [
        "food"
    ]
    assert list(with_actions.search("coriander")) == []


def test_a_vault_with_actions_still_knows_its_conversations(with_actions):
    report = Memory(with_actions.path).ingest(RELEASED / "format-1-actions-sources")
    assert report.unchanged == 4
    assert files(with_actions.path) == files(RELEASED / "format-1-actions")
