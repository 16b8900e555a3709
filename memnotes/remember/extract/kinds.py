"""What kind of thing a clause says, by logistic regression on its words and its neighbours.

| kind | the clause |
|---|---|
| `person` | is a lasting fact about the speaker or their people |
| `project` | is a lasting fact about their work, team or code |
| `event` | tells of something that happened to them, or will |
| `rule`, `project-rule` | is worded as a lasting instruction, for everywhere or for one project |
| `order` | tells an agent how to work, without saying for how long |
| `frame` | makes the rest of the message somebody else's words, or a supposition |
| `play` | starts a role play |
| `none` | is anything else |

A second classifier reads the rest of the message, and says whether a clause that sounds like a fact
is the speaker's own. A clause in a draft, an exercise, a dream or a joke is not.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from memnotes.remember.extract.clauses import Clause
from memnotes.remember.extract.lexicon import look_up, vector_features
from memnotes.remember.extract.tables import Features, table
from memnotes.text.english import STOP_WORDS

_VECTOR_WEIGHT = 2.0
_CONTEXT_WEIGHT = 0.5
_AROUND = 4
_ADVERB = re.compile(r"\w{3,}ly(?<!family)|just|also|still|quite|so|very")
_NAME = re.compile(r"\s\W?[A-Z][a-z]")
FIRST_PERSON = frozenset({"i", "my", "me", "we", "our"})
# What is said in a project stays there, unless it is this likely to be about the person.
_PLAINLY_PERSONAL = 0.65


class Judgement(NamedTuple):
    """How likely a clause is to be worth keeping, and to be each of the other kinds.

    `kind` is what it would be kept as: "fact", "event" or "rule".
    """

    kind: str
    is_personal: bool
    lasting: float
    order: float
    frame: float
    play: float


def judge(clauses: Sequence[Clause], position: int) -> Judgement:
    """Judge one of a message's clauses."""
    chance = table("kinds").probabilities(clause_features(clauses, position))
    fact = chance["person"] + chance["project"] + chance["event"]
    rule = chance["rule"] + chance["project-rule"]
    if rule + chance["order"] > fact:
        kind, personal = "rule", chance["rule"] / (rule + chance["order"])
    else:
        kind = "event" if chance["event"] > fact / 3 else "fact"
        personal = 1 - chance["project"] / fact
    return Judgement(
        kind=kind,
        is_personal=personal > _PLAINLY_PERSONAL,
        lasting=fact + rule,
        order=rule + chance["order"],
        frame=chance["frame"] + chance["play"],
        play=chance["play"],
    )


def is_own(clauses: Sequence[Clause], position: int) -> float:
    """Give the probability that what sounds like a fact is the speaker's own, and is meant."""
    return table("voices").probabilities(voice_features(clauses, position))["own"]


def voice_features(clauses: Sequence[Clause], position: int) -> Features:
    """Describe what stands around a clause."""
    before = clauses[max(0, position - _AROUND) : position]
    after = clauses[position + 1 : position + 1 + _AROUND]
    own = clauses[position].words
    features = {f"own {word}": 0.5 for word in own}
    features |= {f"own {first} {second}": 0.5 for first, second in pairwise(own)}
    if before:
        features[f"led by {' '.join(before[-1].words[:3])}"] = 1.0
    for side, group in (("before", before), ("after", after)):
        words = [word for clause in group for word in clause.words]
        content = [word for word in words if word not in STOP_WORDS]
        names = [f"{side} {word}" for word in words]
        names += [f"{side} {first} {second}" for first, second in pairwise(words)]
        names += [f"{side} opens {clause.words[0]}" for clause in group]
        names += [f"{side} mark {clause.mark}" for clause in group]
        names += [f"near {word}" for word in content]
        names += [f"near {look_up(word).narrow}" for word in content]
        features |= dict.fromkeys(names, 0.5) | vector_features(f"{side} v ", content, 1.0)
    return features | {"bias": 3.0}


