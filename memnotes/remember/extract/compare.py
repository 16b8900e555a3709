"""Whether a later statement repeats an earlier one, replaces it, or stands beside it.

A fitted network gives each relation a probability. A fact is ended, or a new one dropped as a
repeat, only if the conditions here also hold, since a wrong answer of either kind loses something.
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import Literal

from memnotes.remember.extract import network, pairs, tables
from memnotes.remember.extract.claims import Claim, read_claim
from memnotes.remember.extract.lexicon import is_foreign, is_like, is_past
from memnotes.text import words
from memnotes.text.english import STOP_WORDS
from memnotes.text.periods import MONTHS

Relation = Literal["same", "replaces", "unsure", "independent"]

# `training/facts/fit.py --check` shows what these give on held-out pairs.
SAME = 0.5
REPLACES = 0.9
_REPLACES_A_VALUE = 0.8
_REPLACES_IF_PARALLEL = 0.6
_UNSURE = 0.4
_LIKELY = 0.3
_SURE = 0.8
_MOST_TERMS_OF_AN_ATTRIBUTE = 6
_MOST_TERMS_OF_A_VALUE = 3
_PLAINLY_SAME = 0.9
# A longer note says several things, and a new sentence can outdate one of them at most.
_LONGEST_CLAIM = 400
# A person has one of each of these for each medicine, library and so on.
_ONE_PER_THING = ("dose", "version", "limit", "measure")
_PLACES = ("munich", "denver", "leeds", "portugal", "osaka", "ohio", "nairobi")
_HOME_WORDS = frozenset({"live", "lives", "living", "based", "home", "house", "flat", "apartment"})
_ABOUT_A_PARTNER = ("partner", "relationship-status")
_SYMMETRIC = frozenset({"is", "are", "am", "'s", "and", "my", "our", "the", "a", "for", "with"})
_UNIT = re.compile(r"\d ?([^\W\d_]{1,3})\b")
_SPACE_AND_PUNCTUATION = re.compile(r"[\s!?;。，！？、\"']|[.,:](?!\d)")


def relation(old: str, new: str) -> Relation:
    """Tell how `new`, which was said later, bears on `old`.

    "unsure" means that it may replace it, so that both are to be kept and shown together.
    """
    if _folded(old) == _folded(new):
        return "same"
    if (
        max(len(old), len(new)) > _LONGEST_CLAIM
        or is_foreign(old.lower())
        or is_foreign(new.lower())
    ):
        return "independent"
    earlier, later = read_claim(old), read_claim(new)
    if not (earlier.words and later.words):
        return "independent"
    found = decide(earlier, later)
    if found == "same" and not _signs(new) <= _signs(old):
        return "independent"
    return found


def decide(old: Claim, new: Claim, evidence: Sequence[float] = ()) -> Relation:
    """Give the relation that the network finds likely, if the statements bear it out.

    A check on held-out pairs gives the `evidence` that it measured with other weights.
    """
    if not _may_be_related(old, new):
        return "independent"
    chance = network.chances(evidence or network.evidence(old, new))
    if _may_repeat(old, new, chance["same"]) and _adds_nothing(old, new):
        return "same"
    changed = chance["replaces"]
    if pairs.ends_it(old, new) or pairs.ends_it(new, old):
        changed += chance["same"]
    is_plain = chance["replaces"] > REPLACES and _may_be_taken_on_trust(old, new)
    if not (is_plain or _are_on_one_matter(old, new)):
        return "independent"
    has_evidence = _same_thing(old, new) or (is_plain and not _gives_a_second_home(old, new))
    if changed > _needed_to_replace(old, new) and _is_certain(old, new) and has_evidence:
        return "replaces"
    may_conflict = pairs.single_valued(old, new) > _SURE and old.attribute not in _ONE_PER_THING
    return (
        "unsure" if changed > _UNSURE or (may_conflict and chance["same"] < SAME) else "independent"
    )


def _may_repeat(old: Claim, new: Claim, chance: float) -> bool:
    """Tell whether a repeat is likely enough. The more the wording differs, the more it takes."""
    if pairs.brings_in_the_speaker(old, new) and chance <= _PLAINLY_SAME:
        return False
    if new.terms.keys() <= old.terms.keys():
        return chance > _LIKELY
    return chance > SAME and _may_be_reworded(old, new, chance)


def _needed_to_replace(old: Claim, new: Claim) -> float:
    """Give the probability above which a fact ends. It is lower where the wording is evidence."""
    swaps_a_value = pairs.swaps_a_word(old, new) and pairs.values_are_alike(old, new)
    if swaps_a_value and pairs.single_valued(old, new) > _LIKELY:
        return _REPLACES_IF_PARALLEL
    if "move" in new.markers and old.attribute == new.attribute == "home":
        return _REPLACES_IF_PARALLEL
    if swaps_a_value or pairs.changes_a_number(old, new) or pairs.tells_of_change(new):
        return _REPLACES_A_VALUE
    return _REPLACES_A_VALUE if pairs.single_valued(old, new) > _SURE else REPLACES


def cue_terms(text: str) -> set[str]:
    """Give index terms that another statement on the same matter might have."""
    claim = read_claim(text[:_LONGEST_CLAIM])
    likely = [name for name, chance in claim.attributes.items() if chance > _LIKELY / 2]
    cues = {term for name in likely for term in _cues().get(name, "").split()}
    if "age" in likely:
        # "I'm 41" has no word to be found by but its number.
        ages = [int(number) for number in claim.numbers if number.isdecimal() and len(number) < 4]
        cues.update(str(age + step) for age in ages for step in (-2, -1, 1, 2))
    return cues


@cache
def _cues() -> dict[str, str]:
    loaded: dict[str, str] = json.loads((tables.FOLDER / "cues.json").read_bytes())
    return loaded


@cache
def _cities() -> frozenset[str]:
    return frozenset((tables.FOLDER.parent / "cities.txt").read_text(encoding="utf-8").split())


def _folded(text: str) -> str:
    return _SPACE_AND_PUNCTUATION.sub("", text.casefold())


def _signs(text: str) -> set[str]:
    """Give a text's symbols and units, such as "€", "✅" and "kg". The classifiers miss them."""
    symbols = {sign for sign in text if unicodedata.category(sign).startswith("S") or sign == "%"}
    return symbols | (set(_UNIT.findall(text.lower())) - STOP_WORDS)


