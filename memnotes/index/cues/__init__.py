"""Matches by meaning without a model, with a table of word vectors, and small classifiers on it."""
