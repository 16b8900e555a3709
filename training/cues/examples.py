"""Reads the labelled examples in this folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from random import Random

GAP = re.compile(r"\{(\w+)\}")
USES_OF_A_GAP = 6


def read_examples(name: str) -> list[tuple[str, list[str]]]:
    """List each example of a file with the words in the brackets above it. Gaps are filled in."""
    fillings = _fillings()
    examples = []
    for line, labels in labelled_lines(name):
        for _ in range(USES_OF_A_GAP if GAP.search(line) else 1):
            examples.append((GAP.sub(lambda gap: next(fillings[gap[1]]), line), labels))
    return examples


def read_groups(name: str) -> dict[str, list[str]]:
    """Read a file of words that are separated by commas, under the names of their groups."""
    groups = defaultdict(list)
    for line, (group,) in labelled_lines(name):
        groups[group] += line.split(", ")
    return dict(groups)


def _fillings() -> dict[str, Iterator[str]]:
    """Give each gap's fillings in a fixed random order, over and over."""
    listed = read_groups("fillings.txt")
    listed["subject"] = [word for words in listed.values() for word in words]
    return {gap: cycle(Random(0).sample(words, len(words))) for gap, words in listed.items()}


def labelled_lines(name: str) -> Iterator[tuple[str, list[str]]]:
    labels: list[str] = []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            labels = line.strip("[]").split()
        elif line and not line.startswith("#"):
            yield line, labels
