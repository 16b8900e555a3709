"""Decide whether a clause says something lasting, starting from its subject."""

from __future__ import annotations

import re

from memnotes.remember.rules import first_person, nouns, signals, verbs
from memnotes.remember.rules.chatter import EMPTY_WORDS, FEELINGS, PRAISE
from memnotes.remember.rules.clauses import Clause
from memnotes.remember.rules.first_person import Kind
from memnotes.remember.rules.products import PRODUCTS
from memnotes.remember.rules.words import (
    AUXILIARIES,
    FUNCTION_WORDS,
    LIGHT_ADVERBS,
    PREPOSITIONS,
    QUESTION_WORDS,
    is_number,
    wordset,
)

DANGLING = wordset("it its that they their he she his her those these there you your")
_FRONTED = PREPOSITIONS | wordset("""
    last next every yesterday recently lately currently nowadays these most two three few a back here normally usually
    now each years
""")
_SUBORDINATE = wordset("if when whenever unless once while until whether maybe perhaps hopefully")
_NOT_SUBJECT = QUESTION_WORDS - {"who"} | wordset("i we you it that they if")
_OWN = wordset("my our")
_NOT_ROLES = wordset(
    "result reminder test start follow example aside side bonus first next rule matter joke last quick"
)
_HOW_TO = re.compile(
    r"""(?:
        (?:the\ way\ (?:we|i|to)|how\ (?:we|i)|to)\ (?:(?:cut|do|make|ship)\ an?\ )?
        (?:deploy|release|publish|build|run|restart|reset|roll\ ?back|migrate|regenerate|rotate|restore|connect|set\ up)\b
        [^,:]{0,60}?(?:[,:]|\ is)?\ (?:first\ |just\ |you\ |we\ |i\ |to\ )*(?:run|use|push|tag|bump|ssh|merge|call|hold|press)\ 
      | (?:we|i)\ (?:deploy|release|publish|build|restart|roll\ back|back\ up)\ [^,]{0,40}?\bby\ \w+ing\ 
      | our\ (?:\w+\ )?(?:process|procedure|workflow|routine|checklist)\ (?:for\ [\w ]{1,30})?(?:is|goes)\b
    )""",
    re.VERBOSE,
)
_REACTION = re.compile(
    r"\b(?:gives? me (?:\w+ )?(?:hives|migraines|a rash|headaches|heartburn|nightmares|anxiety|cramps)"
    r"|makes? me (?:\w+ )?(?:sick|ill|nauseous|dizzy|sneeze|itch|wheeze|break out|throw up)"
    r"|(?:triggers?|upsets?|sets? off) my|(?:disagrees?|n't agree|not agree|dont agree) with me)\b"
)
_EQUATION = re.compile(r"[a-z][a-z ]{1,40} = [\w .+#/-]+$")
_AGE = re.compile(r"\d\d ?(?:[mf]|yo|y/o)\b|\d\d[ -]years?[ -]old\b")
_PARENT = re.compile(r"(?:\w+[ -]){0,3}(?:mum|mom|dad|mother|father|parent) (?:of|to) \w")


def judge(clause: Clause) -> Kind | None:
    """What a clause that asks for nothing is worth keeping as, if anything."""
    words = clause.words
    first = words[0]
    if len(words) < 2 or first in _SUBORDINATE or (first in DANGLING and words[1] != "days"):
        return None
    if signals.is_momentary(clause.mask, words) and not _outlasts_the_moment(clause):
        return None
    if first in ("to", "the", "how", "we", "i", "our") and _HOW_TO.match(clause.mask):
        return "procedure"
    if first in ("i", "we"):
        return first_person.judge(clause, words[1:])
    if names_a_role(clause):
        return "fact"
    if speaker := _later_speaker(words):
        return first_person.judge(clause, words[speaker:])
    if _is_fragment_about_self(clause):
        return "fact"
    return _without_subject(clause) or _with_noun_subject(clause, _past_fronted_phrase(clause))


