"""Makes memnotes/index/cues/kinds.txt, which lists foods, medicines and other kinds of word.

    python training/cues/make_kinds.py /usr/share/wordnet

It needs scikit-learn and WordNet 3.0 (Debian's wordnet-base). WordNet knows rare words but lists
every sense of a word, so a classifier on the word vectors decides which sense is the usual one.
Run fit_classifiers.py afterwards, as the classifiers read this file.
"""

import argparse
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from examples import read_groups
from sklearn.linear_model import LogisticRegression

from memnotes.index.cues import table

# A sense has a kind if it is below one of these senses, which are given by their WordNet numbers.
KIND_OF_ROOT = {
    "00021265": "food",  # nutrient
    "07555863": "food",  # solid food
    "03247620": "medicine",  # drug
    "14052046": "illness",  # ill health
    "14034177": "illness",  # physical condition
    "14299637": "illness",  # symptom
    "05220461": "body",  # body part
    "00624738": "exercise",
    "00523513": "exercise",  # sport
}
# The chance that the classifier must give a kind, by how many of the word's senses have that kind.
LEAST_IF_ALL, LEAST_IF_FIRST, LEAST_IF_ANY, LEAST_IF_NONE = 0.0, 0.04, 0.1, 0.7
# Few words have a kind, so words taken at random serve as more examples of "other".
RANDOM_WORDS, RANDOM_WORD_WEIGHT = 3000, 0.1


def records(path: Path) -> list[list[str]]:
    """Split the lines of a WordNet file into fields, without the licence and the definitions."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]


def kinds_of_senses(wordnet: Path) -> dict[str, list[str]]:
    """Give the kind of each sense of each word, with the senses of the noun first."""
    parents = {}
    for fields in records(wordnet / "data.noun"):
        parents[fields[0]] = [fields[n + 1] for n, field in enumerate(fields) if field == "@"]

    @cache
    def kind_of(sense: str) -> str:
        found = {KIND_OF_ROOT.get(sense, "other"), *map(kind_of, parents[sense])}
        # Wine is both a food and a drug.
        return next((kind for kind in KIND_OF_ROOT.values() if kind in found), "other")

    kinds = defaultdict(list)
    for part in ("noun", "verb", "adj"):
        for word, _, count, *fields in records(wordnet / f"index.{part}"):
            if re.fullmatch("[a-z]{3,}(_[a-z]{3,})?", word):
                for sense in fields[-int(count) :]:
                    kinds[word].append(kind_of(sense) if part == "noun" else "other")
    return kinds


def least_chance(kind: str, senses: list[str]) -> float:
    if kind not in senses:
        return LEAST_IF_NONE
    if set(senses) == {kind}:
        return LEAST_IF_ALL
    return LEAST_IF_FIRST if senses[0] == kind else LEAST_IF_ANY


def chances_of_kinds(words: list[str], labelled: dict[str, str]) -> list[dict[str, float]]:
    def vectors(chosen: list[str]) -> np.ndarray:
        return np.array([table.vector_of([word]) for word in chosen], np.float32)

    known = list(filter(table.is_known, words))
    random = np.random.default_rng(0).choice(known, RANDOM_WORDS, replace=False).tolist()
    model = LogisticRegression(C=20, max_iter=2000).fit(
        vectors([*labelled, *random]),
        [*labelled.values(), *["other"] * RANDOM_WORDS],
        sample_weight=[1.0] * len(labelled) + [RANDOM_WORD_WEIGHT] * RANDOM_WORDS,
    )
    rows = model.predict_proba(vectors(words))
    return [dict(zip(model.classes_.tolist(), row, strict=True)) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder with data.noun and index.noun")
    senses = kinds_of_senses(parser.parse_args().wordnet)
    groups = read_groups("word_kinds.txt")
    labelled = {word: kind for kind, words in groups.items() for word in words}
    found = {}
    for word, chances in zip(senses, chances_of_kinds(list(senses), labelled), strict=True):
        # A phrase has no vector, so its chances are low, and it counts only if its senses agree.
        for kind in sorted(set(chances) - {"other"}, key=chances.get):
            if chances[kind] >= least_chance(kind, senses[word]):
                found[word] = kind
    found.update(labelled)
    lines = []
    for kind in groups:
        words = sorted(word for word in found if found[word] == kind)
        if kind != "other":
            lines.append(f"{kind}: {' '.join(words)}\n")
            print(f"{kind}: {len(words)} words")
    Path(table.KINDS_PATH).write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
