"""Whether a later statement repeats an earlier one, replaces it, or stands beside it.

A fitted network gives each relation a probability. A fact is ended, or a new one dropped as a
repeat, only if the conditions here also hold, since a wrong answer of either kind loses something.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache
from itertools import combinations
from typing import Literal

from memnotes.remember.extract import pairs, tables
from memnotes.remember.extract.claims import Claim, read_claim
from memnotes.remember.extract.lexicon import is_foreign, is_like
from memnotes.text import words

Relation = Literal["same", "replaces", "unsure", "independent"]

# `training/facts/fit.py --check` shows what these give in cross-validation.
SAME = 0.5
REPLACES = 0.8
_UNSURE = 0.4
_LIKELY = 0.3
# A longer note says several things, and a new sentence can outdate one of them at most.
_LONGEST_CLAIM = 400
# A person has one of each of these for each medicine, library, meeting and so on.
_ONE_PER_THING = ("dose", "version", "limit", "schedule", "owner")
# A second one of these is an addition, unless the first is said to be over.
_ONE_OF_MANY = ("habit", "taste", "health", "pet", "family")
_PLACES = ("munich", "denver", "leeds", "portugal", "osaka", "ohio", "nairobi")
_HOME_WORDS = frozenset({"live", "lives", "living", "based", "home", "house", "flat", "apartment"})
_ABOUT_A_PARTNER = ("partner", "relationship-status")
_SYMMETRIC = frozenset({"is", "are", "am", "'s", "and", "my", "our", "the", "a", "for", "with"})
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
    if not (earlier.words and later.words and _may_be_related(earlier, later)):
        return "independent"
    return decide(earlier, later, pairs.chances(pairs.evidence(earlier, later)))


def decide(old: Claim, new: Claim, chance: Mapping[str, float]) -> Relation:
    """Give the relation that the network finds likely, if the statements bear it out."""
    if not _may_be_related(old, new):
        return "independent"
    if chance["same"] > SAME and _adds_nothing(old, new):
        return "same"
    changed = chance["replaces"]
    if pairs.ends_it(old, new) or pairs.ends_it(new, old):
        changed += chance["same"]
    if not _same_subject(old, new):
        return "independent"
    needed = _LIKELY if pairs.single_valued(old, new) > REPLACES else REPLACES
    if changed > needed and _is_certain(old, new) and _same_thing(old, new):
        return "replaces"
    return "unsure" if changed > _UNSURE else "independent"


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


def _may_be_related(old: Claim, new: Claim) -> bool:
    shares_a_word = not old.terms.keys().isdisjoint(new.terms) or bool(old.numbers & new.numbers)
    return shares_a_word or pairs.same_attribute(old, new) > _LIKELY / 2


def _adds_nothing(old: Claim, new: Claim) -> bool:
    """Tell whether the later statement has no name, number, denial or time of its own."""
    differences = old.markers ^ new.markers
    if not new.terms.keys() <= old.terms.keys() and not _may_be_reworded(old, new):
        return False
    return (
        new.numbers <= old.numbers
        and new.names <= old.terms.keys()
        and differences.isdisjoint(("negation", "ending", "doubt", "past", "passing"))
        and not (new.ended < old.ended and not old.ended <= new.terms.keys())
        and not (old.numbers and not new.numbers and new.terms.keys() - old.terms.keys())
        and _same_subject(old, new)
        and not pairs.swaps_a_word(old, new)
        and not _swaps_roles(old, new)
    )


def _may_be_reworded(old: Claim, new: Claim) -> bool:
    """Tell whether a statement's new words could be another way to say the same."""
    if not (new.markers - old.markers).isdisjoint(("move", "shift")):
        return False
    if pairs.narrows_a_word(old, new):
        return False
    shares_a_word = not old.terms.keys().isdisjoint(new.terms)
    return pairs.same_attribute(old, new) > _LIKELY or (shares_a_word and not old.numbers)


def _swaps_roles(old: Claim, new: Claim) -> bool:
    """Tell whether two words change sides around a third, as in "tea to coffee"."""
    before, after = (
        ["i" if word == "me" else words.stem(word) for word in claim.words] for claim in (old, new)
    )
    shared = [word for word in dict.fromkeys(before) if word in after and word not in _SYMMETRIC]
    places = [after.index(word) for word in shared[:12]]
    return any(first > middle > last for first, middle, last in combinations(places, 3))


def _same_subject(old: Claim, new: Claim) -> bool:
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
    return not old.has_two_parts and "but" not in new.words


def _same_thing(old: Claim, new: Claim) -> bool:
    """Look for positive evidence that both statements give one thing, which has one value."""
    if pairs.ends_it(old, new) or pairs.ends_it(new, old):
        return new.numbers <= old.numbers or "negation" not in new.markers
    shared = old.terms.keys() & new.terms.keys()
    dropped, added = old.terms.keys() - shared, new.terms.keys() - shared
    is_told = pairs.tells_of_change(new)
    if "negation" in new.markers and not new.ended <= shared:
        return False
    if pairs.has_other_head(new, old) or (not is_told and pairs.has_other_head(old, new)):
        return False
    if pairs.has_other_qualifier(old, new) and min(len(dropped), len(added)) > 1:
        return False
    if pairs.changes_a_number(old, new):
        return _counts_the_same(old, new)
    if pairs.single_valued(old, new) > _LIKELY:
        if old.attribute == "home":
            return _is_another_place(old, new)
        return bool(shared) or old.attribute not in _ONE_PER_THING
    if old.head and old.head == new.head and old.head.isdisjoint(old.subject):
        return True
    if old.attribute in _ONE_OF_MANY and new.markers.isdisjoint(("move", "ending")):
        return False
    return bool(shared) and is_told


def _counts_the_same(old: Claim, new: Claim) -> bool:
    """Tell whether two different numbers measure the same thing."""
    shared = old.terms.keys() & new.terms.keys()
    if old.head != new.head and any(term.isdecimal() for term in old.head):
        return False  # The number is a name, as in "room 12".
    if old.names - shared and new.names - shared and old.attribute in _ONE_PER_THING:
        return False
    if shared == old.terms.keys() or shared == new.terms.keys():
        return bool(shared) or pairs.same_attribute(old, new) > _LIKELY
    if pairs.tells_of_change(new):
        return bool(shared) or pairs.single_valued(old, new) > _LIKELY
    return pairs.single_valued(old, new) > _LIKELY and old.attribute not in _ONE_PER_THING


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
