"""Decide whether a clause says something lasting, starting from its subject."""

from __future__ import annotations

import re

from memnotes.remember.extract.rules import first_person, fragments, nouns, signals, verbs
from memnotes.remember.extract.rules.chatter import EMPTY_WORDS, FEELINGS, PRAISE
from memnotes.remember.extract.rules.clauses import Clause
from memnotes.remember.extract.rules.first_person import Kind
from memnotes.remember.extract.rules.products import PRODUCTS
from memnotes.remember.extract.rules.words import (
    AUXILIARIES,
    FUNCTION_WORDS,
    LIGHT_ADVERBS,
    PREPOSITIONS,
    QUESTION_WORDS,
    is_number,
    wordset,
)

DANGLING = wordset("it its that they their he she his her those these there you your")
_FRONTED = (
    PREPOSITIONS
    | nouns.DAYS
    | wordset("""
    last next every yesterday recently lately currently nowadays these most two three few a back here normally usually
    now each years
""")
)
_SUBORDINATE = wordset("if when whenever unless once while until whether maybe perhaps hopefully")
_NOT_SUBJECT = QUESTION_WORDS - {"who"} | wordset("i we you it that they if")
_KNOWN_SUBJECTS = nouns.PEOPLE | wordset("nobody everyone team company")
_OWNED = (nouns.ATTRIBUTES, nouns.PEOPLE, nouns.PROJECT_PARTS)
_GENERAL = wordset("all every our no")
_INDEFINITE = wordset("a an some most")
_ANYBODY = wordset("everyone everybody everything nobody no one")
_KEPT_IN = verbs.SETUP_PARTICIPLES | wordset("in on off through via")
_AFTER_SHORT_IS = verbs.SETUP_PARTICIPLES | PREPOSITIONS | nouns.TRAITS | wordset("a an all always")
_HOUSEHOLD = wordset("kids children twins baby dog cat wife husband car house flat apartment")
_OUR_WAY = re.compile(
    r"\b(?:at (?:work|home)|(?:in|on|at|for|across) (?:our|this) (?:house|team|company|repo|project))\b"
)
_DONE_TO_ME = re.compile(
    r"(?:my |the )?\w+(?:'ve)? (?:has |have )?"
    r"(?:put me on|(?:has|have|got) me on (?!the|hold|edge|my|an? )\w+"
    r"|diagnosed me|prescribed me|says i (?:have|need|can))\b"
    r"|(?:my )?(?:everyone|everybody|friends|people) calls? me \w"
)
_CLEFT = re.compile(
    r"(?!this|here)(?:\w+ ){1,3}(?:is|are) what (?:i|we) (?:use|speak|drive|run|play|teach|study)\b"
)
_OWN = wordset("my our")
_HOW_TO = re.compile(
    r"""
    (?:the\ way\ (?:we|i|to)|how\ (?:we|i)|to)\ (?:(?:cut|do|make|ship)\ an?\ )?
        (?:deploy|release|publish|build|run|restart|reset|roll\ ?back|migrate|regenerate|rotate|restore|set\ up)\b
        [^,:]{0,60}?(?:[,:]|\ is)?\ (?:(?:first|just|you|we|i|to)\ )*(?:run|use|push|tag|bump|ssh|merge|hold|press)\b
    | (?:we|i)\ (?:deploy|release|publish|build|restart|roll\ back|back\ up)\ [^,]{0,40}?\bby\ \w+ing\b
    | our\ (?:\w+\ )?(?:process|procedure|workflow|routine|checklist)\ (?:for\ [\w ]{1,30})?(?:is|goes)\b
    """,
    re.VERBOSE,
)
_REACTION = re.compile(
    r"\b(?:gives? me (?:\w+ )?(?:hives|migraines|a rash|headaches|heartburn|nightmares|anxiety|cramps)"
    r"|makes? me (?:\w+ )?(?:sick|ill|nauseous|dizzy|sneeze|itch|wheeze|break out|throw up)"
    r"|(?:triggers?|upsets?|sets? off) my|(?:disagrees?|n't agree|not agree|dont agree) with me(?! about| on| that))\b"
)


def judge(clause: Clause) -> Kind | None:
    """What a clause that asks for nothing is worth keeping as, if anything."""
    kind = _by_subject(clause)
    return None if kind and signals.is_vague(clause.words) else kind


