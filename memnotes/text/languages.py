"""Which language a text is in, and the stems of its words in that language.

Many languages share the Latin alphabet, so one word alone does not tell which stemmer it needs.
A passage is therefore indexed with the stems of the language that its common words show, and a
query is looked up in every language that the vault holds. A change here needs a new
`catalog.VERSION`.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from memnotes.text import words
from memnotes.text.english import STOP_WORDS

TABLE = os.path.join(os.path.dirname(__file__), "vocabulary.tsv")
# The table's groups of words. UNIQUE holds the stop words that no other language has.
GRAMMAR, STOP, EVERYDAY, UNIQUE = "grammar", "stop", "everyday", "unique"
ENGLISH_STEMS = "en-stems"
# The index term that marks a passage as written in a language is this sign and the language's code.
LANGUAGE_MARK = "="

# The Snowball languages that are written in the Latin alphabet. `words.stem` knows the others.
_LATIN = "ca cs da de eo es et eu fi fr ga hu id it lt nl no pl pt ro sr st sv tr"
_LATIN_STEMMED = frozenset(_LATIN.split())
_LEAST_ENGLISH_SHARE, _LEAST_FOREIGN_SHARE = 0.06, 0.2
_MOST_LANGUAGES = 4
# On the Zipf scale, 6 is once in a thousand words and 3 is once in a million.
_PLAINLY_ENGLISH_ZIPF, UNLISTED_ZIPF = 4.0, 3.25


def languages_of(text: str) -> list[str]:
    """Return the codes of the languages that fit the text best, or none if it reads as English."""
    split = text.lower().split()
    if len(group("en", UNIQUE).intersection(split)) > _LEAST_ENGLISH_SHARE * len(split):
        return []
    said = {word for word in words_in(words.fold(text).casefold()) if len(word) > 1}
    english = {word for word in said if english_zipf(words.stem(word)) >= _PLAINLY_ENGLISH_ZIPF}
    english |= said & STOP_WORDS
    if english == said:
        return []
    counts = {code: len(said & listed) for code, listed in _foreign_words().items()}
    most = max(counts.values())
    if most < _LEAST_FOREIGN_SHARE * len(said) or most < len(english):
        return []
    if most == len(english) and said & STOP_WORDS:
        return []
    tied = [code for code, count in counts.items() if count == most]
    tied.sort(key=lambda code: -len(said & group(code, GRAMMAR)))
    return tied[:_MOST_LANGUAGES]


def index_terms(text: str) -> list[str]:
    """Return what a passage is indexed by besides `words.terms`. English text needs nothing."""
    codes = [code for code in languages_of(text) if code in _LATIN_STEMMED]
    if not codes:
        return []
    stems = [stem for word in words_in(text) for stem in stem_terms(word, codes)]
    return [LANGUAGE_MARK + code for code in codes] + stems


def stem_terms(word: str, codes: Iterable[str]) -> list[str]:
    """Return the index terms of a word's stem in each of the languages."""
    return [_stem_term(word.lower(), code) for code in codes]


def is_form_of_stop_word(word: str, code: str) -> bool:
    """Tell whether a word shares its stem with a stop word, as "puedes" does with "puede"."""
    return words.snowball(word.casefold(), code) in _stop_word_stems(code)


def words_in(text: str) -> list[str]:
    """Return the runs of letters in a text, with their accents, which the stemmers need."""
    if text.isascii():
        return re.findall(r"[A-Za-z]+", text)
    composed = unicodedata.normalize("NFC", text)
    return re.findall(r"(?:[^\W\d_]|[\u0900-\u0963\u0970-\u0e7f])+", composed)


def is_english(term: str) -> bool:
    """Tell whether a term is the stem of a fairly common English word."""
    return english_zipf(term) > UNLISTED_ZIPF


@lru_cache(maxsize=100_000)
def english_zipf(term: str) -> float:
    """Return how common a stem is in English, on the Zipf scale."""
    key = f" {term} ".encode(errors="replace")
    for zipf, listed in table()[ENGLISH_STEMS].items():
        if key in listed:
            return float(zipf)
    return UNLISTED_ZIPF


@cache
def group(code: str, name: str) -> frozenset[str]:
    """Return one group of a language's common words, in lower case and without accents."""
    return frozenset(table().get(code, {}).get(name, b"").decode().split())


@cache
def table() -> dict[str, dict[str, bytes]]:
    """Read the table by language and group. Words are left undecoded, as few are ever needed."""
    rows: dict[str, dict[str, bytes]] = {}
    with open(TABLE, "rb") as file:
        for line in file:
            if not line.startswith(b"#"):
                code, name, listed = line.split(b"\t")
                rows.setdefault(code.decode(), {})[name.decode()] = b" %s " % listed.strip()
    return rows


@cache
def _foreign_words() -> dict[str, frozenset[str]]:
    return {
        code: frozenset(b"".join(groups.values()).decode().split())
        for code, groups in table().items()
        if code not in ("en", ENGLISH_STEMS)
    }


@cache
def _stop_word_stems(code: str) -> frozenset[str]:
    stop_words = group(code, GRAMMAR) | group(code, STOP)
    return frozenset(words.snowball(word, code) for word in stop_words)


@lru_cache(maxsize=100_000)
def _stem_term(word: str, code: str) -> str:
    return f"~{code}:{words.fold(words.snowball(word[: words.LONGEST_TERM], code))}"
