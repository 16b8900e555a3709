"""A short extractive summary of a conversation, for people to read."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from memnotes.model import SPOKEN_ROLES, Turn
from memnotes.remember.findings import Statement, Summary
from memnotes.remember.summarise.filler import FUNCTION_WORDS
from memnotes.remember.summarise.phrases import key_phrases, terms
from memnotes.text.dates import ADDED_DATE
from memnotes.text.prose import prose_lines, split_line

_LONGEST_LINE = 300
_MOST_ITEMS = 6
_CANDIDATES = 24
_TITLE_WORDS = 8
_TITLE_CHARS = 70
# A long answer names its subject early on. Read in full, it would outweigh all the other turns.
_SENTENCES_PER_TURN = {"user": 40, "assistant": 8}

_OPENING = re.compile(
    r"""(?:
        (?:hi|hey|hello|hiya|yo|good\ (?:morning|afternoon|evening)|thanks|thank\ you
            |hola|bonjour|hallo|ciao|olá)
            (?:\ \w+(?=[,!.]))?\b
        | (?:ok|okay|so|well|um|hmm|oh|wow|anyway|please|pls|quick\ question|btw)\b
        | (?:can|could|would|will)\ (?:you|u)\b | help\ me(?:\ (?:to|with))?\b
        | tell\ me(?:\ about)?\b
        | i(?:'m|\ am)\ (?:trying\ to|working\ on)\b | i(?:\ want|\ need|'d\ like)(?:\ you)?\ to\b
        | i(?:'m|\ am)\ (?:\w+\ )?(?:worried|stressed|stuck|curious|confused|wondering)
            \ (?:about|on|with)\b
        | 你好 | 您好 | こんにちは | [\s,.!:;，！、。-]
    )*""",
    re.VERBOSE | re.IGNORECASE,
)
_DECISION = re.compile(
    r"""\b(?:
        (?:i|we)(?:'ve|\ have)?\ (?:decided|chose|chosen|agreed|settled\ on|opted|picked(?!\ up)
            |went\ with(?!\ (?:my|him|her|them)\b))
        | (?:let'?s|(?:i|we)(?:'ll|\ will))\ (?:go\ with|go\ for|stick\ with|use|switch\ to)
        | (?:i|we)(?:'ll|\ will)\ take\ (?:it|that\ one)(?=\W*$)
        | let'?s\ (?:do|book|try)\ (?:it|that)\b
        | (?:i'?m|we're|we\ are)\ going\ with | decision(?::|\ is)
    )""",
    re.VERBOSE,
)
_DECISION_HINT = re.compile("let|go|ll |decid|decis|chose|agreed|settled|opted|picked|went")
_POINTS_BACK = re.compile(
    r"\b(?:it|(?:that|this)(?: one| option)?|your \w+ion)(?=(?:,? (?:then|please|thanks))?\W*$)"
)
_RECOMMENDATION = re.compile(
    r"\b(?:i(?:'d| would)? (?:\w+ly |also )?(?:recommend|suggest|go with)(?! that| you| against)"
    r"|(?:my recommendation|(?:the|your) best (?:option|choice|bet)) (?:is|would be))"
    r" (?P<choice>.{2,80}?)(?=[,;:(]| (?:because|since|as|which|if|but|[-–—]) |\W*$)"
)
_ACTION = re.compile(
    r"""\b(?:
        (?:i|we)(?:'ll|\ will|\ need\ to|\ have\ to|\ plan\ to|\ must
            |(?:'m|'re|\ am|\ are)\ (?:going|planning)\ to)
            \ (?!(?:be|know|understand|say|admit|see|never|always|keep|let|do
                |assume|make\ sure)\b)\w
        | (?:^|please\ |you\ )remind\ me\ to | to-?do: | action\ items?: | next\ steps?(?::|\ is)
    )""",
    re.VERBOSE,
)
_PREFERENCE = re.compile(
    r"\b(?:(?:i|we) (?:\w+ly |do not |don'?t )?"
    r"(?:prefer|like|love|hate|dislike|enjoy|can'?t stand)|favou?rite)\b",
    re.IGNORECASE,
)


class _Sentence(NamedTuple):
    turn: Turn
    text: str
    mask: str
    terms: frozenset[str]


class _Decision(NamedTuple):
    """`advice` is the assistant's sentence that the decision accepts, if it points back at one."""

    text: str
    advice: _Sentence | None = None


def summarise(
    turns: Sequence[Turn], statements: Sequence[Statement], title: str | None = None
) -> Summary:
    """Summarise in the speakers' own words. The same input always gives the same summary.

    The title, overview and topics work in any language. The other parts need English.
    """
    names = _names_and_nicknames(turns)
    said = [sentence for turn in turns for sentence in _read(turn, names)]
    counts = Counter(term for sentence in said for term in sentence.terms)
    asserted = [s for s in said if s.turn.role == "user" and "?" not in s.mask and s.terms]
    decisions = list(_decisions(said))
    advice = [decision.advice for decision in decisions if decision.advice][:1]
    actions = [sentence for sentence in asserted if _is_action(sentence)]
    central = _central(said, counts, [*_purpose(said), *advice])
    return Summary(
        title=_one_line(title or "") or _title(said, statements),
        overview=_items(f"{_speaker(sentence.turn)}: {sentence.text}" for sentence in central),
        topics=key_phrases([s.text for s in said], counts),
        decisions=_items(decision.text for decision in decisions),
        actions=_items(map(_attributed, actions)),
        preferences=_items(_preferences(turns, statements)),
    )


def _names_and_nicknames(turns: Sequence[Turn]) -> set[str]:
    """Give the speakers' names and the starts of them, as people shorten each other's names."""
    names = {turn.name.lower() for turn in turns if turn.name}
    return {name[:length] for name in names for length in range(3, len(name) + 1)}


def _is_action(sentence: _Sentence) -> bool:
    if len(sentence.terms) < 2 or _DECISION.search(sentence.mask):
        return False
    return bool(_ACTION.search(sentence.mask))


def _read(turn: Turn, names: set[str]) -> Iterator[_Sentence]:
    if turn.is_json or turn.role not in SPOKEN_ROLES:
        return
    found = (pair for line in prose_lines(turn.text) for pair in split_line(line))
    for text, mask in islice(found, _SENTENCES_PER_TURN[turn.role]):
        text = text[: 2 * _LONGEST_LINE]
        yield _Sentence(turn, text, mask[: len(text)], terms(text) - names)


def _purpose(said: Sequence[_Sentence]) -> list[_Sentence]:
    """Give the first request to an assistant, which says what the conversation is for."""
    asked = (s for s in said[:4] if s.turn.role == "user" and not s.turn.name)
    return [s for s in asked if len(s.terms) > 1 and len(s.text) < _LONGEST_LINE - 20][:1]


def _decisions(said: Sequence[_Sentence]) -> Iterator[_Decision]:
    """Give what users settled on.

    "That one" is spelled out if the answer before it recommended just one thing.
    """
    for position, sentence in enumerate(said):
        mask = sentence.mask
        if sentence.turn.role != "user" or "?" in mask:
            continue
        # The hint is much quicker to search for than the full pattern.
        if not (_DECISION_HINT.search(mask) and _DECISION.search(mask)):
            continue
        pointer = _POINTS_BACK.search(mask)
        offers = _recommendations(said[:position], sentence.turn) if pointer else []
        if pointer and len(offers) == 1:
            advice, choice = offers[0]
            text = f"{sentence.text[: pointer.end()]} ({choice}){sentence.text[pointer.end() :]}"
            yield _Decision(_attributed(sentence._replace(text=text)), advice)
        elif sentence.terms:
            yield _Decision(_attributed(sentence))


def _recommendations(earlier: Sequence[_Sentence], reply: Turn) -> list[tuple[_Sentence, str]]:
    """Give each recommending sentence of the answer before `reply`, and what it recommends."""
    before = (sentence for sentence in reversed(earlier) if sentence.turn is not reply)
    offers = []
    for sentence in takewhile(lambda sentence: sentence.turn.role == "assistant", before):
        if found := _RECOMMENDATION.search(sentence.mask):
            choice = sentence.text[found.start("choice") : found.end("choice")]
            offers.append((sentence, choice.replace("**", "").strip()))
    return offers


def _title(said: Sequence[_Sentence], statements: Sequence[Statement]) -> str:
    """Make a title of the first sentence that has a topic.

    Two people start with greetings, so in their conversation the first fact is tried first.
    """
    news = [statement.text for statement in statements[:3]] if said and said[0].turn.name else []
    opening = [sentence.text for sentence in said if sentence.turn.role == "user"][:12]
    for least in (2, 1):
        for sentence in (*news, *opening, *(sentence.text for sentence in said[:12])):
            topic = _OPENING.sub("", ADDED_DATE.sub("", sentence), count=1)
            if len(terms(topic)) >= least:
                return _headline(topic)
    return "Conversation"


def _headline(sentence: str) -> str:
    words = sentence.replace("**", "").split()
    kept = words[:_TITLE_WORDS]
    if len(words) > len(kept):
        clause_ends = [
            n for n, word in enumerate(kept, 1) if n > 3 and word.endswith((",", ";", ":"))
        ]
        kept = kept[: clause_ends[0]] if clause_ends else kept
        while len(kept) > 2 and kept[-1].lower() in FUNCTION_WORDS:
            kept.pop()
    line = " ".join(kept)[:_TITLE_CHARS].rstrip(" .,;:!-–—。，！")
    return line[:1].upper() + line[1:]


def _central(
    said: Sequence[_Sentence], counts: Counter[str], required: Sequence[_Sentence]
) -> list[_Sentence]:
    """Choose the overview: the required sentences, and those that best cover the recurring terms.

    A term counts for less once a chosen sentence has it, so that the overview does not repeat.
    """
    weights = {term: math.log(count) + 0.4 for term, count in counts.items()}

    def score(position: int) -> float:
        sentence = said[position]
        covered = math.fsum(weights[term] for term in sentence.terms)
        covered /= math.sqrt(len(sentence.terms) + 8)
        if sentence.turn.role == "user":
            covered *= 1.3
        return covered if _reads_well(sentence) else covered * 0.4

    with_terms = [position for position, sentence in enumerate(said) if sentence.terms]
    first = [said.index(sentence) for sentence in required]
    best_few = sorted(with_terms, key=score, reverse=True)[:_CANDIDATES]
    pool = [position for position in best_few if position not in first]
    wanted = 2 + (len(said) > 6) + (len(said) > 20)
    chosen: list[int] = []
    while len(chosen) < wanted and (first or pool):
        best = first.pop(0) if first else max(pool, key=score)
        pool = [position for position in pool if position != best]
        chosen.append(best)
        for term in said[best].terms:
            weights[term] *= 0.3
    return [said[position] for position in sorted(chosen)] or list(said[:2])


def _reads_well(sentence: _Sentence) -> bool:
    fits = len(sentence.text) < _LONGEST_LINE - 20
    return fits and not sentence.text.endswith(":") and len(sentence.terms) > 2


def _preferences(turns: Sequence[Turn], statements: Sequence[Statement]) -> Iterator[str]:
    names = {turn.id: turn.name for turn in turns}
    for statement in statements:
        if statement.standing or _PREFERENCE.search(statement.text):
            name = names.get(statement.turns[0]) if statement.turns else None
            yield f"{name}: {statement.text}" if name else statement.text


def _speaker(turn: Turn) -> str:
    return turn.name or turn.role.capitalize()


def _attributed(sentence: _Sentence) -> str:
    return f"{sentence.turn.name}: {sentence.text}" if sentence.turn.name else sentence.text


def _items(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_one_line, lines)))[:_MOST_ITEMS]


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1].rstrip() + "…"
