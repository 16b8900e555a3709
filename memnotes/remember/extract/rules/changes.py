"""Tell whether a statement makes an earlier one untrue. Every rule here errs towards keeping both."""

from __future__ import annotations

from itertools import pairwise

from memnotes.remember.extract.rules import nouns, values
from memnotes.remember.extract.rules.chatter import FEELINGS, PRAISE
from memnotes.remember.extract.rules.coexistence import can_both_hold
from memnotes.remember.extract.rules.meaning import concept, concepts, has_weight
from memnotes.remember.extract.rules.products import PRODUCTS
from memnotes.remember.extract.rules.profile import CHANGING, Ending, Profile
from memnotes.remember.extract.rules.slots import UNQUALIFYING, Slot
from memnotes.remember.extract.rules.words import PREPOSITIONS

# One can do these to many things at once, so a second object is an addition.
_MANY_VALUED = concepts("""
    like hate allergy play speak know learn study own collect read watch visit save support teach volunteer afraid
    eat drink avoid follow fluent intolerant subscribe attend
""")
_LIGHT = concepts("""
    place use take do go run work be get account membership subscription job position role support all longer anymore
    need food class lesson thing stuff old project only
""")
_WHEN = concepts(
    "last week month year yesterday today ago recently reorg finished done complete after since"
)
_PASTIMES = concepts("like hate know afraid allergy")
_SPECIFIC_VERBS = concepts(
    "smoke rent coach volunteer commute freelance drive vape swim cycle climb teach"
)
_ALWAYS_RIVALS = concepts(
    "workplace hours status diet major bank employer name age timezone email address pronoun shift"
)
_MOVING = concepts("move relocate emigrate settle")
_RANKS = concepts("job title role")
_COUNTED = concepts("people person daily")
_DESCRIPTIONS = concepts(
    " ".join(PRAISE | FEELINGS) + " old slow fast small dead busy away sick ill late mess pain"
)
_ORIGINS = concepts(" ".join(nouns.NATIONALITIES | nouns.TRAITS))
_LINKS = concepts("use only run keep give make write show host build store")
# A statement with more than this says things that the change does not touch.
_MOST_CONCEPTS = 8
_OPPOSITES = (
    frozenset(concepts("like hate")),
    frozenset(concepts("enable disable")),
    frozenset(concepts("allow ban")),
)


def replaces(old: Profile, new: Profile) -> bool:
    if (
        new.unreal
        or new.bygone
        or old.bygone
        or (old.year and new.year and new.year < old.year and new.shape.past)
    ):
        return False
    return _overtakes(old, new) and not can_both_hold(old, new)


def _overtakes(old: Profile, new: Profile) -> bool:
    if any(_rival_slots(was, now, old, new) for was in old.slots for now in new.slots):
        return not old.compound or _covers_the_rest(old, new)
    # Somebody who is named need not be introduced again: "My boyfriend is Luca", "Luca and I split up".
    parted = not (old.who and new.who) and not {"split", "broke", "died", "passed"}.isdisjoint(
        new.said.words
    )
    if (old.who != new.who and not parted) or (old.compound and not _covers_the_rest(old, new)):
        return False
    if any(_is_ended(old, ending) for ending in new.endings) or _is_reversed(old, new):
        return True
    if all(any("home" in slot.key for slot in statement.slots) for statement in (old, new)):
        return False  # Two homes have been compared as slots already.
    if (
        parted
        or new.adding
        or _is_another_of_the_kind(old, new)
        or old.shape.negated != (new.shape.negated and not new.endings)
    ):
        return False
    return not old.shape.negated and (
        _has_another_value(old, new) or (new.changed and _moves_on(old, new))
    )


def _is_another_of_the_kind(old: Profile, new: Profile) -> bool:
    """Whether the subject's noun comes back with another qualifier: "the Android app", "the iOS app"."""
    before, after = _qualifiers(old), _qualifiers(new)
    return any(before[noun] != after[noun] for noun in old.subject & before.keys() & after.keys())


def _qualifiers(statement: Profile) -> dict[str, str]:
    words = statement.said.words
    return {
        concept(noun): concept(qualifier)
        for determiner, qualifier, noun in zip(words, words[1:], words[2:], strict=False)
        if determiner in ("the", "my", "our") and concept(qualifier) not in UNQUALIFYING
    }


