"""The measures of how two statements relate, and the small network that weighs them."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence, Set
from functools import cache
from itertools import pairwise, product
from operator import mul
from typing import Any, NamedTuple

from memnotes.remember.extract import tables
from memnotes.remember.extract.claims import MARKERS, Claim
from memnotes.remember.extract.lexicon import direction, look_up, similarity
from memnotes.remember.extract.pairs import (
    MANY_VALUED,
    OF_ANY_THING,
    changes_a_number,
    ends_it,
    has_other_head,
    has_other_qualifier,
    head_is_missing,
    same_attribute,
    single_valued,
    swaps_a_word,
    tells_of_change,
    values_are_alike,
)
from memnotes.remember.extract.tables import Features
from memnotes.text.english import STOP_WORDS
from memnotes.text.periods import NUMBERS
from memnotes.text.words import stem


class _Value(NamedTuple):
    kind: str
    before: str
    word: str
    after: str


def wording_of_pair(old: Claim, new: Claim) -> Features:
    """Describe a pair by the words that it shares, drops and adds."""
    marked = [
        word if word not in old.words or word in STOP_WORDS else "<old>" for word in new.words
    ]
    names = [f"new {word}" for word in marked if word not in old.words]
    names += [f"new {first} {second}" for first, second in pairwise(["^", *marked, "$"])]
    names += [f"shared {term}" for term in old.terms if term in new.terms]
    names += [f"added {look_up(word).narrow}" for word in new.words if word not in old.words]
    names += [f"dropped {look_up(word).narrow}" for word in old.words if word not in new.words]
    names += [f"old {first} {second}" for first, second in pairwise(_masked(old, new))]
    names += [f"masked {first} {second}" for first, second in pairwise(_masked(new, old))]
    dropped, added = old.terms.keys() - new.terms.keys(), new.terms.keys() - old.terms.keys()
    was, now = _value(old, new), _value(new, old)
    names += [f"kinds {was.kind} {now.kind}", f"after {was.before} {now.before}"]
    names += [f"lost {term}" for term in dropped]
    names += [" for ".join(sorted(swap)) for swap in product(dropped, added)]
    return dict.fromkeys([*sorted(names), "bias"], 1.0)


def _masked(claim: Claim, other: Claim) -> list[str]:
    """Give a statement's shape: its function words, and whether each other word is shared."""
    shape = ["^"]
    for word in claim.words:
        term = stem(word)
        if word[0].isdigit():
            shape.append("<same number>" if word in other.words else "<number>")
        elif term not in claim.terms:
            shape.append(word)
        elif term in other.terms:
            shape.append("<shared>")
        else:
            shape.append("<name>" if term in claim.names else "<word>")
    return [*shape, "$"]


def evidence(old: Claim, new: Claim) -> list[float]:
    """Measure how a later statement differs from an earlier one."""
    shared = old.terms.keys() & new.terms.keys()
    dropped = [word for term, word in old.terms.items() if term not in shared]
    added = [word for term, word in new.terms.items() if term not in shared]
    wording = tables.table("wording").probabilities(wording_of_pair(old, new))
    old_words, new_words = set(old.words), set(new.words)
    return [
        wording["replaces"],
        wording["same"],
        same_attribute(old, new),
        math.log(same_attribute(old, new) + 0.01),
        single_valued(old, new),
        old.attributes[new.attribute],
        new.attributes[old.attribute],
        *(sum(claim.attributes[name] for name in MANY_VALUED) for claim in (old, new)),
        *(claim.attributes[name] for claim in (old, new) for name in OF_ANY_THING),
        len(shared),
        len(dropped),
        len(added),
        len(shared) / max(1, len(old.terms)),
        len(shared) / max(1, len(new.terms)),
        len(old_words & new_words) / len(old_words | new_words),
        max(map(_rarity, (old.terms[term] for term in shared)), default=0),
        *_unmatched(added, dropped),
        *_unmatched(dropped, added),
        similarity(old.vector, new.vector),
        similarity(direction(dropped), direction(added)),
        *_overlap(old.numbers, new.numbers),
        len(shared & (old.names | new.names)),
        len(old.names - shared),
        len(new.names - shared),
        *_overlap(old.subject, new.subject),
        _common_run(old.words, new.words),
        _common_run(reversed(old.words), reversed(new.words)),
        has_other_qualifier(old, new),
        ends_it(old, new),
        ends_it(new, old),
        not new.ended.isdisjoint(old.terms),
        bool(new.ended) and new.ended.isdisjoint(old.terms),
        head_is_missing(old, new),
        head_is_missing(new, old),
        bool(old.head) and old.head == new.head,
        bool(shared),
        not added,
        changes_a_number(old, new),
        changes_a_number(old, new) and bool(shared) and not (dropped and added),
        swaps_a_word(old, new),
        has_other_head(old, new),
        has_other_head(new, old),
        tells_of_change(new) * single_valued(old, new),
        tells_of_change(new) * len(shared) / max(1, len(old.terms)),
        bool(old.names - shared and new.names - shared) * single_valued(old, new),
        bool(old.names - shared and new.names - shared) and changes_a_number(old, new),
        _number_gap(old, new),
        ("negation" in old.markers) != ("negation" in new.markers),
        tells_of_change(new),
        values_are_alike(old, new),
        values_are_alike(old, new) and bool(shared),
        *_head_evidence(old, new, shared),
        *_head_evidence(new, old, shared),
        bool(old.names) and old.names <= shared,
        *_value_evidence(_value(old, new), _value(new, old)),
        *(marker in new.markers for marker in MARKERS),
        *(marker in old.markers for marker in ("negation", "past")),
        *_frame_evidence(old, new),
        *_frame_evidence(new, old),
    ]


