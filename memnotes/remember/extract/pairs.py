"""Plain questions about two statements: what they share, and where they differ."""

from __future__ import annotations

from itertools import pairwise, product

from memnotes.remember.extract.claims import Claim
from memnotes.remember.extract.kinds import FIRST_PERSON
from memnotes.remember.extract.lexicon import look_up, similarity
from memnotes.text.english import STOP_WORDS
from memnotes.text.words import stem

# The attribute of a statement that gives none of the listed ones.
OTHER = "other"
_SAME_SORT = 0.25
_SYNONYM = 0.4
_THE_SPEAKER = FIRST_PERSON | {"mine", "us", "ours"}
# One can have many of each of these, so a second one is no change.
MANY_VALUED = (OTHER, "habit", "taste", "health", "pet", "family", "service", "rule")
# These have one value for each thing, so the statements must also name the same thing.
OF_ANY_THING = ("thing", "count")


def same_attribute(old: Claim, new: Claim) -> float:
    """Give the probability that both statements give the same listed attribute."""
    return sum(
        chance * new.attributes[name] for name, chance in old.attributes.items() if name != OTHER
    )


def single_valued(old: Claim, new: Claim) -> float:
    """Give the probability that both statements give the same single-valued attribute."""
    return sum(
        chance * new.attributes[name]
        for name, chance in old.attributes.items()
        if name not in MANY_VALUED + OF_ANY_THING
    )


def ends_it(old: Claim, new: Claim) -> bool:
    """Tell whether all that the later statement denies or gives up stands in the earlier one."""
    return bool(new.ended) and new.ended <= old.terms.keys() and not new.ended & old.ended


def brings_in_the_speaker(old: Claim, new: Claim) -> bool:
    """Tell whether only the later one is about the speaker: "Chess is hard", "I play chess"."""
    return _THE_SPEAKER.isdisjoint(old.words) and not _THE_SPEAKER.isdisjoint(new.words)


def has_other_head(claim: Claim, other: Claim) -> bool:
    """Tell whether a statement's subject, such as "the blog", is foreign to the other statement."""
    if claim.attribute == other.attribute == "owner":
        return False
    return head_is_missing(claim, other) and claim.head_attribute != other.attribute


def narrows_a_word(old: Claim, new: Claim) -> bool:
    """Tell whether the later statement only puts a new word before an old one: "green tea"."""
    keeps_all = old.terms.keys() <= new.terms.keys()
    qualifiers = [first for second, first in _qualifiers(new).items() if second in old.terms]
    verb = stem(new.words[1]) if len(new.words) > 1 else ""
    return keeps_all and any(first not in old.terms and first != verb for first in qualifiers)


def values_are_alike(old: Claim, new: Claim) -> bool:
    """Tell whether a word has given way to another of its sort: a name to a name, red to blue."""
    dropped, added = old.terms.keys() - new.terms.keys(), new.terms.keys() - old.terms.keys()
    if dropped & old.names or added & new.names:
        return bool(dropped & old.names and added & new.names)
    return any(
        similarity(look_up(old.terms[before]).vector, look_up(new.terms[after]).vector) > _SAME_SORT
        for before, after in product(dropped, added)
    )


def describes_the_named(old: Claim, new: Claim) -> bool:
    """Tell whether the earlier statement says who someone is, and the later what they are like."""
    names_someone = bool(old.head) and old.words[-1] in old.capitalised
    starts_alike = old.head == new.head and old.words[0] == new.words[0]
    # Someone who typed a name with a capital would do so again.
    has_no_name = new.capitalised <= old.capitalised - {old.words[-1]}
    return names_someone and starts_alike and has_no_name and not tells_of_change(new)


def tells_of_change(claim: Claim) -> bool:
    return not claim.markers.isdisjoint(("change", "move", "shift", "ending"))


def changes_a_number(old: Claim, new: Claim) -> bool:
    return bool(old.numbers - new.numbers and new.numbers - old.numbers)


def swaps_a_word(old: Claim, new: Claim) -> bool:
    """Tell whether the statements are worded alike but for another last word, or another noun."""
    if len(old.words) != len(new.words):
        return False
    changed = [pair for pair in zip(old.words, new.words, strict=True) if pair[0] != pair[1]]
    if len(changed) != 1 or not STOP_WORDS.isdisjoint(changed[0]):
        return False
    before, after = changed[0]
    is_verb = old.words[0] in ("i", "we") and before == old.words[1]
    return stem(before) != stem(after) and not is_verb and not old.numbers & new.numbers


def swaps_the_verb(old: Claim, new: Claim) -> bool:
    """Tell whether the statements differ only in verbs of unlike meaning, as "work" and "live"."""
    if len(old.words) < 3 or old.words[0] not in ("i", "we") or old.words[2:] != new.words[2:]:
        return False
    return similarity(look_up(old.words[1]).vector, look_up(new.words[1]).vector) < _SYNONYM


def swaps_an_activity(old: Claim, new: Claim) -> bool:
    """Tell whether each statement has a word in -ing of its own, as "sailing" and "running"."""
    return all(
        any(word.endswith("ing") for term, word in one.terms.items() if term not in other.terms)
        for one, other in ((old, new), (new, old))
    )


def head_is_missing(claim: Claim, other: Claim) -> bool:
    """Tell whether a statement is about a thing, such as "the blog", that the other never names."""
    return bool(claim.head) and claim.head.isdisjoint(other.terms)


def has_other_qualifier(old: Claim, new: Claim) -> bool:
    """Tell whether a shared word follows different words: "test server" and "mail server"."""
    before_old, before_new = _qualifiers(old), _qualifiers(new)
    return any(
        before_old[term] not in new.terms and before_new[term] not in old.terms
        for term in before_old.keys() & before_new.keys()
    )


def _qualifiers(claim: Claim) -> dict[str, str]:
    stems = [stem(word) for word in claim.words]
    return {
        second: first
        for first, second in pairwise(stems)
        if first in claim.terms and second in claim.terms
    }
