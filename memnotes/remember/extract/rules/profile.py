"""Everything that comparing needs to know about one statement, worked out once."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from memnotes.remember.extract.rules import nouns, values, verbs
from memnotes.remember.extract.rules.meaning import Wording, concept, concepts, wording
from memnotes.remember.extract.rules.sameness import Shape, shape
from memnotes.remember.extract.rules.slots import Slot, slots
from memnotes.remember.extract.rules.words import PREPOSITIONS, any_of, wordset

_CHANGE_VERBS = """
    switched changed moved migrated upgraded downgraded bumped renamed rebranded pushed postponed rescheduled raised
    lowered increased decreased reduced dropped extended shortened updated swapped traded replaced ported rewrote
    rewritten converted transferred relocated promoted cut doubled halved grown grew shifted delayed upped
    brought slipped
"""
_CHANGE_WORDS = wordset(_CHANGE_VERBS) | wordset("now instead anymore longer became turned")
CHANGING = concepts(
    _CHANGE_VERBS
    + " went go back forward all over instead everything entire whole fully permanently"
)
"""Concepts that tell of a change, and not of what changed."""

_CHANGED = re.compile(
    r"\b(?:(?:went|gone|is|are|am) (?:up|down|back) to|(?:took|taken) over|(?:went|gone) \w+(?:an|time)"
    r"|my new|our new|the new|a new|as of|since the)\b"
)
_ADDING = re.compile(
    r"\b(?:also|too$|as well|another|additional|in addition|alongside|second(?<!\d second)|side|extra"
    r"|other(?! day)|spare|backup(?= \w+ is)|on top of|part of the time|a (?:volunteer|amateur|hobby))\b"
)
_UNREAL = re.compile(
    r"""\b(?:
        # Plans and wishes
        will|would|might|(?:i|we)\ may|could|going\ to|if|wish|maybe|perhaps|probably|someday|soon
        | (?:plan|plans|planning|want|wants|hope|hoping|hopes|about|need|intend|tempted|trying|tried|supposed
            |fail(?:ed)?|refuse[ds]?|forgot|struggl(?:e|ing)|unable|ought|meant|promised|offered|asked\ (?:me|us))\ to
        | thinking|considering|almost|nearly|(?:am|is|are)\ (?:moving|switching|leaving|migrating)
        | (?<!to\ )next\ (?:week|month|year)
        | (?:i|we)\ (?:should|ought)|let\ us
        # Hearsay and dreams
        | (?:thinks?|thought|assumes?|believes?|claims?)(?<!^i\ think)\ (?:that\ )?(?:i|we|my|our)
        | dream(?:t|ed)|pretend\w*|imagine|suppose|joked|joking|kidding|rumou?r\w*|whether|lied
        # Interludes
        | this\ week(?:end)?|temporarily|for\ now|visiting|on\ (?:holiday|vacation)|sometimes|occasionally
        | for\ (?:a|the)\ (?:few\ )?(?:day|week|weekend|month|summer|winter)s?|for\ lent
        | (?:but|then)\ (?:\w+\ ){0,3}(?:back|again|reverted|relapsed)|(?:i|we)\ (?:tried|trialled|evaluated)
        # The distant past
        | as\ a\ (?:child|kid|teen\w*|student)|when\ i\ was|back\ in|years\ ago|once(?!\ a)
    )\b""",
    re.VERBOSE,
)
_ENDINGS = [
    re.compile(pattern)
    for pattern in (
        r"\bno longer (?P<what>.+)",
        r"\b(?:not|never) (?P<what>.+?) (?:anymore|any longer|now$)",
        r"\b(?:stopped|stop|quit|gave up|given up|cut out|used to|(?:i am|we are) done with"
        r"|finished(?= \w+ing)) (?P<what>.+)",
        r"\b(?:stepped down|resigned|retired|graduated|dropped out|moved out|moved away|moved off"
        r"|c[ao]me off|recovered)"
        r" (?:as |from |of )?(?P<what>.+)",
        r"(?:^|\b(?:i|we|have|has|just|finally) )(?:left|dropped|ditched|removed|abandoned|cancell?ed"
        r"|closed(?= my| our| the)"
        r"|uninstalled|outgrew|outgrown|ended|ripped out|shut down|deprecated|decommissioned"
        r"|(?:broke|split) up with) (?P<what>.+)",
        rf"^my {any_of(nouns.PEOPLE)} left (?P<what>.+)",
        r"\b(?P<disposed>sold|got rid of|gave away|rehomed|scrapped|paid off|traded in) (?P<what>.+)",
        r"\b(?:am|is|are) (?:now )?off (?P<what>.+)",
        r"\b(?:switched|moved|migrated|changed|upgraded|transferred)(?: \w+){0,4}? (?:from|off)"
        r" (?P<what>.+?)(?: to |$)",
        r"\bno more (?P<what>.+)",
        r"\b(?:ditched|dropped|left) (?P<what>\w+(?: \w+)?) for ",
        r"^(?P<what>\w+) (?:has been|was|is) renamed\b",
        r"\b(?:replaced|swapped|traded) (?P<what>(?!by|with).+?) (?:with|for|by) ",
        r"\b(?:instead of|rather than|in place of|(?:took|taken) over from|replace[ds](?! by| with)) (?P<what>.+)",
        r"^(?P<what>.+?) (?:(?:has|have) been|was|were|is|are|got) (?:\w+ly )?"
        r"(?:replaced|removed|ripped out|dropped|cancell?ed|retired|deprecated|decommissioned|gone|sold)\b",
        r"^(?P<what>.+?) (?:and i )?(?:have |has )?(?:broke up|split up|broken up)$",
        r"^(?P<what>.+?) (?:has )?(?:died|passed away)\b(?!.* but )",
    )
]
_IMPLIED_ENDINGS = [
    (re.compile(rf"^(?:i |we )?(?:have |just |finally |recently )*(?:{event})\b"), concepts(state))
    for event, states in {
        r"(?:got|found|landed|started|accepted) a (?:new )?job": "unemployed",
        r"gave birth|had (?:the|our|my|a) baby": "pregnant",
        r"graduated": "student",
        r"(?:went|gone|became|am now) (?:vegan|vegetarian)": "eat meat",
        r"(?:went|gone|am now) (?:teetotal|sober)": "drink alcohol",
        r"(?:eat|started eating|am eating) meat(?= again| now|$)": "vegetarian, vegan",
        r"bought (?:a|our|my) (?:first |own )?(?:house|flat|home|apartment|place)": "rent flat, rent house, rent room",
    }.items()
    for state in states.split(", ")
]
_CORRECTION = re.compile(r"(?:please )?(?:do not use|not) (?P<what>\w+(?: \w+)?)$")
_ENDING_STOP = re.compile(
    r" (?:and|but|because|so|since|last|this|in favou?r|for good|altogether|permanently|completely|entirely"
    r"|yesterday|recently|after(?! \d)|when|a \w+ ago|\d+ \w+ ago|in \d{4}|in (?:"
    + "|".join(nouns.CALENDAR)
    + r"))\b"
)
_SUBJECT_END = verbs.FINITE | wordset("i we no")
_SECOND_CLAIM = re.compile(r"\b(?:and|but|plus) (?!i (?:are|got|have been)\b|\d)")
_SUBORDINATE = re.compile(r" (?:which|who|that|because|when|while) ")
_YEAR = re.compile(r"\bin ((?:19|20)\d\d)\b")


class Ending(NamedTuple):
    """Something that is said to be over. What was `disposed` of is no longer owned, but may still be liked."""

    what: frozenset[str]
    subject: frozenset[str]
    disposed: bool = False


class Profile(NamedTuple):
    said: Wording
    shape: Shape
    topics: frozenset[str]
    slots: list[Slot]
    endings: list[Ending]
    who: frozenset[str]
    subject: frozenset[str]
    changed: bool
    adding: bool
    unreal: bool
    bygone: bool
    instruction: bool
    compound: bool
    year: int | None


@lru_cache(maxsize=8192)
def profile(text: str) -> Profile:
    said = wording(text)
    line = " ".join(said.words)
    form = shape(said)
    endings = [
        ending for clause in said.clauses for ending in _endings(clause, len(said.clauses) > 1)
    ]
    main_clauses = _SUBORDINATE.split(line, maxsplit=1)[0]
    changed = bool(
        endings or _CHANGE_WORDS.intersection(main_clauses.split()) or _CHANGED.search(main_clauses)
    )
    subject = _subject(said.words)
    found = slots(said)
    kinds = values.kinds(said.concepts) - {"number", "name"}
    year = _YEAR.search(line)
    return Profile(
        said=said,
        shape=form,
        topics=said.concepts.union(
            *(slot.key for slot in found), *(ending.what for ending in endings), kinds
        ),
        slots=found,
        endings=endings,
        who=_who(subject),
        subject=concepts(" ".join(subject)),
        changed=changed
        or (form.past and "was" not in said.words and any(slot.single for slot in found)),
        adding=bool(_ADDING.search(line)),
        unreal=bool(_UNREAL.search(line))
        or (len(said.clauses) == 1 and text.rstrip().endswith("?")),
        bygone=form.past
        and not changed
        and (not found or "was" in said.words or "were" in said.words),
        instruction=bool(said.words)
        and (said.words[0] in ("always", "never", "do") or said.words[0] in verbs.COMMANDS),
        compound=bool(_SECOND_CLAIM.search(line))
        or sum(_has_subject(clause) for clause in said.clauses) > 1,
        year=int(year[1]) if year else None,
    )


def _endings(clause: str, among_others: bool) -> list[Ending]:
    found = [match for pattern in _ENDINGS if (match := pattern.search(clause))]
    if among_others and (correction := _CORRECTION.match(clause)):
        found.append(correction)
    implied = [
        Ending(what, frozenset()) for event, what in _IMPLIED_ENDINGS if event.search(clause)
    ]
    return implied + [
        Ending(
            what=concepts(_ENDING_STOP.split(match["what"], maxsplit=1)[0]),
            subject=concepts(
                " ".join(_subject(tuple(clause[: match.start()].split()), whole=True))
            ),
            disposed=bool(match.groupdict().get("disposed")),
        )
        for match in found
        if not re.search(r"\b(?:not|never)(?: \w+)? ?$", clause[: match.start()])
    ]


def _subject(words: tuple[str, ...], *, whole: bool = False) -> tuple[str, ...]:
    """The words before the verb: none for the speaker, or in an instruction."""
    if words[:1] and words[0] in ("always", "never", "please"):
        return ()
    for position, word in enumerate(words[:10]):
        after_determiner = position > 0 and words[position - 1] in ("my", "our", "the")
        is_noun = (
            "is" in words[position + 1 : position + 3]
            or "are" in words[position + 1 : position + 3]
        )
        if word in ("i", "we"):
            return ()
        if (word in _SUBJECT_END or verbs.is_past(word)) and not after_determiner and not is_noun:
            return words[:position]
    return words if whole else words[:2] if words[:1] in (("my",), ("our",)) else ()


def _who(subject: tuple[str, ...]) -> frozenset[str]:
    """The other people or pets that it is about."""
    people = {
        concept(word)
        for word in subject
        if word.removesuffix("'s") in nouns.PEOPLE | {"he", "she", "they"}
    }
    if len(people) == 1 and sum(concept(word) in people for word in subject) > 1:
        return frozenset(people | {"'s"})  # My boss's boss is not my boss.
    if subject and subject[0] in PREPOSITIONS:
        return frozenset(people) & {concept(subject[-1])}
    return frozenset(people)


def _has_subject(clause: str) -> bool:
    return clause.startswith(
        ("i ", "we ", "my ", "our ", "he ", "she ", "her ", "his ", "it ", "they ")
    )
