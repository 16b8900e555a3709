"""Reading what a prompt asks. It often holds pasted text too, so each part is read by itself."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memnotes.notes.view import View
from memnotes.text import languages, words
from memnotes.text.periods import Period, period_in
from memnotes.text.safe import storable
from memnotes.text.sentences import sentences
from memnotes.text.vocabulary import FRAMING_WEIGHT, weights_in

# Of a long prompt only the two ends are read: that is where people put the question.
_MOST_PARTS = 10
_LONGEST_PART = 600
_MOST_TERMS = 48
_EXTRA_TERM_WEIGHT = 0.5
_SHORTEST_NICKNAME = 3

_QUESTION = re.compile(
    r"[?？](?:\s|$)|^\W*(?:who|what|when|where|which|why|how|did|do|does|have|has|is|are|can|could"
    r"|remind|tell|explain|describe|define|compare|name|list|give)\b"
)
_ABOUT_ASSISTANT = re.compile(
    r"\byou(?:'ve| have| had)?(?: \w+ly)? (?:said|told|gave|wrote|made|came up|\w{3,}[^e]ed)\b"
    r"|\b(?:did|had|have) you\b"
    r"|\byour (?:\w+ )?(?:advice|answer|suggestion|recommendation|idea|plan|list)"
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:did|have|had|was|were|am) (?:i|we)\b"
    r"|\b(?:i|we)(?:'ve| have| had)? (?:said|told|mentioned|decided|discussed)"
    r"|\b(?:remind me|remember|last time)\b"
    r"|\b(?:what|where|when|which|who)(?:(?:'s| is| are| was| were) (?:my|our)\b"
    r"|\b[^.?]{0,30} do (?:i|we)\b(?! (?:start|begin|need|put|find|get|go|buy)))"
)
_MACHINE_LINE = (
    r"^(?:\s{2,}|\t|[$>#{}\[]|\d{4}-\d\d|\w*(?:Error|Exception)\b|Traceback)|[;{}=]\s*$|\w\(.*\)"
)
# These words stand around a person's name, and seldom around a verb or a plain noun.
_AUXILIARIES = {"did", "does", "is", "was", "has", "had", "would"}
_BEFORE_A_NAME = _AUXILIARIES | {"about", "with", "from", "for"}
_AFTER_A_NAME = _AUXILIARIES | {"and", "said"}
# These start the object of a verb.
_BEFORE_AN_OBJECT = {"this", "that", "these", "those", "the", "it", "them", "all", "each", "as"}


class Question(NamedTuple):
    """One part of a prompt.

    `terms` are what it is about, and `extras` only add to a score; both map to weights.
    `speakers` are the terms that name someone who speaks in the vault, and `topic` is the text
    without them. An excerpt is a sentence that was cut from its paragraph.
    """

    text: str
    topic: str
    terms: dict[str, float]
    extras: dict[str, float]
    pairs: frozenset[tuple[str, str]]
    speakers: frozenset[str]
    period: Period | None
    is_question: bool
    about_assistant: bool
    about_the_past: bool
    names_own_thing: bool
    is_excerpt: bool = False


def questions_in(prompt: str, view: View) -> list[Question]:
    parts = list(_parts(storable(prompt)))
    if len(parts) > _MOST_PARTS:
        half = _MOST_PARTS // 2
        asked = [part for part in parts[half:-half] if part[0].endswith("?")]
        parts = parts[:half] + asked[-2:] + parts[-half:]
    return [
        read_question(text, view)._replace(is_excerpt=is_excerpt)
        for text, is_excerpt in dict(parts).items()
    ]


def read_question(text: str, view: View, *, with_grammar: bool = False) -> Question:
    """Read one part of a prompt. `with_grammar` keeps the stop words of other languages."""
    tokens = words.tokens(text)
    sequence = [term for token in tokens for term in words.word_terms(token)]
    speakers = _speakers(tokens, view)
    period = period_in(text, view.today)
    dating = words.terms(period.phrase) if period else []
    weights = weights_in(text)
    for term in filter(view.statistics.is_speaker, weights.keys() - speakers):
        # The verb "mark" would otherwise match every line that Mark said.
        weights[term] = min(weights[term], FRAMING_WEIGHT)
    if with_grammar:
        weights = {term: weight or FRAMING_WEIGHT for term, weight in weights.items()}
    topical = [term for term in weights if weights[term] and term not in {*speakers, *dating}]
    if len(topical) > _MOST_TERMS:
        topical = topical[: _MOST_TERMS // 2] + topical[-_MOST_TERMS // 2 :]
    extras = [term for token in tokens for term in words.extra_terms(token)]
    extras = [term for term in extras[:_MOST_TERMS] + dating if term not in topical]
    lowered = text.lower()
    return Question(
        text=text,
        topic=_without_names(text, speakers),
        terms={term: weights[term] for term in topical or sorted(speakers)},
        extras=dict.fromkeys(extras, _EXTRA_TERM_WEIGHT),
        pairs=frozenset(pairwise(sequence)),
        speakers=speakers,
        period=period,
        is_question=bool(_QUESTION.search(lowered)),
        about_assistant="you" in lowered and bool(_ABOUT_ASSISTANT.search(lowered)),
        about_the_past=bool(_ABOUT_THE_PAST.search(lowered)),
        names_own_thing=not {"my", "our"}.isdisjoint(lowered.split()),
    )


def questions_within(question: Question, view: View) -> list[Question]:
    """Return the questions in a paragraph, without what leads up to them."""
    said = sentences(question.text)
    asked = [sentence for sentence in said if _QUESTION.search(sentence.lower())][-2:]
    if said and (past := _ABOUT_THE_PAST.search(said[-1].lower())):
        asked.append(said[-1][past.start() :])
    excerpts = (text for text in dict.fromkeys(asked) if text != question.text)
    return [read_question(text, view)._replace(is_excerpt=True) for text in excerpts]


def _speakers(tokens: list[str], view: View) -> frozenset[str]:
    index = view.statistics
    found = set()
    for place, token in enumerate(tokens):
        for term in words.word_terms(token):
            names = [term]
            if place and token.istitle() and len(term) >= _SHORTEST_NICKNAME:
                # A name that is no word may be short for a speaker's, as "Mel" is for "Melanie".
                names += [] if languages.is_english(term) else index.speakers_from(term)
            names = list(filter(index.is_speaker, names))
            if names and _is_used_as_name(term, tokens, place):
                found |= {term} if term in names else {term, *names}
    return frozenset(found)


def _is_used_as_name(term: str, tokens: list[str], place: int) -> bool:
    """Tell the name in "what did Mark say?" from the verb in "Mark this test as skipped"."""
    token = tokens[place]
    if not languages.is_english(term) or token.lower().endswith("'s") or len(tokens) == 1:
        return True
    before = tokens[place - 1].lower() if place else ""
    after = tokens[place + 1].lower() if place + 1 < len(tokens) else ""
    if before in _BEFORE_A_NAME or after in _AFTER_A_NAME:
        return True
    return place > 0 and token.istitle() and after not in _BEFORE_AN_OBJECT


def _without_names(text: str, speakers: frozenset[str]) -> str:
    def unless_a_name(word: re.Match[str]) -> str:
        return word[0] if speakers.isdisjoint(words.terms(word[0])) else ""

    return re.sub(r"\w+(?:['’]s)?", unless_a_name, text) if speakers else text


def _parts(prompt: str) -> Iterator[tuple[str, bool]]:
    """Give a prompt's paragraphs, or a long one's sentences, and whether each is a sentence."""
    for paragraph in re.split(r"\n[ \t\r]*\n|```\w*", prompt):
        for text in filter(None, _prose_and_output(paragraph)):
            if len(text) <= _LONGEST_PART:
                yield text, False
            else:
                yield from ((_shortened(sentence), True) for sentence in sentences(text))


def _prose_and_output(paragraph: str) -> list[str]:
    """Cut a paragraph after each question, and where prose meets a program's output."""
    lines = paragraph.splitlines()
    if len(lines) < 2:
        return [paragraph.strip()]
    runs: list[list[str]] = []
    was_output, was_question = False, True
    for line in lines:
        is_question = line.rstrip().endswith("?")
        is_output = not is_question and bool(re.search(_MACHINE_LINE, line[:300]))
        if was_question or is_output != was_output:
            runs.append([])
        runs[-1].append(line)
        was_output, was_question = is_output, is_question
    return ["\n".join(run).strip() for run in runs]


def _shortened(part: str) -> str:
    half = _LONGEST_PART // 2
    return part if len(part) <= _LONGEST_PART else f"{part[:half]} {part[-half:]}"
