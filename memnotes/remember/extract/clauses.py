"""Cutting a message into clauses, so that a fact can be kept without the question beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memnotes.remember.extract.lexicon import WORD, look_up, plain_words
from memnotes.remember.extract.tables import Features, Table, table
from memnotes.text.english import STOP_WORDS
from memnotes.text.prose import prose_lines, split_line

LONGEST_SENTENCE = 600
_CUT_PROBABILITY = 0.4
# These words join a clause to the one before it, and are no part of either.
_JOINT = re.compile(
    r"(?:(?:and|but|so|also|plus|because|cause|cos|tho|since(?= (?:i|im|we|my|our)\b)|given that"
    r"|as(?= (?:i|im|we|my|our)\b)|though|although|btw|fyi|by the way|oh|well|ok|okay|anyway"
    r"|especially|actually|yeah|yes)(?:[\s,:]+|$))*"
)
# A short clause such as "and I loved it" means nothing without the one before it.
_POINTS_BACK = re.compile(r"(?:and )?i (?:[\w']+ ){1,3}(?:it|them|that \w+)[.!]?$")
# In "the firm I work for", what follows the noun only says which one is meant.
_BARE_NOUN = re.compile(r"(?:\w+ )?the (?:\w+ ){1,2}")
_CLOSING = "%)]°€*'"
_EDGE = " \t,;:–—-"


class Sentence(NamedTuple):
    """A sentence, its `masked` form, and the words of that form."""

    text: str
    mask: str
    tokens: Sequence[re.Match[str]]

    @property
    def is_hasty(self) -> bool:
        """Whether it lacks its capital or its closing mark."""
        return self.text[0].islower() or self.mask[-1].isalnum()


class Clause(NamedTuple):
    """The part of a sentence from `start` to `end`.

    `joint` is what stands between it and the clause before, and `mark` is the punctuation after it.
    """

    sentence: Sentence
    start: int
    end: int
    words: Sequence[str]
    joint: str
    mark: str
    is_first: bool

    @property
    def text(self) -> str:
        return self.sentence.text[self.start : self.end]


def read_sentences(text: str) -> Iterator[Sentence]:
    """Give the sentences of a message's prose."""
    for line in prose_lines(text):
        for sentence, mask in split_line(line):
            if len(sentence) <= LONGEST_SENTENCE:
                yield Sentence(sentence, mask, list(WORD.finditer(mask)))


def split_clauses(sentence: Sentence, model: Table | None = None) -> list[Clause]:
    """Cut a sentence wherever the classifier finds it likely that a new clause starts."""
    model = model or table("cuts")
    starts = [0]
    for position in possible_cuts(sentence):
        if model.probabilities(cut_features(sentence, position))["cut"] > _CUT_PROBABILITY:
            start = sentence.tokens[position - 1].end()
            while sentence.mask[start] in _CLOSING:
                start += 1
            starts.append(start)
    return clauses_at(sentence, starts)


def clauses_at(sentence: Sentence, starts: Sequence[int]) -> list[Clause]:
    """Make the clauses that begin at the given offsets, without the joints between them."""
    mask = sentence.mask
    clauses: list[Clause] = []
    done = 0
    for start, end in zip(starts, [*starts[1:], len(mask)], strict=True):
        if start:
            start = end - len(mask[start:end].lstrip(_EDGE + ".!…"))
        joint = _JOINT.match(mask, start, end)
        start = joint.end() if joint else start
        words = plain_words(mask[start:end])
        if words:
            mark = mask[end:].lstrip()[:1] if end < len(mask) else mask[-1]
            mark = "" if mark.isalnum() else mark
            between = mask[done:start].strip()
            clauses.append(Clause(sentence, start, end, words, between, mark, not clauses))
            done = end
    return clauses


def possible_cuts(sentence: Sentence) -> Iterator[int]:
    """Give the positions of the words that follow punctuation or are function words.

    Text in brackets is never cut, and a carefully written sentence only at punctuation or a joint.
    """
    tokens = sentence.tokens
    for position in range(1, len(tokens)):
        gap = sentence.mask[tokens[position - 1].end() : tokens[position].start()]
        word = tokens[position][0].partition("'")[0]
        before = sentence.mask[: tokens[position].start()]
        if before.count("(") > before.count(")"):
            continue
        follows_and = "and" in (word, tokens[position - 1][0])
        if follows_and and _POINTS_BACK.match(sentence.mask, tokens[position].start()):
            continue
        if gap == " ":
            if word in ("i", "we") and _BARE_NOUN.fullmatch(before):
                continue
            may_open = word in STOP_WORDS or word in ("im", "ive", "whats")
            is_joint = _JOINT.match(sentence.mask, tokens[position].start())
            if (may_open and sentence.is_hasty) or (is_joint and is_joint[0]):
                yield position
        elif " " in gap or "—" in gap:
            yield position


def cut_features(sentence: Sentence, position: int) -> Features:
    """Describe the gap before the word at a position."""
    mask, tokens = sentence.mask, sentence.tokens
    start, end = tokens[position - 1].end(), tokens[position].start()
    gap = mask[start:end].strip().replace("–", "-").replace("—", "-")
    *_, second_last, last = ["^", *plain_words(mask[tokens[max(0, position - 2)].start() : start])]
    ahead = tokens[min(position + 2, len(tokens) - 1)].end()
    first, second, third, *_ = [*plain_words(mask[end:ahead]), "$", "$"]
    before, after, then = (look_up(word).broad for word in (last, first, second))
    names = [
        f"gap {gap}",
        f"first {first}",
        f"first {gap} {first}",
        f"class {gap} {after}",
        f"two {first} {second}",
        f"classes {gap} {after} {then}",
        f"three {after} {then} {look_up(third).broad}",
        f"second {then}",
        f"last {last}",
        f"last {gap} {before}",
        f"last two {look_up(second_last).broad} {before}",
        f"across {before} {gap} {after}",
        f"opening {gap} {tokens[0][0]}",
        f"from start {gap} {min(position, 5)}",
        f"from start {first} {min(position, 4)}",
        f"to end {gap} {min(len(tokens) - position, 5)}",
        f"question {gap} {mask.endswith('?')} {',' in mask[end:]}",
        f"hasty {sentence.is_hasty} {gap}",
        f"hasty {sentence.is_hasty} {gap} {first}",
        f"pair {last} {gap} {first}",
        f"led by {tokens[0][0]} {min(position, 4)} {gap} {first}",
        "bias",
    ]
    return dict.fromkeys(names, 1.0)
