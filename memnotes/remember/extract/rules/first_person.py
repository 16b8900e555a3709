"""Judge a clause whose subject is "I" or "we", by the tense, aspect and class of its verb."""

from __future__ import annotations

import re
from typing import Literal

from memnotes.remember.extract.rules import nouns, signals, verbs
from memnotes.remember.extract.rules.chatter import EMPTY_WORDS, FEELINGS, PRAISE
from memnotes.remember.extract.rules.clauses import Clause
from memnotes.remember.extract.rules.products import PRODUCTS
from memnotes.remember.extract.rules.words import (
    CONJUNCTIONS,
    DEMONSTRATIVES,
    FUNCTION_WORDS,
    LIGHT_ADVERBS,
    MODALS,
    PREPOSITIONS,
    QUESTION_WORDS,
    is_number,
    wordset,
)

Kind = Literal["fact", "episode", "procedure"]

_BEFORE_VERB = LIGHT_ADVERBS | wordset(
    "not never no longer both all do does almost hardly barely long first"
)
_POINTING = DEMONSTRATIVES | QUESTION_WORDS | wordset("it them you your him her both")
_PHRASE_END = PREPOSITIONS | CONJUNCTIONS | QUESTION_WORDS | wordset("that i named called")
_NOT_IDENTITIES = wordset("""
    bit little tad lot idiot moron fool dummy mess wreck genius goner believer step minute few couple loss
""")
_LASTING_THINGS = nouns.PEOPLE | nouns.BELONGINGS | nouns.TRAITS
_STATE = re.compile(
    r"""
    from\ \w | in\ charge\ of | (?:new|sensitive)\ to\ \w | (?:big\ )?into\ \w | part\ of\ an?\b | due\ (?:in|on)\b
    | (?:afraid|scared|terrified)\ of\ (?:flying|driving|(?!\w+ing\b|the\b|what|my\b)\w)
    | (?:bad|good|terrible|hopeless|useless|rubbish|great)\ (?:at|with)\ (?!the\b)\w | self\ taught | hard\ of\ hearing
    | (?:comfortable|familiar|experienced|proficient|rusty|obsessed)\ (?:with|in|at)\ (?!the\b)\w
    | in\ (?:my|the)\ (?:\w+\ )?(?:\d0s|\w+ties|year|semester|trimester)
    | in\ (?:\w+\ )?(?:school|college|recovery|remission) | going\ through\ (?:a\ )?(?:divorce|ivf|chemo|menopause)
    | on\ (?:an?\ |the\ )?(?:\w+\ ){0,3}(?:diet|visa|leave|medication|meds|pension|team|board|plan|tier|spectrum
        |sabbatical|contract|thinners|statins?|antidepressants|dialysis|\d+\ ?mg|shifts?|nights|income
        |\w{3,}(?:pril|olol|[lxtp]ine|[rl]in|rmin|statin|azole|pram))\b(?<!machine)(?<!deadline)(?<!routine)
    | (?:in|on)\ (?:the\ )?(?:\w+\ ){0,2}(?:time\ ?zone|(?<!on\ )time$|utc|gmt|cet|[ecmp][sd]t)\b
    | (?:\w+\ )?(?:years?|yrs?)\ old | \d\d(?:$|\ (?:and|now|next|this|in|with|btw|so|an?|[mf])\b) | \d\d[mf]\b
    | (?:twen|thir|for|fif|six|seven|eigh)(?:ty|teen)(?:\ \w+)?$ | \d+\ ?(?:cm|kg|lbs|ft|foot|feet)\b | \d'\d
    """,
    re.VERBOSE,
)
_TURNING_POINT = re.compile(
    r"""
    (?:got|gotten|was|were|been)\ (?:\w+ly\ |just\ )?
        (?:married|engaged|divorced|promoted|hired|fired|laid\ off|accepted|diagnosed|born|raised|made\ redundant
        |prescribed|elected|admitted|into\ \w+\ school|brought\ up)
    | picked\ up\ (?:the\ )?(?:\w{3,}ing$|piano|guitar|violin|cello|drums|flute|ukulele|bass)
    | (?:taken|took)\ up\ (?!too|all|so)\w | paid\ off | (?:started|begun|began|stopped|gave\ up|given\ up|cut\ out)
        \ (?!(?:to|over|getting|seeing|having|thinking|feeling|wondering|trying|noticing|the|by|with|from)\b)\w
    | (?:went|gone|turned|become)\ (?:vegan|\w+tarian|keto|sober|freelance|remote|gluten|part\ time|full\ time|\d\d\b)
    | (?:lost|left|changed|landed|finished)\ (?:my|our|an?)\ (?:\w+\ )?(?:job|degree|phd|name|career|dad|mum|mom
        |father|mother|husband|wife|dog|cat|house|business|novel|book|thesis|residency|apprenticeship)
    | broken?\ (?:up\ with|my\ (?:\w+\ )?(?:arm|leg|wrist|ankle|foot|hip|collarbone)) | signed\ up | stepped\ down
    | (?:went|gone)\ with\ (?!my|the|a\b) | used\ to\ (?!think|be\ able)\w | (?:gave|given)\ birth
    | (?:ran|run|finished)\ (?:an?|my|the)\ (?:\w+\ ){0,2}(?:marathon|triathlon|\d+k)\b
    """,
    re.VERBOSE,
)
_CONSUMED = wordset("eaten drunk touched smoked driven owned flown")
_INABILITY = wordset(
    "eat drink have stand drive swim digest tolerate hear walk lift speak take read cook handle"
)
_COMPLETE_VERBS = wordset("retired graduated smoke drive freelance drink rent vape homeschool")
_MUSING = wordset("""
    thinking trying wondering considering feeling hoping looking struggling asking debating aiming worrying seeing
    reading checking preparing using making working
""")