def _by_subject(clause: Clause) -> Kind | None:
    words = clause.words
    first = words[0]
    if ("me" in words or "says" in words) and _DONE_TO_ME.match(clause.mask):
        return "fact"
    if len(words) < 2 or first in _SUBORDINATE or (first in DANGLING and words[1] != "days"):
        return None
    if signals.is_momentary(clause.mask, words) and not _outlasts_the_moment(clause):
        return None
    if first in ("to", "the", "how", "we", "i", "our") and _HOW_TO.match(clause.mask):
        return "procedure"
    if first in ("i", "we"):
        return first_person.judge(clause, words[1:])
    if fragments.names_a_role(clause) or ("what" in words and _CLEFT.match(clause.mask)):
        return "fact"
    if speaker := _later_speaker(words):
        return first_person.judge(clause, words[speaker:])
    if fragments.describes_speaker(clause):
        return "fact"
    return fragments.without_subject(clause) or _with_noun_subject(
        clause, _past_fronted_phrase(clause)
    )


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
    return (
        words[0] in ("he", "she", "they") and _about_a_person(clause, words[1], words[2:]) == "fact"
    )


def _outlasts_the_moment(clause: Clause) -> bool:
    """Some of today's events last: "I got engaged today" is news, though "I'm tired today" is not."""
    words = clause.words
    lasting = (
        not verbs.CHANGES.isdisjoint(words)
        or not verbs.MILESTONES.isdisjoint(words)
        or "job" in words
    )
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


def _with_noun_subject(clause: Clause, words: list[str]) -> Kind | None:
    if (
        ("me" in words or "my" in words)
        and words[0] not in ("the", "this")
        and _REACTION.search(clause.mask)
    ):
        return (
            "fact"
            if signals.is_concrete(words[:2]) and nouns.AT_HAND.isdisjoint(words[:2])
            else None
        )
    subject, verb, rest = _parts(words)
    if not rest or (
        verb == "should" and not nouns.AT_HAND.isdisjoint(subject[-1:]) and "all" not in subject
    ):
        return None
    if not signals.TROUBLE.isdisjoint((*subject, verb, *rest[:6])):
        return None
    plain = {word.removesuffix("'s") for word in subject}
    owned = not _OWN.isdisjoint(subject) or (subject[0] == "the" and subject[-1] in _HOUSEHOLD)
    if subject[0] == "my" and len(subject) < 4 and nouns.is_condition(subject[-1]):
        return "fact"
    if owned and _is_person(subject):
        return _about_a_person(clause, verb, rest) or ("fact" if "who" in subject else None)
    rest = [word for word in rest if word not in LIGHT_ADVERBS and word != "not"] or rest
    if (
        owned
        and verb == "was"
        and rest[0] in ("built", "founded")
        and signals.is_dated(clause.mask, rest)
    ):
        return "fact"
    if subject in (["mum"], ["mom"], ["dad"]):
        return _about_a_person(clause, verb, rest)
    if verbs.is_past(verb) or (verb in ("has", "have") and verbs.is_past(rest[0])):
        changed = not verbs.CHANGES.isdisjoint((verb, *rest[:2])) and (
            owned or not nouns.PROJECT_PARTS.isdisjoint(plain)
        )
        return "fact" if changed and signals.is_concrete(rest) else None
    if (verbs.is_progressive(rest[0]) and verb not in verbs.SETUP_FORMS) or not signals.is_concrete(
        rest
    ):
        return None
    lasting = (
        _is_scheduled(clause, plain, verb, rest)
        or _describes_setup(clause, plain, verb, rest)
        or (verb in verbs.STATE_FORMS and bool(_OUR_WAY.search(clause.mask)))
        or (
            _describes_own(clause, subject, verb, rest)
            if owned
            else _relates_to_speaker(clause, subject, verb, rest)
        )
    )
    return "fact" if lasting else None


