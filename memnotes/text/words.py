"""Text to index terms, in any script. Changing the result of anything here needs a new `catalog.VERSION`."""

from __future__ import annotations

import re
import threading
import unicodedata
import warnings
from functools import lru_cache
from itertools import chain

from memnotes.text.english import IRREGULAR, STOP_WORDS

try:
    import Stemmer

    STEMMER = f"PyStemmer {Stemmer.version()}"
except ImportError:  # It has no wheels for the newest Python.
    STEMMER = "Whoosh"
    with warnings.catch_warnings(action="ignore"):
        from whoosh.lang import porter2

_LONGEST_TERM = 80
# Scripts written without spaces, and Korean, whose particles attach to the word.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# Indic vowel signs are not `\w`.
_LETTER = r"[\w\u0900-\u0963\u0966-\u0dff]"
_ASCII_TOKEN = re.compile(r"\w+(?:[-./@:']\w+)*(?:\+\+|#(?!\w))?", re.ASCII)
_TOKEN = rf"{_LETTER}+(?:[-./@:']{_LETTER}+)*(?:\+\+|#(?!\w))?"
_ACCENTS = r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200c\u200d\ufe0f]"
_PLAIN_LETTERS = str.maketrans(
    {
        "ø": "o",
        "Ø": "O",
        "ł": "l",
        "Ł": "L",
        "đ": "d",
        "Đ": "D",
        "ı": "i",
        "æ": "ae",
        "Æ": "Ae",
        "œ": "oe",
        "’": "'",
    }
)
_CAMEL_PART = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
_NUMBER_WITH_UNIT = re.compile(r"(\d+)([a-z]{1,4})")
_CONTRACTION = re.compile(r"'(?:s|m|d|re|ve|ll)$", re.IGNORECASE)
_stemmers = threading.local()


def terms(text: str) -> list[str]:
    """Every term that the text is found by, in order."""
    return list(chain.from_iterable(map(token_terms, tokens(text))))


def tokens(text: str) -> list[str]:
    """Words, identifiers, paths and runs of unspaced script, with their case but without their accents."""
    if text.isascii() or (text := fold(text)).isascii():
        return _ASCII_TOKEN.findall(text)
    # Big character classes are slow to compile, so English text is spared them.
    if re.search(r"[^\x00-\u08ff\u2000-\u2bff\U0001f000-\U0001faff]", text):
        text = re.sub(f"[{_UNSPACED}]+", r" \g<0> ", text)
        return re.findall(f"[{_UNSPACED}]+|{_TOKEN}", text)
    return re.findall(_ASCII_TOKEN.pattern, text)


def fold(text: str) -> str:
    """Accents and Unicode forms folded; case is kept."""
    if text.isascii():
        return text
    plain = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain).translate(_PLAIN_LETTERS)


def is_unspaced(token: str) -> bool:
    return token[0] >= "\u0e00" and bool(re.match(f"[{_UNSPACED}]", token))


@lru_cache(maxsize=100_000)
def token_terms(token: str) -> tuple[str, ...]:
    return word_terms(token) + extra_terms(token)


def word_terms(token: str) -> tuple[str, ...]:
    """The words that a token is made of: what a passage must hold to be about it."""
    if is_unspaced(token):
        return tuple(token[i : i + 2] for i in range(max(1, len(token) - 1)))
    if token.lower().endswith("n't"):
        return ()
    parts = re.split(r"[-./@:_']", _CONTRACTION.sub("", token))
    if len(parts) == 1 and token.isupper() and token in ("US", "IT", "WHO"):
        return (token.lower(),)
    words = [word.casefold() for part in parts for word in _split_camel_case(part)]
    return tuple(stem(word[:_LONGEST_TERM]) for word in words if word and word not in STOP_WORDS)


def extra_terms(token: str) -> tuple[str, ...]:
    """Other ways to find a token: an identifier or path as a whole, a number without its unit, single characters."""
    if is_unspaced(token):
        if len(token) == 1 or token[0] < "\u3000":
            return ()
        return (
            (token[0],)
            if token[0] >= "\uac00"
            else tuple(char for char in token if char >= "\u3400")
        )
    token = _CONTRACTION.sub("", token)
    whole = token.casefold()
    if number := _NUMBER_WITH_UNIT.fullmatch(whole):
        return (number[1],)
    if len(whole) > _LONGEST_TERM or "'" in whole:
        return ()
    if re.search(r"[-./@:_]", whole):
        version = [whole[1:]] if re.match(r"v\d", whole) else []
        return tuple(
            dict.fromkeys([whole, *version, *(part for part in whole.split("/") if "." in part)])
        )
    return (stem(whole),) if len(_split_camel_case(token)) > 1 else ()


def _split_camel_case(part: str) -> list[str]:
    if (
        part.isascii()
        and part.isalnum()
        and not part[1:].islower()
        and not part.isupper()
        and not part.isdigit()
    ):
        return (
            _CAMEL_PART.findall(part) if re.search("[a-z][A-Z]|[A-Z]{2}[a-z]{2}", part) else [part]
        )
    return [part]


def stem(word: str) -> str:
    return snowball(IRREGULAR.get(word, word))


def snowball(word: str) -> str:
    if not hasattr(_stemmers, "english"):
        # A PyStemmer object must not be shared between threads.
        is_native = STEMMER != "Whoosh"
        _stemmers.english = Stemmer.Stemmer("english", 0).stemWord if is_native else porter2.stem
    return str(_stemmers.english(word))
