"""Turning text in any script into index terms. A change here needs a new `catalog.VERSION`."""

from __future__ import annotations

import re
import threading
import unicodedata
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import chain

from memnotes.text.english import IRREGULAR, STOP_WORDS

try:
    import Stemmer

    STEMMER = f"PyStemmer {Stemmer.version()}"
except ImportError:  # It has no wheels for the newest Python.
    STEMMER = "Whoosh"
    with warnings.catch_warnings(action="ignore"):
        import whoosh.lang

LONGEST_TERM = 80
# Scripts written without spaces, and Korean, whose particles attach to the word.
UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    r"\u3400-\u9fff\uac00-\ud7a3"
)
# Outside the Latin alphabet, a word's script is enough to choose its Snowball stemmer.
SCRIPT_LANGUAGES = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "TAMIL": "ta",
}
# Indic vowel signs are not `\w`.
_LETTER = r"[\w\u0900-\u0963\u0966-\u0dff]"
_ASCII_TOKEN = re.compile(r"\w+(?:[-./@:']\w+)*(?:\+\+|#(?!\w))?", re.ASCII)
_TOKEN = rf"{_LETTER}+(?:[-./@:']{_LETTER}+)*(?:\+\+|#(?!\w))?"
# The Cyrillic short i keeps its breve: it is a letter of its own, and the stemmer needs it.
_ACCENTS = (
    r"[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200c\u200d\ufe0f]"
    r"|(?<![иИ])\u0306"
)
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
    """Return every term that the text is found by, in order."""
    return list(chain.from_iterable(map(token_terms, tokens(text))))


def tokens(text: str) -> list[str]:
    """Split text into words, identifiers, paths and runs of unspaced script, without accents."""
    text = fold(text)
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    # Big character classes are slow to compile, so English text is spared them.
    if re.search(r"[^\x00-\u08ff\u2000-\u2bff\U0001f000-\U0001faff]", text):
        text = re.sub(f"[{UNSPACED}]+", r" \g<0> ", text)
        return re.findall(f"[{UNSPACED}]+|{_TOKEN}", text)
    return re.findall(_ASCII_TOKEN.pattern, text)


def fold(text: str) -> str:
    """Remove accents and unify Unicode forms. The case is kept."""
    if text.isascii():
        return text
    plain = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain).translate(_PLAIN_LETTERS)


def is_unspaced(token: str) -> bool:
    return token[0] >= "\u0e00" and bool(re.match(f"[{UNSPACED}]", token))


@lru_cache(maxsize=100_000)
def token_terms(token: str) -> tuple[str, ...]:
    if _is_plain_word(token):
        return word_terms(token)
    return word_terms(token) + extra_terms(token)


def _is_plain_word(token: str) -> bool:
    """Most tokens are plain words, which need no splitting and have no extra terms."""
    return token.isascii() and token.isalpha() and token[1:].islower()


def word_terms(token: str) -> tuple[str, ...]:
    """Return the stems of the words in a token, or for unspaced script its pairs of characters."""
    if _is_plain_word(token):
        word = token.lower()
        return () if word in STOP_WORDS else (stem(word[:LONGEST_TERM]),)
    if is_unspaced(token):
        return tuple(token[i : i + 2] for i in range(max(1, len(token) - 1)))
    if token.lower().endswith("n't"):
        return ()
    parts = re.split(r"[-./@:_']", _CONTRACTION.sub("", token))
    if len(parts) == 1 and token.isupper() and token in ("US", "IT", "WHO"):
        return (token.lower(),)
    words = [word.casefold() for part in parts for word in _split_camel_case(part)]
    return tuple(stem(word[:LONGEST_TERM]) for word in words if word and word not in STOP_WORDS)


def extra_terms(token: str) -> tuple[str, ...]:
    """Return the other terms that find a token, such as a path as a whole or a bare number."""
    if is_unspaced(token):
        return _single_characters(token)
    token = _CONTRACTION.sub("", token)
    whole = token.casefold()
    if number := _NUMBER_WITH_UNIT.fullmatch(whole):
        return (number[1],)
    if len(whole) > LONGEST_TERM or "'" in whole:
        return ()
    if re.search(r"[-./@:_]", whole):
        version = re.findall(r"(?:^v|[-/@:_]v?)(\d+(?:\.\d+)+|(?<=^v)\d.*)", whole)
        file_names = [part for part in whole.split("/") if "." in part]
        return tuple(dict.fromkeys([whole, *version, *file_names]))
    if len(_split_camel_case(token)) > 1:
        return (stem(whole),)
    return ()


def stem(word: str) -> str:
    """Return the stem of a lower-case word. A word in the Latin alphabet is taken for English."""
    if word < "\u0370":
        return snowball(IRREGULAR.get(word, word))
    language = script_language(word)
    return (language and snowball(word, language)) or word


def script_language(word: str) -> str | None:
    """Return the language that a word's alphabet stands for, if it is not the Latin one."""
    return SCRIPT_LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0])


def snowball(word: str, language: str = "en") -> str:
    """Strip a word's endings with the Snowball stemmer of a language, given by its code."""
    # A PyStemmer object must not be shared between threads.
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, _new_stemmer(language))
    return str(getattr(_stemmers, language)(word))


def _new_stemmer(language: str) -> Callable[[str], object]:
    """Make a language's stemmer, or one that changes nothing if the library has none."""
    stemmer: Callable[[str], object] = str
    if STEMMER != "Whoosh":
        with suppress(KeyError):
            stemmer = Stemmer.Stemmer(language, 0).stemWord
    elif whoosh.lang.has_stemmer(language):
        stemmer = whoosh.lang.stemmer_for_language(language)
    return stemmer


def _single_characters(run: str) -> tuple[str, ...]:
    """Return the characters of an unspaced run that can be words by themselves."""
    if len(run) == 1 or run[0] < "\u3000":
        return ()
    is_korean = run[0] >= "\uac00"
    if is_korean:
        return (run[0],)
    return tuple(character for character in run if character >= "\u3400")


def _split_camel_case(part: str) -> list[str]:
    if part[1:].islower() or not (part.isascii() and part.isalnum()):
        return [part]
    if re.search("[a-z][A-Z]|[A-Z]{2}[a-z]{2}", part):
        return _CAMEL_PART.findall(part)
    return [part]