def _parts(words: list[str]) -> tuple[list[str], str, list[str]]:
    """Subject, verb and the rest; nothing if no verb comes soon."""
    for position, word in enumerate(words[:4]):
        if word.endswith("'s") and not _AFTER_SHORT_IS.isdisjoint(
            words[position + 1 : position + 2]
        ):
            return [*words[:position], word[:-2]], "is", words[position + 1 :]
    for position, word in enumerate(words[1:10], 1):
        previous, following = words[position - 1], words[position + 1 :]
        if word in _NOT_SUBJECT:
            break
        if previous in ("my", "our", "the", "a", "this", "every", "in") or (
            previous == "all" and position == 1
        ):
            continue
        # "Work" is a noun in "my main work laptop is" and "deploys" in "prod deploys happen".
        is_noun = (
            word not in AUXILIARIES
            and not {"to", "in"} & set(following[:1])
            and not AUXILIARIES.isdisjoint(following[:2])
            and "that" not in following[:2]
        )
        if (word in verbs.FINITE or verbs.is_past(word)) and not is_noun:
            return words[:position], word, following
    for position, word in enumerate(words[:4]):
        if word in _KNOWN_SUBJECTS and _is_third_person(words[position + 1 :][:1]):
            return words[: position + 1], words[position + 1], words[position + 2 :]
        if word.endswith("'s"):
            return [*words[:position], word[:-2]], "is", words[position + 1 :]
    if (
        words[0] == "our"
        and len(words) > 3
        and words[1].endswith("s")
        and nouns.is_role(words[1][:-1])
    ):
        return words[:2], words[2], words[3:]
    return [], "", []


def _is_third_person(words: list[str]) -> bool:
    return any(
        word.endswith("s") and not word.endswith(("ss", "'s")) and word not in FUNCTION_WORDS
        for word in words
    )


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
    if (
        verb in ("turns", "starts", "goes", "does")
        and signals.is_concrete(rest)
        and rest[0] != "not"
    ):
        return "fact"
    if verb in ("passed", "died"):
        return "episode"
    base = {"has": "have", "does": "do"}.get(verb) or (
        verb[:-1] if verb[:-1] in verbs.STATES else verb
    )
    return first_person.judge(
        clause, [base.removesuffix("es") if base.endswith("ches") else base, *rest]
    )


def _is_age(words: list[str]) -> bool:
    return is_number(words[0]) and {"minutes", "hours", "mins"}.isdisjoint(words[:3])


def _is_scheduled(clause: Clause, subject: set[str], verb: str, rest: list[str]) -> bool:
    if nouns.OCCASIONS.isdisjoint(subject) and _OWN.isdisjoint(subject) and rest[0] != "due":
        return False
    recurring = signals.is_habitual(clause.mask, clause.words) and not nouns.OCCASIONS.isdisjoint(
        subject
    )
    daily = "standup" in subject and any(map(is_number, rest))
    return (recurring or daily or signals.is_dated(clause.mask, rest)) and verb not in (
        "would",
        "could",
        "might",
    )


def _describes_setup(clause: Clause, subject: set[str], verb: str, rest: list[str]) -> bool:
    """How the project is built or run, or a rule that it keeps to."""
    placed = not {"here", "our", "repo", "team", "work", "company"}.isdisjoint(clause.words)
    general = not _GENERAL.isdisjoint(subject)
    if subject <= _ANYBODY | {"here"}:
        return (
            (placed or "everything" in subject)
            and _is_about_work(clause)
            and verb not in ("would", "could", "can")
        )
    if not _INDEFINITE.isdisjoint(subject):
        return False
    if not general and not subject & nouns.PROJECT_PARTS and "tests" not in subject:
        # Any subject will do when the rest is plainly about the stack: "Sessions live in Redis".
        if (
            verb in verbs.SETUP
            and not {"always", "never"}.isdisjoint(subject)
            and _is_about_work(clause)
        ):
            return True
        kept_in = (
            (verb in verbs.SETUP_FORMS or verb in ("go", "goes", "get", "are", "is"))
            and rest[0] in _KEPT_IN
            and "the" not in subject
        )
        return (
            kept_in
            and not PRODUCTS.isdisjoint(rest[:4])
            and subject.isdisjoint(PRODUCTS | nouns.AT_HAND)
        )
    if general and not placed and not _is_about_work(clause):
        return False
    if not general and subject & (nouns.AT_HAND - {"code", "message", "messages"}) and not placed:
        return False
    if (
        not {"always", "never", "only"}.isdisjoint(clause.words)
        and verb not in AUXILIARIES
        and _is_about_work(clause)
    ):
        return True
    return _states_a_rule(clause, verb, rest, general=general)