def names_a_role(clause: Clause) -> bool:
    """ "As a nurse" and "being vegan" say who is speaking, whatever comes next."""
    words = clause.words
    if words[0] == "being":
        return not nouns.TRAITS.isdisjoint(words[1:4]) or (words[1:2] == ["a"] and "i" in words)
    if words[:2] not in (["as", "a"], ["as", "an"], ["as", "someone"]) or not _NOT_ROLES.isdisjoint(words[2:3]):
        return False
    return any(map(nouns.is_role, words[2:6])) or (words[1] == "someone" and signals.is_concrete(words[2:7]))


def elaborates(clause: Clause) -> bool:
    """Whether a clause with a pronoun for its subject adds something lasting to the fact before it."""
    words = clause.words
    if words[0] not in DANGLING or words[0] in ("you", "your", "there") or len(words) < 3:
        return False
    if signals.is_momentary(clause.mask, words) or not signals.TROUBLE.isdisjoint(words):
        return False
    if not {"name", "names", "named", "called"}.isdisjoint(words[:4]):
        return True
    if words[0] in ("it", "that", "its"):
        return (
            words[1] == "is"
            and (words[2] in _OWN or words[2] in verbs.SETUP_PARTICIPLES)
            and signals.is_concrete(words)
        )
    return words[0] in ("he", "she", "they") and _about_a_person(clause, words[1], words[2:]) == "fact"


def _outlasts_the_moment(clause: Clause) -> bool:
    """ "I got engaged today" is news, though "I'm tired today" is not."""
    words = clause.words
    lasting = not verbs.CHANGES.isdisjoint(words) or not verbs.MILESTONES.isdisjoint(words) or "job" in words
    return lasting and "today" in words and "you" not in words and "your" not in words


def _later_speaker(words: list[str]) -> int:
    """Where the verb starts in "At work we use…" and "My wife and I run…"; 0 for any other shape."""
    for position, word in enumerate(words[1:9], 1):
        if word in ("i", "we"):
            fronted = words[0] in _FRONTED and (words[0] != "a" or "ago" in words[:position])
            return position + 1 if fronted or words[position - 1] == "and" else 0
        if word in AUXILIARIES or word in QUESTION_WORDS or word in _SUBORDINATE:
            break
    return 0


def _past_fronted_phrase(clause: Clause) -> list[str]:
    words = clause.words
    if words[0] in _FRONTED and words[0] not in ("every", "a"):
        for position, word in enumerate(words[2:8], 2):
            if word in _OWN or word in ("the", "all", "everything"):
                return words[position:]
    return words


def _is_fragment_about_self(clause: Clause) -> bool:
    """Self-descriptions with no verb: "Retired teacher here", "vegan for years", "mum of two"."""
    words = clause.words
    if not AUXILIARIES.isdisjoint(words[:5]) or words[0] in FUNCTION_WORDS:
        return False
    if words[0] == "name's" or _AGE.match(clause.mask) or _PARENT.match(clause.mask):
        return True
    if "here" in words[1:8]:
        before = words[: words.index("here")]
        described = any(nouns.is_role(word) and word not in EMPTY_WORDS for word in before)
        return described and nouns.AT_HAND.isdisjoint(before) and signals.TROUBLE.isdisjoint(before)
    if not nouns.TRAITS.isdisjoint(words[:3]):
        linked = (
            words[0] in ("allergic", "based", "born", "married", "fluent", "originally") and words[1] in PREPOSITIONS
        )
        return (linked and words[1] != "on") or signals.is_long_running(clause.mask) or "weeks" in words[:2]
    return bool(" = " in clause.mask and _EQUATION.match(clause.mask) and not nouns.PROJECT_PARTS.isdisjoint(words))


def _without_subject(clause: Clause) -> Kind | None:
    """Judge "moved to Oslo" as "I moved to Oslo"."""
    words = clause.words
    start = next((n for n, word in enumerate(words) if word not in LIGHT_ADVERBS and word != "never"), 0)
    verb, rest = words[start], words[start + 1 :]
    if not rest or not {"is", "are", "was"}.isdisjoint(rest[:3]):
        return None
    if verb == "been":
        return first_person.judge(clause, ["have", *words])
    if verb.endswith("ing"):
        lasting = verb in verbs.PURSUITS or verb in ("moving", "working", "getting", "building", "starting")
        return first_person.judge(clause, ["am", *words]) if lasting and verbs.FINITE.isdisjoint(rest) else None
    is_present = verb in ("am", "have", "can") or (verb in verbs.LIVING and rest[0] in (*PREPOSITIONS, "a", "an"))
    return first_person.judge(clause, words) if is_present or verbs.is_past(verb) else None


