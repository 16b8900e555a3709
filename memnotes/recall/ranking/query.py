"""What a prompt asks. A prompt often holds pasted text too, so each of its parts is a question of its own."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from memnotes.notes.view import View
from memnotes.text import words
from memnotes.text.periods import Period, period_in
from memnotes.text.safe import storable
from memnotes.text.sentences import sentences
from memnotes.text.vocabulary import FRAMING_WEIGHT, weights_in

# Of a long prompt only the two ends are read: that is where people put the question.
_MOST_PARTS = 10
_LONGEST_PART = 600
_MOST_TERMS = 48
_EXTRA_TERM_WEIGHT = 0.5

_QUESTION = re.compile(
    r"[?？](?:\s|$)|^\W*(?:who|what|when|where|which|why|how|did|do|does|have|has|is|are|can|could|remind|tell"
    r"|explain|describe|define|compare|name|list|give)\b",
    re.I,
)
_ABOUT_ASSISTANT = re.compile(
    r"\byou(?:'ve| have| had)?(?: \w+ly)? (?:said|told|gave|wrote|made|came up|\w{3,}[^e]ed)\b"
    r"|\b(?:did|had|have) you\b|\byour (?:\w+ )?(?:advice|answer|suggestion|recommendation|idea|plan|list)",
    re.I,
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:did|have|had|was|were|am) (?:i|we)\b|\b(?:i|we)(?:'ve| have| had)? (?:said|told|mentioned|decided|discussed)"
    r"|\b(?:remind me|remember|last time)\b|\b(?:what|where|when|which|who)(?:'s| is| are| was| were) (?:my|our)\b"
    r"|\b(?:what|where|when|which|who)\b[^.?]{0,30} do (?:i|we)\b(?! (?:start|begin|need|put|find|get|go|buy))",
    re.I,
)
_MACHINE_LINE = re.compile(
    r"^(?:\s{2,}|\t|[$>#{}\[]|\d{4}-\d\d|\w*(?:Error|Exception)\b|Traceback)|[;{}=]\s*$|\w\(.*\)"
)


class Question(NamedTuple):
    """`terms` are what it is about, and `extras` only add to a score. Both map to weights.

    `owned` are the terms after "my" or "our", phrase by phrase. `speakers` are the terms that name one,
    and `topic` is the text without them.
    """

    text: str
    topic: str
    terms: dict[str, float]
    extras: dict[str, float]
    pairs: frozenset[tuple[str, str]]
    speakers: frozenset[str]
    owned: tuple[tuple[str, ...], ...]
    period: Period | None
    is_question: bool
    about_assistant: bool
    about_the_past: bool


def questions_in(prompt: str, view: View) -> list[Question]:
    parts = _parts(storable(prompt))
    if len(parts) > _MOST_PARTS:
        middle = parts[_MOST_PARTS // 2 : -_MOST_PARTS // 2]
        asked = [part for part in middle if part.endswith("?")][-2:]
        parts = parts[: _MOST_PARTS // 2] + asked + parts[-_MOST_PARTS // 2 :]
    return [read_question(part, view) for part in dict.fromkeys(parts)]


def read_question(text: str, view: View, *, with_grammar: bool = False) -> Question:
    period = period_in(text, view.today)
    tokens = words.tokens(text)
    sequence = [term for token in tokens for term in words.word_terms(token)]
    speakers = frozenset(term for term in set(sequence) if view.unscoped.is_speaker(term))
    dating = set(words.terms(period.phrase)) if period else set()
    weights = weights_in(text)
    if with_grammar:
        weights = {term: weight or FRAMING_WEIGHT for term, weight in weights.items()}
    topical = [term for term in weights if weights[term] and term not in speakers | dating]
    if len(topical) > _MOST_TERMS:
        topical = topical[: _MOST_TERMS // 2] + topical[-_MOST_TERMS // 2 :]
    extras = [term for token in tokens for term in words.extra_terms(token)][:_MOST_TERMS] + sorted(
        dating
    )
    return Question(
        text=text,
        topic=re.sub(
            r"\w+(?:['’]s)?",
            lambda word: "" if speakers.intersection(words.terms(word[0])) else word[0],
            text,
        ),
        terms={term: weights[term] for term in topical or sorted(speakers)},
        extras={term: _EXTRA_TERM_WEIGHT for term in extras if term not in topical},
        pairs=frozenset(pairwise(sequence)),
        speakers=speakers,
        owned=owned_phrases(tokens),
        period=period,
        is_question=bool(_QUESTION.search(text)),
        about_assistant=bool(_ABOUT_ASSISTANT.search(text)),
        about_the_past=bool(_ABOUT_THE_PAST.search(text)),
    )


def narrower(question: Question, view: View) -> list[Question]:
    """The questions within a paragraph, without what leads up to them."""
    said = sentences(question.text)
    asked = [sentence for sentence in said if _QUESTION.search(sentence)][-2:]
    if past := _ABOUT_THE_PAST.search(said[-1]):
        asked.append(said[-1][past.start() :])
    return [read_question(text, view) for text in dict.fromkeys(asked) if text != question.text]


def asks_about_me(prompt: str) -> bool:
    return len(prompt) < 100 and bool(
        re.search(r"(?i)\b(?:(?:know|remember|tell me) about (?:me|myself)|who am i)\W*$", prompt)
    )


def owned_phrases(tokens: list[str]) -> tuple[tuple[str, ...], ...]:
    phrases = []
    for start, token in enumerate(tokens):
        if token.lower() in ("my", "our"):
            phrase: list[str] = []
            for following in tokens[start + 1 : start + 4]:
                if not (found := words.word_terms(following)):
                    break
                phrase += found
            phrases.append(tuple(phrase))
    return tuple(filter(None, phrases))


def _parts(prompt: str) -> list[str]:
    """Paragraphs, cut again where prose meets machine output, and into sentences where they are long."""
    parts: list[str] = []
    for paragraph in re.split(r"\n[ \t\r]*\n|```\w*", prompt):
        runs: list[tuple[bool, list[str]]] = []
        for line in paragraph.splitlines():
            is_pasted = bool(_MACHINE_LINE.search(line[:300])) and not line.rstrip().endswith("?")
            if not runs or runs[-1][0] != is_pasted or runs[-1][1][-1].rstrip().endswith("?"):
                runs.append((is_pasted, []))
            runs[-1][1].append(line)
        for _, lines in runs:
            text = "\n".join(lines).strip()
            parts += [text] if len(text) <= _LONGEST_PART else sentences(text)
    half = _LONGEST_PART // 2
    return [
        part if len(part) <= _LONGEST_PART else f"{part[:half]} {part[-half:]}"
        for part in parts
        if part.strip()
    ]