def _is_about_work(clause: Clause) -> bool:
    return not nouns.WORK_WORDS.isdisjoint(clause.words) or not PRODUCTS.isdisjoint(clause.words)


def _states_a_rule(clause: Clause, verb: str, rest: list[str], *, general: bool) -> bool:
    if verb == "must" or (
        verb in ("has", "have", "need", "needs") and (rest[0] == "to" or general or verb == "need")
    ):
        return True
    if verb in ("is", "are", "get", "gets"):
        named = signals.has_name(clause.text)
        located = rest[0] in ("on", "in", "at", "a", "an") and (named or general)
        specific = not PRODUCTS.isdisjoint(rest[:4]) or (named and rest[0] not in EMPTY_WORDS)
        return rest[0] in verbs.SETUP_PARTICIPLES or specific or located
    if verb in ("go", "goes"):
        return general or rest[0] in ("through", "out", "in", "to", "under", "into")
    if verb in ("do", "does"):
        return rest[0] in verbs.SETUP
    if verb == "can":
        return rest[0] in ("exceed", "drop", "leave", "contain", "go", "use", "depend")
    return verb in verbs.SETUP_FORMS or (verb == "should" and general)


def _describes_own(clause: Clause, subject: list[str], verb: str, rest: list[str]) -> bool:
    """A lasting property of "my" or "our" something."""
    head = first_person.noun_phrase(subject)[-1]
    if head in nouns.AT_HAND or head in EMPTY_WORDS or rest[0] in FEELINGS or rest[0] in PRAISE:
        return False
    attribute = head in nouns.ATTRIBUTES or not {
        "favourite",
        "favorite",
        "preferred",
        "usual",
    }.isdisjoint(subject)
    if verb in ("is", "are"):
        if verbs.is_past(rest[0]):
            return rest[0] in verbs.SETUP_PARTICIPLES
        if attribute or "our" in subject:
            return (
                _is_value(clause, rest)
                or head not in nouns.BELONGINGS
                or head in ("degree", "background", "job")
            )
        return _is_value(clause, rest) and (
            signals.has_name(clause.text)
            or not PRODUCTS.isdisjoint(rest)
            or any(map(is_number, rest[:2]))
        )
    if verb in ("has", "have"):
        return attribute or "our" in subject or "team" in subject
    if verb in ("do", "does", "can"):
        return rest[0] in ("have", "allow", "support", "use", "permit")
    if "our" in subject and verb not in AUXILIARIES and not PRODUCTS.isdisjoint(rest):
        return True
    return verb in verbs.SETUP_FORMS or (
        verb in verbs.STATE_FORMS and (attribute or "our" in subject or "team" in subject)
    )


def _is_value(clause: Clause, words: list[str]) -> bool:
    first = words[0]
    if first in ("a", "an"):
        return words[1:2] not in (["bit"], ["mess"], ["little"], ["nightmare"], ["disaster"])
    return (
        is_number(first)
        or first in PRODUCTS
        or signals.has_name(clause.text)
        or first in ("about", "around")
    )


def _relates_to_speaker(clause: Clause, subject: list[str], verb: str, rest: list[str]) -> bool:
    """The speaker comes after the verb, or is left out: "Ana is my boss", "Main laptop is a Mac"."""
    if subject[0] == "this" or not signals.is_concrete(subject):
        return False
    if rest[0] in _OWN or rest[:2] == ["in", "charge"]:
        head = first_person.noun_phrase(rest)
        if verb in ("is", "are"):
            return any(not kind.isdisjoint(head) for kind in _OWNED) or subject[0] in nouns.DAYS
        return verb in verbs.SETUP_FORMS
    if subject[0] in FUNCTION_WORDS or "of" in subject or len(subject) > 3:
        return False
    if subject[-1] in nouns.PEOPLE:
        return (
            len(subject) == 1
            and not subject[0].endswith("s")
            and _about_a_person(clause, verb, rest) == "fact"
        )
    return (
        subject[-1] in nouns.ATTRIBUTES
        and verb in ("is", "are")
        and (_is_value(clause, rest) or "pronouns" in subject)
    )
