"""Reads the labelled examples in this folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random

USES_OF_A_GAP = 10


def read_examples(name: str) -> list[tuple[str, list[str]]]:
    """List each example of a file with the words in the brackets above it. Gaps are filled in."""
    fillings = _fillings()
    examples = []
    for line, labels in labelled_lines(name):
        if gap := re.search(r"\{(\w+)\}", line):
            chosen = islice(fillings[gap[1]], USES_OF_A_GAP)
            examples += [(line.replace(gap[0], filling), labels) for filling in chosen]
        else:
            examples.append((line, labels))
    return examples


def _fillings() -> dict[str, Iterator[str]]:
    """Give each gap's fillings in a fixed random order, over and over."""
    listed = defaultdict(list)
    for line, (gap,) in labelled_lines("fillings.txt"):
        listed[gap] += line.split(", ")
        listed["subject"] += line.split(", ")
    return {gap: cycle(Random(0).sample(words, len(words))) for gap, words in listed.items()}


def labelled_lines(name: str) -> Iterator[tuple[str, list[str]]]:
    labels: list[str] = []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            labels = line.strip("[]").split()
        elif line and not line.startswith("#"):
            yield line, labels
