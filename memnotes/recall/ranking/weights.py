"""The numbers that training/ranking/fit.py fits. It writes them to weights.json."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import NamedTuple

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.json")


class Fitted(NamedTuple):
    """`ranking` and `silence` say what each signal adds to the log-odds.

    A prompt is answered if its odds reach `bar`. With no size to fill, a passage is recalled if
    its share of all the odds reaches `least_share`.
    """

    ranking: dict[str, float]
    silence: dict[str, float]
    bar: float
    least_share: float


@cache
def fitted_for(*, semantic: bool) -> Fitted:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        return Fitted(**json.load(file)["semantic" if semantic else "keywords"])
