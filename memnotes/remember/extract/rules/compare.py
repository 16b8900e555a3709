"""Tell a repeat from a change from an addition, and say where to look for the facts that a new one bears on."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from memnotes.remember.extract.rules import changes, sameness, values
from memnotes.remember.extract.rules.meaning import concept, concepts, synonyms
from memnotes.remember.extract.rules.profile import Profile, profile
from memnotes.remember.extract.rules.words import wordset

Relation = Literal["same", "replaces", "independent"]

# A longer text makes many claims, and no one rule can speak for them all.
_LONGEST_CLAIM = 400
_CUES = {
    concept(attribute): wordset(words)
    for attribute, words in {
        "home": "live based moved relocated home settled reside",
        "employer": "work job employer employed joined hired",
        "job": "work job promoted profession role",
        "car": "drive car",
        "commute": "commute work drive walk cycle bus train",
        "spouse": "wife husband married",
        "born": "born birthday birth",
        "bank": "bank account",
        "school": "school attends goes transferred",
        "major": "major degree studying",
        "age": "age old turned",
        "weight": "weigh weight",
        "salary": "earn salary",
        "diet": "vegan vegetarian pescatarian diet",
        "status": "single engaged married divorced separated widowed dating",
        "manager": "manager boss supervisor report",
        "name": "name call called renamed",
    }.items()
}
_HAVING = concepts("drive live work weigh earn attend use")
_folded = lru_cache(maxsize=8192)(sameness.folded)


def relation(old: str, new: str) -> Relation:
    """How `new`, which was said later, bears on `old`. When in doubt the answer is "independent"."""
    if max(len(old), len(new)) > _LONGEST_CLAIM:
        return "same" if sameness.folded(old) == sameness.folded(new) else "independent"
    if _folded(old) == _folded(new):
        return "same"
    earlier, later = profile(old), profile(new)
    if earlier.topics.isdisjoint(later.topics):
        return "independent"
    if sameness.repeats(earlier.said, earlier.shape, later.said, later.shape) or _fills_alike(
        earlier, later
    ):
        return "same"
    return "replaces" if changes.replaces(earlier, later) else "independent"


def _fills_alike(old: Profile, new: Profile) -> bool:
    """Two ways to give one attribute one value, and nothing else: "I drive a Volvo", "My car is a Volvo"."""
    if old.unreal or old.bygone or new.unreal or new.shape.past or new.shape.negated or new.adding:
        return False
    return any(
        slot in old.slots and new.said.concepts <= slot.key | slot.value | _HAVING
        for slot in new.slots
    )


def cue_words(text: str) -> set[str]:
    """Words that an earlier or later statement on the same matter might use, other than those in `text`."""
    found = profile(text[:_LONGEST_CLAIM])
    cues: set[str] = set()
    for topic in found.topics:
        cues |= _CUES.get(topic, frozenset()) | synonyms(topic) | values.rivals(topic)
    # What a statement ends without naming it, as a new job ends being unemployed.
    cues.update(thing for ending in found.endings for thing in ending.what - found.said.concepts)
    # "I'm 41" has no word to be found by but its number.
    ages = (
        age for slot in found.slots if "age" in slot.key for age in slot.value if age.isdecimal()
    )
    cues.update(str(int(age) - 1) for age in ages if len(age) < 4)
    return cues - set(text[:_LONGEST_CLAIM].lower().replace(",", " ").replace(".", " ").split())
