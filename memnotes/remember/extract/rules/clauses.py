"""Cut a sentence into clauses, and tell those that ask from those that tell."""

from __future__ import annotations

import re
from typing import NamedTuple

from memnotes.remember.extract.rules.chatter import INTERJECTIONS
from memnotes.remember.extract.rules.verbs import COMMANDS
from memnotes.remember.extract.rules.words import (
    AUXILIARIES,
    PREPOSITIONS,
    QUESTION_WORDS,
    any_of,
    tokens,
    wordset,
)

_SPEAKER = r"(?:i|im|ive|we|my|our)\b"
_ASKING = r"""(?:
    (?:can|could|would|will|do|did|are)\ (?:you|u)\b | (?:can|could|should|shall|do)\ (?:i|we)\b
    | (?:is|are)\ (?:it|there)\b | any\ (?:\w+\ )?(?:ideas?|tips|advice|suggestions|recs|recommendations|thoughts)\b
    | how\ (?:do|can|should|would)\b | what(?:'?s|\ (?:do|should|can|would|are|is))\b
    | (?:where|why|which)\ (?:do|does|is|should|can|would)\b | (?:give|tell|show|help)\ me\b
)"""
_NEW_CLAUSE = rf"""(?:
    (?:{_SPEAKER}|(?:it|its|he|she|hes|shes|they|you|u|that|thats|this|those|these|there|here|his|her|if)\b)
    | (?:what|whats|how|why|any|anything|please|pls|plz|just|no|not\ sure|don'?t|need|thanks|hence|maybe)\b
    | (?:can|could|would|should|is\ (?:it|there|that|this|an?|the)|are\ (?:there|you|these)|does|do|will\ (?:it|that))\b
    | (?:where|when|which|who)\ (?:do\b|one\b|(?:\w+\ ){{0,3}}(?:do|should|can|would|could)\ (?:i|we|you|u)\b)
    | (?:which|where|when|who)\b(?=[^,.]{{0,80}}\?) | (?:looking\ for|wondering|want|trying\ to)\b
    | \w+\ (?:is|are)\ my\b | (?:[\w-]+\ ){{1,3}}here\W*$
    | {any_of(COMMANDS)}\b
)"""
_BOUNDARY = re.compile(
    rf"""
    [ ,;:—–](?:
        (?<=[;:])\ (?:(?P<resumed>so|but|and)\ )? | (?<=\ )(?:--?|[–—])\ | (?<=[—–])(?<!\d–)\ ?
        | (?:(?<=,)\ |(?<=\ ))(?:
            (?P<contrast>but|so(?!\ (?:much|many|far|long|that|on|good|happy|glad|very)\b)|though|although),?[ ]
            | (?:especially\ |and\ )?(?P<reason>because|cause|cos|coz|bc|(?:considering|given)(?:\ that)?
                |now\ that|seeing\ as
                |since(?!\ (?:i|we)\ (?:was|were|\w+ed)\b)|as(?=\ i(?:'?m|\ am|\ have|\ live|\ work)\b))
                \ (?={_SPEAKER})
            | (?P<addition>and|plus)\ (?:(?:also|then|now|on\ top\ of\ that),?\ )?
                (?=(?:i|im|ive|we|my|our|it|its|you)\b(?!\ (?:are|both)\b)
                |the\ \w+\ (?:is|\w+[^s\W]s)\ \w
                |{_ASKING}|(?:need|want|would|wondering|looking\ for)\b)
        )
        | (?<=,)\ (?={_NEW_CLAUSE})
        | (?<=\ )(?<!\ to\ )(?={_ASKING})
    )""",
    re.VERBOSE,
)
_LEAD_IN = re.compile(
    rf"""(?:
        (?: (?:hi|hey|hello|thanks|congrats)\ \w+(?=[,!])
          | {any_of(INTERJECTIONS)} | no(?=,|\ no\b|\ {_SPEAKER})|no(?<=no\ no) | so|and|but|also|plus|actually|honestly
          | basically|unfortunately|luckily|sadly|personally|besides|however|speaking\ of\ which|guess\ what
          | by\ the\ way|heads[ -]up|just\ so\ you\ know|so\ you\ know|for\ (?:context|reference|the\ record|background)
          | for\ what\ it'?s\ worth|in\ case\ it\ (?:matters|helps)|if\ it\ (?:matters|helps)|to\ be\ (?:honest|clear)
          | (?:big|good|bad)\ news|as\ (?:i\ said|i\ mentioned|you\ know)|(?:the\ )?thing\ is|fun\ fact|turns\ out
          | speaking(?=\ as\ an?\ ) | on\ (?:another|a\ different)\ note|quick\ (?:one|question)
          | (?:since|because|given\ that|given|considering|now\ that|although)(?=\ {_SPEAKER})
        )(?![\w'-])
        | [\s,.!*…:-]
    )*""",
    re.VERBOSE,
)
_APPOSITION = re.compile(r"(?:my|our) (?:\w+ )?\w+, (?:is|has|was|\w+s) ")
_INTRODUCERS = PREPOSITIONS | wordset(
    "last next every yesterday today two three few when whenever recently lately"
)
_SUBJECTS = wordset("i we")
_AFTER_AUXILIARY = wordset(
    "i we you it he she they there this that these those my our the a an anyone someone"
)
_ELLIPTIC_REQUESTS = wordset(
    "please any anything ideas thoughts suggestions tips need want looking wondering"
)
_NOUN_USE = AUXILIARIES | wordset("runs uses goes lives happens at of")


