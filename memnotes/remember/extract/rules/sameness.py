"""Tell whether a statement only repeats an earlier one."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from memnotes.remember.extract.rules import nouns
from memnotes.remember.extract.rules.meaning import Wording, concept, concepts, has_weight
from memnotes.remember.extract.rules.verbs import is_past
from memnotes.remember.extract.rules.words import COPULAS, LIGHT_ADVERBS, PREPOSITIONS, wordset

_NEGATIONS = wordset("not no never nobody none neither")
_SPEAKER = wordset("i we my our me us")
# Verbs that only tie a thing to its value: "runs on", "is built with" and "uses" say the same.
_LINKS = concepts(
    "do done use run build write host make power base store go set happen take place held speak live give"
)
_GENERIC = concepts("main primary current person project tool language framework unit system total")
_DIRECTIONS = wordset("from to over than before after for in on at with of under as by")
_OPPOSED = [
    {"from", "to"},
    {"from", "in"},
    {"from", "at"},
    {"for", "with"},
    {"as", "with"},
    {"for", "from"},
]
_KEPT_MARKS = frozenset("#%&*/@")
_SPACED_SCRIPTS_END = "\u2e80"


class Shape(NamedTuple):
    """What two wordings of one claim must share."""

    order: tuple[str, ...]
    negated: bool
    past: bool
    passive: bool
    copular: bool
    roles: dict[str, str]
    speaker: str


def folded(text: str) -> str:
    """Text without differences of case, spacing or punctuation, in any script. "3.9" and "C#" stay as they are."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub(r"['’]", "", text)
    text = re.sub(
        r"(?<!\d)[^\w\s](?<!-(?=\d))|[^\w\s](?!\d)|(?<=[^\W\d])-", _unless_punctuation, text
    )
    return re.sub(
        rf" (?=[{_SPACED_SCRIPTS_END}-\uffff])|(?<=[{_SPACED_SCRIPTS_END}-\uffff]) ",
        "",
        " ".join(text.split()),
    )


def shape(said: Wording) -> Shape:
    words = said.words
    order = [concept(word) for word in words if has_weight(word)]
    agent = words.index("by") if "by" in words else 0
    return Shape(
        order=tuple(dict.fromkeys(c for c in order if c not in _LINKS and c not in _GENERIC)),
        negated=sum(word in _NEGATIONS for word in words) % 2 == 1,
        past=_is_past(words),
        passive=agent > 0 and is_past(words[agent - 1]),
        copular=not COPULAS.isdisjoint(words),
        roles=_roles(words),
        speaker=next((word for word in words if word in _SPEAKER), ""),
    )


def repeats(old: Wording, was: Shape, new: Wording, now: Shape) -> bool:
    """Whether `new` claims nothing beyond `old`."""
    if (
        not now.order
        or was.negated != now.negated
        or was.past != now.past
        or not _same_links(old, new)
    ):
        return False
    if set(now.order) != set(was.order) and not _only_drops_detail(old, was, now):
        return False
    if (
        {was.speaker, now.speaker} == {"i", "me"}
        and was.passive == now.passive
        and not old.words[0].startswith("al")
    ):
        return False
    if _hedges(old) != _hedges(new) or (
        "also" in new.words and "also" not in old.words and "a" in new.words
    ):
        return False
    return "another" not in new.words and _same_roles(was, now)


def _unless_punctuation(mark: re.Match[str]) -> str:
    return (
        " " if unicodedata.category(mark[0])[0] == "P" and mark[0] not in _KEPT_MARKS else mark[0]
    )


def _is_past(words: tuple[str, ...]) -> bool:
    for before, word in zip(("", *words), words, strict=False):
        if word in ("was", "were", "did", "had"):
            return "born" not in words
        if word in COPULAS or word in ("have", "has", "do", "does"):
            return False
        if is_past(word) and (
            before in ("i", "we", "") or before in LIGHT_ADVERBS or before in nouns.PEOPLE
        ):
            return word not in ("born", "based")
        if (
            is_past(word)
            and before not in ("my", "our", "the", "a")
            and words[0] not in ("i", "we", "always", "never")
        ):
            return word not in ("named", "called")
    return False


def _roles(words: tuple[str, ...]) -> dict[str, str]:
    """The preposition, negation or possessive that governs each concept."""
    roles, pending = {}, ""
    for word in words:
        if word in _DIRECTIONS or word == "not":
            pending = word
        elif has_weight(word):
            roles[concept(word)] = "'s" if word.endswith("'s") else pending
            pending = ""
    return roles


def _same_links(old: Wording, new: Wording) -> bool:
    """Linking verbs are interchangeable with "is" and "use", but writing Go is not running it."""
    strong = [
        said.concepts & _LINKS - concepts("done use run go set happen take place give")
        for said in (old, new)
    ]
    if strong[0] and strong[1]:
        return bool(strong[0] & strong[1]) or strong[0] | strong[1] <= concepts(
            "build write make base"
        )
    personal = [said.words[0] == "i" for said in (old, new)]
    if all(personal) and old.concepts & _LINKS != new.concepts & _LINKS:
        return "fluent" in old.concepts or all("use" in said.concepts for said in (old, new))
    return True


def _only_drops_detail(old: Wording, was: Shape, now: Shape) -> bool:
    """Whether it is like "I have a dog", which follows from "I have a dog called Rex"."""
    dropped = [c for c in was.order if c not in now.order]
    if (
        was.negated
        or not set(now.order) < set(was.order)
        or was.speaker != now.speaker
        or len(now.order) < 2 - bool(now.speaker)
    ):
        return False
    if not {"if", "unless", "or", "only", "when", "to", "always", "for"}.isdisjoint(old.words):
        return False
    if set(was.order[: len(now.order)]) != set(now.order):
        return dropped == ["fluent"]
    at = next(
        n for n, word in enumerate(old.words) if has_weight(word) and concept(word) == dropped[0]
    )
    opener = [word for word in old.words[:at] if word not in ("a", "an", "the", "my", "our", "i")][
        -1
    ]
    detail = (
        opener == "and"
        or (opener in PREPOSITIONS - {"of"} and len(now.order) > 1)
        or dropped[0] == "name"
    )
    return detail or dropped == ["fluent"]


def _hedges(said: Wording) -> frozenset[str]:
    return frozenset(said.words) & {"longer", "anymore", "yet", "about", "around", "near", "out"}


def _same_roles(was: Shape, now: Shape) -> bool:
    """Roles matter: "tea over coffee" is not "coffee over tea", and "Ann manages Bo" is not "Bo manages Ann"."""
    for thing, role in now.roles.items():
        earlier = was.roles.get(thing, role)
        moved = (
            role
            and role != earlier
            and role in was.roles.values()
            and earlier in (*now.roles.values(), "")
        )
        if (
            moved and thing not in _LINKS and (role != "not" or was.order != now.order or earlier)
        ) or {
            role,
            earlier,
        } in _OPPOSED:
            return False
    old = tuple(c for c in was.order if c in now.order)
    if was.passive != now.passive:
        return old != now.order or len(old) < 3
    return (
        old == now.order
        or _one_block_moved(old, now.order)
        or (was.copular != now.copular and len(old) < 5)
    )


def _one_block_moved(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    differing = [n for n, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]]
    before, after = old[differing[0] : differing[-1] + 1], new[differing[0] : differing[-1] + 1]
    cut = before.index(after[0])
    return before[cut:] + before[:cut] == after
