"""Fits the classifiers in memnotes/index/cues/ to the examples in this folder.

    python training/cues/fit_classifiers.py

It needs numpy and a few seconds. It prints each classifier's accuracy in cross-validation,
which flatters it a little, as examples that fill the same gap are alike.
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from examples import read_examples

from memnotes.index.cues.classifier import SCALE, Reading, path_of

# A word or a pair of words gets a weight of its own if this many examples have it.
LEAST_EXAMPLES = 3
# Single words count for less than the vector, which carries over better to new wording.
WORD_SIZE = 0.25
PENALTY = 0.05
STEPS = 1500
FOLDS = 5


def fit(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Fit a multinomial logistic regression by gradient descent with momentum."""
    weights = np.zeros((inputs.shape[1], targets.shape[1]))
    velocity = np.zeros_like(weights)
    for _ in range(STEPS):
        odds = np.exp(inputs @ weights)
        errors = odds / odds.sum(axis=1, keepdims=True) - targets
        velocity = 0.95 * velocity - (inputs.T @ errors + PENALTY * weights) / len(inputs)
        weights += 2 * velocity
    return weights


def cross_validated_accuracy(inputs: np.ndarray, targets: np.ndarray) -> float:
    right = 0
    for fold in range(FOLDS):
        held_out = np.arange(len(inputs)) % FOLDS == fold
        weights = fit(inputs[~held_out], targets[~held_out])
        guesses = (inputs[held_out] @ weights).argmax(axis=1)
        right += (guesses == targets[held_out].argmax(axis=1)).sum()
    return right / len(inputs)


def write_classifier(name: str, examples: list[tuple[str, str]]) -> None:
    readings = [Reading(text) for text, _ in examples]
    labels = list(dict.fromkeys(label for _, label in examples))
    counts = Counter(feature for reading in readings for feature in reading.features)
    features = sorted(feature for feature, count in counts.items() if count >= LEAST_EXAMPLES)
    sizes = np.array([1 if feature.startswith("<") else WORD_SIZE for feature in features])
    present = np.array([[feature in each.features for feature in features] for each in readings])
    inputs = np.hstack([present * sizes, [reading.vector for reading in readings]])
    targets = np.array([[label == other for other in labels] for _, label in examples], float)

    weights = fit(inputs, targets) * SCALE
    by_feature = np.rint(weights[: len(features)] * sizes[:, None]).astype(int).tolist()
    by_label = np.rint(weights[len(features) :].T).astype(int).tolist()
    fitted = {
        "directions": dict(zip(labels, by_label, strict=True)),
        "features": dict(zip(features, by_feature, strict=True)),
    }
    Path(path_of(name)).write_text(json.dumps(fitted, separators=(",", ":")) + "\n", "utf-8")
    accuracy = cross_validated_accuracy(inputs, targets)
    print(f"{name}: {len(examples)} examples, {len(labels)} labels, accuracy {accuracy:.2f}")


def main() -> None:
    requests = read_examples("requests.txt")
    statements = read_examples("statements.txt")
    write_classifier("requests", [(text, labels[0]) for text, labels in requests])
    write_classifier("topics", [(text, labels[0]) for text, labels in statements])
    write_classifier("limits", [(text, [*labels, "none"][1]) for text, labels in statements])


if __name__ == "__main__":
    main()
