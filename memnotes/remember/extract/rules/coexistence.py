"""Reasons why two statements can both be true, however much the later one looks like a change."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules import nouns, values
from memnotes.remember.extract.rules.meaning import concept, concepts
from memnotes.remember.extract.rules.products import PRODUCTS
from memnotes.remember.extract.rules.profile import Profile

# "My friend" may be another friend each time, where "my mother" is the same person.
_ONE_OF_MANY = concepts(
    "friend colleague coworker teammate neighbour neighbor cousin client student employee tenant aunt uncle"
)
_KEPT_TOGETHER = concepts(
    " ".join(nouns.PETS) + " baby grandson granddaughter roommate flatmate housemate"
)
_SCOPE = re.compile(
    r"\b(?:(?:for|during)(?: the| my| our)?|(?:on|in|at|with) (?:my|our|the)|at(?= work\b| home\b| school\b)"
    r"|(?:on|at|in)(?= week(?:end|day|night)s| summer| winter)) (?!good\b|an? |\d|now\b)(\w+(?: \w+)?)"
)
_AT_TIMES = re.compile(r"\b(?:(?:on|at) (?:\w+days|weekends|weeknights)|in (?:summer|winter))\b")
_LESSONS = concepts("lesson class course")
_ATTENDING = concepts("learn take go attend teach")
_SEVERAL = re.compile(r"\b(?:have|own|keep) (?:[2-9]|several|a few) (\w+)(?: (\w+))?")
_OTHER_COUPLE = re.compile(r"(?!i |me )\w+ and (?!i |me )(?:\w+ ){1,3}(?:broke|split|got|are) ")
_RELOCATED = re.compile(
    r"\b(?:moved|migrated|upgraded|switched|ported) (?:our |the |my )?(\w+) to an? "
)
_COMPANY = re.compile(r"\bwith (?:my |our |an? |the )?(\w+)")
_WHEREABOUTS = re.compile(r"\b(?:is|are) (?:now )?(?:in|from|at) ")


def can_both_hold(old: Profile, new: Profile) -> bool:
    return (
        _may_be_somebody_else(old, new)
        or _have_other_scopes(old, new)
        or _is_an_exception(old, new)
        or _ends_only_lessons(old, new)
        or _ends_one_of_several(old, new)
        or _only_moves_it(old, new)
        or _mixes_company_and_means(old, new)
        or _mixes_who_and_where(old, new)
    )


def _may_be_somebody_else(old: Profile, new: Profile) -> bool:
    if new.who and new.said.words[0] in ("a", "an", "1"):
        return True
    if old.who and new.who and old.who != new.who:
        return True
    if _OTHER_COUPLE.match(" ".join(new.said.words)):
        return True
    if new.who & _KEPT_TOGETHER and "new" in new.said.words[:2]:
        return True
    return bool(old.who & new.who & _ONE_OF_MANY) and old.said.names.isdisjoint(
        old.subject & new.subject
    )


def _have_other_scopes(old: Profile, new: Profile) -> bool:
    """Each holds somewhere that the other does not mention: "on my server", "on my laptop"."""
    before, after = _scope(old), _scope(new)
    return bool(before and after) and before.isdisjoint(new.topics) and after.isdisjoint(old.topics)


def _scope(statement: Profile) -> frozenset[str]:
    found = concepts(
        " ".join(phrase for clause in statement.said.clauses for phrase in _SCOPE.findall(clause))
    )
    filled = (slot.value for slot in statement.slots if slot.single)
    return frozenset(
        c for c in found.difference(statement.said.names, *filled) if not values.kind_of(c)
    )


def _is_an_exception(old: Profile, new: Profile) -> bool:
    """What somebody does "on Fridays" or "in winter" leaves what they do in general."""
    if new.shape.speaker != "i" or not _AT_TIMES.search(" ".join(new.said.words)):
        return False
    return not _AT_TIMES.search(" ".join(old.said.words)) and "weekday" not in values.kinds(
        old.said.concepts
    )


def _ends_only_lessons(old: Profile, new: Profile) -> bool:
    """A skill or an instrument outlasts the lessons."""
    ended = any(ending.what & _LESSONS for ending in new.endings)
    return ended and old.said.concepts.isdisjoint(_LESSONS | _ATTENDING)


def _ends_one_of_several(old: Profile, new: Profile) -> bool:
    """Whether it is like "I sold my bike" after "I own three bikes"."""
    several = _SEVERAL.search(" ".join(old.said.words))
    if not several or not new.endings:
        return False
    plurals = [word for word in several.groups("") if word.endswith("s")]
    return any(
        word not in new.said.words and concept(word) in new.said.concepts for word in plurals
    )


def _only_moves_it(old: Profile, new: Profile) -> bool:
    """Whether a tool is still in use, like the one in "We moved Postgres to a bigger server"."""
    moved = _RELOCATED.search(" ".join(new.said.words))
    return bool(
        moved and moved[1] in PRODUCTS and moved[1] in old.said.words and "use" in old.said.concepts
    )


def _mixes_company_and_means(old: Profile, new: Profile) -> bool:
    """One can cook with butter and with one's son."""
    before, after = (_COMPANY.search(" ".join(statement.said.words)) for statement in (old, new))
    return bool(before and after and (before[1] in nouns.PEOPLE) != (after[1] in nouns.PEOPLE))


def _mixes_who_and_where(old: Profile, new: Profile) -> bool:
    """Whether it is like "My doctor is in Leith" after "My doctor is Dr Wu"."""
    if not (old.who and old.shape.copular and new.shape.copular):
        return False
    before, after = (
        bool(_WHEREABOUTS.search(" ".join(statement.said.words))) for statement in (old, new)
    )
    return before != after