def _with_noun_subject(clause: Clause, words: list[str]) -> Kind | None:
    subject, verb, rest = _parts(words)
    if not rest or not signals.TROUBLE.isdisjoint(words):
        return None
    plain = {word.removesuffix("'s") for word in subject}
    owned = not _OWN.isdisjoint(subject)
    if owned and _is_person(subject):
        return _about_a_person(clause, verb, rest) or ("fact" if "who" in subject else None)
    rest = [word for word in rest if word not in LIGHT_ADVERBS and word != "not"] or rest
    if verbs.is_past(verb) or (verb in ("has", "have") and verbs.is_past(rest[0])):
        changed = not verbs.CHANGES.isdisjoint((verb, *rest[:2])) and (
            owned or not nouns.PROJECT_PARTS.isdisjoint(plain)
        )
        return "fact" if changed and signals.is_concrete(rest) else None
    if (rest[0].endswith("ing") and verb != "must" and rest[0] not in PRODUCTS) or not signals.is_concrete(rest):
        return None
    lasting = (
        _is_scheduled(clause, plain, verb, rest)
        or _describes_setup(clause, plain, verb, rest)
        or (_describes_own(clause, subject, verb, rest) if owned else _relates_to_speaker(clause, subject, verb, rest))
    )
    return "fact" if lasting else None


def _parts(words: list[str]) -> tuple[list[str], str, list[str]]:
    """Subject, verb and the rest; nothing if no verb comes soon."""
    for position, word in enumerate(words[1:10], 1):
        previous, following = words[position - 1], words[position + 1 :]
        if word in _NOT_SUBJECT:
            break
        if previous in ("my", "our", "the", "a", "all", "this", "every"):
            continue
        # "Work" is a noun in "my main work laptop is" and "deploys" in "prod deploys happen".
        is_noun = word not in AUXILIARIES and not AUXILIARIES.isdisjoint(following[:2]) and "that" not in following[:2]
        if (word in verbs.FINITE or verbs.is_past(word)) and not is_noun:
            return words[:position], word, following
    for position, word in enumerate(words[:4]):
        if word.endswith("'s"):
            return [*words[:position], word[:-2]], "is", words[position + 1 :]
    return [], "", []


def _is_person(subject: list[str]) -> bool:
    if any(word.endswith("'s") for word in subject):
        return False
    return not nouns.PEOPLE.isdisjoint(subject) or "old" in subject[-2:]


def _about_a_person(clause: Clause, verb: str, rest: list[str]) -> Kind | None:
    if verb in ("is", "are"):
        state = [word for word in rest if word not in LIGHT_ADVERBS] or rest
        named = state[0] in ("called", "named") or f" {state[0].capitalize()}" in clause.text
        settled = state[0] in ("obsessed", "terrified", "picky", "deployed") or _is_age(state)
        return "fact" if named or settled or first_person.is_lasting_state(clause, state) else None
    if verb in ("turns", "starts", "goes", "does") and signals.is_concrete(rest) and rest[0] != "not":
        return "fact"
    if verb in ("passed", "died"):
        return "episode"
    base = {"has": "have", "does": "do"}.get(verb) or (verb[:-1] if verb[:-1] in verbs.STATES else verb)
    return first_person.judge(clause, [base.removesuffix("es") if base.endswith("ches") else base, *rest])


def _is_age(words: list[str]) -> bool:
    return is_number(words[0]) and {"minutes", "hours", "mins"}.isdisjoint(words[:3])


def _is_scheduled(clause: Clause, subject: set[str], verb: str, rest: list[str]) -> bool:
    if nouns.OCCASIONS.isdisjoint(subject) and _OWN.isdisjoint(subject) and rest[0] != "due":
        return False
    recurring = signals.is_habitual(clause.mask, clause.words) and not nouns.OCCASIONS.isdisjoint(subject)
    daily = "standup" in subject and any(map(is_number, rest))
    return (recurring or daily or signals.is_dated(clause.mask, rest)) and verb not in ("would", "could", "might")


