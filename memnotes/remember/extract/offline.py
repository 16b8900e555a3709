"""Picking out what a user says that is worth remembering, in their own words and with no LLM."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from memnotes.model import Turn
from memnotes.remember.extract.clauses import Clause, Sentence, read_sentences, split_clauses
from memnotes.remember.extract.dating import resolve
from memnotes.remember.extract.kinds import FIRST_PERSON, Judgement, is_own, judge
from memnotes.remember.extract.lexicon import is_foreign, is_past, is_word
from memnotes.remember.findings import Statement
from memnotes.text.dates import local_day

# `training/facts/fit.py --check` shows what the thresholds give on held-out messages.
KEEP = 0.58
_KEEP_IN_A_LONG_MESSAGE = 0.65
KEEP_AT_WORK = 0.8
_KEEP_BETWEEN_PEOPLE = 0.6
_KEEP_WITHOUT_SPEAKER = 0.95
_KEEP_TERSE = 0.7
# Who adds a note means it to last, so the only question is whether it is an instruction.
_KEEP_ADDED = 0.25
_GOES_ON = 0.4
_FRAME = 0.25
_PLAY = 0.6
_OWN = 0.7
_ORDER = 0.45
_LONGEST_NOTE = 400
_MOST_WORDS_IN_A_REMARK = 14
_MOST_WORDS_IN_A_SHORT_SENTENCE = 22
_LONGEST_SHORT_MESSAGE = 200
# A longer message in a work session is a task description or pasted text.
_LONGEST_REMARK = 1000
# Of a very long message, only so many sentences at each end are read.
_SENTENCES_AT_EACH_END = 60
_LANGUAGE_SAMPLE = 20

_REMEMBER = re.compile(
    r"""
    (?:(?:please|pls|just|also|(?P<asks>(?:can|could|will|would)\ (?:you|u))
        |i(?:\ want|\ need|'d\ like)\ you\ to),?\ )*
    (?: remember | memori[sz]e | (?:don'?t|do\ not|never)\ forget | make\ a\ note(?:\ of)?
      | for\ future\ reference | (?:save|add|commit)\ (?:this\ )?to\ (?:your\ )?memory )\b
    (?!\ (?:to|when|how|what|where|why|who|if|the\ time|that\ time|me)\b)
    (?:\ (?:this|that|it)(?=:|\W*$|\ for\ )|\ for\ (?:later|next\ time|the\ future)|,?\ please)*
    (?P<outright>\ that\b(?!')|:)?[\s,:-]*
    """,
    re.VERBOSE,
)
_PREAMBLE = re.compile(
    r"(?:(?:can|could|will|would) (?:you|u) (?:please )?"
    r"|(?:please |just )?(?:note|(?:keep|bear) in mind)(?: that|[,:])? )",
    re.IGNORECASE,
)
_CODE = re.compile(r"\w::\w|[\w@]\((?!s\)|\d+[fm]\))[^)]|[<=!]=|=>")
_FROM_NOW_ON = re.compile(
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|as a rule)\b"
)
_EVERY_TIME = re.compile(
    r"\b(?:always|n?ever|whenever|(?:every|each|any) (?:time|\w+ you)|(?:before|after|in) every"
    r"|in this (?:repo|repository|project|codebase))\b"
)
_OURS = re.compile(r"(?:i|im|my|we|our|(?:in )?this (?:repo|repository|project|codebase))\b")
# What is under way, liked or wanted in a work session is the task at hand.
_ON_THE_TASK = re.compile(
    r"(?:i'?m|i am|we're|we are) \w+ing\b|(?:i|we) (?:\S+ )?(?:like|love|hate|want|need)\b"
)
_COMMAND = re.compile(r"`[^`]* [^`]*`")
# snake_case, camelCase, or a name of three words in PascalCase. Products seldom look like these.
_IDENTIFIER = re.compile(r"\w_\w|\b[a-z]{3,}[A-Z][a-z]|(?:[A-Z][a-z]+){3}|`")
_TAKES_BACK = re.compile(r"(?:\w+,? )?(?:(?:just|only|i'm) (?:kidding|joking)|jk|not really)\W*$")
_AFTERTHOUGHT = re.compile(
    r"(?:[\s,]+(?:btw|lol|haha|fyi|tbh|by the way|though|thanks|please|pls))*[\s,;:?–—-]*$",
    re.IGNORECASE,
)
_CONDITIONS = frozenset({"when", "whenever", "if", "unless", "except"})
_POINTS_BACK = frozenset(
    {"it", "its", "they", "their", "them", "he", "his", "she", "her", "that", "who", "which"}
)


@dataclass(frozen=True)
class _Found:
    """Text to keep. `last` is the clause that it ends with."""

    text: str
    judgement: Judgement
    last: Clause


def extract(
    turns: Sequence[Turn], date: dt.date | None, *, at_work: bool = False
) -> list[Statement]:
    """Give the lasting things that users said, in order.

    A turn with no time of its own is taken to be from `date`. `at_work` says that the turns are a
    session with a coding agent, where most remarks are about the task and more evidence is needed.
    """
    statements: list[Statement] = []
    for turn in _user_turns(turns):
        if at_work and not turn.name:
            reader, found = _read_at_work(turn.text)
        else:
            reader = _Reader(at_work=at_work, between_people=bool(turn.name))
            found = reader.read(turn.text)
        statements += dict.fromkeys(_statement(each, turn, turn.time or date) for each in found)
        if reader.starts_role_play and not at_work and not turn.name:
            break
    return statements


def possible_rules(turns: Sequence[Turn]) -> list[Statement]:
    """Give the remarks of a work session that become standing instructions if they recur."""
    statements = []
    for turn in _user_turns(turns):
        reader, _ = _read_at_work(turn.text)
        for order in reader.orders:
            text = _as_sentence(order.text)
            statements.append(Statement(text, "procedure", (turn.id,), False, standing=True))
    return statements


def is_standing(text: str) -> bool:
    """Tell whether text is an instruction for later conversations, as "Always answer in metric"."""
    sentences = islice(read_sentences(text), _SENTENCES_AT_EACH_END)
    clauses = [clause for sentence in sentences for clause in split_clauses(sentence)]
    judgements = (judge(clauses, position) for position in range(len(clauses)))
    return any(each.kind == "rule" and each.lasting > _KEEP_ADDED for each in judgements)


def is_in_another_language(turns: Sequence[Turn]) -> bool:
    """Tell whether most of what the user wrote at the start of some turns is not English."""
    every = (sentence for turn in _user_turns(turns) for sentence in read_sentences(turn.text))
    sample = [sentence.mask for sentence in islice(every, _LANGUAGE_SAMPLE)]
    return 2 * sum(len(mask) for mask in sample if is_foreign(mask)) > sum(map(len, sample))


@lru_cache(maxsize=256)
def _read_at_work(text: str) -> tuple[_Reader, list[_Found]]:
    """Read a remark once, for both its facts and its possible rules."""
    reader = _Reader(at_work=True)
    return reader, reader.read(text)


def _user_turns(turns: Sequence[Turn]) -> Iterator[Turn]:
    return (turn for turn in turns if turn.role == "user" and not turn.is_json)


class _Reader:
    """Reads one message."""

    def __init__(self, *, at_work: bool = False, between_people: bool = False) -> None:
        self.starts_role_play = False
        self.orders: list[Clause] = []
        self._at_work = at_work
        self._between_people = between_people
        self._threshold = KEEP
        if at_work:
            self._threshold = KEEP_AT_WORK
        elif between_people:
            self._threshold = _KEEP_BETWEEN_PEOPLE
        self._is_long = False
        self._found: list[_Found] = []

    def read(self, text: str) -> list[_Found]:
        sentences = list(read_sentences(text))
        length = sum(len(each.text) for each in sentences)
        self._is_long = length > _LONGEST_SHORT_MESSAGE
        if self._is_long and not self._between_people:
            self._threshold = max(self._threshold, _KEEP_IN_A_LONG_MESSAGE)
        if self._at_work:
            sentences = _worth_reading_at_work(sentences, length)
        del sentences[_SENTENCES_AT_EACH_END:-_SENTENCES_AT_EACH_END]
        clauses = [
            clause
            for sentence in sentences
            if not (is_foreign(sentence.mask) or _CODE.search(sentence.mask))
            for clause in split_clauses(sentence)
        ]
        finished: Sentence | None = None
        for position, clause in enumerate(clauses):
            if clause.sentence is finished:
                continue
            if self._obey_request(clauses, position):
                finished = clause.sentence
                continue
            judgement = judge(clauses, position)
            if judgement.frame > _FRAME and not _brings_in_a_quotation(clause):
                self.starts_role_play = judgement.play > _PLAY
                break
            if judgement.lasting < _GOES_ON or is_own(clauses, position) > _OWN:
                self._read_clause(clause, clauses[position - 1] if position else None, judgement)
            is_rule = judgement.kind == "rule" and judgement.lasting > _GOES_ON
            if clause.words[0] in ("if", "unless") and not is_rule:
                finished = clause.sentence
        return self._found

    def _read_clause(self, clause: Clause, before: Clause | None, judgement: Judgement) -> None:
        follows_kept = bool(self._found) and self._found[-1].last is before
        is_rule = judgement.kind == "rule"
        if follows_kept and _TAKES_BACK.match(clause.sentence.mask, clause.start):
            self._found.pop()
        elif _is_question(clause) and not (is_rule and _PREAMBLE.match(clause.text)):
            return
        elif follows_kept and _goes_on(self._found[-1], clause, judgement):
            self._extend(clause)
        elif is_rule and self._between_people:
            return  # Between people, "Never give up!" is advice and no instruction.
        elif not _stands_alone(clause):
            return
        elif judgement.lasting > self._needed(clause, is_rule) and self._has_evidence(
            clause, is_rule
        ):
            text = _without_preamble(clause)
            if before and not follows_kept and _only_gives_a_reason(clause, before):
                text = clause.sentence.text[before.start : clause.end]
            self._found.append(_Found(text, judgement, clause))
        elif judgement.order > _ORDER and not _IDENTIFIER.search(_COMMAND.sub("", clause.text)):
            self.orders.append(clause)

    def _has_evidence(self, clause: Clause, is_rule: bool) -> bool:
        """Ask more of a remark at work, where most sentences describe the code at hand.

        A rule must say that it lasts. A fact must be about the speaker, the team or the project.
        """
        if not self._at_work:
            return True
        mask = clause.sentence.mask
        if _IDENTIFIER.search(_COMMAND.sub("", clause.text) if is_rule else clause.text):
            return is_rule and bool(_FROM_NOW_ON.search(mask))
        if is_rule:
            return bool(_FROM_NOW_ON.search(mask) or _EVERY_TIME.search(mask))
        return bool(_OURS.match(mask, clause.start)) and not _ON_THE_TASK.match(mask, clause.start)

    def _needed(self, clause: Clause, is_rule: bool) -> float:
        """Give the probability above which a clause is kept.

        People leave out "I" in short remarks. In a long message or a long clause, its absence is a
        sign that the clause is part of the task. Inside a long sentence, it marks a fragment.
        """
        if not FIRST_PERSON.isdisjoint(clause.words):
            return self._threshold
        if not clause.is_first and len(clause.sentence.tokens) > _MOST_WORDS_IN_A_SHORT_SENTENCE:
            return self._threshold if is_rule else 1.0
        is_terse = not self._is_long and len(clause.words) <= _MOST_WORDS_IN_A_REMARK
        if self._between_people or not is_terse:
            return _KEEP_WITHOUT_SPEAKER
        return self._threshold if is_rule else max(self._threshold, _KEEP_TERSE)

    def _extend(self, clause: Clause) -> None:
        """Add a clause to the note before it."""
        kept = self._found[-1]
        if clause.sentence is kept.last.sentence:
            text = kept.text + clause.sentence.text[kept.last.end : clause.end]
        else:
            text = f"{_as_sentence(kept.text)} {_as_sentence(clause.text)}"
        if len(text) <= _LONGEST_NOTE:
            self._found[-1] = replace(kept, text=text, last=clause)

    def _obey_request(self, clauses: Sequence[Clause], position: int) -> bool:
        """Keep what "remember that" points at, whatever it says. Tell whether it was asked."""
        first = clauses[position]
        sentence = first.sentence
        request = _REMEMBER.match(sentence.mask, first.start)
        if not request or self._between_people:
            return False
        rest = [
            clause
            for clause in clauses[position:]
            if clause.sentence is sentence and clause.end > request.end()
        ]
        if sentence.mask.endswith("?") and not request["asks"]:
            rest = rest[:-1]
            if not rest:
                return True
        text = sentence.text[request.end() : rest[-1].end] if rest else ""
        if any(map(str.isalnum, text)):
            # At work, a bare "remember, the list is sorted" is a hint for the task.
            if self._at_work and not request["outright"]:
                return False
            self._keep_as_asked(text, rest[-1])
        elif position and not (self._found and self._found[-1].last is clauses[position - 1]):
            before = clauses[position - 1]
            self._keep_as_asked(before.sentence.text[: before.end], before)
        return True

    def _keep_as_asked(self, text: str, last: Clause) -> None:
        clauses = [clause for part in read_sentences(text) for clause in split_clauses(part)]
        if clauses and _stands_alone(clauses[0]):
            self._found.append(_Found(text, judge(clauses, 0), last))


def _worth_reading_at_work(sentences: list[Sentence], length: int) -> list[Sentence]:
    """Give a remark's sentences up to the last that could be kept."""
    if length > _LONGEST_REMARK:
        return []
    for count in range(len(sentences), 0, -1):
        mask = sentences[count - 1].mask
        may_be_an_order = length <= _LONGEST_SHORT_MESSAGE and not mask.endswith("?")
        signs = (_FROM_NOW_ON, _EVERY_TIME, _REMEMBER)
        if may_be_an_order or _OURS.match(mask) or any(sign.search(mask) for sign in signs):
            return sentences[:count]
    return []


def _is_question(clause: Clause) -> bool:
    """In "What can I eat, given that I'm vegan?" the last clause is no question."""
    gives_reason = any(word in clause.joint for word in ("given", "since", "cause", "as"))
    return "?" in clause.text and not (gives_reason and clause.text.count("?") == 1)


def _brings_in_a_quotation(clause: Clause) -> bool:
    """Other people's words in quotation marks end with the closing mark, and are masked anyway."""
    return "__" in clause.sentence.mask[clause.start : clause.end + 4]


def _goes_on(kept: _Found, clause: Clause, judgement: Judgement) -> bool:
    """Tell whether a clause belongs to the note before it. A rule must not lose its condition."""
    if kept.judgement.kind == "rule" and not clause.is_first and _CONDITIONS & set(clause.words):
        return True
    return judgement.lasting > _GOES_ON and _leans_back(clause)


def _only_gives_a_reason(clause: Clause, before: Clause) -> bool:
    """In "no sesame, I'm allergic", the last clause says nothing without the one before it."""
    rules_out = before.words[0] in ("no", "nothing", "without") and len(before.words) > 1
    return rules_out and not clause.is_first and clause.words[:-1] == ["i", "am"]


def _leans_back(clause: Clause) -> bool:
    """Tell whether a clause makes sense only after the one before it."""
    if clause.words[0] in _POINTS_BACK:
        return True
    if clause.is_first:
        return False
    return clause.words[0] not in FIRST_PERSON or not {"it", "them"}.isdisjoint(clause.words)


def _stands_alone(clause: Clause) -> bool:
    is_cut_short = len(clause.words) <= 2 and clause.words[0] in ("i", "we") and clause.mark == ":"
    gives_a_purpose = clause.words[0] == "to" and not clause.is_first
    # In "they raised my dose", nobody in particular is meant.
    is_done_to_me = clause.words[0] == "they" and not {"me", "my"}.isdisjoint(clause.words[1:4])
    if is_cut_short or gives_a_purpose or (clause.words[0] in _POINTS_BACK and not is_done_to_me):
        return False
    return len(clause.text) <= _LONGEST_NOTE


def _without_preamble(clause: Clause) -> str:
    """Drop "can you" and "note that". "As a nurse", cut off from its question, gets a subject."""
    if clause.words[0] in ("as", "being") and FIRST_PERSON.isdisjoint(clause.words):
        return "I'm" + clause.text[len(clause.words[0]) :]
    preamble = _PREAMBLE.match(clause.text)
    return clause.text[preamble.end() :] if preamble else clause.text


def _as_sentence(text: str) -> str:
    """Trim a clause, and give it a capital and a full stop. A name like "pnpm" stays small."""
    afterthought = _AFTERTHOUGHT.search(text, max(1, len(text) - 40))
    text = " ".join((text[: afterthought.start()] if afterthought else text).split())
    first = text.partition(" ")[0]
    if first.islower() and is_word(first):
        text = text[0].upper() + text[1:]
    return text + "." if text[-1:].isalnum() or text.endswith((")", "%")) else text


def _statement(found: _Found, turn: Turn, said: dt.date | None) -> Statement:
    text, kind = _as_sentence(found.text), found.judgement.kind
    today = local_day(said) if said and kind != "rule" else None
    past = any(map(is_past, text.lower().split()[:4]))
    dated = resolve(text, today, past=past)
    note_type = {"rule": "procedure", "event": "episode"}.get(kind, "fact")
    if kind == "fact" and text.startswith("To "):
        note_type = "procedure"
    return Statement(
        text=dated.text,
        type=note_type,
        turns=(turn.id,),
        personal=found.judgement.is_personal,
        standing=kind == "rule",
        valid_from=dated.since,
    )