def _may_be_related(old: Claim, new: Claim) -> bool:
    """Rule out the pairs that no probability could relate, since the network is slow."""
    shares_a_word = not old.terms.keys().isdisjoint(new.terms) or bool(old.numbers & new.numbers)
    if not (shares_a_word or pairs.same_attribute(old, new) > _LIKELY / 2):
        return False
    if not _same_subject(old, new):
        return False
    may_change = _may_be_taken_on_trust(old, new) or _are_on_one_matter(old, new)
    return may_change or (_may_repeat(old, new, chance=1.0) and _adds_nothing(old, new))


def _may_be_taken_on_trust(old: Claim, new: Claim) -> bool:
    """Tell whether the network can judge a pair alone. It errs where many words differ."""
    shared = old.terms.keys() & new.terms.keys()
    differing = max(len(old.terms), len(new.terms)) - len(shared)
    is_close = _are_short(old, new) and differing <= _MOST_TERMS_OF_A_VALUE
    return is_close and not _denies_a_part(old, new)


def _denies_a_part(old: Claim, new: Claim) -> bool:
    """Tell whether a denial narrows what it denies, as "red meat" does. Its verb may differ."""
    denied = [term for term in new.terms if term in new.ended]
    is_covered = old.terms.keys() >= set(denied[1:]) and new.numbers <= old.numbers
    return "negation" in new.markers and not (is_covered and new.ended & old.terms.keys())


def _are_short(old: Claim, new: Claim) -> bool:
    return max(len(old.terms), len(new.terms)) <= _MOST_TERMS_OF_AN_ATTRIBUTE