def judge(clause: Clause, words: list[str]) -> Kind | None:
    """What a clause is worth keeping as. `words` are those that follow the subject."""
    words = _from_verb(words)
    if len(words) < 2:
        return "fact" if words and words[0] in _COMPLETE_VERBS else None
    verb, rest = words[0], words[1:]
    if verb in ("am", "are"):
        lasting = is_lasting_state(clause, _from_verb(rest))
    elif verb == "have":
        return _after_have(clause, _from_verb(rest))
    elif verb in MODALS:
        lasting = _is_lasting_modal(clause, verb, rest)
    elif verbs.is_past(verb):
        return happening(clause, words)
    else:
        lasting = is_habit(clause, verb, rest)
    return "fact" if lasting else None


def is_lasting_state(clause: Clause, words: list[str]) -> bool:
    """Whether what follows "am" or "is" is an identity, a trait or a long undertaking."""
    if not words:
        return False
    first, head = words[0], noun_phrase(words)
    if first.endswith("ing") and first not in nouns.TRAITS:
        return _is_undertaking(clause, first, words[1:]) or bool(_STATE.match(" ".join(words[:5])))
    if (
        not nouns.TRAITS.isdisjoint(head[:3])
        or first in nouns.NATIONALITIES
        or _STATE.match(" ".join(words[:8]))
    ):
        return _POINTING.isdisjoint(words[1:3]) or "that" in words[1:3]
    if first in ("a", "an"):
        is_fan = "fan" in head and not signals.is_concrete(words[len(head) :])
        return _NOT_IDENTITIES.isdisjoint(head) and signals.is_concrete(words[:6]) and not is_fan
    if first in ("on", "in", "at", "with"):
        return _is_affiliation(clause, words)
    if first in ("stuck", "locked", "pinned", "limited", "tied") and not PRODUCTS.isdisjoint(
        words[2:4]
    ):
        return words[1] in ("to", "on") or "we" in clause.words
    if first == "paid":
        return signals.is_habitual(clause.mask, clause.words)
    if first in FEELINGS or first in PRAISE or verbs.is_past(first):
        return False
    if head[1:2] == ["free"] or (
        _has_role(head) and (first == "the" or words[len(head) :][:1] in (["of"], ["at"], ["for"]))
    ):
        return True
    return bool(
        re.match(r"(?:I['’]?m|I am) [A-Z][a-z]+(?:$|[,.!]| and | from | [A-Z])", clause.text)
    )


