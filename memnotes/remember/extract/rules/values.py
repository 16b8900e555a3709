"""Kinds of value. Two values of one kind are rivals for the same place in a fact."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules import nouns
from memnotes.remember.extract.rules.meaning import concept, concepts
from memnotes.remember.extract.rules.products import FAMILY_OF
from memnotes.remember.extract.rules.words import wordset

_ALTERNATIVES = {
    "units": "metric imperial",
    "temperature": "celsius fahrenheit",
    "distance": "miles kilometres kilometers km",
    "currency": "euros dollars pounds sterling yen francs rupees usd eur gbp chf cad aud",
    "indentation": "tabs spaces",
    "length": "short long detailed terse verbose thorough",
    "tone": "formal casual informal",
    "theme": "dark light",
    "spelling": "british american uk us",
    "quotes": "single double",
    "drink": "tea coffee",
    "hours": "fulltime parttime",
    "workplace": "remotely onsite hybrid",
    "seat": "aisle window",
    "frequency": "hourly daily nightly weekly fortnightly monthly quarterly yearly annually",
    "shift": "morning evening night afternoon early late",
    "format": "csv xlsx json yaml toml xml parquet",
    "protocol": "rest graphql grpc soap",
    "branch": "master mainline trunk",
    "colour": "red green blue yellow purple pink black white grey gray teal",
    "tongue": " ".join(nouns.LANGUAGES),
    "weekday": " ".join(nouns.DAYS),
    "date": " ".join(nouns.CALENDAR) + " may",
}
_KIND_OF = {
    concept(word): kind for kind, words in _ALTERNATIVES.items() for word in wordset(words)
} | {concept(name): family for name, family in FAMILY_OF.items()}
PRODUCT_KINDS = frozenset(FAMILY_OF.values())
MEASURES = concepts(
    "second minute hour day week month year ms mg kg lbs gb mb percent a.m pm dollar euro pound k"
)
REGIONS = concepts("""
    africa america asia europe scandinavia uk usa states britain england scotland wales ireland france germany spain
    portugal italy netherlands belgium switzerland austria poland czechia sweden norway denmark finland iceland greece
    turkey russia ukraine romania hungary canada mexico brazil argentina chile colombia peru india pakistan china japan
    korea vietnam thailand indonesia philippines australia zealand egypt nigeria kenya ghana morocco israel california
    texas florida ohio oregon colorado michigan illinois virginia georgia arizona minnesota massachusetts ontario
    estonia latvia lithuania slovakia slovenia croatia serbia bulgaria luxembourg malta cyprus taiwan malaysia nepal
    bangladesh iran iraq jordan lebanon tunisia ethiopia uganda tanzania ecuador uruguay bolivia venezuela cuba
    quebec alberta bavaria yorkshire cornwall queensland north south east west downtown
""")
_CHOICES = wordset("units temperature distance indentation theme tone")
_NUMBER = re.compile(r"v?\d")


def kind_of(value: str) -> str | None:
    return "number" if _NUMBER.match(value) else _KIND_OF.get(value)


def rivals(value: str) -> frozenset[str]:
    """The words for the other choices of its kind. Dates and colours are too common to be a lead."""
    kind = _KIND_OF.get(value)
    if kind in PRODUCT_KINDS:
        return frozenset(name for name, family in FAMILY_OF.items() if family == kind) | {kind}
    return wordset(_ALTERNATIVES[kind]) if kind in _CHOICES else frozenset()


def kinds(values: frozenset[str], names: frozenset[str] = frozenset()) -> set[str]:
    """The kinds among some concepts. Anything with a capital, and any product, is also a "name"."""
    found = {kind for value in values if (kind := kind_of(value))}
    named = any(value in names and not kind_of(value) for value in values) or not found.isdisjoint(
        PRODUCT_KINDS
    )
    return found | {"name"} if named else found


def are_rivals(old: set[str], new: set[str]) -> bool:
    """Whether values of these kinds compete. Products of different families do not, though both are names."""
    if old & PRODUCT_KINDS and new & PRODUCT_KINDS:
        return bool(old & new & PRODUCT_KINDS)
    return bool(old & new)