def _covers_the_rest(old: Profile, new: Profile) -> bool:
    """A note with two claims stays unless both are overtaken, or the second would be lost with the first."""
    words = old.said.words
    joint = next((n for n, word in enumerate(words) if word in ("and", "but", "plus")), None)
    rest = " ".join(words[joint:] if joint is not None else old.said.clauses[1:])
    within_one_phrase = (
        joint is not None and "with" in words[max(0, joint - 2) : joint] and len(words) - joint < 4
    )
    return (
        within_one_phrase
        or {c for c in concepts(rest) if values.kind_of(c) != "number"} <= new.said.concepts
    )


def _rival_slots(was: Slot, now: Slot, old: Profile, new: Profile) -> bool:
    if (
        was.key != now.key
        or (was.value < now.value and not was.key & _RANKS)
        or now.value <= was.value
        or new.adding
    ):
        return False
    if (
        was.value <= new.said.concepts
        and not new.endings
        and not (new.changed and was.key & _RANKS)
    ):
        return False
    if "home" in was.key:
        # A town may lie in the country that was named before.
        was_town, is_town = (slot.value.isdisjoint(values.REGIONS) for slot in (was, now))
        return was_town == is_town or (was_town and not _MOVING.isdisjoint(new.said.concepts))
    if was.key in ({concept("commute")}, {"plan"}):
        return new.changed
    if "household" in was.key:
        return concept("alone") in was.value | now.value
    if "job" in was.key:
        return new.changed or not was.value.isdisjoint(now.value)
    if "age" in was.key and was.key != {"age"}:
        return new.changed
    if was.key <= _ALWAYS_RIVALS or concept("favourite") in was.key:
        return not now.value <= _DESCRIPTIONS
    before, after = _kinds(was, old), _kinds(now, new)
    if was.single:
        # "My phone is a Pixel" is not overtaken by "My phone is old now".
        if now.value <= _ORIGINS and not was.value <= _ORIGINS:
            return False
        return bool(before & after) or (
            not before and not after and (new.changed or "a" in new.said.words)
        )
    if "number" in before & after and not _same_measure(was.value, now.value):
        return False
    return values.are_rivals(before, after) and (
        new.changed or before != {"name"} or _is_bare(was, old)
    )


def _kinds(slot: Slot, statement: Profile) -> set[str]:
    """A name cannot be told by its capital at the start of a sentence, nor where nothing has one."""
    words, names = statement.said.words, statement.said.names
    identified = (
        statement.said.uncapitalised and slot.single and ("a" in words or len(slot.value) == 1)
    )
    guessed = (
        slot.value
        if concept(words[0]) in slot.value or (identified and "now" not in words)
        else frozenset()
    )
    return values.kinds(slot.value, names | guessed - _DESCRIPTIONS)


def _is_bare(slot: Slot, statement: Profile) -> bool:
    return (
        slot.value <= statement.said.names
        and "a" not in statement.said.words
        and "are" not in statement.said.words
    )


def _same_measure(old: frozenset[str], new: frozenset[str]) -> bool:
    units = [{c for c in value if not values.kind_of(c)} - values.MEASURES for value in (old, new)]
    return units[0] == units[1] or not units[0] or not units[1]


def _is_ended(old: Profile, ending: Ending) -> bool:
    """Whether what is over is the very thing that the old statement claims."""
    claimed = old.said.concepts | {c for slot in old.slots for c in slot.key}
    what = ending.what - _LIGHT
    if (
        old.shape.negated
        or not what - values.MEASURES - _numbers(what)
        or not what <= claimed
        or any(what <= e.what for e in old.endings)
    ):
        return False
    if (
        old.subject
        and not old.shape.speaker
        and what.isdisjoint(old.subject | old.said.names | PRODUCTS)
    ):
        return False
    if not ending.subject - CHANGING - _WHEN <= claimed:
        return False
    if claimed & _PASTIMES - ending.what or (ending.disposed and claimed & concepts("play learn")):
        return False
    if (
        old.instruction
        or not what.isdisjoint(_SPECIFIC_VERBS)
        or any(what & (s.value | s.key) for s in old.slots if s.single)
    ):
        return True
    return (
        not what.isdisjoint(_heads(old))
        or len(what) > 1
        or not what.isdisjoint(old.said.names)
        or "diet" in claimed
    )


