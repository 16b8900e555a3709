"""Pick out what a user says that is worth remembering, in their own words."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from memnotes.model import Turn
from memnotes.remember.extract.dating import resolve
from memnotes.remember.extract.rules import (
    claims,
    fragments,
    framing,
    nouns,
    signals,
    standing,
    verbs,
)
from memnotes.remember.extract.rules.clauses import (
    Clause,
    clause_at,
    is_command,
    is_question,
    is_request,
    split_clauses,
)
from memnotes.remember.extract.rules.products import PRODUCTS
from memnotes.remember.extract.rules.words import tokens, wordset
from memnotes.remember.findings import Statement
from memnotes.text.dates import local_day
from memnotes.text.prose import masked, prose_lines, split_line

_LONGEST_SENTENCE = 1200
_LONGEST_NOTE = 400
_SPEAKER = wordset("i we my our me us")
_REMEMBER_HINTS = wordset("remember note forget mind memory reference memorise memorize")
_REMEMBER = re.compile(
    r"""
    (?:(?:please|pls|plz|just|also|do|(?:can|could|will|would)\ (?:you|u)|i(?:\ want|\ need|'d\ like)\ you\ to),?\ )*
    (?: (?P<weak>note|(?:keep|bear)\ in\ mind) | remember(?!\ (?:when|how|what|the\ time|that\ time|me)\b) | memori[sz]e
      | (?:don'?t|do\ not|never)\ forget | (?:make|take)\ (?:a\ )?note(?:\ of)? | for\ future\ reference
      | (?:save|add|commit)\ (?:this\ )?to\ (?:your\ )?memory )\b
    (?:\ (?:this|that)(?=:)|\ for\ (?:later|next\ time|the\ future)|,?\ please)*
    (?:\ that\b(?!')|\ (?P<task>to)\b)?[\s,:-]*
    """,
    re.VERBOSE,
)
_REMEMBER_THAT = re.compile(
    r"(?:please |pls )?(?:remember (?:that|this|it)|(?:keep|bear) (?:that|this|it) in mind|don'?t forget (?:that|it)"
    r"|(?:make a )?note (?:of )?that)(?:\W*$| (?:for|when|whenever|please|from|going|in)\b)"
)
_IDLE_OPENING = re.compile(
    r"(?:that|it|they|he|she|what|how|why|who|is|are|did|any|thanks?|wow|sounds|glad|good|great|nice|congrats)\b"
)
_TO_A_FRIEND = re.compile(
    r"(?:your?|keep|let|hope|see|take|talk|enjoy|have you|do you|can'?t wait|bye|such|there)\b"
)
_TAKES_BACK = re.compile(
    r"\W*(?:(?:haha|lol|no|nah),? )?(?:(?:just|only|i'm) (?:kidding|joking)|jk|not really)\W*$"
)
_LETTERS = re.compile("[a-z]+")
_ALERTS = (
    _SPEAKER
    | _REMEMBER_HINTS
    | framing.MAKE_BELIEVE_HINTS
    | wordset(
        "im ive always never goes applies future now this says said wrote reads text sentence email message"
    )
)
_AFTERTHOUGHT = re.compile(
    r"(?:[\s,]+(?:btw|lol|ugh|haha|fyi|tbh|by the way|though|thanks|please|pls))*[\s,;:?–—-]*$",
    re.I,
)


class _Found(NamedTuple):
    text: str
    type: str
    standing: bool = False


def extract(turns: Sequence[Turn], date: dt.date | None) -> list[Statement]:
    """The lasting things that users said, in order. A turn with no time of its own is taken to be from `date`."""
    statements = []
    for turn in turns:
        if turn.role == "user" and not turn.is_json:
            for found in dict.fromkeys(_Reader(among_people=bool(turn.name)).read(turn.text)):
                statements.append(_statement(found, turn, turn.time or date))
    return statements


def is_standing(text: str) -> bool:
    """Whether text is an instruction for all later conversations, such as "Always answer in metric"."""
    return any(found.standing for found in _Reader(among_people=False).read(text))


class _Reader:
    """Reads one turn. It keeps the last thing said, since "remember that" and "her name is" point back at it."""

    def __init__(self, *, among_people: bool) -> None:
        self._among_people = among_people
        self._found: list[_Found] = []
        self._previous = ""
        self._previous_kept = False
        self._quoting = False
        self._text_follows = False
        self._opening = not among_people
        self._line = ""

    def read(self, text: str) -> list[_Found]:
        for line in prose_lines(text):
            self._line = line
            self._quoting = self._quoting or self._text_follows or framing.opens_pasted_text(line)
            for sentence, mask in split_line(line):
                self._opening = self._opening and (len(sentence) < len(line) or "," in mask)
                if self._previous_kept and _TAKES_BACK.match(mask):
                    self._found.pop()
                    self._previous, self._previous_kept = "", False
                elif self._is_idle(mask):
                    self._previous, self._previous_kept = (
                        "" if mask.endswith("?") else sentence,
                        False,
                    )
                elif len(sentence) <= _LONGEST_SENTENCE:
                    self._read_sentence(sentence, mask)
                self._opening = False
        return self._found

    def _is_idle(self, mask: str) -> bool:
        """A quick test that spares most small talk from being parsed."""
        if self._previous_kept or not (
            _IDLE_OPENING.match(mask) or (self._among_people and _TO_A_FRIEND.match(mask))
        ):
            return False
        return _ALERTS.isdisjoint(_LETTERS.findall(mask))

    def _read_sentence(self, sentence: str, mask: str) -> None:
        clauses = split_clauses(sentence, mask)
        if not clauses or (
            self._quoting and not mask.startswith(("remember that i", "please remember"))
        ):
            return
        self._quoting = self._quoting or framing.opens_make_believe(mask, clauses)
        stated = self._quoting and not _REMEMBER.match(mask, clauses[0].start)
        clauses = (
            [] if stated else self._own_words(_without_question_tail(sentence, mask, clauses), mask)
        )
        for position, clause in enumerate(clauses):
            if self._read_to_the_end(sentence, mask, clauses[position:]):
                return
            if clause.words[0] in ("if", "unless"):
                break
            self._read_clause(sentence, clause, clauses[position - 1] if position else None)

    def _own_words(self, clauses: list[Clause], mask: str) -> list[Clause]:
        """The clauses before any colon that brings in somebody else's text."""
        for position, clause in enumerate(clauses):
            if mask[clause.end : clause.end + 1] == ":" or clause.mask.endswith(":"):
                if any(map(framing.introduces_text, clauses[max(0, position - 1) : position + 1])):
                    self._quoting = not mask[clause.end + 1 :].lstrip().startswith("__")
                    return [] if is_request(clauses[0].words) else clauses[:position]
            elif framing.announces_text(clause):
                self._text_follows = True
        return clauses

    def _read_to_the_end(self, sentence: str, mask: str, clauses: list[Clause]) -> bool:
        """Take an order to remember or a standing instruction, which run on to the end or to a question."""
        first = clauses[0]
        remembering = not _REMEMBER_HINTS.isdisjoint(first.words)
        if not remembering and not _may_instruct(clauses):
            return False
        end = next(
            (b.start for b in clauses[1:] if is_question(b.words) or b.mask.endswith("?")), None
        )
        end = clauses[-1].end if end is None else max(c.end for c in clauses if c.end <= end)
        if remembering and self._remember(sentence, mask, first.start, end):
            return True
        if self._among_people:
            return False
        start = standing.instruction_start(mask[first.start : end])
        # "From now on" points back at the sentence before only when no order follows it.
        leads_on = start is not None and any(is_command(clause.words) for clause in clauses[1:])
        if standing.extends_to_later(first.mask) and self._previous and not leads_on:
            words = tokens(masked(self._previous))
            if (
                words
                and not self._previous_kept
                and (is_command(words) or words[0] in ("no", "do"))
            ):
                self._keep(_Found(self._previous, "procedure", standing=True))
            return True
        if start is None or (
            mask[:end].endswith("?")
            and not first.mask.startswith(("can", "could", "would", "will"))
        ):
            return False
        self._keep(_Found(sentence[first.start + start : end], "procedure", standing=True))
        return True

    def _remember(self, sentence: str, mask: str, start: int, end: int) -> bool:
        if _REMEMBER_THAT.match(mask, start, end):
            if self._previous and not self._previous_kept and not self._among_people:
                self._keep(_as_ordered(self._previous))
            return True
        order = _REMEMBER.match(mask, start, end)
        words = tokens(mask[order.end() : end]) if order else []
        if (
            not order
            or len(words) < 2
            or (mask[:end].endswith("?") and " you " not in order[0].replace(" u ", " you "))
        ):
            return False
        text = sentence[order.end() : end]
        if order["weak"] or self._among_people:
            lasting = claims.judge(clause_at(sentence, mask, order.end(), end))
            own = words[0] in _SPEAKER and not signals.is_momentary(mask[order.end() : end], words)
            if not lasting and (self._among_people or not (own or _as_ordered(text).standing)):
                return False
        if order["task"]:
            if "always" in words or not (
                standing.is_for_now(mask) or {"it", "that", "the"} & set(words[:3])
            ):
                self._keep(_Found(text, "procedure", standing=True))
        elif words[0] not in claims.DANGLING - {"you", "your", "there"} or not _SPEAKER.isdisjoint(
            words
        ):
            self._keep(_as_ordered(text))
        elif self._previous:
            self._extend(f"{_finished(self._previous)} {_finished(text)}")
        return True

    def _read_clause(self, sentence: str, clause: Clause, before: Clause | None) -> None:
        asking = is_request(clause.words) or (
            clause.mask.endswith("?") and clause.joint != "reason"
        )
        # In "write a story where I fly and I have a cat", the second half is still part of the request.
        embedded = before is not None and clause.joint == "addition" and is_request(before.words)
        asking = asking and not fragments.only_looks_like_an_order(clause)
        kind = None if asking or embedded else claims.judge(clause)
        if (
            self._opening
            and not (kind or before or asking)
            and fragments.introduces_speaker(clause, self._line)
        ):
            kind = "fact"
        joined = sentence[before.end : clause.end] if before else ""
        leans_back = clause.joint == "," or (
            before is not None and not {"it", "them"}.isdisjoint(clause.words)
        )
        if (
            self._previous_kept
            and not asking
            and (claims.elaborates(clause) or (kind and leans_back))
        ):
            kept = self._found[-1].text
            self._extend(kept + joined if before else f"{_finished(kept)} {_finished(clause.text)}")
        elif kind:
            self._keep(_Found(_standing_alone(clause), kind))
        else:
            self._previous, self._previous_kept = (
                "" if is_question(clause.words) else clause.text,
                False,
            )

    def _keep(self, found: _Found) -> None:
        self._found.append(found)
        self._previous, self._previous_kept = found.text, True

    def _extend(self, text: str) -> None:
        """Let a longer text take the place of the note that it begins with."""
        if not self._previous_kept:
            self._keep(_Found(text, "fact"))
        elif len(text) <= _LONGEST_NOTE:
            self._keep(self._found.pop()._replace(text=text))


def _may_instruct(clauses: list[Clause]) -> bool:
    first = clauses[0].words
    if first[0] in ("i", "we", "my") and not {"want", "like", "prefer", "need", "rather"} & set(
        first[1:4]
    ):
        return False
    return any(not standing.HINTS.isdisjoint(clause.words) for clause in clauses[:3]) or first[
        0
    ] in ("if", "that")


def _without_question_tail(sentence: str, mask: str, clauses: list[Clause]) -> list[Clause]:
    """In "I keep bees, best winter feed?" the question has no question word, and starts at the last comma."""
    last = clauses[-1]
    comma = (
        mask.rfind(", ", last.start) if mask.endswith("?") and not is_request(last.words) else -1
    )
    if comma < 0:
        return clauses
    halves = (
        clause_at(sentence, mask, last.start, comma, last.joint),
        clause_at(sentence, mask, comma, last.end, ","),
    )
    return [*clauses[:-1], *(half for half in halves if half.words)]


def _as_ordered(text: str) -> _Found:
    """What the user asked to have remembered is kept whatever it says; only its type is in question."""
    mask = masked(text)
    clause = clause_at(text, mask, 0, len(text))
    if clause.words and (
        standing.instruction_start(clause.mask) is not None or is_command(clause.words)
    ):
        return _Found(text, "procedure", standing=True)
    return _Found(text, (claims.judge(clause) if clause.words else None) or "fact")


def _standing_alone(clause: Clause) -> str:
    """The text of a clause. "As a nurse", cut off from its question, needs a subject."""
    if clause.words[0] == "as" and _SPEAKER.isdisjoint(clause.words) and len(clause.words) > 2:
        return f"I'm{clause.text[len('as') :]}"
    return clause.text


def _finished(text: str) -> str:
    """Trim a clause and make a sentence of it. A name such as "pnpm" keeps its small letter."""
    tail = _AFTERTHOUGHT.search(text, max(0, len(text) - 40))
    text = text[: tail.start()] if tail else text
    first = text.partition(" ")[0]
    if first.islower() and first.replace("'", "").isalpha() and first not in PRODUCTS:
        text = text[0].upper() + text[1:]
    return text + "." if text[-1:].isalnum() or text.endswith((")", "%")) else text


def _statement(found: _Found, turn: Turn, when: dt.date | None) -> Statement:
    text = _finished(found.text)
    words = tokens(masked(text))
    past = found.type == "episode" or any(map(verbs.is_past, words[:4]))
    dated = resolve(text, None if found.standing or not when else local_day(when), past=past)
    return Statement(
        text=dated.text,
        type=found.type,
        turns=(turn.id,),
        personal=_is_personal(words, found),
        standing=found.standing,
        valid_from=dated.since,
    )


def _is_personal(words: list[str], found: _Found) -> bool:
    """False for what belongs to one project: its stack, its team's customs, an instruction for its repository."""
    pairs = set(pairwise(words))
    if any(
        (pointer, noun) in pairs
        for pointer in ("this", "our")
        for noun in ("repo", "project", "codebase", "app")
    ):
        return False
    if found.standing:
        local = (
            any("/" in word for word in words)
            or "/ " in found.text
            or found.text.endswith(("/", "/."))
        )
        for_this_code = local or not {
            "staging",
            "production",
            "prod",
            "migrations",
            "main",
            "here",
        }.isdisjoint(words)
        return not for_this_code or "my" in words or ("from", "here") in pairs
    technical = not nouns.WORK_WORDS.isdisjoint(words) or not PRODUCTS.isdisjoint(words)
    subject = next((word for word in words if word in _SPEAKER), "")
    if subject in ("i", "my", "me"):
        return not any(
            ("my", part) in pairs
            for part in ("app", "project", "repo", "backend", "api", "codebase")
        )
    return not technical and found.type != "procedure"
