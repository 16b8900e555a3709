"""Telling a prompt that only steers the conversation at hand, such as "yes, do option 1"."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Container
from functools import cache
from itertools import pairwise

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "steering.json")
# Nobody steers at this length.
_LONGEST = 300
_MOST_COUNTED = 4
# In Chinese and Japanese, a few characters make a word.
_WORD = re.compile(r"[\u3041-\u9fff]{1,3}|\w+(?:['./-]\w+)*")
_CODE = re.compile(r"[^\W\d_][_./][^\W\d_]")
# A number or a label, such as "3", "2nd" or "b2". "ERR4512" and "oauth2" name something.
_NUMBER = re.compile(r"[\d./-]+[a-z]{0,2}|[a-z]\d")
SURE = 2.0


def is_steering(prompt: str) -> bool:
    """Say whether a prompt makes no sense without the conversation that it is part of."""
    return steering_odds(prompt) > SURE


def steering_odds(prompt: str) -> float:
    """Return the log-odds that a prompt only steers. training/work/steering.py fits the weights."""
    weights = _weights()
    if len(prompt) > _LONGEST:
        prompt = prompt[: _LONGEST // 2] + " " + prompt[-_LONGEST // 2 :]
    return sum(weights.get(feature, 0.0) for feature in features(prompt, weights))


def words_of(prompt: str) -> list[str]:
    return _WORD.findall(prompt.lower().replace("’", "'"))


def features(prompt: str, known: Container[str]) -> set[str]:
    """Describe a prompt by its everyday words. Any other word only counts as naming something."""
    shape = []
    for word in words_of(prompt):
        if _CODE.search(word):
            shape += ["<name>", "<code>"]
        elif _NUMBER.fullmatch(word):
            shape.append("<number>")
        else:
            shape.append(word if word in known else "<name>")
    names = min(shape.count("<name>"), _MOST_COUNTED)
    pairs = {f"{first} {second}" for first, second in pairwise(["<start>", *shape, "<end>"])}
    return {"<any>", *shape, *pairs, *(f"<{count + 1} names>" for count in range(names))}


@cache
def _weights() -> dict[str, float]:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        weights: dict[str, float] = json.load(file)
    return weights