def _are_on_one_matter(old: Claim, new: Claim) -> bool:
    """Tell whether one statement could be the other with a new value.

    Either both give an attribute that a person has once, such as a home, or they share most of
    what they are about. Long statements share a few words by chance, and that is not enough.
    """
    is_short = _are_short(old, new)
    if pairs.ends_it(old, new) or pairs.ends_it(new, old):
        return is_short
    has_one = old.attribute not in (*_ONE_PER_THING, "schedule", "owner")
    if has_one and pairs.single_valued(old, new) > _LIKELY:
        return is_short
    shared = [term for term, word in old.terms.items() if term in new.terms and word not in MONTHS]
    differing = max(len(old.terms), len(new.terms)) - len(shared)
    allowed = len(shared) + (2 if pairs.tells_of_change(new) else 1)
    return bool(shared) and differing <= min(allowed, _MOST_TERMS_OF_A_VALUE)


def _adds_nothing(old: Claim, new: Claim) -> bool:
    """Tell whether the later statement has no name, number, denial or time of its own."""
    differences = old.markers ^ new.markers
    return (
        new.numbers <= old.numbers
        and new.names <= old.terms.keys()
        and differences.isdisjoint(("negation", "ending", "doubt", "past", "passing"))
        and not (new.ended < old.ended and not old.ended <= new.terms.keys())
        and not (old.numbers and not new.numbers and new.terms.keys() - old.terms.keys())
        and not pairs.swaps_a_word(old, new)
        and not _swaps_roles(old, new)
    )


def _may_be_reworded(old: Claim, new: Claim, chance: float) -> bool:
    """Tell whether a statement's new words could be another way to say the same."""
    if not (new.markers - old.markers).isdisjoint(("move", "shift")):
        return False
    if pairs.narrows_a_word(old, new):
        return False
    if pairs.swaps_the_verb(old, new) or pairs.swaps_an_activity(old, new):
        return False
    if chance > _PLAINLY_SAME:
        return True
    if any(word.endswith("ed") for word in new.words[1:3] if word not in old.words):
        return False  # It tells of something that has happened since.
    if pairs.same_attribute(old, new) > _LIKELY:
        return True
    # "I live in Porto" gives a home, of which "I like Porto" says nothing.
    if pairs.single_valued(new, new) > _UNSURE or pairs.single_valued(old, old) > _SURE:
        return False
    return not old.terms.keys().isdisjoint(new.terms) and not old.numbers


def _swaps_roles(old: Claim, new: Claim) -> bool:
    """Tell whether two words change sides around a third, as in "tea to coffee"."""
    before, after = (
        ["i" if word == "me" else words.stem(word) for word in claim.words] for claim in (old, new)
    )
    shared = [word for word in dict.fromkeys(before) if word in after and word not in _SYMMETRIC]
    places = [after.index(word) for word in shared[:12]]
    return any(first > middle > last for first, middle, last in combinations(places, 3))


def _same_subject(old: Claim, new: Claim) -> bool:
    if old.head != new.head and any(term.isdecimal() for term in old.head) and new.head:
        return False  # "Room 12" is not "room 14".
    if old.subject == new.subject:
        return True
    if old.attribute in _ABOUT_A_PARTNER and new.attribute in _ABOUT_A_PARTNER:
        return not old.subject or not new.subject or pairs.same_attribute(old, new) > _LIKELY
    if old.attribute == new.attribute and old.attribute in ("owner", "manager"):
        return True
    return old.subject <= new.terms.keys() and new.subject <= old.terms.keys()


def _is_certain(old: Claim, new: Claim) -> bool:
    """Tell whether the later statement says what holds now, and leaves nothing of the earlier."""
    if not new.markers.isdisjoint(("doubt", "passing", "addition")):
        return False
    if "past" in new.markers and new.markers.isdisjoint(("change", "ending")):
        return False
    if _is_history(old) or _may_be_one_more(old, new) or pairs.describes_the_named(old, new):
        return False
    return not old.has_two_parts and "but" not in new.words


