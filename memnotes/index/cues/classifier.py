"""Linear classifiers over a text's words and their vectors.

training/cues/fit_classifiers.py writes their weights:
  requests  whether a prompt's answer depends on who asks, and whether it could harm them
  topics    what a sentence tells about the person who says it, if anything
  limits    whether a statement limits what the person can safely eat or do
"""

from __future__ import annotations

import json
import os
import re
from functools import cache
from itertools import pairwise
from math import exp
from operator import mul
from typing import Any

from memnotes.index.cues import table

# The weights are stored as whole numbers, this many times their value.
SCALE = 100
_CODE = re.compile(r"[`{}=<>\\|^*#_]|\w\(|[a-z][A-Z]|\w\.[a-z]{2}")


class Reading:
    """A text as the classifiers see it: its vector, its words and pairs of words, and their kinds.

    The classifiers can be trusted only if it `is_english`, which means that most words are known.
    """

    def __init__(self, text: str) -> None:
        written = table.words_in(text)
        self.vector = table.vector_of(written)
        # Even an unknown word tells something by its place, as a drug's name does after "I take".
        words = [word if _is_known(word) else "<unknown>" for word in written]
        kinds = table.kinds_of(written)
        self.kinds = set(filter(None, kinds))
        general = [f"<{kind}>" if kind else word for word, kind in zip(words, kinds, strict=True)]
        self.is_english = 2 * general.count("<unknown>") < len(words)
        self.features = {"<any>"}
        if _CODE.search(text):
            self.features.add("<symbols>")
        # With each word's kind in its place, "I take aspirin" teaches "I take codeine" too.
        for wording in (words, general):
            self.features.update(wording, map(" ".join, pairwise(["^", *wording])))

    def chances(self, classifier: str) -> dict[str, float]:
        """Give the probability of each of a classifier's labels."""
        fitted = _weights(classifier)
        rows = [fitted["features"][name] for name in self.features if name in fitted["features"]]
        odds = {}
        for place, (label, direction) in enumerate(fitted["directions"].items()):
            score = sum(map(mul, direction, self.vector)) + sum(row[place] for row in rows)
            odds[label] = exp(min(score / SCALE, 500))
        total = sum(odds.values())
        return {label: value / total for label, value in odds.items()}


def _is_known(word: str) -> bool:
    return word.isascii() and (len(word) == 1 or table.is_known(word))


def path_of(classifier: str) -> str:
    return os.path.join(os.path.dirname(__file__), f"{classifier}.json")


@cache
def _weights(classifier: str) -> Any:
    with open(path_of(classifier), encoding="utf-8") as file:
        return json.load(file)