def wording_features(words: Sequence[str]) -> Features:
    """Describe words by their n-grams, their classes and their vectors."""
    known = [look_up(word) for word in words]
    broad = ["^", *(word.broad for word in known), "$"]
    names = [f"w {word}" for word in words]
    names += [f"ww {first} {second}" for first, second in pairwise(["^", *words, "$"])]
    names += [f"n {word.narrow}" for word in known]
    names += [f"bb {first} {second}" for first, second in pairwise(broad)]
    features = dict.fromkeys(names, 2 / (len(words) + 3) ** 0.5)
    return features | vector_features("v ", words, _VECTOR_WEIGHT) | {"bias": 3.0}


def clause_features(clauses: Sequence[Clause], position: int) -> Features:
    """Describe one of a message's clauses."""
    clause = clauses[position]
    words = clause.words
    speaker = next((word for word in words if word in FIRST_PERSON), "")
    opening = look_up(words[0]).broad
    names = [
        f"open {words[0]}",
        f"open {' '.join(words[:2])}",
        f"open {' '.join(words[:3])}",
        f"mark {clause.mark}",
        f"length {min(len(words), 12) // 2}",
        f"speaker {speaker}",
    ]
    names.append(f"speaker {speaker} {min(len(words), 20) // 4}")
    names.append(f"speaker {speaker} {opening}")
    features = dict.fromkeys(names, 0.6)
    names = [f"with {speaker} {look_up(word).broad}" for word in words]
    features |= dict.fromkeys(names, 1.5 / (len(words) + 3) ** 0.5)
    context = [f"joint {clause.joint}", f"place {clause.is_first} {clause.mark} {opening}"]
    if _has_name(clause):
        context.append("has name")
    if position:
        before = clauses[position - 1]
        context.append(f"before {clause.is_first} {before.words[0]}")
        context.append(f"before mark {before.mark}")
    if position + 1 < len(clauses):
        after = clauses[position + 1]
        context.append(f"after {after.is_first} {after.words[0]}")
        context.append(f"after {clause.mark} {after.words[0] in FIRST_PERSON}")
        context.append(f"after joint {after.joint}")
    else:
        context.append("is last")
    features |= dict.fromkeys(context, _CONTEXT_WEIGHT)
    features |= vector_features("head ", words[:3], _VECTOR_WEIGHT / 2)
    return features | _said_of_the_speaker(clause) | wording_features(_main_words(words))


def _main_words(words: Sequence[str]) -> Sequence[str]:
    """Leave out how a statement runs on. "I'm deaf and this is no use" is still a fact."""
    if words[0] in FIRST_PERSON and "and" in words[3:]:
        end = words.index("and", 3)
        if FIRST_PERSON.isdisjoint(words[end:]):
            return words[:end]
    return words


def _said_of_the_speaker(clause: Clause) -> Features:
    """Describe what follows "I" or "my", wherever in a clause that stands."""
    words, names, said = clause.words, [], []
    has_name = _has_name(clause)
    for position, word in enumerate(words):
        if word not in FIRST_PERSON or word == "me":
            continue
        rest = [each for each in words[position + 1 :] if not _ADVERB.fullmatch(each)]
        first, second, third, *_ = [*rest, "$", "$", "$"]
        one, two, three = (look_up(each) for each in (first, second, third))
        names += [
            f"self after {words[position - 1] if position else '^'} {word}",
            f"self {word} {first}",
            f"self {word} {first} {second}",
            f"self {word} {first} {two.broad}",
            f"self {word} {first} {second} {three.broad}",
            f"self {word} {first} {second in STOP_WORDS} {third in STOP_WORDS}",
            f"self {word} {one.narrow}",
            f"self {word} {one.narrow} name {has_name}",
            f"self {word} {first} name {has_name}",
            f"self {word} {one.narrow} {second if second in STOP_WORDS else '*'}",
            f"self {word} {one.broad} {two.narrow}",
        ]
        said += [each for each in rest[:4] if each not in STOP_WORDS][:2]
    return dict.fromkeys(names, 0.9) | vector_features("said ", said, _VECTOR_WEIGHT)


def _has_name(clause: Clause) -> bool:
    """Tell whether a clause has a capitalised word after its first, quoted or not."""
    return bool(_NAME.search(clause.text))
