"""Fitting a logistic regression, and writing it as a table that memnotes reads."""

import json

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memnotes.remember.extract import claims, lexicon, network, tables

SEED = 0
FOLDS = 5


def table_bytes(names, columns, rows, scale):
    """Write whole numbers in the format of `memnotes.remember.extract.tables`."""
    header = json.dumps({"columns": list(columns), "scale": float(scale)})
    lines = header + "\n" + "\t".join(names) + "\n"
    return lines.encode() + np.asarray(rows).astype(np.int8).tobytes()


def fit_table(examples, strength, against=None, importance=None):
    """Fit (features, label) examples. A feature that occurs only once is left out.

    With `against`, a feature is held back less the better it tells that label from the others.
    `importance` gives a weight for each example.
    """
    vectorizer = DictVectorizer(dtype=np.float32)
    matrix = vectorizer.fit_transform(features for features, _ in examples)
    labels = np.array([label for _, label in examples])
    repeated = matrix.getnnz(axis=0) > 1
    matrix, names = matrix[:, repeated], vectorizer.get_feature_names_out()[repeated]
    freedom = np.ones(len(names), np.float32)
    if against:
        inside = 1 + matrix[labels == against].getnnz(axis=0)
        outside = 1 + matrix[labels != against].getnnz(axis=0)
        ratio = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        is_dense = matrix.getnnz(axis=0) > len(labels) / 3
        freedom[~is_dense] = 0.5 + 0.6 * np.abs(ratio[~is_dense])
    model = LogisticRegression(C=strength, solver="newton-cg", fit_intercept=False, tol=1e-4)
    model.fit(matrix.multiply(freedom).tocsr(), labels, sample_weight=importance)
    weights = model.coef_.T * freedom[:, None]
    if len(model.classes_) == 2:
        weights = np.hstack([-weights / 2, weights / 2])
    scale = np.abs(weights).max() / 127
    rows = np.round(weights / scale)
    used = np.abs(rows).max(axis=1) > 1
    return table_bytes(names[used], model.classes_, rows[used], scale)


def install(name, content):
    """Write a file of weights, and make memnotes read it afresh."""
    (tables.FOLDER / name).write_bytes(content)
    for cached in (tables.table, lexicon.look_up, claims.read_claim, network.load):
        cached.cache_clear()
