import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnotes.remember.extract.rules.compare import cue_words, relation


def pairs(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


CHANGES = pairs("""
    I live in Tallinn. | Moved to Riga last month.
    My sister lives in Cardiff. | My sister moved to Bath.
    I work at Brightwater. | I started a new job at Corvid Labs.
    I report to Mina. | My new boss is Carl.
    I'm a junior developer. | I got promoted to senior developer.
    My rent is 900 a month. | Rent went up to 1050.
    The launch is on 3 May. | The launch has been postponed to 17 June.
    Our CI runs on Jenkins. | CI is on GitHub Actions now.
    I use Vim. | I switched to Helix.
    Our linter is flake8. | We replaced flake8 with ruff.
    Use tabs for indentation. | Use spaces for indentation.
    Kofi owns the billing service. | Lena owns the billing service now.
    I smoke. | I quit smoking in March.
    I'm allergic to eggs. | I'm not allergic to eggs any more.
    I don't eat fish. | I eat fish now.
    I'm unemployed. | I got a job at a bakery.
    I commute by train. | I commute by bike now.
""")
REPEATS = pairs("""
    I'm allergic to cats. | I have a cat allergy.
    I have two daughters. | I've got 2 daughters.
    Never use emojis. | Don't use emojis.
    Tom is my brother. | My brother is Tom.
    I drive a Volvo. | My car is a Volvo.
    Tests are run with pytest. | We use pytest for tests.
    I have a dog called Rex. | I have a dog.
    我住在北京。 | 我住在 北京
    Я живу в Москве. | я живу в москве!
    Ich wohne in der Hauptstraße. | ICH WOHNE IN DER HAUPTSTRASSE
""")
ADDITIONS = pairs("""
    I live in Rome. | I'm in Paris for the week.
    I live in Rome. | I lived in Turin as a child.
    I live in Leeds. | I'm thinking of moving to York.
    I live in Spain. | I live in Valencia.
    I live in Austin. | My parents moved to Tampa.
    I live in Bristol and work at Airbus. | I moved to Bath.
    I moved to Berlin in 2021. | I moved to Hamburg in 2012.
    I work at a coffee shop. | I quit coffee.
    I work at Tesco. | I'm a mentor at Code Club.
    I'm a doctor. | I'm a climber now.
    I'm allergic to peanuts. | I'm not allergic to eggs any more.
    I drink coffee. | I don't drink coffee after 3pm any more.
    My brother smokes. | I quit smoking.
    My phone is a Pixel 8. | My phone is cracked.
    I have a dog. | I have a dog called Rex.
    I use Python. | I use Rust.
    We use Stripe. | We dropped PayPal.
    My name is Omar. | My name is hard to spell.
    I drive a van for work. | I drive a Mazda at weekends.
    The Android app is written in Kotlin. | We rewrote the iOS app in Swift.
    I work for Siemens. | I work at night.
    My manager is Sue. | My manager is grumpy.
    The staging database is MySQL. | We migrated the production database to Postgres.
    I ran 5k on Monday. | I ran 10k on Friday.
    I went to a parade last week (week of 2024-03-04). | I went to a parade yesterday (2024-06-13).
    我住在北京。 | 我住在上海。
    Ich mag Tee. | Ich mag Kaffee.
""")
LOOK_ALIKES = pairs("""
    Ana manages Bo. | Bo manages Ana.
    I manage Bo. | Bo manages me.
    I prefer tea to coffee. | I prefer coffee to tea.
    We moved from Go to Rust. | We moved from Rust to Go.
    I live in Oslo. | I lived in Oslo.
    I live in Oslo. | I will live in Oslo.
    I like Oslo. | I live in Oslo.
    I eat fish. | I don't eat fish.
    I don't eat meat on Fridays. | I don't eat meat.
    We use C++. | We use C#.
    The limit is 3.9. | The limit is 39.
    The offset is -5. | The offset is 5.
    It costs $5. | It costs €5.
    मुझे काम पसंद है | मुझे कम पसंद है
""")


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_change_replaces(old, new):
    assert relation(old, new) == "replaces"


@pytest.mark.parametrize(("old", "new"), REPEATS)
def test_a_rewording_is_the_same(old, new):
    assert relation(old, new) == "same"


@pytest.mark.parametrize(("old", "new"), ADDITIONS)
def test_a_true_fact_is_kept(old, new):
    assert relation(old, new) == "independent"


@pytest.mark.parametrize(("old", "new"), LOOK_ALIKES)
def test_the_same_words_may_say_something_else(old, new):
    assert relation(old, new) != "same"


def test_cue_words_lead_to_the_other_wording():
    assert {"live", "based"} <= cue_words("We moved, I'm in Dundee now")
    assert {"manager", "boss"} <= cue_words("I report to Mina.")
    assert "vim" in cue_words("I switched to Helix.")
    assert "live" not in cue_words("I live in Dundee.")
    assert cue_words("Kettles whistle.") == set()


WORDS = sorted({word for pair in CHANGES + ADDITIONS for word in " ".join(pair).split()})
soup = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)


@given(soup | st.text())
def test_spacing_and_a_final_mark_change_nothing(text):
    assert relation(text, f"  {text} !") == "same"


@given(soup, st.sampled_from(CHANGES))
def test_a_wish_retires_nothing(text, change):
    old, new = change
    assert relation(old, f"Maybe {new} {text}") != "replaces"


def test_cue_words_lead_to_what_is_ended_without_being_named():
    assert "pregnant" in cue_words("I gave birth on Sunday.")
    assert "41" in cue_words("I turned 42 yesterday.")