def chances(measured: Sequence[float]) -> dict[str, float]:
    """Weigh the `evidence`, and give the probability of "replaces", "same" and "independent"."""
    scores = list(load()["bias"])
    for inputs, offset, outputs in load()["units"]:
        activation = offset + sum(map(mul, inputs, measured))
        if activation > 0:
            for column, weight in enumerate(outputs):
                scores[column] += activation * weight
    return tables.softmax(load()["relations"], scores)


@cache
def load() -> dict[str, Any]:
    """Load the network. Each hidden unit is [input weights, offset, output weights]."""
    loaded: dict[str, Any] = json.loads((tables.FOLDER / "relations.json").read_bytes())
    return loaded


def _head_evidence(claim: Claim, other: Claim, shared: Set[str]) -> list[bool]:
    """Describe how much of the thing that one statement is about the other one names."""
    is_named = bool(claim.head) and claim.head <= shared
    return [
        is_named,
        bool(claim.head & shared) and not is_named,
        is_named and values_are_alike(claim, other),
        is_named and changes_a_number(claim, other),
        is_named and not other.head,
    ]


def _frame_evidence(claim: Claim, other: Claim) -> list[float]:
    """Measure how well the other statement covers what this one says apart from its value."""
    frame = [word for term, word in claim.terms.items() if term not in claim.names]
    if not (claim.names or claim.numbers):
        frame = frame[:-1]
    head = [word for term, word in claim.terms.items() if term in claim.head]
    others = list(other.terms.values())
    missing = [word for word in frame if stem(word) not in other.terms]
    last = list(claim.terms)[-1:]
    return [
        len(missing),
        len(frame) - len(missing),
        *_unmatched(missing, others),
        _unmatched([word for word in head if stem(word) not in other.terms], others)[0],
        similarity(direction(frame), other.vector),
        other.terms.keys() >= set(last),
    ]


def _value(claim: Claim, other: Claim) -> _Value:
    """Guess a statement's own value: a number, or else its last name, or else its last word."""
    own = [word for word in claim.words if word not in other.words]
    numbers = [word for word in own if word[0].isdigit() or word in NUMBERS]
    terms = [word for word in own if stem(word) in claim.terms.keys() - other.terms.keys()]
    names = [word for word in terms if stem(word) in claim.names]
    for kind, found in (("number", numbers[:1]), ("name", names), ("word", terms)):
        if found:
            padded = ["^", *claim.words, "$"]
            place = padded.index(found[-1])
            return _Value(kind, *padded[place - 1 : place + 2])
    return _Value("none", "^", "^", "$")


def _value_evidence(old: _Value, new: _Value) -> list[float]:
    """Measure whether two values are of one sort, and stand in like places."""
    measured: list[float] = [old.kind == new.kind == kind for kind in ("number", "name", "word")]
    for first, second in zip(old[1:], new[1:], strict=True):
        one, other = look_up(first), look_up(second)
        measured += [first == second, one.broad == other.broad]
        measured.append(similarity(one.vector, other.vector))
    units = [value.word.lstrip("0123456789.") for value in (old, new)]
    return [*measured, old.kind == "number" and units[0] == units[1]]


def _number_gap(old: Claim, new: Claim) -> float:
    """Give how many times larger one changed number is than the other, as a logarithm."""
    before, after = (
        [float(number) + 1 for number in numbers if number.isdecimal()]
        for numbers in (old.numbers - new.numbers, new.numbers - old.numbers)
    )
    gaps = [abs(math.log(first / second)) for first in before for second in after]
    return min([*gaps, 3.0]) if gaps else 0.0


def _rarity(word: str) -> float:
    return math.log(1 + tables.table("words").position(word))


def _unmatched(words: list[str], others: list[str]) -> tuple[float, float, float]:
    """Give how near the worst and the best word come to any of the others, and the top rarity."""
    vectors = [look_up(other).vector for other in others]
    nearest = [
        max((similarity(look_up(word).vector, vector) for vector in vectors), default=0.0)
        for word in words
    ]
    return min(nearest, default=1), max(nearest, default=1), max(map(_rarity, words), default=0)


def _overlap(old: frozenset[str], new: frozenset[str]) -> tuple[int, int, int]:
    return len(old & new), len(old - new), len(new - old)


def _common_run(first: Iterable[str], second: Iterable[str]) -> int:
    count = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        count += 1
    return count
