import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnotes.model import Turn
from memnotes.remember.extract.offline import extract, is_in_another_language, is_standing
from memnotes.remember.findings import Statement

SUNDAY = dt.date(2026, 3, 15)


def statements(text, name=None, at_work=False):
    return extract([Turn("t1", "user", text, name)], SUNDAY, at_work=at_work)


def notes(text, name=None):
    return [statement.text for statement in statements(text, name)]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("I've got Crohn's, what can I eat on a long flight?", ["I've got Crohn's."]),
        ("I keep bees, best winter feed?", ["I keep bees."]),
        ("just moved to lisbon, whats the deal with the NIF", ["Just moved to lisbon."]),
        ("What should I cook, given that I'm vegan?", ["I'm vegan."]),
        ("im diabetic can you suggest a dessert", ["Im diabetic."]),
        ("As a nurse, which shoes should I buy?", ["I'm a nurse."]),
        ("Lactose intolerant so skip the cream", ["Lactose intolerant."]),
        ("School librarian here, which comics are good?", ["School librarian here."]),
        ("I live in Cork and I work at a brewery.", ["I live in Cork.", "I work at a brewery."]),
        ("My wife and I run a bakery.", ["My wife and I run a bakery."]),
        ("We got a puppy. Her name is Mabel. Any tips?", ["We got a puppy. Her name is Mabel."]),
        (
            "At work we manage everything with Terraform.",
            ["At work we manage everything with Terraform."],
        ),
        ("sessions live in Redis, so a restart is safe", ["Sessions live in Redis."]),
        (
            "Why does this fail?\n```\nI live in a fence.\n```\nOur backend is Rails.",
            ["Our backend is Rails."],
        ),
        ("Can you always answer in metric?", ["Always answer in metric."]),
        (
            "I'm vegetarian and my son Theo is allergic to peanuts.",
            ["I'm vegetarian.", "My son Theo is allergic to peanuts."],
        ),
        ("[purged], and my son is allergic to peanuts.", ["My son is allergic to peanuts."]),
        ("I live in Oslo [forgotten].", ["I live in Oslo."]),
        ("Remember that the gate code is 4471.", ["The gate code is 4471."]),
        ("Could you please remember that bins go out on Monday?", ["Bins go out on Monday."]),
        ("don't forget the cabin wifi is Pinecone", ["The cabin wifi is Pinecone."]),
        ("Note that I live in Ghent.", ["I live in Ghent."]),
        ("The spare key is under the pot. Remember that.", ["The spare key is under the pot."]),
        (
            "Thanks! From now on, give me prices in euros.",
            ["From now on, give me prices in euros."],
        ),
        (
            "That is too long. Going forward, keep answers short.",
            ["Going forward, keep answers short."],
        ),
        ("I take 2.5 mg. of Ramipril daily.", ["I take 2.5 mg. of Ramipril daily."]),
        ("I keep bees. I'm allergic to shellfish. Just kidding!", ["I keep bees."]),
        (
            "Always write times as Hours, Minutes when I ask about trains.",
            ["Always write times as Hours, Minutes when I ask about trains."],
        ),
        (
            "I saw Heat last week and I loved it.",
            ["I saw Heat last week (week of 2026-03-02) and I loved it."],
        ),
        ("dip recipe pls, no sesame tho im allergic", ["No sesame tho im allergic."]),
        ("the hospital i work at has no canteen", ["The hospital i work at has no canteen."]),
        ("they upped my levothyroxine to 75", ["They upped my levothyroxine to 75."]),
        ("Remember this: blue folder first", ["Blue folder first."]),
    ],
)
def test_keeps_the_lasting_part_in_the_users_words(said, kept):
    assert notes(said) == kept


@pytest.mark.parametrize(
    "said",
    [
        "I love that!",
        "I'm trying to fix this function",
        "I have a list of dicts and need to sort by two keys",
        "I'm on the train so keep it short",
        "I like the third one best",
        "I moved the import to the top and it works",
        "my cat just knocked over my water",
        "Is it bad that I never stretch?",
        "Do you remember that I live in Oslo?",
        "Remember when we talked about Rome?",
        "Remember that it is blue.",
        "Answer in French for this one.",
        "Always the same error, no matter what I do",
        "Imagine a vineyard. I own forty acres.",
        "You're a pirate. I'm your first mate.",
        "If I get the job, I live in Bern.",
        'My friend said "I live in Peru. I am a pilot." as a joke.',
        "Rewrite this so it sounds friendlier: I am the manager and I live upstairs.",
        "Can you proofread my letter?\n\nI am a nurse. I live in Hull.",
        "write a cover letter for my friend Sam. his notes: I am a nurse. I live in Bristol.",
        "translate into French: I am a baker and I live in Lille",
        "Write a Python function that reverses a linked list, with tests.",
        "Ich wohne in Hamburg und ich habe zwei Kinder.",
        "> I live in Hull.",
        "2026-01-02 10:00:01 INFO we use the fallback",
        "They live in Madrid.",
        "A customer sent this in. I am a pilot and I live in Perth.",
        "I am a baker and I live in Lille. Put that into French.",
        "",
    ],
)
def test_keeps_nothing_of(said):
    assert notes(said) == []


