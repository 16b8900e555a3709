"""A table of English word vectors, read in place. training/cues/make_table.py writes it.

The file holds each word's CRC-32 in rising order, and then each word's row in the same order.
A row is one byte for the word's weight, and two bits for each dimension of its vector.
Beside it, kinds.txt lists the words of a few kinds, such as foods. make_kinds.py writes that.
"""

from __future__ import annotations

import mmap
import os
import re
import struct
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise
from math import hypot

from memnotes.text.words import fold

PATH = os.path.join(os.path.dirname(__file__), "words.bin")
KINDS_PATH = os.path.join(os.path.dirname(__file__), "kinds.txt")
DIMENSIONS = 256
KEY_BYTES = 4
ROW_BYTES = 1 + DIMENSIONS // 4
# The table leaves out a rare word that is another word with one of these endings changed.
_ENDINGS = (
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
    ("ly", ""),
    ("ness", ""),
)
_SHORTEST_BASE = 3
_MIDDLE_LEVEL = 1.5
_BYTES_PER_DIMENSION = 4


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(text).lower())


def base_forms(word: str) -> list[str]:
    """List the words that this one may be an inflection of."""
    return [
        word.removesuffix(ending) + replacement
        for ending, replacement in _ENDINGS
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_BASE
    ]


def key_of(word: str) -> bytes:
    return zlib.crc32(word.encode(errors="replace")).to_bytes(KEY_BYTES, "big")


def is_known(word: str) -> bool:
    return _weighted_vector(word) is not None


def kinds_of(words: list[str]) -> list[str | None]:
    """Give each word's kind, if it has one: food, medicine, illness, body, exercise or code.

    Both words of a phrase such as "heart attack" get the kind of the phrase.
    """
    kinds = list(map(_kind_of, words))
    for place, pair in enumerate(pairwise(words)):
        if kind := _kind_of("_".join(pair)):
            kinds[place : place + 2] = kind, kind
    return kinds


def _kind_of(word: str) -> str | None:
    for form in (word, *base_forms(word)):
        if form in _kinds():
            return _kinds()[form]
    return None


def vector_of(words: Iterable[str]) -> list[float]:
    """Return the weighted sum of the words' vectors at length 1, or zeros if none is known."""
    total_weight, total = 0, 0
    for word in set(words):
        if found := _weighted_vector(word):
            weight, weighted_vector = found
            total_weight += weight
            total += weighted_vector
    packed = total.to_bytes(DIMENSIONS * _BYTES_PER_DIMENSION, "little")
    middle = _MIDDLE_LEVEL * total_weight
    vector = [level - middle for level in struct.unpack(f"<{DIMENSIONS}I", packed)]
    length = hypot(*vector) or 1.0
    return [value / length for value in vector]


@lru_cache(maxsize=10_000)
def _weighted_vector(word: str) -> tuple[int, int] | None:
    """Return a word's weight, and its weighted vector as one long integer.

    Each dimension has 32 bits of that integer, so one addition adds two whole vectors.
    """
    row = _row(word)
    if row is None:
        return None
    weight, *levels = row
    return weight, weight * int.from_bytes(b"".join(map(_four_levels, levels)), "little")


@cache
def _four_levels(byte: int) -> bytes:
    """Unpack the four dimensions in a byte to 32 bits each."""
    return struct.pack("<4I", byte & 3, byte >> 2 & 3, byte >> 4 & 3, byte >> 6)


def _row(word: str) -> bytes | None:
    """Find the row of a word, or else of a word that it is an inflection of."""
    table = _table()
    count = len(table) // (KEY_BYTES + ROW_BYTES)

    def key_at(place: int) -> bytes:
        return table[place * KEY_BYTES : (place + 1) * KEY_BYTES]

    for key in map(key_of, [word, *base_forms(word)]):
        place = bisect_left(range(count), key, key=key_at)
        if place < count and key_at(place) == key:
            start = count * KEY_BYTES + place * ROW_BYTES
            return table[start : start + ROW_BYTES]
    return None


@cache
def _table() -> mmap.mmap:
    with open(PATH, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


@cache
def _kinds() -> dict[str, str]:
    kinds: dict[str, str] = {}
    with open(KINDS_PATH, encoding="utf-8") as file:
        for line in file:
            kind, _, words = line.partition(":")
            kinds.update(dict.fromkeys(words.split(), kind))
    return kinds
