"""Write memnotes/text/vocabulary.tsv: the common words of each language.

    pip install jieba pyspellchecker stopwordsiso
    python training/ranking/word_table.py

Loading these libraries takes longer than a whole `memnotes context`, so the part that recall needs
goes into one small file. Raise `catalog.VERSION` after a change: the table decides which language
a passage is indexed in.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log10
from pathlib import Path

import jieba
import stopwordsiso
from spellchecker import SpellChecker

from memnotes.text import languages, words
from memnotes.text.english import STOP_WORDS

CREDIT = """\
# Made by training/ranking/word_table.py. Columns: language, group, words.
# Its sources and their licence (MIT) are in vocabulary.LICENSE.
"""
# A stop word is pure grammar if it is among the commonest words. With no counts, it must be short.
GRAMMAR_RANK, LONGEST_GRAMMAR_WORD = 150, 3
# Chinese is counted in news and books, where the words of conversation rank lower than in films.
EVERYDAY_RANK, CHINESE_EVERYDAY_RANK = 400, 1500
# English stems are listed down to this Zipf frequency: 3.5 is about three in a million words.
RAREST_ENGLISH, ZIPF_STEP = 3.5, 0.25
# The Serbian stemmer serves Croatian too.
RENAMED = {"hr": "sr"}

Row = tuple[str, str, set[str]]


def plain(listed: Iterable[str]) -> set[str]:
    folded = (words.fold(word).casefold() for word in listed)
    return {word for word in folded if languages.words_in(word) == [word]}


def word_counts(code: str) -> Counter[str]:
    if code == "zh":
        with jieba.get_dict_file() as file:
            rows = [line.decode().split() for line in file]
        return Counter({word: int(count) for word, count, _ in rows})
    if code not in SpellChecker.languages():
        return Counter()
    return Counter(SpellChecker(language=code).word_frequency.dictionary)


def commonest(counts: Counter[str], how_many: int) -> set[str]:
    return plain(word for word, _ in counts.most_common(how_many))


def foreign_rows() -> Iterator[Row]:
    for code in sorted(stopwordsiso.langs() - {"en"}):
        stop_words, counts = plain(stopwordsiso.stopwords(code)), word_counts(code)
        if counts and code != "zh":
            grammar = stop_words & commonest(counts, GRAMMAR_RANK)
        else:
            grammar = {word for word in stop_words if len(word) <= LONGEST_GRAMMAR_WORD}
        name = RENAMED.get(code, code)
        yield name, languages.GRAMMAR, grammar
        yield name, languages.STOP, stop_words - grammar
        rank = CHINESE_EVERYDAY_RANK if code == "zh" else EVERYDAY_RANK
        yield name, languages.EVERYDAY, commonest(counts, rank) - stop_words


def english_rows(foreign: set[str]) -> Iterator[Row]:
    counts = word_counts("en")
    yield "en", languages.UNIQUE, set(STOP_WORDS) - foreign
    stem_counts: Counter[str] = Counter()
    for word, count in counts.items():
        if word.isascii() and word.isalpha():
            stem_counts[words.stem(word)] += count
    total = stem_counts.total()
    by_zipf: dict[float, set[str]] = defaultdict(set)
    for stem, count in stem_counts.items():
        zipf = log10(count / total) + 9
        by_zipf[round(zipf / ZIPF_STEP) * ZIPF_STEP].add(stem)
    for zipf in sorted(by_zipf, reverse=True):
        if zipf >= RAREST_ENGLISH:
            yield languages.ENGLISH_STEMS, str(zipf), by_zipf[zipf]


def main() -> None:
    foreign = list(foreign_rows())
    english = english_rows({word for _, _, listed in foreign for word in listed})
    lines = [
        f"{code}\t{group}\t{' '.join(sorted(listed))}\n"
        for code, group, listed in (*english, *foreign)
        if listed
    ]
    Path(languages.TABLE).write_text(CREDIT + "".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