class Clause(NamedTuple):
    """`start` and `end` are places in the sentence, and `joint` is what ties it to the clause before."""

    start: int
    end: int
    joint: str
    text: str
    mask: str
    words: list[str]


def split_clauses(sentence: str, mask: str) -> list[Clause]:
    """The clauses of a sentence without their lead-ins. A phrase such as "Last week," stays with its clause."""
    clauses: list[Clause] = []
    start, joint = 0, ""
    for boundary in _BOUNDARY.finditer(mask):
        if boundary.start() < start:
            continue
        clause = clause_at(sentence, mask, start, boundary.start(), joint)
        following = (
            boundary.lastgroup or boundary[0].strip() or ("," if boundary[0] != " " else "request")
        )
        if (
            following == ","
            and clause.words
            and _introduces(clause.words, mask[boundary.end() :][:4])
        ):
            continue
        if following == "," and len(clause.words) == 1 and _APPOSITION.match(mask, boundary.end()):
            continue
        if following == "addition" and len(clause.words) < 4 and _is_half_a_subject(clause):
            continue
        if clause.words:
            clauses.append(clause)
        start, joint = boundary.end(), following
    last = clause_at(sentence, mask, start, len(mask), joint)
    return [*clauses, last] if last.words else clauses


def clause_at(sentence: str, mask: str, start: int, end: int, joint: str = "") -> Clause:
    lead_in = _LEAD_IN.match(mask, start, end)
    start = lead_in.end() if lead_in else start
    part = mask[start:end]
    return Clause(start, end, joint, sentence[start:end], part, tokens(part))


def is_question(words: list[str]) -> bool:
    first, second = words[0], words[1] if len(words) > 1 else ""
    if first in QUESTION_WORDS:
        return not (first == "when" and second in _AFTER_AUXILIARY)
    if second == "not" and len(words) > 2:
        second = words[2] if words[2] in ("you", "i", "we") else ""
    # "Have a dog" and "am a nurse" are not inverted: they have dropped their subject.
    subjectless = first in ("have", "am", "was", "been", "had", "being") and second in ("a", "an")
    subjectless = subjectless or (first == "had" and second in ("my", "our"))
    return first in AUXILIARIES and second in _AFTER_AUXILIARY and not subjectless


def is_command(words: list[str]) -> bool:
    """Whether the words open with an imperative: "Review this", but not "Review is on Friday"."""
    if words[0] in ("just", "now", "then", "only") and len(words) > 1:
        words = words[1:]
    return (
        words[0] in COMMANDS
        and _NOUN_USE.isdisjoint(words[1:2])
        and not _is_compound_subject(words)
    )


def is_request(words: list[str]) -> bool:
    return words[0] in _ELLIPTIC_REQUESTS or is_question(words) or is_command(words)


def _is_compound_subject(words: list[str]) -> bool:
    return (
        len(words) > 3
        and words[2] in ("is", "are", "must")
        and words[1] not in _AFTER_AUXILIARY | QUESTION_WORDS
    )


def _introduces(words: list[str], following: str) -> bool:
    if words[0] in ("for", "in", "on") and words[1:] in (["this", "project"], ["this", "repo"]):
        return True
    speaker_follows = following.startswith(("i ", "i'", "im ", "we ", "we'", "my ", "our "))
    return speaker_follows and words[0] in _INTRODUCERS and _SUBJECTS.isdisjoint(words)


def _is_half_a_subject(clause: Clause) -> bool:
    """Whether it is only the "my wife" of "my wife and I live in Cork"."""
    words = clause.words
    return bool(words) and (len(words) == 1 or words[0] == "my") and AUXILIARIES.isdisjoint(words)