def is_habit(clause: Clause, verb: str, rest: list[str]) -> bool:
    """Whether a simple present describes how somebody lives or works."""
    if (
        (verb in FUNCTION_WORDS and verb != "like")
        or not rest
        or rest[0] in _POINTING
        or not verb.isalpha()
    ):
        return False
    if (
        not signals.TROUBLE.isdisjoint(rest[:6])
        or "nothing" in rest
        or not signals.is_concrete(rest[:7])
    ):
        return False
    if verb == "practise" and not re.search(r"\b(?:do|does|practi[cs]es?) \w", clause.mask):
        return False
    if verb in verbs.LIVING:
        return rest[0] not in ("and", "for") or verb != "live"
    if verb in verbs.LIKING:
        return _is_taste(clause, rest)
    if verb in verbs.CONVERSING:
        return _is_lasting_despite_verb(clause, verb, rest)
    if verb == "keep" and rest[0].endswith("ing"):
        return False
    if signals.is_habitual(clause.mask, clause.words) or rest[0] in ("all", "everything"):
        return True
    if rest[0] == "somewhere" or not {"that", "it"}.isdisjoint(rest[:2]) or "tomorrow" in rest:
        return False
    if not nouns.AT_HAND.isdisjoint(
        rest[:2] if rest[0] in PREPOSITIONS else noun_phrase(rest)
    ) and PRODUCTS.isdisjoint(rest):
        return False
    if verb in verbs.HABITS:
        return True
    # An unknown verb needs more than one word of substance after it.
    substance = sum(word not in EMPTY_WORDS for word in rest[:6]) + signals.has_name(clause.text)
    return (
        rest[0] != "the"
        and not verb.endswith("ing")
        and verb not in EMPTY_WORDS
        and substance >= min(2, len(rest))
    )


def happening(clause: Clause, words: list[str]) -> Kind | None:
    """Judge a past tense. A change leaves a fact; a milestone, or anything with a date, is an episode."""
    verb, rest = words[0], words[1:]
    if verb in ("learned", "learnt") and "never" in clause.words and rest[:1] == ["to"]:
        return "fact"
    if (
        verb in verbs.TINKERING
        or not _POINTING.isdisjoint(rest[:1])
        or not signals.TROUBLE.isdisjoint(rest)
    ):
        return None
    if not nouns.AT_HAND.isdisjoint(rest[:4]) and "promoted" not in words:
        return None
    if _TURNING_POINT.match(" ".join(words[:8])):
        return (
            ("episode" if verb in ("ran", "run", "broke") else "fact")
            if signals.is_concrete(words)
            else None
        )
    dated = signals.is_dated(clause.mask, clause.words)
    if verb in verbs.CHANGES:
        return (
            "fact"
            if (dated or signals.is_concrete(rest)) and _is_about_life(clause, verb, rest)
            else None
        )
    if not signals.is_concrete(rest):
        return None
    named = signals.has_name(clause.text) or not PRODUCTS.isdisjoint(rest)
    if verb in verbs.DECIDING:
        return (
            "fact" if (named or "we" in clause.words) and _POINTING.isdisjoint(rest[:4]) else None
        )
    if verb in ("upgraded", "replaced", "dropped", "ditched", "rewrote", "ported") and named:
        return "fact"
    if verb in ("got", "bought", "purchased", "had") and not _LASTING_THINGS.isdisjoint(
        noun_phrase(rest)
    ):
        return "fact" if verb != "had" or "baby" in rest else "episode" if dated else None
    if verb in ("was", "were") and (rest[0].endswith("ing") or not FEELINGS.isdisjoint(rest[:2])):
        return None
    if dated or (verb in verbs.MILESTONES and (named or _is_notable(rest))):
        return "episode"
    return "fact" if signals.is_long_running(clause.mask) else None


def noun_phrase(words: list[str]) -> list[str]:
    """The words up to the next preposition or conjunction."""
    for position, word in enumerate(words[1:8], 1):
        if word in _PHRASE_END:
            return words[:position]
    return words[:8]


def is_possession(clause: Clause, words: list[str]) -> bool:
    """Whether what follows "have" is kept for long: a relative, a condition, a home, a regular engagement."""
    head = noun_phrase(words)
    if not head or head[0] in _POINTING or not nouns.AT_HAND.isdisjoint(head[-1:]):
        return False
    if not _LASTING_THINGS.isdisjoint(head) or any(map(nouns.is_condition, head)):
        return nouns.OCCASIONS.isdisjoint(head) or signals.is_dated(clause.mask, clause.words)
    if not signals.is_concrete(head) or not signals.TROUBLE.isdisjoint(head):
        return False
    if re.search(
        r"\b(?:named|called|years? old|bad (?:knee|back|hip|shoulder)|fear of|years of)",
        clause.mask,
    ):
        return True
    if signals.is_habitual(clause.mask, clause.words) or signals.is_dated(
        clause.mask, clause.words
    ):
        return True
    counted = head[0] in ("a", "an") or (is_number(head[0]) and "we" in clause.words)
    # A thing with a relative clause is usually the set-up of a problem: "a table that holds orders".
    described = not {"that", "which", "where", "with", "of", "to", "for"}.isdisjoint(
        words[len(head) :][:1]
    )
    return (
        counted
        and not described
        and nouns.PASSING.isdisjoint(head)
        and nouns.AT_HAND.isdisjoint(head)
    )


