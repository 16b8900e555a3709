import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnotes.remember.extract.compare import cue_terms, relation


def pairs(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


CHANGES = pairs("""
    I live in Berlin. | I moved to Lisbon.
    I live in Berlin. | I live in Lisbon.
    I live in Berlin. | I live in Lisbon now.
    My sister lives in Cardiff. | My sister moved to Bristol.
    I work at Stripe. | I work at Shopify now.
    I work at Stripe. | I work at Shopify.
    I work at Stripe. | I left Stripe.
    my manager is Priya | I report to Svenja now
    I take 50 mcg of levothyroxine | they upped my levothyroxine to 75
    My rent is 900 a month. | Rent went up to 1050.
    Our CI runs on Jenkins. | CI is on GitHub Actions now.
    I use Vim. | I switched to Helix.
    My girlfriend is called Noor. | Noor and I split up.
    I'm vegetarian. | I'm not vegetarian any more.
    I'm allergic to eggs. | I'm not allergic to eggs any more.
    The user lives in Oslo. | The user moved to Bergen.
    My favourite colour is red. | My favourite colour is blue.
""")
REPEATS = pairs("""
    I'm allergic to cats. | I have a cat allergy.
    I have two daughters. | I've got 2 daughters.
    Tom is my brother. | My brother is Tom.
    I drive a Volvo. | My car is a Volvo.
    I have a dog called Rex. | I have a dog.
    我住在北京。 | 我住在 北京
    Я живу в Москве. | я живу в москве!
    Ich wohne in der Hauptstraße. | ICH WOHNE IN DER HAUPTSTRASSE
""")
BOTH_HOLD = pairs("""
    I live in Berlin. | We moved to Supabase last month.
    My name is Ana. | I'm Peruvian.
    I live in Brooklyn. | I live in New York.
    I live in Spain. | I live in Valencia.
    I live in Rome. | I'm in Paris for the week.
    I live in Rome. | I lived in Turin as a child.
    I live in Leeds. | I'm thinking of moving to York.
    I live in Austin. | My parents moved to Tampa.
    I live in Bristol and work at Airbus. | I moved to Oxford.
    I moved to Berlin in 2021. | I moved to Hamburg in 2012.
    I'm allergic to peanuts. | I'm not allergic to eggs any more.
    I drink coffee. | I don't drink coffee after 3pm any more.
    I drink coffee. | I don't drink coffee in the evening any more.
    I eat meat. | I don't eat red meat any more.
    The dentist visit is on May 12 at 3 PM. | I've got a night train to Bonn on July 12 at 9 PM.
    I've been doing morning yoga at 7 AM since May 2. | I start work at 8 AM instead of 7 AM.
    My dentist is Imani. | My dentist is teetotal.
    My brother smokes. | I quit smoking.
    I have a dog. | I have a dog called Rex.
    I use Python. | I use Rust.
    I own a road bike. | Just bought a mountain bike.
    My manager is Sue. | My manager is grumpy.
    I use Linux on my server. | I switched to macOS on my laptop.
    I live in Tartu. | I dreamt I moved to Paris.
    I like tea. | I like green tea.
    Room 12 has a projector. | Room 14 has a projector.
    The staging database is MySQL. | We migrated the production database to Postgres.
    I avoid creams with retinol. | I avoid creams with glycerin.
    I'm looking for a studio. | I went to a fair to show off my studio.
    Use tabs in Go files. | Use spaces in Python files.
    The family film night is on Sundays. | I go to Pilates at 7 on Tuesdays.
    I have a deadline of May 15. | I have a final review on September 3.
    I paid 55 for the box set on March 5. | I used a 10% off coupon for the box set.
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
    Chess is hard. | I play chess.
    Cats purr. | I have cats.
    Horses kick. | I ride horses.
    I eat fish. | I don't eat fish.
    I don't eat meat on Fridays. | I don't eat meat.
    We use C++. | We use C#.
    The limit is 3.9. | The limit is 39.
    The offset is -5. | The offset is 5.
    Nightly backup: ✅ | Nightly backup: ❌
    Nightly backup | Nightly backup ❌
    The parcel weighs 5 kg. | The parcel weighs 5 lb.
    I work in Leeds. | I live in Leeds.
    On Saturdays I go running. | I go sailing on Saturdays.
    It costs $5. | It costs €5.
    मुझे काम पसंद है | मुझे कम पसंद है
""")


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_change_replaces(old, new):
    assert relation(old, new) == "replaces"


@pytest.mark.parametrize(("old", "new"), REPEATS)
def test_a_rewording_is_the_same(old, new):
    assert relation(old, new) == "same"


@pytest.mark.parametrize(("old", "new"), BOTH_HOLD)
def test_a_true_fact_is_kept(old, new):
    assert relation(old, new) in ("independent", "unsure")


@pytest.mark.parametrize(("old", "new"), LOOK_ALIKES)
def test_the_same_words_may_say_something_else(old, new):
    assert relation(old, new) != "same"


def test_a_place_that_may_lie_in_the_other_is_unsure():
    assert relation("I live in Brooklyn.", "I live in New York.") == "unsure"


def test_cue_terms_lead_to_the_other_wording():
    assert "live" in cue_terms("We moved to Dundee.")
    assert {"manag", "boss"} <= cue_terms("I report to Mina.")
    assert "vim" in cue_terms("I switched to Helix.")
    assert "41" in cue_terms("I turned 42 yesterday.")


WORDS = sorted({word for pair in CHANGES + BOTH_HOLD for word in " ".join(pair).split()})
soup = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)


@given(soup | st.text())
def test_spacing_and_a_final_mark_change_nothing(text):
    assert relation(text, f"  {text} !") == "same"


@given(soup, st.sampled_from(CHANGES))
def test_a_wish_retires_nothing(text, change):
    old, new = change
    assert relation(old, f"Maybe {new} {text}") != "replaces"
