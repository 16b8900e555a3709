"""Finding a title that names the work of a coding session."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import log, sqrt

from memnotes.model import Turn
from memnotes.text import words
from memnotes.text.prose import prose_lines
from memnotes.text.replies import reply_lines, without_courtesies, without_folders
from memnotes.text.safe import one_line
from memnotes.text.sentences import sentences
from memnotes.text.vocabulary import weights_in
from memnotes.vault import actions

_LONGEST = 80
_SHORTEST = 15
_SENTENCES_OF_A_REQUEST = 5
_REQUESTS_READ = 4
_SENTENCES_COMPARED = 7
# How much a sentence counts beside the first one of the first request.
_NEXT_SENTENCE = 0.85
_NEXT_REQUEST = 0.5
_OUTCOME = 0.12
_CUT_SHORT = 0.8
_PASTED_OUTPUT = 0.3
URL = re.compile(r"https?://\S+")
_ADDRESS_OR_HASH = re.compile(r"^(?:https?://\S+|[0-9a-f]{7,40})\s*")
_STARTS_AS_PROSE = re.compile(r"[\w`\"'¿/]")
_CLAUSE_END = re.compile(r"[,;:] | [-–—(]| (?:and|but|so|because|which|since) ")


def title_of(exchanges: Sequence[Sequence[Turn]], outcome: dict[str, list[str]]) -> str:
    """Take what was written to name the work, or else the sentence that is most about it.

    `outcome` has the note's lines by section.
    """
    for name in map(_plain, _written_names([turn for turns in exchanges for turn in turns])):
        if len(name) >= _SHORTEST:
            return _shortened(name)

    mentions = Counter(words.terms(" ".join(line for lines in outcome.values() for line in lines)))

    def score(option: tuple[str, float]) -> float:
        text, share = option
        title = _shortened(text)
        weights = weights_in(title).items()
        topic = sum(weight * (0.5 + log(1 + mentions[term])) for term, weight in weights)
        return topic * share * (1 if title == text else _CUT_SHORT) / sqrt(len(title) + 40)

    told = [(line, _OUTCOME) for line in (*outcome["Cause"][:1], *outcome["Done"][:1])]
    asked = nlargest(_SENTENCES_COMPARED, _asked(exchanges), key=lambda option: option[1])
    options = [(_plain(text), share) for text, share in (*asked, *told)]
    best, _ = max(options, key=score, default=("", 0))
    return _shortened(best) or "Coding session"


def _written_names(turns: Sequence[Turn]) -> Iterator[str]:
    """Give the titles of pull requests, then of plans, and then of commits other than merges."""
    done = list(filter(None, map(actions.action_in, turns)))
    for kind in (actions.PULL_REQUEST, actions.PLAN, actions.COMMIT):
        for action in done:
            first = next(reply_lines(action.text), None) if action.kind == kind else None
            if first and not _plain(first.text).startswith("Merge "):
                yield first.text


def _asked(exchanges: Sequence[Sequence[Turn]]) -> Iterator[tuple[str, float]]:
    """Give the first sentences of the first requests, each with how much it counts."""
    firsts = [turns[0] for turns in exchanges]
    requests = [turn for turn in firsts if turn.role == "user" or turn.name == actions.MESSAGE]
    for number, request in enumerate(requests[:_REQUESTS_READ]):
        said = [sentence for line in prose_lines(request.text) for sentence in sentences(line)]
        for place, sentence in enumerate(said[:_SENTENCES_OF_A_REQUEST] or [request.text]):
            share = _NEXT_REQUEST**number * _NEXT_SENTENCE**place
            if not _STARTS_AS_PROSE.match(sentence):
                share *= _PASTED_OUTPUT
            yield sentence, share
            # What comes before a colon may only introduce it, as in "I got this feedback:".
            if rest := sentence.partition(": ")[2]:
                yield rest, share * _NEXT_SENTENCE


def _plain(text: str) -> str:
    """Take the first sentence, without its addresses, folders, markup and polite opening."""
    text = _ADDRESS_OR_HASH.sub("", one_line(text, 4 * _LONGEST))
    text = URL.sub(lambda url: " ".join(url[0].split("/")[-2:]), text)
    text = without_folders(text.replace("`", "").replace("**", "").replace('"', ""))
    text = next(iter(sentences(text)), "")
    text = without_courtesies(text.removeprefix("Plan: ")).rstrip(" .,:;?-")
    first_word = text.partition(" ")[0]
    if first_word.isalpha() and first_word.islower():
        return text[0].upper() + text[1:]
    return text


def _shortened(text: str) -> str:
    """Cut a long sentence where a clause ends, or else after a word."""
    if len(text) <= _LONGEST:
        return text
    ends = [found.start() for found in _CLAUSE_END.finditer(text, _LONGEST // 2, _LONGEST + 5)]
    if ends:
        return text[: ends[-1]].rstrip(" ,:;")
    return (text[:_LONGEST].rpartition(" ")[0] or text[:_LONGEST]) + " …"