def _from_verb(words: list[str]) -> list[str]:
    for position, word in enumerate(words):
        # "Do" is the verb itself in "I do yoga".
        is_main_do = (
            word == "do"
            and words[position + 1 :][:1] != ["not"]
            and _is_object(words[position + 1 :])
        )
        if word not in _BEFORE_VERB or is_main_do:
            return ["practise", *words[position + 1 :]] if is_main_do else words[position:]
    return []


def _is_object(words: list[str]) -> bool:
    first = words[0] if words else "it"
    is_verb = (
        first in verbs.HABITS
        or first in verbs.CONVERSING
        or first in verbs.LIKING
        or first == "have"
    )
    return len(words) > 0 and not is_verb and first not in LIGHT_ADVERBS and first not in _POINTING


def _after_have(clause: Clause, words: list[str]) -> Kind | None:
    if not words:
        return None
    verb, rest = words[0], words[1:]
    lifelong = "always" in clause.words or "never" in clause.words
    if "not" in clause.words and verb in _CONSUMED and signals.is_long_running(clause.mask):
        return "fact"
    if verb == "to":
        lasting = signals.is_habitual(clause.mask, clause.words) or rest[:1] in (
            ["support"],
            ["avoid"],
            ["comply"],
        )
    elif verb in ("got", "had"):
        return "fact" if is_possession(clause, rest) else happening(clause, words)
    elif verb == "been" and rest:
        lasting = _is_lasting_perfect(clause, rest) or (
            lifelong and signals.is_concrete(rest) and "to" in rest[:1]
        )
    elif verbs.is_past(verb) and verb not in ("bad", "mixed", "limited", "red"):
        if not lifelong:
            return happening(clause, words)
        lasting = (
            verb not in verbs.TINKERING
            and signals.is_concrete(rest)
            and _POINTING.isdisjoint(rest[:2])
        )
    else:
        lasting = is_possession(clause, words)
    return "fact" if lasting else None


def _is_lasting_perfect(clause: Clause, words: list[str]) -> bool:
    if (
        words[0] in ("trying", "thinking", "meaning", "wondering", "feeling", "getting")
        or words[0] in FEELINGS
    ):
        return False
    if signals.is_long_running(clause.mask) and signals.is_concrete(words[:3]):
        return _POINTING.isdisjoint(words[1:3])
    return is_lasting_state(clause, words) or bool(
        _TURNING_POINT.match(f"been {' '.join(words[:3])}")
    )


def _is_lasting_modal(clause: Clause, modal: str, rest: list[str]) -> bool:
    words = _from_verb(rest)
    if len(words) < 1 or not _POINTING.isdisjoint(words[1:2]):
        return False
    if modal == "can":
        limited = (
            rest[0] in ("not", "only")
            and words[0] in _INABILITY
            and nouns.AT_HAND.isdisjoint(words)
        )
        able = words[0] in ("speak", "use", "work", "do", "practise") and rest[0] in (
            "only",
            "speak",
        )
        return able or (
            limited and (len(words) == 1 or (signals.is_concrete(words[1:]) and words[1] != "the"))
        )
    if modal == "must":
        return "we" in clause.words and signals.is_concrete(words)
    moving = words[0] in ("be", "move", "start", "turn", "retire", "graduate")
    return (
        modal == "will"
        and moving
        and signals.is_dated(clause.mask, clause.words)
        and signals.is_concrete(words)
    )


def _is_undertaking(clause: Clause, verb: str, rest: list[str]) -> bool:
    if not rest or not _POINTING.isdisjoint(rest[:2]) or not signals.is_concrete(rest):
        return False
    if verb in verbs.PURSUITS or (
        verb == "planning" and rest[1:2] in (["retire"], ["emigrate"], ["adopt"])
    ):
        return (
            nouns.AT_HAND.isdisjoint(rest[:4])
            and rest[0] not in ("the", "so", "more", "that")
            and (verb, rest[0]) != ("living", "my")
            and "model" not in rest
        )
    if verb == "working" and rest[0] in (
        "at",
        "as",
        "for",
        "remotely",
        "towards",
        "nights",
        "part",
        "full",
    ):
        return True
    if verb in verbs.MAKING:
        subject = noun_phrase(rest[1:] if rest[0] == "on" else rest)
        if not nouns.UNDERTAKINGS.isdisjoint(subject[-2:]) and subject[0] != "the":
            return signals.is_concrete(
                [word for word in rest if word not in ("project", "projects")]
            )
    if verb in ("using", "running", "migrating", "switching", "moving", "going", "sticking"):
        settled = verb != "going" or rest[0] == "with"
        if settled and (
            not PRODUCTS.isdisjoint(rest[:4]) or (verb == "moving" and rest[0] in ("to", "house"))
        ):
            return True
    if verb == "taking" and re.search(r"\b(?:class|classes|lessons|course|\d+ ?mg)\b", clause.mask):
        return True
    if verb in ("getting", "having") and not {
        "married",
        "divorced",
        "baby",
        "twins",
        "surgery",
    }.isdisjoint(rest[:2]):
        return True
    return (
        verb not in _MUSING and "there" not in rest and signals.is_dated(clause.mask, clause.words)
    )