def _describes_setup(clause: Clause, subject: set[str], verb: str, rest: list[str]) -> bool:
    """How the project is built or run, or a rule that it keeps to."""
    general = not {"all", "every", "our", "no"}.isdisjoint(subject)
    ours = general or not nouns.PROJECT_PARTS.isdisjoint(subject) or not {"tests", "reviews"}.isdisjoint(subject)
    if not ours or subject & {"a", "an", "some", "most"} or (not general and subject & (nouns.AT_HAND - {"code"})):
        return False
    if general and nouns.WORK_WORDS.isdisjoint(clause.words) and not subject & {"our", "my"} and "here" not in rest:
        return not PRODUCTS.isdisjoint(rest)
    if verb == "must" or (verb in ("has", "have", "need", "needs") and (rest[0] == "to" or general)):
        return True
    if verb in ("is", "are", "get", "gets"):
        named = not PRODUCTS.isdisjoint(rest[:4]) or (signals.has_name(clause.text) and rest[0] not in EMPTY_WORDS)
        located = rest[0] in ("on", "in", "at") and (signals.has_name(clause.text) or general)
        return rest[0] in verbs.SETUP_PARTICIPLES or named or located
    if verb in ("go", "goes", "should"):
        return general or rest[0] in ("through", "out", "in", "to", "under", "into") and verb != "should"
    return verb in verbs.SETUP_FORMS or (verb in ("do", "does") and rest[0] in verbs.SETUP)


def _describes_own(clause: Clause, subject: list[str], verb: str, rest: list[str]) -> bool:
    """A lasting property of "my" or "our" something."""
    head = first_person.noun_phrase(subject)[-1]
    if head in nouns.AT_HAND or head in EMPTY_WORDS or rest[0] in FEELINGS or rest[0] in PRAISE:
        return False
    attribute = head in nouns.ATTRIBUTES or not {"favourite", "favorite", "preferred", "usual"}.isdisjoint(subject)
    if verb in ("is", "are"):
        if verbs.is_past(rest[0]):
            return rest[0] in verbs.SETUP_PARTICIPLES
        if attribute or "our" in subject:
            return _is_value(clause, rest) or head not in nouns.BELONGINGS
        return _is_value(clause, rest) and (signals.has_name(clause.text) or not PRODUCTS.isdisjoint(rest))
    if verb in ("has", "have"):
        return attribute or "our" in subject or "team" in subject
    if verb in ("do", "does", "can"):
        return rest[0] in ("have", "allow", "support", "use", "permit")
    return verb in verbs.SETUP_FORMS or (
        verb in verbs.STATE_FORMS and (attribute or "our" in subject or "team" in subject)
    )


def _is_value(clause: Clause, words: list[str]) -> bool:
    first = words[0]
    if first in ("a", "an"):
        return words[1:2] not in (["bit"], ["mess"], ["little"], ["nightmare"], ["disaster"])
    return is_number(first) or first in PRODUCTS or signals.has_name(clause.text) or first in ("about", "around")


def _relates_to_speaker(clause: Clause, subject: list[str], verb: str, rest: list[str]) -> bool:
    """The speaker comes after the verb, or is left out: "Ana is my boss", "Main laptop is a Mac"."""
    if subject[0] == "this" or not signals.is_concrete(subject):
        return False
    if _REACTION.search(clause.mask):
        return subject[0] != "the"
    if rest[0] in _OWN or rest[:2] == ["in", "charge"]:
        head = first_person.noun_phrase(rest)
        if verb in ("is", "are"):
            return any(not kind.isdisjoint(head) for kind in (nouns.ATTRIBUTES, nouns.PEOPLE, nouns.PROJECT_PARTS))
        return verb in verbs.SETUP_FORMS
    if subject[0] in FUNCTION_WORDS or "of" in subject or len(subject) > 3:
        return False
    if subject[-1] in nouns.PEOPLE:
        return len(subject) == 1 and not subject[0].endswith("s") and _about_a_person(clause, verb, rest) == "fact"
    return (
        subject[-1] in nouns.ATTRIBUTES and verb in ("is", "are") and (_is_value(clause, rest) or "pronouns" in subject)
    )
