"""The table of English words, with a vector and two classes for each.

It is a reduced copy of the word embeddings of sentence-transformers/all-MiniLM-L6-v2 (Apache 2.0).
"""

from pathlib import Path

import numpy as np
from fitting import SEED, table_bytes
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 64
NARROW_CLASSES, BROAD_CLASSES = 250, 40
# The axes and classes are fitted to the commonest words, as the rest are mostly names.
COMMONEST = 11_000


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def fit_words():
    pieces = Path(hf_hub_download(MODEL, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    numbers = [n for n, piece in enumerate(pieces) if piece.isascii() and piece.isalpha()]
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    vectors = weights["embeddings.word_embeddings.weight"][numbers]
    vectors = unit(vectors - vectors.mean(axis=0))
    vectors = unit(PCA(DIMENSIONS, random_state=SEED).fit(vectors[:COMMONEST]).transform(vectors))
    classes = [
        KMeans(count, n_init=3, random_state=SEED).fit(vectors[:COMMONEST]).predict(vectors) - 128
        for count in (NARROW_CLASSES, BROAD_CLASSES)
    ]
    scale = np.abs(vectors).max() / 127
    rows = np.column_stack([*classes, np.round(vectors / scale)])
    columns = ["narrow", "broad", *map(str, range(DIMENSIONS))]
    return table_bytes([pieces[number] for number in numbers], columns, rows, scale)
