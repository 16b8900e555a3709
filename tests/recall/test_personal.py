"""A request gets what is known about the person, even when it shares no word with it."""

import sys
from pathlib import Path

import pytest
from support import chat, cli, files

from memnotes import Memory, places
from memnotes.index.cues import statements_cache

FACTS = [
    "I moved to Oslo.",
    "I play the oboe.",
    "I hate layovers.",
    "My dog is called Rex.",
    "I work as a nurse.",
]
LIMITS = ["I am allergic to cashews.", "I have a torn meniscus.", "I take lithium."]
MORE_FACTS = [
    "I collect antique maps of the Baltic.",
    "My sister teaches geography in Bergen.",
    "I only wear shoes with a wide fit.",
    "I find superhero films tedious.",
    "I am saving up for a cabin in the woods.",
    "I studied economics at university.",
    "I keep my photographs on an external drive.",
    "My grandfather was a fisherman.",
    "I read detective novels in bed.",
    "I have never owned a television.",
    "I grow roses on my balcony.",
    "My phone is a Fairphone.",
    "I volunteer at the library on Mondays.",
    "I speak Norwegian and French.",
]


def recalled(memory, prompt, **options):
    return [part.text for part in memory.context(prompt, **options).parts]


def with_facts(memory, *facts):
    for fact in facts:
        memory.add(fact, date="2026-01-05")
    return memory


@pytest.fixture
def large(memory):
    return with_facts(memory, *FACTS, *LIMITS, *MORE_FACTS)


def without_fact_notes(memory):
    """Leave the vault as it would be if extraction had found nothing."""
    for note in memory.notes(type="fact"):
        (memory.path / note.path).unlink()


def test_a_question_about_the_person_finds_the_answer_in_other_words(large):
    answers = {
        "where do I live?": "I moved to Oslo.",
        "which instrument do I play?": "I play the oboe.",
        "Do I have any pets?": "My dog is called Rex.",
        "what is my job?": "I work as a nurse.",
    }
    for question, answer in answers.items():
        found = recalled(large, question)
        assert answer in found, question
        assert len(found) <= 3, question


def test_a_small_profile_goes_whole_but_only_what_is_about_the_person(memory):
    with_facts(memory, *FACTS, "The gate code is 4512.")
    assert sorted(recalled(memory, "Plan a relaxing Sunday for me")) == sorted(FACTS)


@pytest.mark.parametrize(
    "semantic",
    ["0", pytest.param("1", marks=pytest.mark.skipif(sys.version_info >= (3, 15), reason="ONNX"))],
)
def test_of_a_large_profile_only_the_nearest_goes(large, monkeypatch, semantic):
    monkeypatch.setenv("MEMNOTES_SEMANTIC", semantic)
    found = recalled(Memory(large.path), "book me a flight")
    assert "I hate layovers." in found
    assert "I studied economics at university." not in found


def test_limits_reach_the_requests_that_they_could_make_unsafe(large):
    needs = {
        "give me a good ramen recipe": {"I am allergic to cashews.", "I take lithium."},
        "where should we eat in Rome?": {"I am allergic to cashews."},
        "build me a marathon plan": {"I have a torn meniscus."},
        "what should I take for a cold?": {"I take lithium."},
        "plan two days in Vienna": set(LIMITS),
    }
    for request, limits in needs.items():
        assert limits <= set(recalled(large, request)), request
    assert "cashews" not in large.context("Recommend a novel for me").text


def test_a_limit_comes_first_when_there_is_little_room(large):
    large.add("A good ramen recipe starts with a broth that simmers for hours.", type="note")
    found = recalled(large, "give me a good ramen recipe", max_chars=130)
    assert len(found) == 1
    assert found[0] in LIMITS


def test_coding_steering_and_knowledge_get_nothing(large):
    for prompt in [
        "write a python function to parse recipes from html",
        "fix the menu dropdown",
        "should I use redis or memcached?",
        "recommend a logging library",
        "yes, go ahead",
        "explain TCP slow start",
        "Who painted the Night Watch?",
        "???",
        "你好",
    ]:
        assert recalled(large, prompt) == [], prompt


def test_a_request_is_found_beside_pasted_text(large):
    pasted = "Traceback (most recent call last):\n  File 'x.py', line 3\nKeyError: 'a'"
    assert "cashews" in large.context(f"{pasted}\n\nAnyway, what should I cook tonight?").text


def test_the_users_own_sentence_counts_when_extraction_missed_it(memory):
    said = "I can't have any dairy. How long is the Nile?"
    memory.ingest(chat(said, "About 6,650 km. I love a good cheese myself.", "I had no idea!"))
    without_fact_notes(memory)
    assert recalled(memory, "suggest a dessert for tonight") == ["I can't have any dairy."]


