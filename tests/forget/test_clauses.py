"""Outdating, forgetting and purging touch only the words that state a fact."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, files, write

from memnotes import MemnotesError
from memnotes.model import Turn
from memnotes.notes import clauses
from memnotes.notes.fact_words import FactWords
from memnotes.vault import transcript

FAMILY = "I'm vegetarian, and my son Theo is allergic to peanuts."


def conversation(memory, *texts, facts, title="Chat"):
    """Write a conversation and its facts by hand, so that no test depends on the extractor.

    `facts` maps each note's text to the number of its turn. Returns the notes' paths.
    """
    turns = [Turn(f"t{n}", ("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]
    header = f"---\nid: talk\ntype: transcript\ntitle: {title}\ncreated: 2026-01-05\n---\n"
    write(memory, "transcripts/talk.md", header + transcript.format_turns(turns))
    paths = []
    for number, (text, turn) in enumerate(facts.items()):
        paths.append(f"facts/fact{number}.md")
        keys = f"id: f{number}\ncreated: 2026-01-05\nmn_conversation: talk\nmn_turns: [t{turn}]"
        write(memory, paths[-1], f"---\n{keys}\n---\n{text}\n")
    return paths


def turn_texts(memory):
    return [turn.text for turn in transcript.parse_turns(memory.get("transcripts/talk.md").text)]


@pytest.fixture(params=["forget", "purge"])
def remove(request, memory):
    """Forget or purge notes, and return the turns with `#` for what went."""

    def removed(*paths):
        getattr(memory, request.param)(*paths)
        mark = "[purged]" if request.param == "purge" else "[forgotten]"
        return [text.replace(mark, "#") for text in turn_texts(memory)]

    return removed


@pytest.mark.parametrize(
    ("fact", "text", "left"),
    [
        ("I work at Stripe.", "Since you work at Stripe, ask a colleague.", "#, ask a colleague."),
        ("I work at Stripe.", "The user works at Stripe. It rains.", "# It rains."),
        ("I work at Stripe.", "How do I verify a Stripe webhook?", None),
        ("I work at Stripe.", "How do I work with Stripe webhooks?", None),
        ("I work at Stripe.", "How does Stripe work? I made Stripe work.", None),
        ("I work at Stripe.", "Bob works at Stripe. She works at Stripe too.", None),
        ("I'm vegetarian.", "As a vegetarian, you may like dal.", "#, you may like dal."),
        ("I'm vegetarian.", "Give me a vegetarian recipe. Is it vegetarian?", None),
        (
            "I take warfarin every morning.",
            "You take warfarin, so be careful.",
            "#, so be careful.",
        ),
        ("My son Theo is allergic to peanuts.", "Theo is allergic to peanuts.", "#"),
        ("My son Theo is allergic to peanuts.", "My son Theo is allergic to cats.", None),
        ("My son Theo is 7.", "My son Theo plays football.", None),
        ("I'm allergic to figs, kiwi and soy.", "You're allergic to soy, kiwi and figs.", "#"),
        ("Ich wohne in Köln.", "Wie gesagt, ich wohne in Köln.", "Wie gesagt, #."),
        ("Ich wohne in Köln.", "Ich fahre nach Köln, und ich bleibe in der Stadt.", None),
        ("我对花生过敏。", "我对花生过敏，请推荐一个菜。", "#，请推荐一个菜。"),
    ],
)
def test_a_statement_is_told_from_a_mention(fact, text, left):
    assert clauses.blanked(text, FactWords(fact).stated_in(text), "#") == (left or text)


@pytest.mark.parametrize(
    ("said", "fact", "left"),
    [
        (FAMILY, "I'm vegetarian.", "#, and my son Theo is allergic to peanuts."),
        (FAMILY, "My son Theo is allergic to peanuts.", "I'm vegetarian, and #."),
        ("btw i’m a nurse so be brief", "I'm a nurse", "btw # so be brief"),
        ("I quit Acme today. Any tips?", "I quit Acme today (2026-01-05).", "# Any tips?"),
        ("I use C++. Is it fast?", "I use C++.", "# Is it fast?"),
        ("Stripe pays my salary. Plan my week.", "I am employed by Stripe.", "# Plan my week."),
        ("Walnuts, pecans and figs give me hives. Hi.", "Walnuts cause me hives.", "# Hi."),
        ("No meat for me. Plan my week.", "I am vegetarian.", "#"),
    ],
)
def test_only_the_words_of_the_fact_leave_its_turn(memory, remove, said, fact, left):
    paths = conversation(memory, said, "Fine.", facts={fact: 0})
    assert remove(*paths) == [left, "Fine."]


def test_a_paraphrase_spares_the_other_facts_of_its_turn(memory, remove):
    facts = {"I am vegetarian.": 0, "My son Theo has a peanut allergy.": 0}
    paths = conversation(memory, "I don't eat meat, and Theo is allergic to peanuts.", facts=facts)
    assert remove(paths[0]) == ["#, and Theo is allergic to peanuts."]


def test_an_echo_goes_and_a_later_mention_stays(memory, remove):
    later = "How do I verify a Stripe webhook?", "Check the signature that Stripe sends."
    opening = "I work at Stripe.", "Stripe is a fine employer. How can I help?"
    again = "Thanks.", "As you work at Stripe, ask a colleague."
    paths = conversation(memory, *opening, *later, *again, facts={"I work at Stripe.": 0})
    assert remove(*paths) == ["#", "# How can I help?", *later, "Thanks.", "#, ask a colleague."]
    assert later[1] in memory.context("verify a Stripe webhook", budget=500).text


def test_the_reply_keeps_a_word_that_the_rest_of_the_turn_shows(memory, remove):
    said = "I work at Stripe. How do I verify a Stripe webhook?"
    paths = conversation(memory, said, "Stripe signs each one.", facts={"I work at Stripe.": 0})
    assert remove(*paths) == ["# How do I verify a Stripe webhook?", "Stripe signs each one."]


def test_the_rest_of_a_turn_is_recalled_but_not_by_the_words_that_went(memory, remove):
    long_turn = "The weather was fine all week. " * 14 + FAMILY + " The garden needs rain." * 19
    remove(*conversation(memory, long_turn, facts={"I'm vegetarian.": 0}))
    text = memory.context("What is Theo allergic to?", budget=900).text
    assert "my son Theo is allergic to peanuts" in text
    assert "vegetarian" not in text
    assert list(memory.search("vegetarian")) == []


def test_the_rest_of_a_turn_stays_current_when_one_clause_ends(memory):
    (path,) = conversation(memory, FAMILY, facts={"I'm vegetarian.": 0})
    memory.add("I eat meat again.", replaces=path)
    parts = memory.context("Is Theo allergic to peanuts?", budget=500).parts
    assert {part.text: part.outdated for part in parts if part.type == "transcript"} == {
        "my son Theo is allergic to peanuts.": False,
        "I'm vegetarian": True,
    }
    assert [hit.outdated for hit in memory.search("Theo peanuts")] == [False]
    assert [hit.outdated for hit in memory.search("vegetarian", type="transcript")] == [True]


def test_a_wrong_note_goes_and_its_turn_stays(memory):
    (path,) = conversation(memory, "Sam wrote: I am a nurse.", facts={"I am a nurse.": 0})
    before = files(memory.path)
    moved = cli("forget", path, "--wrong").stdout.strip()
    assert [hit.text for hit in memory.search("nurse")] == ["Sam wrote: I am a nurse."]
    memory.forget(moved)
    assert list(memory.search("nurse")) == []
    memory.forget(moved, wrong=True)
    memory.restore(moved)
    assert files(memory.path) == before
    assert "is a conversation" in cli("forget", "talk.md", "--wrong", status=1).stderr
    cli("forget", path, "--wrong", "--purge", status=2)


def test_a_purge_shows_the_very_text_before_it_asks(memory):
    reply = "Noted: vegetarian meals only, and no peanuts for Theo."
    (path,) = conversation(memory, FAMILY, reply, facts={"I'm vegetarian.": 0}, title="Vegetarian")
    before = files(memory.path)
    assert memory.purge(path, dry_run=True).texts == (
        (path, "I'm vegetarian."),
        ("transcripts/talk.md", "Vegetarian"),
        ("transcripts/talk.md", "I'm vegetarian"),
        ("transcripts/talk.md", "vegetarian meals only"),
    )
    asked = cli("forget", path, "--purge", status=1).stderr
    assert "  | vegetarian meals only\n" in asked
    assert "Theo" not in asked
    assert files(memory.path) == before


def test_another_wording_from_the_same_words_is_purged_too(memory):
    facts = {"My son Theo is allergic to peanuts.": 0, "Theo has a peanut allergy.": 0}
    paths = conversation(memory, f"{FAMILY} Theo is 7.", facts={**facts, "Theo is 7.": 0})
    assert set(memory.purge(paths[0]).deleted) == set(paths[:2])


def test_a_purge_that_is_run_again_takes_no_more(memory):
    said = "My son Theo is 7, and my son Theo is allergic to peanuts."
    (path,) = conversation(memory, said, facts={"My son Theo is 7.": 0})
    note = (memory.path / path).read_bytes()
    for _ in range(2):
        write(memory, path, note)
        memory.purge(path)
        assert turn_texts(memory) == ["[purged], and my son Theo is allergic to peanuts."]


def test_tombstones_hold_ids_alone(memory):
    memory.purge(*conversation(memory, FAMILY, "A vegetarian!", facts={"I'm vegetarian.": 0}))
    (log,) = (memory.path / "log").glob("*.jsonl")
    records = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    assert [{key: record[key] for key in record.keys() - {"at"}} for record in records] == [
        {"kind": "purge", "id": "f0", "conversation": "part:talk", "turns": ["t0"]},
        {"kind": "purge-echo", "id": "f0", "conversation": "talk", "turns": ["t0", "t1"]},
        {"kind": "purge", "id": "f0"},
    ]


def test_an_older_tombstone_still_withholds_its_whole_turn(memory):
    conversation(memory, FAMILY, facts={})
    record = {"kind": "purge", "id": "x", "at": "2026-01-06", "conversation": "talk"}
    write(memory, "log/old.jsonl", json.dumps({**record, "turns": ["t0"]}))
    assert list(memory.search("Theo")) == []


def test_a_stray_byte_in_a_linking_note_is_kept(memory):
    (path,) = conversation(memory, FAMILY, facts={"I'm vegetarian.": 0})
    linking = write(memory, "mine.md", "Café, déjà vu: [[fact0]] ".encode() + b"\xff.")
    memory.purge(path)
    assert linking.read_bytes() == "Café, déjà vu: [purged] ".encode() + b"\xff."


def test_a_purge_that_cannot_edit_one_file_changes_none(memory):
    (path,) = conversation(memory, FAMILY, facts={"I'm vegetarian.": 0})
    write(memory, "z.md", "See [[fact0]].".encode("utf-16") + b"\x00\xd8")
    before = files(memory.path)
    with pytest.raises(MemnotesError, match=r"nothing was purged, as z\.md"):
        memory.purge(path)
    assert files(memory.path) == before


PIECES = ["I work at Stripe", "you", "kiwi", ", ", " and ", ". ", "\n", "[purged]", "？", " ", "("]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_blanking_adds_nothing_and_leaves_no_statement(text):
    fact = FactWords("I work at Stripe.")
    left = clauses.blanked(text, fact.stated_in(text), "[purged]")
    assert fact.stated_in(left) == []
    assert all(piece in text for piece in left.split("[purged]"))
