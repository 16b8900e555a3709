"""The fitted tables in `weights/`, which the scripts in `training/facts/` make.

A table gives a row of small whole numbers for each name. Its file holds a line of JSON, a line with
the names, and then the rows as bytes, so that it loads in a few milliseconds without numpy.
"""

from __future__ import annotations

import json
import math
from array import array
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count
from operator import mul
from pathlib import Path

FOLDER = Path(__file__).with_name("weights")
Features = dict[str, float]


class Table:
    """Rows of numbers by name. A stored number times `scale` is the real value."""

    def __init__(self, content: bytes) -> None:
        header, names, rows = content.split(b"\n", 2)
        described = json.loads(header)
        self.columns: list[str] = described["columns"]
        self.scale: float = described["scale"]
        self._numbers = dict(zip(names.decode().split("\t"), count()))
        self._rows = array("b", rows)

    def position(self, name: str) -> int:
        """Give the number of a name's row, or the number of rows if it has none."""
        return self._numbers.get(name, len(self._numbers))

    def row(self, name: str) -> Sequence[int] | None:
        number = self._numbers.get(name)
        if number is None:
            return None
        width = len(self.columns)
        return self._rows[number * width : (number + 1) * width]

    def probabilities(self, features: Mapping[str, float]) -> dict[str, float]:
        """Use the table as a logistic regression: a row is a feature, and a column a class."""
        numbers, rows, width = self._numbers, self._rows, len(self.columns)
        values, weights = [], array("b")
        for name, value in features.items():
            if (number := numbers.get(name)) is not None:
                values.append(value)
                weights += rows[number * width : (number + 1) * width]
        columns = (weights[column::width] for column in range(width))
        scores = [self.scale * sum(map(mul, values, column)) for column in columns]
        return softmax(self.columns, scores)


def softmax(names: Sequence[str], scores: Sequence[float]) -> dict[str, float]:
    highest = max(scores)
    odds = [math.exp(score - highest) for score in scores]
    total = sum(odds)
    return {name: odd / total for name, odd in zip(names, odds, strict=True)}


@cache
def table(name: str) -> Table:
    return Table((FOLDER / f"{name}.bin").read_bytes())
