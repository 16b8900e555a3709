"""The terms and key phrases of text in any script."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from memnotes.remember.summarise.filler import FILLER
from memnotes.text.periods import MONTHS, WEEKDAYS

_MOST_PHRASES = 6
_FEWEST_PHRASES = 3
_TIMES = frozenset(WEEKDAYS + MONTHS)
_UNSPACED = r"\u30a1-\u30ff\u3400-\u9fff"
_KANA = r"\u3041-\u309f"
# Indic and Thai vowel signs are not word characters to `re`.
_LETTER = rf"[^\W_{_UNSPACED}{_KANA}]|[\u0900-\u0963\u0970-\u0e4e]"
_WORD = re.compile(rf"(?:{_LETTER})+(?:['’.-](?:{_LETTER})+)*")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:['.-][a-z0-9]+)*")
_NAME = re.compile(r" (?<=[a-z] )([A-Z]\w+)")
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]{{2,}}")
_CHINESE_PARTICLES = re.compile("[的了是我你他她们在和吗呢吧想要请很也都就这那个]")


def terms(text: str) -> frozenset[str]:
    """Give the distinct words that carry meaning. A script without spaces gives pairs of signs."""
    lowered = text.lower()
    if lowered.isascii():
        return frozenset(filter(_is_term, set(_ASCII_WORD.findall(lowered)) - FILLER))
    words = filter(_is_term, set(_WORD.findall(lowered)) - FILLER)
    return frozenset([*words, *(pair for run in _runs(text) for pair in _pairs(run))])


def _is_term(word: str) -> bool:
    shortest = 2 if word > "\u0900" else 3  # The scripts of Asia need fewer signs for a word.
    return len(word) >= shortest and "'" not in word and "’" not in word and not word[0].isdigit()


def key_phrases(sentences: Sequence[str], counts: Counter[str]) -> tuple[str, ...]:
    """Give the commonest terms, each with the neighbour that it usually comes with."""
    text = "\n".join(sentences)
    lowered = text.lower()
    taken: set[str] = set()
    phrases: list[str] = []
    names = {name.lower() for name in _NAME.findall(text)}
    weights = {term: count + 0.5 if term in names else count for term, count in counts.items()}
    ranked = sorted(weights, key=lambda term: (-weights[term], -min(len(term), 8), term))
    for term in ranked[:40]:
        if len(phrases) >= (_MOST_PHRASES if weights[term] > 1 else _FEWEST_PHRASES):
            break
        if term in taken or term in _TIMES:
            continue
        phrase = _usual_phrase(term, lowered, counts)
        if taken.isdisjoint(terms(phrase)):
            for part in terms(phrase):
                taken |= {part, part + "s", part.removesuffix("s")}
            phrases.append(_as_written(phrase, text, lowered))
    return tuple(dict.fromkeys(phrases))


def _usual_phrase(term: str, lowered: str, counts: Counter[str]) -> str:
    """Give the two-word phrase in which a term stands at least a third of the time, or the term."""
    around: Counter[str] = Counter()
    start, seen = lowered.find(term), 0
    while start >= 0 and seen < 20:
        end = start + len(term)
        before, after = lowered[max(0, start - 30) : start], lowered[end : end + 30]
        around.update(_phrases_with(before, term, after, counts))
        start, seen = lowered.find(term, end), seen + 1
    phrase, count = around.most_common(1)[0] if around else (term, 0)
    return phrase if count >= min(2, seen) and 3 * count >= seen else term


def _phrases_with(before: str, term: str, after: str, counts: Counter[str]) -> Iterator[str]:
    """Give the phrases that a term forms with the terms on each side of it."""
    if _UNSPACED_RUN.match(term):
        runs = [run for run in _runs(before + term + after) if term in run and len(run) <= 8]
        yield from runs[:1]
        return
    if before.endswith(" ") and not after[:1].isalnum():
        word = before[:-1].rpartition(" ")[2]
        if word in counts:
            yield f"{word} {term}"
    if after.startswith(" ") and not before[-1:].isalnum():
        word = after[1:].partition(" ")[0].partition("\n")[0].rstrip(".,;:!?)")
        if word in counts:
            yield f"{term} {word}"


def _as_written(phrase: str, text: str, lowered: str) -> str:
    """Give a phrase its capitals, unless the text has it in lower case somewhere."""
    start = lowered.find(phrase)
    if phrase in text or start < 0 or len(text) != len(lowered):
        return phrase
    return text[start : start + len(phrase)]


def _runs(text: str) -> list[str]:
    return _UNSPACED_RUN.findall(_CHINESE_PARTICLES.sub(" ", text))


def _pairs(run: str) -> Iterator[str]:
    return (run[n : n + 2] for n in range(len(run) - 1))
