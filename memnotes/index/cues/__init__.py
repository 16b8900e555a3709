"""Matching by meaning without a model: a table of word vectors, and small classifiers on it."""
