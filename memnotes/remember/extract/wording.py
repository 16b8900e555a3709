"""The phrases around what a user says, and trimming a clause into a note's text."""

from __future__ import annotations

import re

from memnotes.remember.extract.clauses import Clause
from memnotes.remember.extract.kinds import FIRST_PERSON
from memnotes.remember.extract.lexicon import is_word

REMEMBER = re.compile(
    r"""
    (?:(?:please|pls|just|also|(?P<asks>(?:can|could|will|would)\ (?:you|u))
        |i(?:\ want|\ need|'d\ like)\ you\ to),?\ )*
    (?: remember | memori[sz]e | (?:don'?t|do\ not|never)\ forget | make\ a\ note(?:\ of)?
      | for\ future\ reference | (?:save|add|commit)\ (?:this\ )?to\ (?:your\ )?memory )\b
    (?!\ (?:to|when|how|what|where|why|who|if|the\ time|that\ time|me)\b)
    (?:\ (?:this|that|it)(?=:|\W*$|\ for\ )|\ for\ (?:later|next\ time|the\ future)|,?\ please)*
    (?P<outright>\ that\b(?!')|:)?[\s,:-]*
    """,
    re.VERBOSE,
)
PREAMBLE = re.compile(
    r"(?:(?:can|could|will|would) (?:you|u) (?:please )?"
    r"|(?:please |just )?(?:note|(?:keep|bear) in mind)(?: that|[,:])? )",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(
    r"(?:[\s,]+(?:btw|lol|haha|fyi|tbh|by the way|though|thanks|please|pls))*[\s,;:?–—-]*$",
    re.IGNORECASE,
)


def without_preamble(clause: Clause) -> str:
    """Drop "can you" and "note that". "As a nurse", cut off from its question, gets a subject."""
    if clause.words[0] in ("as", "being") and FIRST_PERSON.isdisjoint(clause.words):
        return "I'm" + clause.text[len(clause.words[0]) :]
    preamble = PREAMBLE.match(clause.text)
    return clause.text[preamble.end() :] if preamble else clause.text


def as_sentence(text: str) -> str:
    """Trim a clause, and give it a capital and a full stop. A name like "pnpm" stays small."""
    afterthought = _AFTERTHOUGHT.search(text, max(1, len(text) - 40))
    text = " ".join((text[: afterthought.start()] if afterthought else text).split())
    first = text.partition(" ")[0]
    if first.islower() and is_word(first):
        text = text[0].upper() + text[1:]
    return text + "." if text[-1:].isalnum() or text.endswith((")", "%")) else text
