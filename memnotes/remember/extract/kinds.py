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
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from memnotes.remember.extract.clauses import Clause, read_sentences, split_clauses
from memnotes.remember.extract.lexicon import look_up, vector_features
from memnotes.remember.extract.tables import Features, table

_VECTOR_WEIGHT = 2.0
_CONTEXT_WEIGHT = 0.5
_NEARBY = 2
FIRST_PERSON = frozenset({"i", "my", "me", "we", "our"})
# What is said in a project stays there, unless it is this likely to be about the person.
_PLAINLY_PERSONAL = 0.65


class Judgement(NamedTuple):
    """How likely a clause is to be worth keeping, to be an order, or to open a frame or a play.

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
        kind = "event" if chance["event"] > fact / 2 else "fact"
        personal = 1 - chance["project"] / fact
    return Judgement(
        kind=kind,
        is_personal=personal > _PLAINLY_PERSONAL,
        lasting=fact + rule,
        order=rule + chance["order"],
        frame=chance["frame"] + chance["play"],
        play=chance["play"],
    )


def about_the_person(text: str) -> float:
    """Give the probability that some clause of a text states a lasting fact about its speaker."""
    clauses = [clause for sentence in read_sentences(text) for clause in split_clauses(sentence)]
    chances = [
        table("kinds").probabilities(clause_features(clauses, position))["person"]
        for position in range(len(clauses))
    ]
    return max(chances, default=0.0)


def wording_features(words: Sequence[str]) -> Features:
    """Describe words by their n-grams, their classes, their endings and their vectors."""
    known = [look_up(word) for word in words]
    narrow = [word.narrow for word in known]
    broad = ["^", *(word.broad for word in known), "$"]
    names = [f"w {word}" for word in words]
    names += [f"ww {first} {second}" for first, second in pairwise(["^", *words, "$"])]
    names += [f"n {name}" for name in narrow]
    names += [f"nn {first} {second}" for first, second in pairwise(["^", *narrow])]
    names += [f"bb {first} {second}" for first, second in pairwise(broad)]
    names += [f"bbb {' '.join(broad[n : n + 3])}" for n in range(len(broad) - 2)]
    names += [f"end {word[-3:]}" for word in words if len(word) > 5]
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
    if any(word[:1].isupper() and word[1:2].islower() for word in clause.text.split()[1:]):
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
    features |= _nearby_words("pre", clauses[max(0, position - _NEARBY) : position])
    features |= _nearby_words("post", clauses[position + 1 : position + 1 + _NEARBY])
    features |= vector_features("first ", words[:1], _VECTOR_WEIGHT / 2)
    features |= vector_features("head ", words[:4], _VECTOR_WEIGHT / 2)
    return features | wording_features(words)


def _nearby_words(side: str, clauses: Sequence[Clause]) -> Features:
    names = [f"{side} {word}" for clause in clauses for word in clause.words]
    return dict.fromkeys(names, 1 / (len(names) + 3) ** 0.5)
