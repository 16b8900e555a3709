"""Attributes that have one value at a time, and the ways in which English gives them one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from memnotes.remember.extract.rules import nouns, values
from memnotes.remember.extract.rules.chatter import EMPTY_WORDS
from memnotes.remember.extract.rules.meaning import Wording, concept, concepts
from memnotes.remember.extract.rules.words import PREPOSITIONS, any_of, wordset

SINGLE_VALUED = concepts("""
    name surname nickname pronoun birthday age address postcode email number username timezone home job title role
    employer salary rent budget major manager landlord doctor dentist therapist editor ide shell terminal os distro
    browser laptop phone car bank gym school favourite weight deadline status diet lead owner maintainer cto ceo
    provider version branch dose team partner girlfriend boyfriend advisor goal target theme licence
""")
UNQUALIFYING = concepts("main primary current new default usual official now go")
"""Words that do not tell one thing from another: my "main" editor is my editor."""

_NOW = r"(?:(?:now|just|recently|finally|currently|actually|officially|have|has|since|already) )*"
_BE = rf"(?:am|is|are) {_NOW}"
_VALUE = r"(?P<value>.+)"
_DIETS = "vegan|vegetarian|pescatarian|pescetarian|veggie|omnivore|carnivore"
_STATUSES = "single|engaged|married|divorced|separated|widowed|dating"
_PREDICATES = [
    (attribute, re.compile(rf"(?:^| ){pattern}"))
    for attribute, pattern in (
        ("home", rf"(?:lives?|living|settled|based) (?:now )?in {_VALUE}"),
        (
            "home",
            rf"(?:moved|relocated|emigrated)(?: house| back| out| over| here)?(?: from .+?)? to {_VALUE}",
        ),
        ("home", rf"{_BE}in (?P<value>\w+(?: \w+)?) now$"),
        ("employer", rf"(?:works?|working) (?:now )?(?:at|for) (?!.* on my ){_VALUE}"),
        ("employer", rf"(?:job|role|position|started|hired|work as .+?) (?:at|by|with) {_VALUE}"),
        ("employer", r"joined (?P<value>\w+(?: \w+)?) as an? "),
        ("employer", rf"{_BE}an? (?:\w+ )?{any_of(nouns.OCCUPATIONS - {'student'})} at {_VALUE}"),
        ("job", rf"(?:promoted to|retrained as|job as|working as|work now as|became an?) {_VALUE}"),
        ("job", rf"{_BE}an? (?P<value>(?:\w+ ){{0,2}}?\w+)(?: now| at .*|$)"),
        ("name", r"am (?P<value>\w+)$"),
        ("workplace", rf"(?:works? |{_BE})(?P<value>remotely|onsite|hybrid)(?: now)?$"),
        ("hours", rf"(?:works? |went |gone |{_BE})(?P<value>fulltime|parttime)\b"),
        ("car", rf"drives? {_VALUE}"),
        ("bank", rf"banks? (?:with|at) {_VALUE}"),
        (
            "school",
            rf"(?:goes to|attends?|transferred to|study at|studying at|studies at) {_VALUE}",
        ),
        (
            "major",
            rf"(?:majoring in|major in|(?:studying for|doing) an? (?:degree|ba|bsc) in) {_VALUE}",
        ),
        ("age", rf"(?:{_BE}|turned )(?P<value>\d\d?)(?: now| last \w+| yesterday| today|$)"),
        ("weight", rf"(?:weighs?|{_BE}down to) {_VALUE}"),
        ("salary", rf"(?:earns?|(?:make|makes)(?= \w* ?\d)) (?!.* from ){_VALUE}"),
        ("diet", rf"(?:{_BE}|went |gone |became |turned )(?:an? |fully )?(?P<value>{_DIETS})\b"),
        (
            "status",
            rf"(?:{_BE}|got )(?P<value>{_STATUSES})\b"
            r"(?! (?:mum|mom|dad|mother|father|parent|(?<=engaged )(?:in|with)))",
        ),
        ("commute", r"commutes? (?:by|on) (?P<value>\w+)"),
        (
            "household",
            rf"(?:lives?|living) (?P<value>alone|with (?:\w+ )?{any_of(nouns.PEOPLE - nouns.PETS)}\b)",
        ),
        ("shift", r"(?:works?|working) (?P<value>nights|days)(?: now)?$"),
        (
            "plan",
            r"(?:on|(?:upgraded|downgraded|switched|moved) to) the (?P<value>\w+) (?:plan|tier)(?: now)?$",
        ),
        ("weight", r"(?<!\w )(?:down|up) to (?P<value>\d+ (?:kg|lbs|stone))"),
        ("timezone", rf"{_BE}(?:on|in) (?:the )?(?P<value>\w+) time(?:zone)?\b"),
        (
            "team",
            r"(?:am (?:now )?on|moved to|transferred to|switched to) the (?P<value>\w+(?: \w+)?) team\b",
        ),
    )
]
_COPULA = re.compile(
    rf"(?P<subject>.+?) (?:is|are) {_NOW}(?:(?:handled|provided) by )?(?P<value>.+)"
)
_USE = re.compile(rf"(?:i|we) {_NOW}use (?P<value>.+?) (?:as|for) (?P<subject>.+)")
_SWITCH = re.compile(
    r"(?:switched|changed|traded|swapped|upgraded|replaced|moved|migrated|updated) "
    r"(?P<subject>(?:my |our |the )?\w+(?: \w+)??)(?: from .+?| in| over)? (?:to|for|with) (?P<value>.+)"
)
_SUCCESSION = re.compile(
    r"(?P<value>\w+) (?:has )?(?:taken|took) over (?:from \w+ )?as (?P<subject>.+)"
)
_IN_CHARGE = re.compile(
    r"(?P<value>\w+) (?:now )?(?P<subject>(?:owns|leads|manages|maintains|heads|is in charge of) (?:the|our) .+)"
)
_ACQUIRED = re.compile(
    r"(?:got|bought|have) a new (?P<subject>phone|laptop|car|manager|boss|landlord|dentist|job)\b(?P<value>.*)"
)
_VALUE_END = re.compile(
    rf" (?:{any_of(PREPOSITIONS - {'of'})}|and|but|because|last|this|so|instead|not|\d+ \w+ ago)\b"
)
_BEFORE_PREDICATE = wordset(
    "now just have has am are is was been got took started recently finally currently new a"
)
_SOMEBODY = wordset("who which that it he she they there you")
_UNKNOWN_OWNER = "?"
_NOT_NAMES = EMPTY_WORDS | wordset("home night weekends free fear town pain debt")
_CIRCUMSTANCE = re.compile(
    r" (?:for (?!\d|a )|during |(?:at|on|in) (?:the )?(?=week|\w+days|summer|winter|night))(\w+)"
)
_STAR_SIGNS = wordset(
    "aries taurus gemini cancer virgo libra scorpio sagittarius capricorn aquarius pisces"
)
_DEPARTMENTS = concepts(
    "team department marketing sales engineering finance support operations hr legal accounts"
)
_PURPOSE = re.compile(r" for (?:an? |my |the |our |new )*([a-z]+)")
_REASONS_TO_MOVE = nouns.PEOPLE | wordset(
    "work job love good school uni university college studies phd degree weather"
)
_SETTING = concepts("last week month year yesterday ago today january reorg recently")


class Slot(NamedTuple):
    """`key` is the attribute with its owner and qualifiers; `single` says that it cannot have two values."""

    key: frozenset[str]
    value: frozenset[str]
    single: bool


def slots(said: Wording) -> list[Slot]:
    found = []
    for clause in said.clauses:
        if " not " not in f" {clause} " and " no " not in f" {clause} ":
            found += [*_by_verb(clause, said), *_by_noun(clause, said)]
    return [slot for slot in found if slot.key and slot.value and _UNKNOWN_OWNER not in slot.key]


def _by_verb(clause: str, said: Wording) -> Iterator[Slot]:
    for attribute, pattern in _PREDICATES:
        if found := pattern.search(clause):
            subject = clause[: found.start()]
            value = _value(found["value"])
            if _fits(attribute, found["value"], value, said):
                # A car "for work" and a home "at weekends" are had beside the usual ones.
                limits = (
                    concepts(" ".join(_CIRCUMSTANCE.findall(found["value"])))
                    if " to " not in found[0]
                    else ()
                )
                yield Slot(_owner(subject).union(limits, {concept(attribute)}), value, single=True)


def _owner(subject: str) -> frozenset[str]:
    """Nothing for the speaker, also in "Jo and I" and "Last week I"."""
    words = subject.split()
    while words and words[-1] in _BEFORE_PREDICATE:
        words.pop()
    if words[-1:] in (["i"], ["we"]):
        return frozenset()
    if not _SOMEBODY.isdisjoint(words[-1:]):
        return frozenset({_UNKNOWN_OWNER})
    return concepts(" ".join(words)) - _SETTING - UNQUALIFYING


def _fits(attribute: str, phrase: str, value: frozenset[str], said: Wording) -> bool:
    """Whether the value is of the attribute's sort: "I live in fear" and "I moved to Linux" give no home."""
    if attribute in ("home", "employer", "school", "bank"):
        bare = said.uncapitalised and attribute != "school" and _could_be_a_name(phrase, value)
        elsewhere = attribute == "home" and (
            values.kinds(value) - {"number"} or not value.isdisjoint(_DEPARTMENTS)
        )
        if (
            attribute == "home"
            and (purpose := _PURPOSE.search(phrase))
            and purpose[1] not in _REASONS_TO_MOVE
        ):
            return False
        return (bare or not value.isdisjoint(said.names)) and not elsewhere
    if attribute == "name":
        return (
            value <= said.names and phrase not in nouns.NATIONALITIES | nouns.TRAITS | _STAR_SIGNS
        )
    if attribute == "job":
        last = _VALUE_END.split(phrase)[0].removesuffix(" now").rpartition(" ")[2]
        return last in nouns.OCCUPATIONS or last.endswith(("ologist", "ician"))
    return attribute != "car" or phrase.startswith(("a ", "an "))


