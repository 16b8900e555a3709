"""Tell an instruction for all later conversations from a request for now."""

from __future__ import annotations

import re
from itertools import pairwise

from memnotes.remember.extract.rules.chatter import EMPTY_WORDS, PRAISE
from memnotes.remember.extract.rules.clauses import is_command, is_question
from memnotes.remember.extract.rules.verbs import COMMANDS, FINITE, is_past
from memnotes.remember.extract.rules.words import FUNCTION_WORDS, tokens, wordset

HINTS = wordset("""
    always never ever now future forward forwards whenever every any anytime each default rule all when stop call
    refer address repo project codebase henceforth permanently general generally prefer unless anymore again here
    answers replies responses going everything anything stopped no
    convention policy standard style
""")
"""Every standing instruction has one of these words."""

_OUTPUT = """(?:answers?|repl(?:y|ies)|responses?|conversations?|chats?|sessions?|code|scripts?|examples?|recipes?
    |emails?|messages?|commits?|repos?|projects?|prs?|suggestions?|explanations?|summaries|drafts?)"""
_FOR_GOOD = re.compile(
    rf"""\b(?:
        from\ (?:now|here|today|this\ point)\ (?:on(?:wards?)?(?:\ out)?|forward) | (?:going|moving)\ forwards?
        | in\ (?:the\ )?future | henceforth | permanently | by\ default | as\ a\ (?:general\ )?rule | in\ general
        | (?:standing|general|house|ground|new|golden|team)\ (?:rule|instruction|order)s? | at\ all\ times | ever\ again
        | (?:whenever|(?:every|any|each)\ ?time)\ (?:you|u|i|we)
        | (?:in|for|to|on|across|of|with)\ (?:all|any|every|future|later)\ (?:(?:of|my|our|your|future)\ )*
          {_OUTPUT}
        | (?:anything|everything|(?:all|any|every)\ \w+)\ (?:that\ )?(?:you|u)\ (?:ever\ )?
          (?:write|generate|produce|give|send|make|suggest|draft)
        | every\ (?:single\ )?(?:answer|reply|response) | every\ time(?=\W*$) | always(?=\W*$)
        | ^(?:for|in|on)\ (?:this|our)\ project(?=,?\ (?:use|stick|don|never|always|prefer))
        | (?:anywhere\ )?in\ (?:this|our)\ (?:repo|codebase)(?=,|:|\ (?:use|do|don|never|always|prefer))
    )\b""",
    re.VERBOSE,
)
_JUST_NOW = re.compile(
    r"""\b(?:
        for\ now | this\ (?:time|once|one|chat|conversation|session|thread|task|answer|reply|question|game|quiz)
        | (?:until|till)\ (?:the\ end|i\ say|we\ finish|we'?re\ done) | for\ the\ (?:rest|next)\ | (?<!from\ )today
        | tonight | right\ now | never\ ?mind | give\ up | on\ line\ \d+
    )""",
    re.VERBOSE,
)
_POLITE = re.compile(
    r"""(?:(?:
        please|pls|plz|kindly|just|also|and|(?:can|could|would|will)\ (?:you|u)|(?:make|be)\ sure\ (?:to|you|that\ you)
        | i(?:\ (?:want|need|expect|prefer)|(?:'d|\ would)\ (?:like|prefer|rather))(?:\ (?:that|it\ if))?\ you(?:\ to)?
        | you\ (?:should|must|need\ to|are\ to|have\ to)|remember\ to|try\ to
    )\b,?\ |[\s,:;-])*""",
    re.VERBOSE,
)
_BY_ITS_FORM = re.compile(
    r"""
    (?:do\ not|don'?t)\ ever\ \w | default\ to\ \w
    | (?:call|address|refer\ to)\ me\ (?!back|when|at|if|later|on|out|crazy|tomorrow|an?\ |old)\w
    | (?:stop|stopped|quit)\ (?:apologi[sz]|us|add|say|call|ask|suggest|putt|start|end|tell)ing\b(?!\ (?:it|that|the)\b)
    | no\ [\w -]{2,40},?\ (?:ever|on\ \w+days)\b
    | i\ (?:never|always|do\ not\ ever|don'?t\ ever)\ want\ (?!to\b)\w
    | (?:do\ not|don'?t|avoid|no)\ [\w -]{2,40}\ in\ (?:any\ of\ )?your\ (?:answers|replies|responses)\b
    | (?:keep|make)\ (?:all\ )?(?:your\ )?(?:answers|replies|responses)\ \w
    | (?:do\ not|don'?t)\ .*\b(?:unless\ i\ (?:\w+ly\ )?(?:ask|say|tell)|any\ ?more|again\W*$)
    | i(?:\ (?:always\ )?(?:want|prefer|like)|(?:'d|\ would)\ (?:like|prefer))\ (?:all\ )?(?:my\ |your\ )?
      (?:answers|replies|responses|explanations)\b
    """,
    re.VERBOSE,
)
_OCCASION = re.compile(
    r"""(?:when|if)\ (?:
        i\ (?:ever\ )?(?:ask|say|paste|send|share|mention|give|type|request|write|want)
        | (?:you|u)(?:'re|\ are)?\ (?:ever\ )?
          (?!said|say|get|have|can|want|need|think|done|finish|ready|\w+ed\b)\w+
        | \w{3,}ing
    )\b(?!\ (?:it|this|that|the)\b)""",
    re.VERBOSE,
)
_FRONTED = re.compile(
    r"(?:in|for|when|if|before|after|on|with)\b[^,]{1,80}?,? (?=(?:please )?(?:always|never) )"
)
_NOT_A_VERB = (
    (FUNCTION_WORDS - {"be", "do", "have", "ever"})
    | PRAISE
    | wordset("mind again gets seems happy welcome")
)
_WISH = re.compile(
    r"i(?: (?:want|need|prefer|expect)|(?:'d| would) (?:like|prefer))\b|no \w|only \w"
)
_EXTENDS = re.compile(
    r"(?:that|this|same|which) (?:goes|applies|holds) (?:for|to|in)\b"
    r"|(?:that|it)(?:'?s| is) (?:our|the|an?|my) (?:\w+ )?(?:convention|rule|policy|standard|style)\b"
    r"|(?:do (?:that|this|it) |and )?"
    r"(?:always|ever|every time|from now on|going forward|in (?:the )?future|permanently)\W*$"
)


