"""Notice when the words that follow are not the user's own claims: make-believe, or somebody else's text."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules.clauses import Clause, is_request
from memnotes.remember.extract.rules.words import wordset

MAKE_BELIEVE_HINTS = wordset("""
    pretend pretending imagine suppose supposing assume assuming hypothetically hypothetical roleplay role rp say
    experiment sake act character scenario fictional persona play if picture riddle puzzle lie
""")
_MAKE_BELIEVE = re.compile(
    r"""
    (?:^|[:;]\ |\b(?:let'?s|please|now|just|ok|okay|so|and|you|to),?\ )
        (?:pretend|imagine|suppose|supposing|assum(?:e|ing)|picture\ this|act\ (?:as|like)|play\ the\ (?:role|part))\b
    | (?:^|\blet'?s\ (?:just\ )?|\blet\ us\ )say,?\ (?:that\ )?(?:i|im|we|my|our|you)\b
    | \b(?:hypothetical(?:ly)?|role[ -]?play(?:ing)?|thought\ experiment|sake\ of\ argument|in\ character|what\ if
        |let'?s\ play|in\ (?:this|the|my)\ scenario|two\ truths|you\ play\ (?:the|an?|my))\b
    | ^(?:scenario|riddle|puzzle|rp)\b | ,\ (?:pretend|imagine|suppose|say\ i|assume\ (?:i|we|my))\b
    """,
    re.VERBOSE,
)
_CASTING = re.compile(
    r"(?:you are|you're|youre|you'll be|you be) (?:an?|the|my) (?!best|life|star|genius|legend)"
)
_FICTION = re.compile(
    r"in (?:my|the|this|our) (?:\w+ )?(?:story|novel|dream|game|campaign|scene|sims?)\b"
    r"|(?:write|continue|start) (?:me )?(?:an?|the|this) (?:\w+ ){0,2}(?:diary|monologue|story|scene|riddle)\b"
)
_TEXTS = wordset("""
    email mail message text sentence sentences paragraph passage review letter post tweet comment quote line lyrics
    poem story essay draft bio caption example sample persona template exercise homework problem dialogue transcript
    excerpt ad listing reads says said wrote writes sent following below prompt monologue intro opening profile
""")
_EDITING = wordset(
    "translate proofread rephrase reword paraphrase rewrite summarise summarize grammar spelling edit"
)
_CODE = wordset(
    "code config implementation error output query function script schema snippet traceback log"
)
_OWN_ACCOUNT = wordset("remember note mind forget context background know rule rules future always")
_SALUTATION = re.compile(r'dear \w|(?:from|subject|to): |"""|---|["“][^"”]*$')


def opens_make_believe(mask: str, clauses: list[Clause]) -> bool:
    """Whether this sentence sets up a game or a supposition, which then holds for the rest of the turn."""
    hinted = any(not MAKE_BELIEVE_HINTS.isdisjoint(clause.words) for clause in clauses)
    opening = mask[clauses[0].start :]
    return bool(
        (hinted and _MAKE_BELIEVE.search(opening) and "always" not in mask)
        or _CASTING.match(opening)
        or _FICTION.match(opening)
    )


def introduces_text(clause: Clause) -> bool:
    """Whether what comes after this clause and its colon is material to work on."""
    words = clause.words
    if not _OWN_ACCOUNT.isdisjoint(words) or not _CODE.isdisjoint(words):
        return False
    return (
        is_request(words)
        or not _TEXTS.isdisjoint(words)
        or not _EDITING.isdisjoint(words)
        or words[-1] == "this"
    )


def announces_text(clause: Clause) -> bool:
    """Whether this request is for work on a text, so that the next lines are probably that text."""
    words = clause.words
    if _EDITING.isdisjoint(words) and (
        _TEXTS.isdisjoint(words) or not {"this", "here", "below"} & set(words)
    ):
        return False
    return _CODE.isdisjoint(words) and (is_request(words) or words[0] in ("here", "got"))


def opens_pasted_text(line: str) -> bool:
    return bool(_SALUTATION.match(line[:400].lower()))
