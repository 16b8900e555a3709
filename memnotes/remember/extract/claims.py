"""What one statement says, in the terms in which two statements are compared."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from memnotes.remember.extract.kinds import wording_features
from memnotes.remember.extract.lexicon import WORD, direction, is_like, look_up, plain_words
from memnotes.remember.extract.tables import Features, table
from memnotes.text import words as index_words
from memnotes.text.dates import ADDED_DATE
from memnotes.text.english import STOP_WORDS
from memnotes.text.periods import NUMBERS

_NUMBER = re.compile(r"(?<![\w.])[-$€£]?v?\d+(?:[.:]\d+)*(?:k\b)?")
_UNIT = re.compile(r"\d ([a-z]{2,4})\b")
_THE_USER = re.compile(r"\b(?:the )?user('s)?\b(?= \w)")
_OTHER_PEOPLE = """
    wife husband partner spouse girlfriend boyfriend ex mother father parent son daughter child baby
    sister brother grandma grandpa grandmother grandfather aunt uncle cousin niece nephew friend
    neighbour neighbor roommate flatmate colleague coworker dog cat
"""
_EMPTY = frozenset({"lol", "btw", "fyi", "yeah", "please", "actually", "still", "days", "finally"})
_FIRST_NAMES = ("anna", "david", "omar", "maria", "tom", "nina", "raj", "emma")
_KIN = ("sister", "uncle", "wife", "son", "friend", "cousin", "grandmother", "neighbor")
_AKIN = 0.38
_PEOPLE = frozenset(map(index_words.stem, _OTHER_PEOPLE.split()))
# The closed classes of words that show how a statement is meant.
_MARKERS = {
    "negation": r"not|no|never|without|none|nothing",
    "change": r"now|nowadays|these days|instead|again|new(?! york| zealand)"
    r"|finally|since|just|back",
    "move": r"(?:mov|switch|chang|swapp|replac|migrat|relocat|upgrad"
    r"|convert|transferr|renam|postpon|push)ed",
    "shift": r"(?:up|down) to|upped|raised|bumped|increased|lowered|reduced|doubled"
    r"|promoted|turned",
    "ending": r"any more|no longer|stopped|quit|left|dropped|ditched|sold|g[ai]ven? up|cancell?ed"
    r"|closed|finished|ex|(?:broke|split) up|died|passed away|fired"
    r"|(?:am|is|are|came|come|gone|laid) off",
    "addition": r"also|too|as well|another|other|a second|both|side",
    "repetition": r"still|always|remember|reminder|said|mentioned",
    "doubt": r"maybe|perhaps|might|may(?! \d)(?<!in may)(?<!\d may)|could|should|would|if|will|wish"
    r"|want|hop(?:e|ing)|plan(?:ning)? to|think(?:ing)?|considering|trying|going to|next \w+",
    "past": r"used to|(?:was|were)(?! \w+ed)|lived|worked|as a (?:kid|child)|grew up"
    r"|in (?:19|20)\d\d",
    "passing": r"today|tonight|for tomorrow|this week(?:end)?|until"
    r"|for (?:the|a) (?:day|week|weekend|trip)",
}
_SURE = 0.7
MARKERS = tuple(_MARKERS)
_HEAD = re.compile(
    r"^(?!(?:i|we|they|it|she|he|got|just|finally|always|never|\w+ed) )"
    r"((?:(?!i |we )\S+ ){1,4}?)"
    r"(?:is|are|'s|has|have|was|got|go(?:es)?|went|runs?|uses?|lives?|\w+ed) "
)
_INVERTED = re.compile(r"(?!my |our |the )(?:\S+ ){1,3}is ((?:my|our)(?: \S+){1,3})")
_DONE_TO_ME = re.compile(r"(?:\S+ ){1,3}(?:\w+ed|put|cut|took) (?:my|our|me|us) ")
_ENDED = re.compile(
    r"\b(?:not|no longer|never|stopped|quit|left|dropped|ditched|sold|g[ai]ven? up|cancell?ed"
    r"|closed|(?:am|is|are|came|come|gone) off|replaced|swapped|instead of|done with"
    r"|(?:fired|laid off) from|(?:broke|split) up with)"
    r" (.+?)(?= (?:,|and|but|so|for|with|since|in|last|any more|now|lol|\w+ \w+ ago)\b| ,|$)"
)
_DENIED = re.compile(r"\bnot ([^,]+) any more\b")
_ENDED_BEFORE = re.compile(r"^(.+?) (?:and i (?:have )?(?:broken?|split) up|(?:laid|fired) me)\b")
_SWITCHED_FROM = re.compile(r"\b(?:switched|moved|migrated|changed) from (.+?) to ")


class Claim(NamedTuple):
    """A statement, taken apart.

    `terms` are the stems of its content words, each with its word, and `names` are those of them
    that are names. `subject` holds the stems that say whom it is about, and is empty for the
    speaker. `head` holds the stems of a grammatical subject other than "I" or "we", and `ended`
    those of what it denies or gives up. `attributes` gives the probability of each thing that it
    may state, such as "home". `capitalised` holds the content words typed with a capital, but for
    the first word.
    """

    words: Sequence[str]
    terms: Mapping[str, str]
    names: frozenset[str]
    capitalised: frozenset[str]
    numbers: frozenset[str]
    markers: frozenset[str]
    subject: frozenset[str]
    head: frozenset[str]
    head_attribute: str
    ended: frozenset[str]
    attributes: Mapping[str, float]
    vector: Sequence[float]

    @property
    def attribute(self) -> str:
        return max(self.attributes, key=self.attributes.__getitem__)

    @property
    def has_two_parts(self) -> bool:
        """Whether it goes on to a second fact, as "I live in Bristol and work at Airbus" does."""
        return "and" in self.words[3:-3] or "and" in self.words[4:-2]


def words_of(text: str) -> list[str]:
    """Give a statement's plain words. Agents write "the user" where people write "I"."""
    lowered = ADDED_DATE.sub("", text).lower().replace("’", "'")
    if lowered.startswith(("the user", "user")):
        lowered = _THE_USER.sub(lambda found: "my" if found[1] else "i", lowered)
    return plain_words(lowered)


