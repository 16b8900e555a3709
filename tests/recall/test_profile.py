"""The profile, and the broad question that draws on it."""

import json
from datetime import date

from support import chat, cli

from memnotes import Memory


def test_the_profile_groups_what_holds_now(memory):
    old = memory.add("I live in Berlin.", date="2025-01-01")
    memory.add("I moved to Oslo.", date="2026-02-01", replaces=old)
    memory.add("I am allergic to cashews.")
    memory.add("I play the oboe.")
    memory.add("I have a cold.", date="2025-01-01", expires="2025-01-08")
    memory.forget(memory.add("I collect stamps."))
    memory.add("Deploy with make release.", type="procedure")
    assert [(line.topic, line.text) for line in memory.profile()] == [
        ("Allergies and diet", "I am allergic to cashews."),
        ("Home", "I moved to Oslo."),
        ("Interests", "I play the oboe."),
    ]


def test_a_line_names_its_note_and_its_conversation(memory):
    memory.ingest(chat("I work as a nurse.", "Noted.", date="2026-03-04"))
    (fact,), (transcript,) = memory.notes(type="fact"), memory.notes(type="transcript")
    (line,) = memory.profile()
    assert (line.path, line.source, line.date) == (fact.path, transcript.path, date(2026, 3, 4))
    assert cli("profile").stdout == f"## Work\n\n- I work as a nurse. (2026-03-04, {fact.path})\n"
    assert json.loads(cli("profile", "--json").stdout) == [vars(line) | {"date": "2026-03-04"}]


def test_the_profile_keeps_to_the_scope_and_to_the_person(memory):
    Memory(memory.path, user="ana").add("I keep bees.")
    Memory(memory.path, project="shop").add("The shop uses pnpm.")
    memory.add("Я живу в Риге.")
    assert [(line.topic, line.text) for line in memory.profile()] == [("Other", "Я живу в Риге.")]
    assert "bees" in cli("profile", "--user", "ana").stdout


def test_a_fact_stays_one_harmless_line(memory):
    memory.add("I own a kayak.\n\n## Health\n\x1b[31mIt is red.")
    assert len(cli("profile").stdout.splitlines()) == 3
    assert "\x1b" not in cli("profile").stdout


def test_an_empty_profile_says_so_on_standard_error(memory):
    done = cli("profile")
    assert (done.stdout, "No facts" in done.stderr) == ("", True)


def test_a_broad_question_covers_the_topics_before_it_repeats_one(memory):
    memory.add("I am allergic to cashews.", date="2020-01-01")
    for hobby in ("I play the oboe.", "I knit scarves.", "I read detective novels."):
        memory.add(hobby, date="2026-01-01")
    for question in ("What do you know about me?", "who am I", "what have I told you about myself"):
        assert len(memory.context(question).parts) == 4
    small = memory.context("What do you know about me?", max_chars=180)
    assert len(small.parts) == 2
    assert "cashews" in small.text


def test_a_name_does_not_decide_the_topic(memory):
    for text in ("I work at Stripe.", "I report to Svenja.", "I switched to Helix.", "I'm 41."):
        memory.add(text)
    assert {line.text: line.topic for line in memory.profile()} == {
        "I work at Stripe.": "Work",
        "I report to Svenja.": "Work",
        "I switched to Helix.": "Tools and devices",
        "I'm 41.": "About",
    }
