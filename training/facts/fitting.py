"""Fitting a logistic regression, and writing it as a table that memnotes reads."""

import json
from collections import Counter

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memnotes.remember.extract import claims, lexicon, pairs, tables

SEED = 0
FOLDS = 5


def table_bytes(names, columns, rows, scale):
    """Write whole numbers in the format of `memnotes.remember.extract.tables`."""
    header = json.dumps({"columns": list(columns), "scale": float(scale)})
    lines = header + "\n" + "\t".join(names) + "\n"
    return lines.encode() + np.asarray(rows).astype(np.int8).tobytes()


def fit_table(examples, strength):
    """Fit (features, label) examples. A feature that occurs only once is left out."""
    counts = Counter(name for features, _ in examples for name in features)
    kept = [
        {name: value for name, value in features.items() if counts[name] > 1}
        for features, _ in examples
    ]
    vectorizer = DictVectorizer()
    model = LogisticRegression(C=strength, solver="newton-cg", fit_intercept=False, tol=5e-5)
    model.fit(vectorizer.fit_transform(kept), [label for _, label in examples])
    weights = model.coef_.T
    if len(model.classes_) == 2:
        weights = np.hstack([-weights / 2, weights / 2])
    scale = np.abs(weights).max() / 127
    rows = np.round(weights / scale)
    used = rows.any(axis=1)
    return table_bytes(vectorizer.get_feature_names_out()[used], model.classes_, rows[used], scale)


def install(name, content):
    """Write a file of weights, and make memnotes read it afresh."""
    (tables.FOLDER / name).write_bytes(content)
    for cached in (tables.table, lexicon.look_up, claims.read_claim, pairs.network):
        cached.cache_clear()
