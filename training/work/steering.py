"""Fit the weights that tell a steering prompt from one that stands alone.

    python training/work/steering.py

The examples beside this script are invented and model-labelled. It prints the share of each kind
that is taken for steering in five-fold cross-validation, and writes memnotes/recall/steering.json.
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from fitting import logistic

from memnotes.recall import steering

HERE = Path(__file__).parent
FOLDS = 5
PENALTY = 2.0


def fit(examples):
    counts = Counter(word for text, _ in examples for word in set(steering.words_of(text)))
    steers = {word for text, label in examples if label for word in steering.words_of(text)}
    # Rare words and topics must stay unknown, as most of a user's are.
    known = {word for word, count in counts.items() if count >= (2 if word in steers else 5)}
    fewer = {word for word in known if counts[word] >= 4}
    rows = [steering.features(text, words) for words in (known, fewer) for text, _ in examples]
    seen = Counter(feature for row in rows for feature in row)
    names = sorted(name for name, count in seen.items() if count > 2 or name in known)
    matrix = np.array([[name in row for name in names] for row in rows], float)
    weights = logistic(matrix, np.array([label for _, label in examples] * 2, float), PENALTY)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def main():
    examples = [
        (text, name == "steering")
        for name in ("steering", "standalone")
        for text in (HERE / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    ]
    taken = {True: [], False: []}
    for fold in range(FOLDS):
        weights = fit([example for n, example in enumerate(examples) if n % FOLDS != fold])
        for text, label in examples[fold::FOLDS]:
            odds = sum(weights.get(name, 0) for name in steering.features(text, weights))
            taken[label].append(odds > steering.SURE)
    print(f"steering {np.mean(taken[True]):.2f}, standalone {np.mean(taken[False]):.2f}")
    table = json.dumps(fit(examples), ensure_ascii=False, indent=0)
    Path(steering.WEIGHTS_FILE).write_text(table + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
