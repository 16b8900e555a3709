"""Reads the labelled examples in this folder."""

from pathlib import Path


def read_examples(name: str) -> list[tuple[str, list[str]]]:
    """List each example of a file with the words in the brackets above it."""
    examples: list[tuple[str, list[str]]] = []
    labels: list[str] = []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            labels = line.strip("[]").split()
        elif line and not line.startswith("#"):
            examples.append((line, labels))
    return examples
