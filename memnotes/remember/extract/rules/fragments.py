"""Judge what people say of themselves when they leave out "I", or the verb as well."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules import first_person, nouns, signals, verbs
from memnotes.remember.extract.rules.chatter import EMPTY_WORDS, PRAISE
from memnotes.remember.extract.rules.clauses import Clause
from memnotes.remember.extract.rules.first_person import Kind
from memnotes.remember.extract.rules.products import PRODUCTS
from memnotes.remember.extract.rules.words import (
    AUXILIARIES,
    FUNCTION_WORDS,
    LIGHT_ADVERBS,
    PREPOSITIONS,
    is_number,
    tokens,
    wordset,
)

_NOT_ROLES = wordset(
    "result reminder test start follow example aside side bonus first next rule matter joke last"
)
_SELF_PORTRAIT = re.compile(
    r"""
    (?:the\ )?name'?s\ \w | \d\d\ ?(?:[mf]|yo|y/o)\b | \d\d[ -]years?[ -]old\b
    | (?:\w+[ -]){0,3}(?:mum|mom|dad|mother|father|parent)\ (?:of|to)\ \w
    | (?:\w+\ ){1,3}by\ (?:day|trade|training|profession)\b
    | (?:bad|dodgy|arthritic)\ (?:\w+\ )?(?:knee|back|hip|shoulder)s?\b
    | (?:allergic\ to|based\ in|born\ (?:in|and)|married\ (?:to|with)|fluent\ in|originally\ from)\ \w
    | (?:\w+[ -]){1,2}(?:intolerant|handed|diabetic|blind|pregnant|sober)(?:\W*$|\ btw)
    | (?:afraid|scared|terrified)\ of\ (?!the\b|what)\w
    | (?:\w+\ )?(?:fear|phobia)\ of\ \w
    | (?:not\ an?|big|huge)\ fan\ of\ (?!th|it\b|how|what|your)\w
    | (?:lifelong|long-?time|native)\ \w
    """,
    re.VERBOSE,
)
_PORTRAIT_OPENERS = wordset("the originally not")
_ABSTAINING = re.compile(
    r"(?:don'?t|do not) (?:eat|drink|smoke|drive|own|celebrate)(?: [\w-]+){0,2}[.!]*$"
)
_PASTIMES = (verbs.HABITS - verbs.COMMANDS) | {"get"}
_SELF_LABELS = (
    nouns.OCCUPATIONS | nouns.TRAITS | wordset("runner cyclist swimmer climber retiree widow expat")
) - wordset(
    "lead assistant editor driver builder cleaner remote single native hearing responsible based located separated"
)
_ABOUT_THE_WORDS = re.compile(
    r", (?:that|as in|\w+, \w+\.|\w+ or )"
    r"|\b(?:translate|spell|define|means?|meaning|word|synonyms?|rhymes?|title|how many|odd one)\b"
)
_SEVERITIES = wordset("severe mild chronic serious type strict newly recently lifelong")
_CIRCUMSTANCE = re.compile(
    r"no (?:car|kids|children|pets|oven|garden|(?:driving )?licen[cs]e)\b(?! (?:is|was|in|allowed))"
    r"|with (?:\w+ ){1,2}(?:kids|children|toddlers?|twins|newborn|dogs|cats)\b.{0,30}\b(?:i|we)\b"
)
_EQUATION = re.compile(r"[a-z][a-z ]{1,40} = [\w .+#/-]+$")
_ONGOING = verbs.PURSUITS | wordset(
    "paying moving working getting building starting running using going planning"
)
_MAIN_VERBS = (AUXILIARIES - {"may"}) | wordset("made makes helps gives")
_BEFORE_VERB = LIGHT_ADVERBS | {"never"}
_AFTER_LIVING = PREPOSITIONS | wordset("a an alone remotely nights")


def names_a_role(clause: Clause) -> bool:
    """Whether it opens like "as a nurse" or "being vegan", which say who speaks whatever comes next."""
    words = clause.words
    if words[0] == "being":
        return not nouns.TRAITS.isdisjoint(words[1:4]) or (words[1:2] == ["a"] and "i" in words)
    if (
        words[0] != "as"
        or words[1] not in ("a", "an", "someone")
        or not _NOT_ROLES.isdisjoint(words[2:3])
    ):
        return False
    return any(map(nouns.is_role, words[2:6])) or (
        words[1] == "someone" and signals.is_concrete(words[2:7])
    )


def introduces_speaker(clause: Clause, line: str) -> bool:
    """Whether the clause that opens a message is a label for its writer, like "night nurse" or "two dogs"."""
    words = tokens(clause.mask.partition(",")[0])
    label = first_person.noun_phrase(words)
    if not 0 < len(label) <= 4 or len(words) > 7 or not verbs.FINITE.isdisjoint(words):
        return False
    if is_number(label[0]) and label[-1] in nouns.PETS | {"kids", "children"}:
        return len(words) == 2 and not _ABOUT_THE_WORDS.search(line.lower())
    plain = (
        FUNCTION_WORDS.isdisjoint(label)
        and PRAISE.isdisjoint(label)
        and label[0] not in verbs.COMMANDS
    )
    if not plain or words[len(label) :][:1] not in ([], ["for"], ["at"], ["in"], ["with"]):
        return False
    return (
        label[-1] in _SELF_LABELS or label[-1].endswith("ologist")
    ) and not _ABOUT_THE_WORDS.search(line.lower())


def only_looks_like_an_order(clause: Clause) -> bool:
    """Nobody tells an assistant "don't drink coffee", so it has dropped its "I"."""
    return bool(_ABSTAINING.match(clause.mask))


def describes_speaker(clause: Clause) -> bool:
    """A description with no verb: "retired teacher here", "vegan for years", "two kids and a dog"."""
    words = clause.words
    if words[0] in ("no", "with") and _CIRCUMSTANCE.match(clause.mask):
        return True
    if nouns.is_condition(words[0]) and not {"me", "my"}.isdisjoint(words):
        return True
    if words[0] in ("with", "because", "given", "due") and "my" in words[1:3]:
        return any(map(nouns.is_condition, words[2:5]))
    if not AUXILIARIES.isdisjoint(words[:5]) or (
        words[0] in FUNCTION_WORDS and words[0] not in _PORTRAIT_OPENERS
    ):
        return False
    if _SELF_PORTRAIT.match(clause.mask):
        return True
    if "here" in words[1:8] and words[0] != "the":
        before = words[: words.index("here")]
        described = any(nouns.is_role(word) and word not in EMPTY_WORDS for word in before)
        return described and nouns.AT_HAND.isdisjoint(before) and signals.TROUBLE.isdisjoint(before)
    if not nouns.TRAITS.isdisjoint(words[:3]) and signals.is_long_running(clause.mask):
        return True
    if words[0] in PRODUCTS and words[1] in ("user", "shop", "dev", "developer", "household"):
        return True
    if len(words) == 2 and words[1] in ("allergy", "intolerance") and words[0] not in EMPTY_WORDS:
        return True
    if words[0] in _SEVERITIES and any(
        nouns.is_condition(word) or word in nouns.TRAITS for word in words[1:5]
    ):
        return True
    if is_number(words[0]) and not nouns.PEOPLE.isdisjoint(words[1:3]):
        return not {"home", "under", "aged", "ages"}.isdisjoint(words)
    return (
        " = " in clause.mask
        and bool(_EQUATION.match(clause.mask))
        and not nouns.WORK_WORDS.isdisjoint(words)
    )


def without_subject(clause: Clause) -> Kind | None:
    """Judge "moved to Oslo" as "I moved to Oslo"."""
    words = clause.words
    start = 1 if words[0] in _BEFORE_VERB else 0
    verb, rest = words[start], words[start + 1 :]
    if (
        not rest
        or not {"is", "are", "was"}.isdisjoint(rest[:3])
        or clause.mask.startswith(verb + ",")
    ):
        return None
    if verb == "been" and (rest[0] in ("a", "an") and not any(map(nouns.is_role, rest[1:4]))):
        return None
    if verb == "have" and rest[0] in ("a", "an") and not PRAISE.isdisjoint(rest[1:3]):
        return None
    if verb == "do" and only_looks_like_an_order(clause):
        return first_person.judge(clause, words)
    if verb in _PASTIMES and rest[0] != "me" and signals.is_habitual(clause.mask, words):
        return (
            first_person.judge(clause, words)
            if verbs.FINITE.isdisjoint(rest[:2]) and "is" not in rest
            else None
        )
    if verb == "got" and any(map(nouns.is_condition, rest[:3])):
        return "fact"
    if verb == "been" or (words[0] == "never" and verbs.is_past(verb)):
        return first_person.judge(clause, ["have", *words])
    if verb in _ONGOING or (verb == "on" and "i" not in rest):
        # With another verb to come, it is the subject: "Learning Greek made me humble".
        is_subject = (not _MAIN_VERBS.isdisjoint(rest[:6]) and "and" not in rest) or rest[
            -1
        ] == "me"
        return (
            None
            if is_subject or (verb, rest[0]) == ("going", "to")
            else first_person.judge(clause, ["am", *words])
        )
    habit = (verb in verbs.LIVING and rest[0] in _AFTER_LIVING) or (
        verb in ("love", "hate") and rest[0] in PRODUCTS
    )
    habit = habit or (
        verb in ("hate", "loathe", "detest", "despise", "dislike") and rest[0] != "to"
    )
    if habit or verb in ("am", "have", "can") or verbs.is_past(verb):
        return first_person.judge(clause, words)
    return None
