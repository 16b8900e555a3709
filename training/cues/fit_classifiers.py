"""Fits the classifiers in memnotes/index/cues/ to the examples in this folder.

    python training/cues/fit_classifiers.py

It needs scikit-learn and a few seconds. benchmarks/personal.py measures the result.
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from examples import read_examples
from sklearn.linear_model import LogisticRegression

from memnotes.index.cues.classifier import SCALE, Reading, path_of

# A word or a pair of words gets a weight of its own if this many examples have it.
LEAST_EXAMPLES = 3
# Words count for less than the vector, which carries over better to new wording.
WORD_SIZE, KIND_SIZE = 0.2, 0.25
INVERSE_PENALTY = 10


def feature_size(feature: str) -> float:
    if feature == "<any>":
        return 1.0
    return KIND_SIZE if "<" in feature else WORD_SIZE


def write_classifier(name: str, examples: list[tuple[str, str]]) -> None:
    readings = [Reading(text) for text, _ in examples]
    counts = Counter(feature for reading in readings for feature in reading.features)
    features = sorted(feature for feature, count in counts.items() if count >= LEAST_EXAMPLES)
    sizes = np.array(list(map(feature_size, features)))
    present = np.array([[feature in each.features for feature in features] for each in readings])
    inputs = np.hstack([present * sizes, [reading.vector for reading in readings]])
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=2000)
    model.fit(inputs, [label for _, label in examples])

    weights = model.coef_.T * SCALE
    by_feature = np.rint(weights[: len(features)] * sizes[:, None]).astype(int).tolist()
    by_label = np.rint(weights[len(features) :].T).astype(int).tolist()
    fitted = {
        "directions": dict(zip(model.classes_.tolist(), by_label, strict=True)),
        "features": dict(zip(features, by_feature, strict=True)),
    }
    Path(path_of(name)).write_text(json.dumps(fitted, separators=(",", ":")) + "\n", "utf-8")
    print(f"{name}: {len(examples)} examples, {len(by_label)} labels")


def main() -> None:
    requests = read_examples("requests.txt")
    statements = read_examples("statements.txt")
    write_classifier("requests", [(text, labels[0]) for text, labels in requests])
    write_classifier("topics", [(text, labels[0]) for text, labels in statements])
    write_classifier("limits", [(text, [*labels, "none"][1]) for text, labels in statements])


if __name__ == "__main__":
    main()