def _is_taste(clause: Clause, rest: list[str]) -> bool:
    """A liking for a kind of thing, and not for "the second one"."""
    if rest[0] in ("the", "option", "seeing", "hearing") or not nouns.AT_HAND.isdisjoint(rest[:1]):
        general = not {"over", "than"}.isdisjoint(rest) or signals.is_habitual(
            clause.mask, clause.words
        )
        return (
            general
            and nouns.AT_HAND.isdisjoint(rest)
            and {"first", "second", "last", "one"}.isdisjoint(rest)
        )
    return signals.is_concrete(rest[:4]) and not {"lol", "ugh", "haha"} & set(rest)


def _is_lasting_despite_verb(clause: Clause, verb: str, rest: list[str]) -> bool:
    if verb == "get" and (
        any(map(nouns.is_condition, rest[:3]))
        or rest[0] in ("paid", "seasick", "carsick", "motion")
        or "pension" in rest
    ):
        return True
    if verb == "get" and rest[0] in ("around", "everywhere", "up"):
        return True
    if (verb, rest[0]) in {("look", "after"), ("think", "in"), ("pick", "up")} and len(rest) > 1:
        return verb != "pick" or signals.is_habitual(clause.mask, clause.words)
    if verb in ("plan", "intend") and rest[:2] in (
        ["to", "retire"],
        ["to", "emigrate"],
        ["to", "move"],
    ):
        return signals.is_dated(clause.mask, clause.words)
    if verb == "know":
        return not PRODUCTS.isdisjoint(rest[:2]) or not nouns.LANGUAGES.isdisjoint(rest[:2])
    if verb in (
        "start",
        "finish",
        "get",
        "pick",
        "put",
        "call",
        "check",
        "see",
        "set",
        "need",
        "want",
        "open",
        "give",
    ):
        regular = signals.is_habitual(clause.mask, clause.words) and rest[0] not in (
            "to",
            "a",
            "an",
            "some",
            "help",
        )
        return regular or (verb == "start" and signals.is_dated(clause.mask, clause.words))
    return False


def _is_affiliation(clause: Clause, words: list[str]) -> bool:
    """Whether it is like "I'm on Debian" or "I'm in a band", but not "I'm on the train"."""
    if words[0] == "on":
        return not PRODUCTS.isdisjoint(words[1:4])
    named = bool(re.search(r"(?:m|re) (?:now )?(?:in|at) (?:the )?[A-Z]", clause.text))
    passing = not {
        "week",
        "weekend",
        "until",
        "till",
        "days",
        "visiting",
        "holiday",
        "vacation",
    }.isdisjoint(words)
    return (named and not passing) or not {
        "band",
        "choir",
        "wheelchair",
        "relationship",
    }.isdisjoint(words[:4])


def _is_about_life(clause: Clause, verb: str, rest: list[str]) -> bool:
    """Moving a button or working on a bug changes nothing that lasts."""
    if verb in ("moved", "switched", "renamed", "joined", "raised", "trained") and rest[0] in (
        "the",
        "a",
        "an",
    ):
        grouping = not {
            "club",
            "gym",
            "team",
            "group",
            "company",
            "choir",
            "band",
            "army",
        }.isdisjoint(rest)
        return grouping or signals.has_name(clause.text) or not PRODUCTS.isdisjoint(rest)
    return (verb, rest[0]) not in {
        ("worked", "on"),
        ("worked", "out"),
        ("moved", "on"),
        ("worked", "through"),
    }


def _is_notable(words: list[str]) -> bool:
    head = noun_phrase(words)
    return any(
        not things.isdisjoint(head)
        for things in (nouns.OCCASIONS, nouns.UNDERTAKINGS, _LASTING_THINGS)
    ) or (not {"first", "tournament", "award", "competition", "test", "away"}.isdisjoint(head))


def _has_role(words: list[str]) -> bool:
    return any(
        nouns.is_role(word) and word not in EMPTY_WORDS and word not in _NOT_IDENTITIES
        for word in words[-2:]
    )
