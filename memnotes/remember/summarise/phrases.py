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
    """The distinct words that carry meaning. Scripts without spaces give pairs of characters."""
    lowered = text.lower()
    plain = lowered.isascii()
    words = set((_ASCII_WORD if plain else _WORD).findall(lowered)) - FILLER
    found = [
        w
        for w in words
        if len(w) > 2 - (w > "\u0900") and "'" not in w and "’" not in w and not w[0].isdigit()
    ]
    return frozenset(
        found if plain else found + [pair for run in _runs(text) for pair in _pairs(run)]
    )


def key_phrases(sentences: Sequence[str], counts: Counter[str]) -> tuple[str, ...]:
    """The commonest terms, each with the neighbour that it usually comes with."""
    text = "\n".join(sentences)
    lowered = text.lower()
    taken: set[str] = set()
    phrases: list[str] = []
    names = {name.lower() for name in _NAME.findall(text)}
    weights = {term: count + 0.5 if term in names else count for term, count in counts.items()}
    for term in sorted(weights, key=lambda term: (-weights[term], -min(len(term), 8), term))[:40]:
        if len(phrases) >= (_MOST_PHRASES if weights[term] > 1 else _FEWEST_PHRASES):
            break
        if (
            term not in taken
            and term not in _TIMES
            and taken.isdisjoint(terms(phrase := _grown(term, lowered, counts)))
        ):
            taken |= {
                form
                for part in terms(phrase)
                for form in (part, part + "s", part.removesuffix("s"))
            }
            phrases.append(_as_written(phrase, text, lowered))
    return tuple(dict.fromkeys(phrases))


def _grown(term: str, lowered: str, counts: Counter[str]) -> str:
    """The term, or the two-word phrase in which it stands at least a third of the time."""
    around: Counter[str] = Counter()
    start, seen = lowered.find(term), 0
    while start >= 0 and seen < 20:
        end = start + len(term)
        around.update(
            _neighbourhoods(
                lowered[max(0, start - 30) : start], term, lowered[end : end + 30], counts
            )
        )
        start, seen = lowered.find(term, end), seen + 1
    phrase, count = around.most_common(1)[0] if around else (term, 0)
    return phrase if count >= min(2, seen) and 3 * count >= seen else term


def _neighbourhoods(before: str, term: str, after: str, counts: Counter[str]) -> Iterator[str]:
    if _UNSPACED_RUN.match(term):
        yield from [run for run in _runs(before + term + after) if term in run and len(run) <= 8][
            :1
        ]
        return
    if (
        before.endswith(" ")
        and not after[:1].isalnum()
        and (word := before[:-1].rpartition(" ")[2]) in counts
    ):
        yield f"{word} {term}"
    if after.startswith(" ") and not before[-1:].isalnum():
        word = after[1:].partition(" ")[0].partition("\n")[0].rstrip(".,;:!?)")
        if word in counts:
            yield f"{term} {word}"


def _as_written(phrase: str, text: str, lowered: str) -> str:
    """Keep the capitals of a name: the phrase is written in lower case if it ever is."""
    start = lowered.find(phrase)
    return (
        phrase
        if phrase in text or start < 0 or len(text) != len(lowered)
        else text[start : start + len(phrase)]
    )


def _runs(text: str) -> list[str]:
    return _UNSPACED_RUN.findall(_CHINESE_PARTICLES.sub(" ", text))


def _pairs(run: str) -> Iterator[str]:
    return (run[n : n + 2] for n in range(len(run) - 1))