def _numbers(things: frozenset[str]) -> set[str]:
    return {thing for thing in things if values.kind_of(thing) == "number"}


def _heads(statement: Profile) -> set[str]:
    """The last word of the first phrase after the verb: "shop" in "I work at a coffee shop in town"."""
    words = [*statement.said.words, "in"]
    ends = [
        concept(word)
        for word, following in pairwise(words)
        if has_weight(word)
        and (following in PREPOSITIONS or following in ("daily", "name", "called", "named", "is"))
    ]
    heads = [end for end in ends if end not in _LIGHT and end != "live"][:2]
    return set(heads) or set(statement.said.concepts - _LIGHT)


def _is_reversed(old: Profile, new: Profile) -> bool:
    """The same claim with its polarity turned."""
    ignored = concepts("start again longer anymore any use")
    before, after = old.said.concepts - ignored, new.said.concepts - ignored
    if before and before == after:
        return old.shape.negated != new.shape.negated and len(old.said.clauses) == len(
            new.said.clauses
        )
    return (
        before ^ after in _OPPOSITES and old.shape.negated == new.shape.negated and len(before) > 1
    )


def _has_another_value(old: Profile, new: Profile) -> bool:
    """One frame with another number, date or rival in it: "listens on 8081", then "listens on 8443"."""
    ignored = (
        UNQUALIFYING
        | _LINKS
        | concepts(" ".join(values.kinds(old.said.concepts) & values.PRODUCT_KINDS))
    )
    if old.subject - ignored != new.subject - ignored or old.shape.past:
        return False
    before = old.said.concepts - ignored
    readings = {new.said.concepts - ignored, concepts(new.said.clauses[0]) - ignored}
    parts = [(before - after, after - before, before & after) for after in readings]
    return any(
        _is_rival_value(old, new, *part) or _is_said_to_differ_now(old, new, *part)
        for part in parts
    )


def _is_said_to_differ_now(
    old: Profile, new: Profile, gone: frozenset[str], come: frozenset[str], frame: frozenset[str]
) -> bool:
    """Values of no known kind are rivals if "now" puts one where the other was: "I commute by bike now"."""
    if "now" not in new.said.words or not frame or not frame.isdisjoint(_MANY_VALUED):
        return False
    if not 0 < len(gone) <= 2 or not 0 < len(come) <= 2 or values.kinds(gone | come) - {"name"}:
        return False
    role = _role_of(old, gone)
    return role not in ("", "for", "to", "'s") and role == _role_of(new, come)


def _is_rival_value(
    old: Profile, new: Profile, gone: frozenset[str], come: frozenset[str], frame: frozenset[str]
) -> bool:
    kinds = {values.kind_of(value) for value in (gone | come) - values.MEASURES}
    if (
        not gone
        or not come
        or None in kinds
        or not values.are_rivals(values.kinds(gone), values.kinds(come))
    ):
        return False
    if kinds == {"number"}:
        more_precise = any(
            b.startswith(a + ".") or a.startswith(b + ".") for a in gone for b in come
        )
        return bool(frame) and not _is_label(old, gone) and not more_precise
    if len(kinds - {"number"}) > 1 and not kinds <= {"number", "date", "weekday", "shift"}:
        return False
    if old.instruction or "prefer" in frame:
        return not _is_condition(old, gone)
    if not frame.isdisjoint(_MANY_VALUED):
        return False
    return (
        new.changed
        or bool(old.subject and new.subject)
        or (old.shape.speaker != "i" and bool(frame) and not _is_condition(old, gone))
    )


def _is_label(old: Profile, gone: frozenset[str]) -> bool:
    """A number that says which one is meant, as in "sprint 3" or "a 7-year-old"."""
    words = old.said.words
    at = next(n for n, word in enumerate(words) if concept(word) in gone)
    return at > 0 and words[at - 1] in (
        "a",
        "an",
        "sprint",
        "chapter",
        "step",
        "phase",
        "room",
        "issue",
        "ticket",
        "season",
    )