def attribute_features(words: Sequence[str]) -> Features:
    stems = {f"stem {index_words.stem(word)}": 1.0 for word in words if word not in STOP_WORDS}
    kept = ("w ", "ww ", "n ", "v ", "bias")
    wording = wording_features(words)
    return stems | {name: value for name, value in wording.items() if name.startswith(kept)}


@lru_cache(maxsize=4096)
def read_claim(text: str) -> Claim:
    text = ADDED_DATE.sub("", text)
    words = words_of(text)
    plain = " ".join(words)
    content = [word for word in words if _is_content(word)]
    capitalised = {word.lower() for word in WORD.findall(text)[1:] if word[0].isupper()}
    units = _UNIT.findall(plain)
    unknown = [word for word in content if not (look_up(word).vector or word.endswith("ed"))]
    names = (capitalised.intersection(content) | set(unknown)).difference(units)
    markers = [name for name, found in _MARKERS.items() if re.search(rf"\b(?:{found})\b", plain)]
    if "?" in text:
        markers.append("doubt")
    head = _head(plain)
    with_commas = " , ".join(" ".join(words_of(part)) for part in re.split("[,;]", text))
    ended = (
        _ENDED.findall(with_commas) + _DENIED.findall(with_commas) + _ENDED_BEFORE.findall(plain)
    )
    return Claim(
        words=words,
        terms={index_words.stem(word): word for word in content},
        names=frozenset(map(index_words.stem, names)),
        capitalised=frozenset(capitalised.intersection(content)),
        numbers=_numbers(text, words),
        markers=frozenset(markers),
        subject=_subject(text, words),
        head=_terms_in(head) | set(filter(str.isdecimal, " ".join(head).split())),
        head_attribute=_attribute_named(head[0]) if head else "",
        ended=_terms_in(ended + _SWITCHED_FROM.findall(plain)),
        attributes=table("attributes").probabilities(attribute_features(words)),
        vector=direction(content),
    )


def _head(plain: str) -> list[str]:
    """Find the thing that a statement is about, if that is not the speaker.

    In "Zed is my editor" it is the editor, and in "the clinic raised my dose" it is not the clinic.
    """
    if inverted := _INVERTED.fullmatch(plain):
        return [inverted[1]]
    return [] if _DONE_TO_ME.match(plain) else _HEAD.findall(plain)


def _attribute_named(head: str) -> str:
    """Give the attribute that a subject names by itself, as "my boss" does. Most name none."""
    nouns = [word for word in head.split() if _is_content(word) and word not in ("new", "main")]
    if len(nouns) != 1:
        return ""
    chances = table("attributes").probabilities(attribute_features(["my", *nouns, "is"]))
    return next((name for name, chance in chances.items() if chance > _SURE), "")


def _terms_in(phrases: Sequence[str]) -> frozenset[str]:
    words = " ".join(phrases).split()
    return frozenset(index_words.stem(word) for word in words if _is_content(word))


def _is_content(word: str) -> bool:
    return (
        word not in STOP_WORDS and word not in NUMBERS and word not in _EMPTY and word[0].isalpha()
    )


def _numbers(text: str, words: Sequence[str]) -> frozenset[str]:
    """Give the numbers in figures, however they were written."""
    found = set()
    for number in _NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())):
        found.add(number.lstrip("$€£v").replace("k", "000"))
    for word in words:
        parts = word.split("-")
        if all(part in NUMBERS for part in parts):
            found.add(str(sum(NUMBERS[part] for part in parts)))
    return frozenset(found)


def _is_a_person(word: str) -> bool:
    return index_words.stem(word) in _PEOPLE or is_like(word, _KIN, above=_AKIN)


def _subject(text: str, words: Sequence[str]) -> frozenset[str]:
    """Find "my sister" or a name at the start of a statement."""
    if words[:1] in (["i"], ["we"]):
        return frozenset()
    people = frozenset(index_words.stem(word) for word in words[:3] if _is_a_person(word))
    if people or len(words) < 2 or not text[:1].isupper():
        return people
    is_name = look_up(words[0]).broad == "<unknown>" or is_like(words[0], _FIRST_NAMES)
    has_verb = words[1].endswith(("s", "ed")) and words[1] not in ("is", "'s")
    return frozenset([index_words.stem(words[0])] if is_name and has_verb else [])
