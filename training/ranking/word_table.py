"""Write memnotes/text/vocabulary.tsv: the common words of each language.

    pip install wordfreq stopwordsiso
    python training/ranking/word_table.py

Reading either library takes longer than a whole `memnotes context`, so the part that recall needs
is copied into one small file. Raise `catalog.VERSION` after a change: the table decides which
language a passage is indexed in.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log10
from pathlib import Path

import stopwordsiso
import wordfreq

from memnotes.text import languages, words
from memnotes.text.english import STOP_WORDS

CREDIT = """\
# Made by training/ranking/word_table.py. Columns: language, group, words.
# Frequencies: wordfreq 3.1 by Robyn Speer (https://github.com/rspeer/wordfreq), which draws on
# Wikipedia, Google Books Ngrams, the Leeds Internet Corpus, ParaCrawl, OpenSubtitles and the freely
# available SUBTLEX lists of Marc Brysbaert et al. Stop words: Stopwords ISO (MIT).
# Like wordfreq's data, this file is under CC BY-SA 4.0:
# https://creativecommons.org/licenses/by-sa/4.0/
"""
# The commonest words of a language are grammar, and so are its stop words down to a lower rank.
GRAMMAR_RANK, GRAMMAR_RANK_OF_STOP_WORD, EVERYDAY_RANK = 40, 200, 500
# Chinese and Japanese are matched by characters, which many more words share.
UNSPACED_EVERYDAY_RANK = 1000
# English stems are listed down to this Zipf frequency: 3.5 is about three in a million words.
RAREST_ENGLISH, ZIPF_STEP = 3.5, 0.25
# wordfreq's codes, where they differ from those of the stemmers and the stop words.
RENAMED = {"nb": "no", "sh": "sr", "fil": "tl"}
MERGED = {"hr": "sr"}
HIRAGANA = "".join(map(chr, range(0x3041, 0x30A0)))


def plain(listed: Iterable[str]) -> set[str]:
    folded = (words.fold(word).casefold() for word in listed)
    return {word for word in folded if languages.words_in(word) == [word]}


def commonest(code: str) -> list[str]:
    """Rank a language's words, without the English ones that its sources quote."""
    english = wordfreq.get_frequency_dict("en", "small")
    own = wordfreq.get_frequency_dict(code, "small")
    stop_words = stopwordsiso.stopwords(RENAMED.get(code, code))
    if code in ("ja", "zh"):
        # The lists count Japanese words with their endings, which recall sets aside as grammar.
        ranked = wordfreq.top_n_list(code, UNSPACED_EVERYDAY_RANK, "small")
        return [word.strip(HIRAGANA) or word for word in ranked]
    ranked = wordfreq.top_n_list(code, EVERYDAY_RANK, "small")
    return [word for word in ranked if word in stop_words or english.get(word, 0) < 3 * own[word]]


def foreign_rows() -> Iterator[tuple[str, str, set[str]]]:
    codes = set(wordfreq.available_languages("small")) - {"en"}
    ranked = {RENAMED.get(code, code): commonest(code) for code in codes}
    listed: dict[str, set[str]] = defaultdict(set)
    for code in stopwordsiso.langs():
        listed[MERGED.get(code, code)] |= plain(stopwordsiso.stopwords(code))
    for code in sorted({*ranked, *languages.STEMMED, "th"}):
        stop_words, common = listed[code], ranked.get(code, [])
        grammar = plain(common[:GRAMMAR_RANK])
        grammar |= stop_words & plain(common[:GRAMMAR_RANK_OF_STOP_WORD])
        yield code, languages.GRAMMAR, grammar
        yield code, languages.STOP, stop_words - grammar
        yield code, languages.EVERYDAY, plain(common) - stop_words - grammar


def english_rows(foreign: set[str]) -> Iterator[tuple[str, str, set[str]]]:
    yield "en", languages.UNIQUE, set(STOP_WORDS) - foreign
    yield "en", languages.EVERYDAY, plain(wordfreq.top_n_list("en", EVERYDAY_RANK)) | STOP_WORDS
    frequencies: Counter[str] = Counter()
    for word, frequency in wordfreq.get_frequency_dict("en", "small").items():
        if word.isascii() and word.isalpha():
            frequencies[words.stem(word)] += frequency
    by_zipf: dict[float, set[str]] = defaultdict(set)
    for stem, frequency in frequencies.items():
        by_zipf[round((log10(frequency) + 9) / ZIPF_STEP) * ZIPF_STEP].add(stem)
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