def _is_condition(old: Profile, gone: frozenset[str]) -> bool:
    """In "use tabs in Go files" the language is when the rule applies, so another language is another rule."""
    role = {old.shape.roles.get(value) for value in gone}
    kinds = values.kinds(gone)
    return "for" in role or bool(
        role & {"in", "on"} and kinds & {"language", "format", "weekday", "shift", "os"}
    )


def _moves_on(old: Profile, new: Profile) -> bool:
    """A change is announced to something that the old statement is about, and it held a value of that kind."""
    if (
        len(old.said.concepts) > _MOST_CONCEPTS
        or old.unreal
        or (old.shape.past and not old.changed)
    ):
        return False
    topic, target = _topic_and_target(new)
    known = old.said.concepts | {c for slot in old.slots for c in slot.key}
    if (
        "renamed" in new.said.words
        and "name" not in known
        and not values.kinds(target) & values.kinds(known)
    ):
        return False
    topic |= target & known & PRODUCTS
    held = old.said.concepts - new.said.concepts
    if not target - known or not held or not topic <= known or not known.isdisjoint(_MANY_VALUED):
        return False
    before, after = (
        values.kinds(held - old.subject or held, old.said.names),
        values.kinds(target - known, new.said.names),
    )
    if not topic:
        return _is_switch_of_tools(old, new, before & after)
    if (
        not old.subject <= new.said.concepts
        and old.subject.isdisjoint(topic)
        and old.subject - _LIGHT
    ):
        return bool(before & after & values.PRODUCT_KINDS)
    if (
        "number" in after
        and {c for c in target - known - values.MEASURES if not values.kind_of(c)} - _COUNTED
    ):
        return False
    if (
        before == after == {"name"}
        and _role_of(old, held & old.said.names) in ("in", "at")
        and "move" not in new.said.concepts
    ):
        return _role_of(new, target) in ("in", "at")
    return values.are_rivals(before, after) or (
        not before and not after and _same_manner(old, new, topic)
    )


def _is_switch_of_tools(old: Profile, new: Profile, shared_kinds: set[str]) -> bool:
    """Only the new choice is named, as in "I switched to Helix", so the old statement must be about its rival."""
    families = shared_kinds & values.PRODUCT_KINDS
    about_the_choice = (
        not old.subject - UNQUALIFYING - concepts(" ".join(families)) or "language" not in families
    )
    same_user = (old.shape.speaker in ("i", "my")) == (
        new.shape.speaker in ("i", "my")
    ) or not new.shape.speaker
    return (
        bool(families)
        and about_the_choice
        and same_user
        and not old.instruction
        and "support" not in new.said.words
    )


def _role_of(statement: Profile, things: frozenset[str]) -> str:
    return next(
        (role for thing, role in statement.shape.roles.items() if thing in things and role), ""
    )


def _same_manner(old: Profile, new: Profile, topic: frozenset[str]) -> bool:
    """With no known kind to go by, the change must be spelled out, and the topic be most of the old statement."""
    return (
        "to" in new.said.words
        and "now" not in new.said.words
        and 2 * len(topic) >= len(old.said.concepts - _LIGHT)
    )


def _topic_and_target(new: Profile) -> tuple[frozenset[str], frozenset[str]]:
    """What changed, and what it changed to."""
    clause = new.said.clauses[0]
    ended = frozenset(c for ending in new.endings for c in ending.what)
    before, to, after = clause.rpartition(" to ")
    content = concepts(clause) - _WHEN
    if to and (not concepts(before).isdisjoint(CHANGING) or before.endswith((" up", " down"))):
        target = concepts(after.partition(" for ")[0].partition(" in ")[0].partition(" last ")[0])
        content = concepts(f"{before} {after.partition(' for ')[2]}") - _WHEN
    else:
        target = frozenset(
            c for c in content - new.subject if values.kind_of(c) or c in new.said.names
        )
    return content - target - ended - CHANGING - _LIGHT - UNQUALIFYING - values.MEASURES - concepts(
        "dose time"
    ), target - ended
