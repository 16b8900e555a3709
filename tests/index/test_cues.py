"""The table of word vectors, and what the classifiers make of statements."""

from math import hypot
from operator import mul

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnotes.index.cues import table
from memnotes.index.cues.classifier import Reading
from memnotes.index.cues.statements import SURE_LIMIT, limits_in


def cosine(first, second):
    return sum(map(mul, Reading(first).vector, Reading(second).vector))


@pytest.mark.parametrize(
    ("kind", "member"),
    [("instrument", "bassoon"), ("pet", "ferret"), ("flight", "layovers"), ("coffee", "Cafés")],
)
def test_a_word_is_nearer_to_its_kind_than_to_another(kind, member):
    assert cosine(kind, member) > cosine("mortgage", member) + 0.1


@given(st.text())
def test_any_text_has_a_unit_or_an_empty_vector_and_chances_that_add_up(text):
    reading = Reading(text)
    assert round(hypot(*reading.vector), 6) in (0, 1)
    assert sum(reading.chances("requests").values()) == pytest.approx(1)


def test_an_unknown_word_adds_nothing():
    assert not table.is_known("xqzzyv")
    assert table.vector_of(["oboe", "xqzzyv"]) == table.vector_of(["oboe"])


@pytest.mark.parametrize(
    ("statement", "limit"),
    [
        ("I'm allergic to kiwi", "food"),
        ("We're Jain, so no root vegetables", "food"),
        ("I love trying restaurants in every city I visit, but I have a shellfish allergy", "food"),
        ("I take sertraline", "body"),
        ("I have sciatica", "body"),
        ("I love peanut butter", None),
        ("My sister is a pharmacist", None),
    ],
)
def test_limits_are_told_from_tastes(statement, limit):
    sure = {kind for kind, chance in limits_in(statement).items() if chance >= SURE_LIMIT}
    assert limit in sure if limit else not sure


def test_rare_words_and_phrases_have_their_kind():
    words = ["gnocchi", "and", "simvastatin", "for", "tennis", "elbow", "or", "peaches"]
    kinds = ["food", None, "medicine", None, "illness", "illness", None, "food"]
    assert table.kinds_of(words) == kinds