def _may_be_one_more(old: Claim, new: Claim) -> bool:
    """Tell whether both speak of "a" thing, of which one can have several, and none is given up."""
    are_indefinite = all(not {"a", "an"}.isdisjoint(claim.words[:4]) for claim in (old, new))
    takes_its_place = not new.markers.isdisjoint(("move", "shift", "ending", "negation"))
    if not are_indefinite or takes_its_place or not {"now", "instead"}.isdisjoint(new.words):
        return False
    return pairs.single_valued(old, new) < _LIKELY and not pairs.changes_a_number(old, new)


def _is_history(claim: Claim) -> bool:
    """Tell whether a statement is about how things once were, which nothing can end."""
    if claim.attribute == "employer" or not claim.markers.isdisjoint(("move", "shift")):
        return False  # "I joined Acme" and "I moved to Leeds" say how things are now.
    has_past_verb = claim.words[0] in ("i", "we") and any(map(is_past, claim.words[1:2]))
    return has_past_verb or "past" in claim.markers


def _same_thing(old: Claim, new: Claim) -> bool:
    """Look for positive evidence that both statements give one thing, which has one value."""
    if pairs.ends_it(old, new) or pairs.ends_it(new, old):
        return new.numbers <= old.numbers or "negation" not in new.markers
    shared = old.terms.keys() & new.terms.keys()
    if old.ended or ("negation" in new.markers and not new.ended <= shared):
        return False  # Something else has ended.
    if _are_about_different_things(old, new):
        return False
    if pairs.changes_a_number(old, new):
        return _counts_the_same(old, new)
    if old.names and old.names <= shared and not new.ended and not new.names - shared:
        return False  # The name that was the value still stands.
    if _gives_a_second_home(old, new):
        return _is_another_place(old, new)
    if pairs.single_valued(old, new) > _LIKELY:
        return True
    # "I avoid glycerin" adds to "I avoid retinol". "My desk" names one thing, with one place.
    names_one_thing = not shared.isdisjoint(old.head | new.head)
    return names_one_thing or (bool(shared) and pairs.tells_of_change(new))


def _are_about_different_things(old: Claim, new: Claim) -> bool:
    """Tell "the frontend" from "the backend", and "test server" from "mail server"."""
    if old.head and new.head and old.head.isdisjoint(new.terms) and new.head.isdisjoint(old.terms):
        return not old.head_attribute == new.head_attribute == "manager"
    if len(old.head) > 1 and pairs.has_other_qualifier(old, new):
        return not old.head <= new.terms.keys()
    return pairs.has_other_head(new, old)


def _counts_the_same(old: Claim, new: Claim) -> bool:
    """Tell whether two different numbers measure the same thing."""
    shared = old.terms.keys() & new.terms.keys()
    names_differ = old.names - shared and new.names - shared
    if old.attribute in _ONE_PER_THING:
        return bool(shared or old.head or new.head) and not names_differ
    if names_differ:
        return pairs.single_valued(old, new) > _SURE and old.attribute != "schedule"
    return bool(shared) or pairs.single_valued(old, new) > _LIKELY


def _gives_a_second_home(old: Claim, new: Claim) -> bool:
    return old.attribute == "home" and ("move" in new.markers or new.attribute == "home")


def _is_another_place(old: Claim, new: Claim) -> bool:
    """Tell whether a second home is a move.

    Places lie within places, so it must be told as a change or be another large city. People also
    "move to" products, so the name must be that of a place, unless the words say so.
    """
    if not pairs.tells_of_change(new):
        return all(not _cities().isdisjoint(claim.terms.values()) for claim in (old, new))
    if "back" in new.words and "move" not in new.markers:
        return False
    added = [word for term, word in new.terms.items() if term not in old.terms]
    names_a_place = any(word in _cities() or is_like(word, _PLACES) for word in added)
    return names_a_place or not _HOME_WORDS.isdisjoint(new.words)