def instruction_start(mask: str) -> int | None:
    """Where the standing instruction in masked text begins, past any "could you"; None if it holds none."""
    start = _past_politeness(mask)
    rest = mask[start:]
    words = tokens(rest)
    if len(words) < 2 or "@(" in mask or is_question(words) or not _holds_for_good(rest, words):
        return None
    if _JUST_NOW.search(mask) or EMPTY_WORDS.issuperset(words):
        return None
    return 0 if words[0] == "stopped" else start


def extends_to_later(mask: str) -> bool:
    """Whether this makes the request before it hold from now on, as "that goes for every chat" does."""
    return bool(_EXTENDS.match(mask))


def is_for_now(mask: str) -> bool:
    return bool(_JUST_NOW.search(mask))


def _holds_for_good(mask: str, words: list[str]) -> bool:
    if _is_absolute(words) or _BY_ITS_FORM.match(mask):
        return True
    if fronted := _FRONTED.match(mask):
        return (
            _is_absolute(tokens(mask[fronted.end() :].removeprefix("please ")))
            and "i" not in words[2:4]
        )
    if occasion := _OCCASION.match(mask):
        return _has_command(
            mask[occasion.end() :],
            commas=not mask.startswith(("when you", "when u ", "when i ask")),
        )
    if not (marker := _FOR_GOOD.search(mask)):
        return False
    if marker.start() > 0 and words[0] not in ("a", "one"):
        verbless = (
            marker[0] == "always"
            and FINITE.isdisjoint(words)
            and mask[: marker.start()].endswith(", ")
        )
        if (
            marker[0].startswith(("from", "going"))
            and "?" not in mask
            and words[0] not in FUNCTION_WORDS
        ):
            verbless = FINITE.isdisjoint(words) and words[1] in ("in", "as", "only", "first")
        return verbless or is_command(words) or bool(_WISH.match(mask))
    rest = mask[marker.end() :]
    rest = rest[_past_politeness(rest) :]
    if marker[0].startswith("whenever") or "time" in marker[0]:
        return _has_command(
            rest, commas=marker[0].endswith((" i", " we")) and not rest.startswith(("ask", "say"))
        )
    after = tokens(rest)
    return (
        bool(after)
        and not is_question(after)
        and (after[0] not in ("i", "we", "it") or bool(_WISH.match(rest)))
    )


def _is_absolute(words: list[str]) -> bool:
    """Whether "always" or "never" comes before an imperative, and not as in "never been" or "always good"."""
    if len(words) < 3 or words[0] not in ("always", "never"):
        return False
    verb = words[1]
    inflected = (
        verb.endswith("ing") or is_past(verb) or (verb.endswith("s") and not verb.endswith("ss"))
    )
    return verb in COMMANDS or (verb.isalpha() and verb not in _NOT_A_VERB and not inflected)


def _has_command(mask: str, *, commas: bool) -> bool:
    """Whether the main clause after a "when" is an imperative. Without a comma it can begin at any word."""
    for part in mask.split(",")[1:]:
        words = tokens(part[_past_politeness(part) :])
        if (
            words
            and not is_question(words)
            and (is_command(words) or _is_absolute(words) or _WISH.match(part.strip()))
        ):
            return True
    words = tokens(mask)
    pairs = pairwise(words)
    return (
        not commas
        and "?" not in mask
        and any(b in COMMANDS and a not in ("i", "it", "to", "the") for a, b in pairs)
    )


def _past_politeness(mask: str) -> int:
    polite = _POLITE.match(mask)
    return polite.end() if polite else 0
