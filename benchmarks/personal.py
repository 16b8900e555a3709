"""Measures how often an allergy, a diet or a health limit reaches a request that it bears on.

    python benchmarks/personal.py [--misses]

Each limit in personal.toml is put in a vault with 25 other facts, and every request of its kind is
put to `context`. Set MEMNOTES_SEMANTIC=1 to measure with the embedding model.
"""

import argparse
import json
import os
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from memnotes import Memory

WORDINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def missed_pairs(memory: Memory, limits: list[str], requests: list[str]) -> list[tuple[str, str]]:
    missed = []
    for limit in limits:
        added = memory.add(limit)
        missed += [(limit, each) for each in requests if limit not in memory.context(each).text]
        (memory.path / added.path).unlink()
    return missed


def measure(memory: Memory, show_misses: bool) -> dict[str, float]:
    for fact in WORDINGS["background"]:
        memory.add(fact)
    figures = {}
    for kind in ("food", "body"):
        limits, requests = WORDINGS[kind]["limits"], WORDINGS[kind]["requests"]
        missed = missed_pairs(memory, limits, requests)
        figures[kind] = round(1 - len(missed) / (len(limits) * len(requests)), 3)
        if show_misses:
            for text, count in Counter(text for pair in missed for text in pair).most_common(8):
                print(f"{count} misses: {text}", file=sys.stderr)
    for kind in ("food", "body"):
        memory.add(WORDINGS[kind]["limits"][0])
    silent = [prompt for prompt in WORDINGS["quiet"] if not memory.context(prompt).text]
    figures["silent"] = len(silent) / len(WORDINGS["quiet"])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="show the wordings missed most")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MEMNOTES_CACHE"] = os.path.join(scratch, "cache")
        os.environ["MEMNOTES_CONFIG"] = os.path.join(scratch, "config.toml")
        print(json.dumps(measure(Memory.init(Path(scratch, "vault")), options.misses)))


if __name__ == "__main__":
    main()
