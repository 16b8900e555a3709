"""The closed word classes of English, and how text is cut into words."""

from __future__ import annotations

import re

from memnotes.text.periods import NUMBERS


def wordset(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def any_of(words: frozenset[str]) -> str:
    """A pattern that matches one of the words."""
    return f"(?:{'|'.join(sorted(words))})"


ARTICLES = wordset("a an the")
POSSESSIVES = wordset("my our your his her their its")
PRONOUNS = wordset(
    "i we you he she it they me us him them myself ourselves mine ours yours u there"
)
DEMONSTRATIVES = wordset("this that these those")
COPULAS = wordset("am is are was were be been being")
MODALS = wordset("will would can could shall should may might must")
AUXILIARIES = COPULAS | MODALS | wordset("do does did have has had")
QUESTION_WORDS = wordset("what which who whom whose when where why how")
PREPOSITIONS = wordset("""
    about above across after against along among around as at before behind below between by down during for from in
    inside into like near of off on onto out outside over per since through thru till to towards under until up via
    with within without
""")
CONJUNCTIONS = wordset(
    "and or but so because if unless while whether though although than then nor"
)
QUANTIFIERS = wordset(
    "all any both each every few many more most much no none other others several some such"
)
NEGATIONS = wordset("not no never nor neither nobody nothing none without")
LIGHT_ADVERBS = wordset("""
    actually also already always basically currently definitely especially even finally generally honestly just
    literally mainly mostly normally now often only personally pretty quite rarely really recently regularly seldom
    sometimes still too totally truly typically usually very absolutely officially exclusively primarily strictly
    strongly kinda ever successfully
""")
FUNCTION_WORDS = (
    ARTICLES
    | POSSESSIVES
    | PRONOUNS
    | DEMONSTRATIVES
    | AUXILIARIES
    | QUESTION_WORDS
    | PREPOSITIONS
    | CONJUNCTIONS
    | QUANTIFIERS
    | NEGATIONS
    | LIGHT_ADVERBS
)

_WORD = re.compile(r"\w+(?:['.:/]\w+)*[+#]*")
_NEGATED = "do does did is are was were have has had would could should must"
_SPELLED_OUT: dict[str, tuple[str, ...]] = {
    **{verb + ending: (verb, "not") for verb in wordset(_NEGATED) for ending in ("n't", "nt")},
    **{
        f"{who}'{short}": (who, full)
        for who in PRONOUNS
        for short, full in (("ve", "have"), ("d", "would"))
    },
    **{
        f"{who}'{short}": (who, full)
        for who in PRONOUNS
        for short, full in (("ll", "will"), ("re", "are"))
    },
    **{f"{who}'s": (who, "is") for who in QUESTION_WORDS | wordset("it he she that there here")},
    **{f"{who}s": (who, "is") for who in wordset("it he she that there what here")},
    **dict.fromkeys(("can't", "cant", "cannot"), ("can", "not")),
    **dict.fromkeys(("won't", "wont"), ("will", "not")),
    **dict.fromkeys(("i'm", "im"), ("i", "am")),
    **dict.fromkeys(("let's", "lets"), ("let", "us")),
    **dict.fromkeys(("pls", "plz"), ("please",)),
    "ive": ("i", "have"),
    "weve": ("we", "have"),
    "youre": ("you", "are"),
    "theyre": ("they", "are"),
    "u": ("you",),
    "ur": ("your",),
    "thru": ("through",),
    "gonna": ("going", "to"),
    "wanna": ("want", "to"),
    "gotta": ("have", "to"),
}
_CONTRACTIONS = frozenset(_SPELLED_OUT)


def tokens(lowered: str) -> list[str]:
    """The words of lower-case text, with contractions spelled out: "im" gives "i" and "am"."""
    found = _WORD.findall(lowered)
    if _CONTRACTIONS.isdisjoint(found):
        return found
    return [part for word in found for part in _SPELLED_OUT.get(word) or (word,)]


def is_number(word: str) -> bool:
    return word[:1].isdigit() or word in NUMBERS
