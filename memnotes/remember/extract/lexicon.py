"""English words as the classifiers see them: a plain spelling, a class and a vector for each.

The classes and vectors let a classifier treat a word that was never in its training text like the
similar words that were.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from operator import mul
from typing import NamedTuple

from memnotes.remember.extract.tables import Features, table
from memnotes.text.english import IRREGULAR, STOP_WORDS

WORD = re.compile(r"[^\W_]+(?:[-'./_][^\W_]+)*[+#]*|_{2,}")
_CONTRACTION = re.compile(r"(.+?)(n't|'m|'re|'ve|'ll|'d|'s)")
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_SPELLED_OUT = {
    "im": "i am",
    "ive": "i have",
    "dont": "do not",
    "doesnt": "does not",
    "didnt": "did not",
    "isnt": "is not",
    "cant": "can not",
    "can't": "can not",
    "cannot": "can not",
    "wont": "will not",
    "won't": "will not",
    "whats": "what 's",
    "thats": "that 's",
    "lets": "let 's",
    "anymore": "any more",
    "u": "you",
    "ur": "your",
    "pls": "please",
}
_CLASS_COLUMNS = 2
_ALIKE = 0.3
# The table of words is in order of frequency.
_COMMON_WORDS = 6000


class Word(NamedTuple):
    """A word's narrow and broad class, and its vector, which is empty if the word is unknown."""

    narrow: str
    broad: str
    vector: Sequence[float] = ()


def plain_words(lowered: str) -> list[str]:
    """Split lower-case text into words, with contractions spelled out."""
    return [word for token in WORD.findall(lowered) for word in _spell_out(token)]


@lru_cache(maxsize=20_000)
def _spell_out(token: str) -> Sequence[str]:
    if token in _SPELLED_OUT:
        return _SPELLED_OUT[token].split()
    if contraction := _CONTRACTION.fullmatch(token):
        stem, ending = contraction.groups()
        return stem, _ENDINGS.get(ending, ending)
    return ("__",) if token.startswith("_") else (token,)


@lru_cache(maxsize=20_000)
def look_up(word: str) -> Word:
    """Describe a word. A function word is a class of its own, and an unknown word goes by shape."""
    if word in STOP_WORDS or word in ("'s", "__"):
        return Word(word, word)
    if word[0].isdigit():
        return Word("<number>", "<number>")
    words = table("words")
    for form in (word, word.removesuffix("s"), word.rpartition("-")[2]):
        if row := words.row(form):
            vector = [value * words.scale for value in row[_CLASS_COLUMNS:]]
            return Word(f"<n{row[0]}>", f"<b{row[1]}>", vector)
    if not word.isalpha():
        return Word("<code>", "<code>")
    ending = next((ending for ending in ("ing", "ed", "ly") if word.endswith(ending)), "")
    return Word(f"<unknown{ending}>", "<unknown>")


def is_word(token: str) -> bool:
    """Tell an English word from a name in code."""
    words = plain_words(token)
    return bool(words) and (words[0] in STOP_WORDS or bool(look_up(words[0]).vector))


def is_past(word: str) -> bool:
    if word in IRREGULAR:
        return not word.endswith("s")
    return word in ("was", "were", "had", "did", "left") or bool(re.search("..[^e]ed$", word))


def is_foreign(lowered: str) -> bool:
    """Tell whether lower-case text is in another language, by its script and function words."""
    words = plain_words(lowered)
    english = sum(word in STOP_WORDS for word in words)
    if english > len(words) / 3:
        return False
    other_script = sum(len(word) for word in words if word[0] > "\u036f")
    if other_script > sum(map(len, words)) / 2:
        return True
    rare = [word for word in words if word.isalpha() and not _is_common(word)]
    if len(rare) <= max(english, len(words) / 3):
        return False
    return not _foreign_function_words().isdisjoint(rare)


def _is_common(word: str) -> bool:
    return word in STOP_WORDS or table("words").position(word) < _COMMON_WORDS


@cache
def _foreign_function_words() -> frozenset[str]:
    from whoosh.lang.stopwords import stoplists

    return frozenset().union(*stoplists.values())


def direction(words: Iterable[str]) -> list[float]:
    """Give the sum of the words' vectors at unit length, or nothing if no word has a vector."""
    vectors = [vector for word in words if (vector := look_up(word).vector)]
    total = [sum(column) for column in zip(*vectors, strict=True)]
    length = math.hypot(*total) or 1.0
    return [value / length for value in total]


def similarity(first: Sequence[float], second: Sequence[float]) -> float:
    """Give the cosine of two unit vectors, or 0 if one is missing."""
    return float(sum(map(mul, first, second)))


def is_like(word: str, examples: Sequence[str], above: float = _ALIKE) -> bool:
    """Tell whether a word is known, and of the same sort as the examples."""
    return similarity(look_up(word).vector, direction(examples)) > above


def vector_features(prefix: str, words: Iterable[str], weight: float) -> Features:
    values = [weight * value for value in direction(words)]
    return dict(zip(_numbered(prefix, len(values)), values, strict=True))


@cache
def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]