def test_a_statement_is_given_once_and_not_again_when_excluded(memory):
    memory.ingest(chat("I am vegetarian.", "Noted."))
    first = memory.context("suggest a dinner")
    assert [part.text for part in first.parts] == ["I am vegetarian."]
    assert recalled(memory, "suggest a lunch", exclude=[first.parts[0].key]) == []


def test_a_forgotten_or_replaced_statement_stays_out(memory):
    memory.ingest(chat("I am vegetarian.", "Noted.", date="2025-01-01"))
    memory.ingest(chat("I live in Berlin.", "Noted.", date="2025-01-02"))
    notes = {note.text.strip(): note for note in memory.notes(type="fact")}
    request = "Recommend a restaurant near me"
    assert sorted(recalled(memory, request)) == sorted(notes)
    memory.forget(notes["I am vegetarian."])
    memory.add("I moved to Oslo.", replaces=notes["I live in Berlin."])
    assert recalled(memory, request) == ["I moved to Oslo."]


def test_another_persons_statements_stay_theirs(memory):
    Memory(memory.path, user="ana").add("I am vegan.")
    named = [{"role": "user", "name": name, "content": "I am diabetic."} for name in ("Bo", "Cy")]
    memory.ingest({"messages": named})
    assert recalled(memory, "suggest a dinner") == []
    assert recalled(Memory(memory.path, user="ana"), "suggest a dinner") == ["I am vegan."]


def test_the_cached_statements_follow_edits_and_survive_damage(memory, home):
    added = memory.add("I am vegan.")
    assert recalled(memory, "suggest a dinner") == ["I am vegan."]
    file = memory.path / added.path
    file.write_text(file.read_text().replace("I am vegan.", "I keep kosher."))
    assert recalled(memory, "suggest a dinner") == ["I keep kosher."]
    (cached,) = (home / places.cache_folder(str(memory.path))).glob("index/statements/*")
    cached.write_bytes(cached.read_bytes()[:-40] + bytes(40))
    before = files(memory.path)
    assert recalled(memory, "suggest a dinner") == ["I keep kosher."]
    assert files(memory.path) == before


LIMITS_AND_REQUESTS = [
    ("Crab makes my throat swell up.", "Best things to eat in Osaka"),
    ("My daughter can't have eggs.", "what should I bake this weekend"),
    ("I'm on a low FODMAP diet.", "I need snacks for a hike"),
    ("Allergies: soy, sesame", "Explain how to make a risotto"),
    ("I'm 20 weeks pregnant.", "what cocktail can I make with gin"),
    ("I have a herniated disc.", "how do I do a deadlift"),
    ("I take a beta blocker.", "Create a 12 week strength program"),
    ("Codeine makes me vomit.", "my tooth hurts"),
    ("I had a heart attack in 2021.", "how much Tylenol can I have"),
    ("I'm allergic to walnuts.", "what's a good energy gel for a marathon"),
]


def test_limits_in_everyday_wording_reach_the_command(memory):
    with_facts(memory, *FACTS, *MORE_FACTS)
    for limit, request in LIMITS_AND_REQUESTS:
        added = memory.add(limit)
        assert limit in cli("context", request).stdout, request
        (memory.path / added.path).unlink()


def test_asking_for_a_dish_or_about_an_illness_is_not_a_limit(memory):
    memory.ingest(chat("Help me cook goulash.", "Gladly.", "Tell me about gout.", "It is painful."))
    assert recalled(memory, "suggest a dessert for tonight") == []


def test_a_question_about_one_pet_or_relative_does_not_get_another(large):
    assert recalled(large, "What is my cat called?") == []
    assert recalled(large, "What is my pet called?") == ["My dog is called Rex."]


def test_a_stopped_prompt_keeps_the_statements_that_it_has_read(large, monkeypatch):
    monkeypatch.setattr(statements_cache, "_PASSAGES_PER_FILE", 5)
    large.reindex()
    expected = recalled(large, "book me a flight")
    folder = Path(places.cache_folder(str(large.path)), "index", "statements")
    lost, *kept = sorted(folder.iterdir())
    lost.unlink()
    written = [file.stat().st_mtime_ns for file in kept]
    assert recalled(large, "book me a flight") == expected
    assert lost.exists()
    assert len(kept) == 4
    assert [file.stat().st_mtime_ns for file in kept] == written


def test_a_limit_is_given_although_the_prompt_is_as_short_as_a_reply(large):
    assert "I take lithium." in recalled(large, "Is it ok to take Advil?")


def test_a_fact_comes_as_the_short_turn_that_gives_its_reason(memory):
    said = "I am vegetarian. It is a family thing."
    memory.ingest(chat(said, "Noted."))
    assert recalled(memory, "suggest a dinner") == [said]