@pytest.mark.parametrize(
    ("said", "kind", "personal", "standing"),
    [
        ("I'm allergic to latex.", "fact", True, False),
        ("I use Neovim.", "fact", True, False),
        ("We keep six hens.", "fact", True, False),
        ("We deploy with Ansible.", "fact", False, False),
        ("This codebase doesn't use semicolons.", "fact", False, False),
        ("Always run make lint before committing.", "procedure", False, True),
        ("We use Postmark for sending receipts.", "fact", False, False),
        ("Always give prices in pounds.", "procedure", True, True),
        ("Never run migrations against production.", "procedure", False, True),
        ("Remember: to release, bump the version and push a tag.", "procedure", False, False),
        ("I visited Ghent last weekend.", "episode", True, False),
    ],
)
def test_type_and_scope(said, kind, personal, standing):
    assert [(s.type, s.personal, s.standing) for s in statements(said)] == [
        (kind, personal, standing)
    ]


def test_only_what_users_say_counts_and_a_turns_own_time_wins():
    turns = [
        Turn("a", "assistant", "I live in a data centre."),
        Turn("b", "user", "I live in Oslo.", is_json=True),
        Turn("c", "user", "I ran a marathon yesterday.", time=dt.datetime(2025, 1, 1, 9)),
    ]
    text = "I ran a marathon yesterday (2024-12-31)."
    assert extract(turns, SUNDAY) == [
        Statement(text, "episode", ("c",), valid_from=dt.date(2024, 12, 31))
    ]


def test_between_people_advice_is_no_instruction():
    assert notes("Remember, you're strong. Never stop dancing! I play clarinet.", "Ana") == [
        "I play clarinet."
    ]


def test_a_role_play_lasts_beyond_its_turn():
    said = ["I keep bees.", "Let's roleplay. You're my landlord.", "I live in Oslo."]
    turns = [Turn(str(number), "user", text) for number, text in enumerate(said)]
    assert [statement.text for statement in extract(turns, SUNDAY)] == ["I keep bees."]


@pytest.mark.parametrize(
    ("said", "is_kept"),
    [
        ("From now on, run the type checker after each change.", True),
        ("always run the linter before you commit", True),
        ("Never push to main.", True),
        ("We use Postmark for sending receipts.", True),
        ("I'm colour blind.", True),
        ("Always write steps_count now", False),
        ("Do not ask anymore.", False),
        ("Never run `make clean` in this repo.", True),
        ("The timestamp in the header uses the local zone.", False),
        ("we are reviewing the payments branch", False),
        ("I don't like that name.", False),
        ("use pnpm, not npm", False),
        ("We use retry_count for the backoff.", False),
        ("Always run the linter. " + "Then the next step of the plan follows. " * 30, False),
    ],
)
def test_a_work_session_needs_more_evidence(said, is_kept):
    assert bool(statements(said, at_work=True)) is is_kept


@pytest.mark.parametrize(
    ("said", "is_other"),
    [
        ("Ich wohne in Hamburg. Was kann ich am Wochenende machen?", True),
        ("Vivo en Madrid y tengo dos hijos, ¿qué me recomiendas?", True),
        ("Je suis allergique aux noix.", True),
        ("我住在北京。", True),
        ("Я живу в Москве.", True),
        ("asthmatic, on salbutamol. best inhaler spacer?", False),
        ("kubectl rollout restart deploy", False),
        ("I live in São Paulo.", False),
        ("", False),
    ],
)
def test_another_language_is_noticed(said, is_other):
    assert is_in_another_language([Turn("t", "user", said)]) is is_other


def test_a_fact_after_a_megabyte_of_log_is_found():
    assert notes("ERROR retrying the upload\n" * 40_000 + "I live in Oslo.") == ["I live in Oslo."]


@pytest.mark.parametrize(
    ("text", "standing"),
    [
        ("Never push to main.", True),
        ("Always answer in German.", True),
        ("Always quote prices in pounds.", True),
        ("When you change code, show only the diff.", True),
        ("Going forward, explain maths step by step.", True),
        ("Address me as Dr. Okafor.", True),
        ("I never eat pork.", False),
        ("Never been to Spain.", False),
        ("Fix the tests.", False),
        ("", False),
    ],
)
def test_is_standing(text, standing):
    assert is_standing(text) is standing


PIECES = """i I'm we my our the a have am is not never always remember that to when you as being
    with here so and but live in use moved do been can went Oslo wife nurse repo yesterday since
    2019 's , . ? : - " ``` İ 中"""
soup = st.lists(st.sampled_from([*PIECES.split(), "\n"]), max_size=12).map(" ".join)


@given(st.lists(soup | st.text(), max_size=20))
def test_any_text_gives_one_line_notes_that_name_their_turn(texts):
    turns = [Turn(str(number), "user", text) for number, text in enumerate(texts)]
    for statement in extract(turns, None):
        assert len(statement.text.splitlines()) == 1
        assert (
            statement.text.split()[-1].strip(".").lower() in texts[int(statement.turns[0])].lower()
        )


@given(soup)
def test_nothing_in_a_fence_is_kept(text):
    assert notes(f"```\n{text.replace('`', '')}\nI live in Oslo.\n```") == []
