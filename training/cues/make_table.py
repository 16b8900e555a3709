"""Makes the table of word vectors, memnotes/index/cues/words.bin, from all-MiniLM-L6-v2.

    python training/cues/make_table.py /usr/share/dict/american-english{,-large}

It needs the semantic extra, two lists of English words (Debian's wamerican and wamerican-large),
and a few minutes. Run fit_classifiers.py afterwards, as the classifiers read this table.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from examples import read_groups

from memnotes.index.cues import table
from memnotes.index.embedding import find_files, load_session, load_tokenizer
from memnotes.text.words import fold

MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_WORDS = 56_000
NEAREST_SUBJECTS = 5
# A word is embedded alone and in this request. How far it moves the request is part of its weight.
CARRIER = "what is a good {} for me"
# The model's vocabulary is in order of frequency. The word of this rank gets half its weight.
HALF_WEIGHT_RANK = 1000
BATCH = 128


class Teacher:
    """The model, run on many short texts at a time."""

    def __init__(self) -> None:
        weights, vocabulary = find_files(MODEL)
        described = json.loads(Path(vocabulary).read_text(encoding="utf-8"))
        self.tokenizer = load_tokenizer(described)
        self.session = load_session(weights)
        pieces = described["model"]["vocab"]
        words = [piece for piece in pieces if re.fullmatch("[a-z]{2,}", piece)]
        self.ranks = {word: rank for rank, word in enumerate(sorted(words, key=pieces.get), 1)}

    def embed(self, texts: list[str]) -> np.ndarray:
        tokens = [list(self.tokenizer.encode(text).ids) for text in texts]
        by_length = defaultdict(list)
        for place, ids in enumerate(tokens):
            by_length[len(ids)].append(place)
        vectors = {}
        for places in by_length.values():
            for start in range(0, len(places), BATCH):
                batch = places[start : start + BATCH]
                ids = np.array([tokens[place] for place in batch])
                inputs = {
                    "input_ids": ids,
                    "attention_mask": np.ones_like(ids),
                    "token_type_ids": np.zeros_like(ids),
                }
                states = self.session.run(None, inputs)[0]
                vectors.update(zip(batch, states.mean(axis=1), strict=True))
        return unit(np.array([vectors[place] for place in range(len(texts))]))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def centred(vectors: np.ndarray) -> np.ndarray:
    return unit(vectors - vectors.mean(axis=0))


def read_words(dictionary: Path) -> set[str]:
    """Read a word list, without its names and possessives."""
    words = fold(dictionary.read_text(encoding="utf-8")).split()
    return {word for word in words if re.fullmatch("[a-z]{2,}", word)}


def new_words(listed: set[str], known: list[str]) -> list[str]:
    """List the words that are neither known nor an inflection of another word."""
    covered = set(known)
    new = []
    for word in sorted(listed - covered, key=lambda word: (len(word), word)):
        if covered.isdisjoint(table.base_forms(word)):
            covered.add(word)
            new.append(word)
    return new


def choose_words(teacher: Teacher, common: set[str], rare: set[str]) -> list[str]:
    """Take the model's words and the common ones, then the rare ones nearest to personal life."""
    listed = read_groups("table_words.txt")
    common = common | set(listed["required"])
    words = [*teacher.ranks, *new_words(common, list(teacher.ranks))]
    others = new_words(rare, words)
    cosines = centred(teacher.embed(others)) @ centred(teacher.embed(listed["subjects"])).T
    nearness = np.sort(cosines, axis=1)[:, -NEAREST_SUBJECTS:].mean(axis=1)
    words += [others[place] for place in np.argsort(-nearness, kind="stable")]
    return words[:MOST_WORDS]


def reduced(vectors: np.ndarray, common: int) -> np.ndarray:
    """Keep the main directions of the first `common` vectors, and even out their sizes a little."""
    _, sizes, directions = np.linalg.svd(vectors[:common], full_matrices=False)
    kept = slice(table.DIMENSIONS)
    projected = vectors @ directions[kept].T / sizes[kept] ** 0.25
    # A rotation gives every dimension the same spread, so that two bits suit them all.
    noise = np.random.default_rng(0).normal(size=(table.DIMENSIONS, table.DIMENSIONS))
    return unit(projected @ np.linalg.qr(noise)[0])


def packed(vectors: np.ndarray) -> np.ndarray:
    """Round each dimension to one of four levels, and put four dimensions in a byte."""
    levels = np.digitize(vectors * table.DIMENSIONS**0.5, [-1, 0, 1])
    return (levels.reshape(len(vectors), -1, 4) @ [1, 4, 16, 64]).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("common", type=Path, help="English words, one a line, all to be included")
    parser.add_argument("rare", type=Path, help="more words, to choose from")
    options = parser.parse_args()
    teacher = Teacher()
    words = choose_words(teacher, read_words(options.common), read_words(options.rare))
    carried = teacher.embed([CARRIER.format(word) for word in words])
    vectors = unit(centred(teacher.embed(words)) + centred(carried))
    pull = 1 - carried @ teacher.embed([CARRIER.format("")])[0]
    ranks = np.array([teacher.ranks.get(word, len(teacher.ranks)) for word in words])
    weights = pull * ranks / (ranks + HALF_WEIGHT_RANK)
    weights = np.clip(np.rint(255 * weights / weights.max()), 1, 255).astype(np.uint8)
    rows = np.column_stack([weights, packed(reduced(vectors, len(teacher.ranks)))])
    # Of two words with the same key, the commoner one is written last and wins.
    by_key = {table.key_of(word): row for word, row in zip(words[::-1], rows[::-1], strict=True)}
    keys = sorted(by_key)
    Path(table.PATH).write_bytes(b"".join([*keys, *(by_key[key].tobytes() for key in keys)]))
    print(f"wrote {len(keys)} words to {table.PATH}")


if __name__ == "__main__":
    main()