def _could_be_a_name(phrase: str, value: frozenset[str]) -> bool:
    return (
        len(value) <= 2
        and phrase.partition(" ")[0] not in _NOT_NAMES
        and not values.kinds(value) - {"name"}
    )


def _by_noun(clause: str, said: Wording) -> Iterator[Slot]:
    if (found := _IN_CHARGE.match(clause)) and found["value"] not in _SOMEBODY:
        yield Slot(concepts(found["subject"]), concepts(found["value"]), single=True)
        return
    found = (
        _USE.match(clause)
        or _SUCCESSION.match(clause)
        or _SWITCH.search(clause)
        or _COPULA.match(clause)
        or _ACQUIRED.search(clause)
    )
    if not found:
        return
    subject, value = found["subject"], found["value"]
    if found.re is _ACQUIRED:
        value = " ".join(said.names)
    elif (
        found.re is _COPULA
        and value.startswith(("my ", "our ", "the new "))
        and not subject.startswith(("my ", "our ", "the "))
    ):
        subject, value = _VALUE_END.split(value)[0], subject
    elif found.re is _COPULA and (
        subject.rpartition(" ")[2] in _SOMEBODY | {"i", "we"} or value.startswith("my ")
    ):
        return
    key = concepts(subject) - UNQUALIFYING
    if value.startswith(("called ", "named ")):
        key, value = key | {"name"}, value.partition(" ")[2]
    head = _VALUE_END.split(subject)[0].rpartition(" ")[2]
    single = concept(head) in SINGLE_VALUED or concept("favourite") in key
    if (single or head not in nouns.PEOPLE) and not (
        found.re is _COPULA and _is_description(value, said)
    ):
        yield Slot(key, _value(value), single)


def _is_description(phrase: str, said: Wording) -> bool:
    """Whether it describes a thing, like "is cracked", and does not say which it is."""
    first = phrase.partition(" ")[0]
    if first in PREPOSITIONS:
        return not values.kinds(_value(phrase)) & {"number", "date", "weekday"}
    inflected = first.endswith(("ed", "ing")) or first in (
        "built",
        "written",
        "kept",
        "run",
        "made",
    )
    return inflected and concept(first) not in said.names and not values.kind_of(concept(first))


def _value(phrase: str) -> frozenset[str]:
    return concepts(_VALUE_END.split(phrase, maxsplit=1)[0]) - UNQUALIFYING
