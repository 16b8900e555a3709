"""Reading one message clause by clause, to find those that are worth keeping."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memnotes.remember.extract import work_remarks
from memnotes.remember.extract.clauses import Clause, Sentence, read_sentences, split_clauses
from memnotes.remember.extract.kinds import FIRST_PERSON, Judgement, is_own, judge
from memnotes.remember.extract.lexicon import is_foreign
from memnotes.remember.extract.wording import PREAMBLE, REMEMBER, as_sentence, without_preamble
from memnotes.remember.extract.work_remarks import LONGEST_SHORT_MESSAGE
from memnotes.text.english import CONDITIONS

# `training/facts/fit.py --check` shows what the thresholds give on held-out messages.
KEEP = 0.58
_KEEP_IN_A_LONG_MESSAGE = 0.65
KEEP_AT_WORK = 0.8
_KEEP_BETWEEN_PEOPLE = 0.6
_KEEP_WITHOUT_SPEAKER = 0.95
_KEEP_TERSE = 0.7
_GOES_ON = 0.4
_FRAME = 0.25
_PLAY = 0.6
_OWN = 0.7
_ORDER = 0.45
_LONGEST_NOTE = 400
_MOST_WORDS_IN_A_REMARK = 14
_MOST_WORDS_IN_A_SHORT_SENTENCE = 22
# Of a very long message, only so many sentences at each end are read.
SENTENCES_AT_EACH_END = 60
_CODE = re.compile(r"\w::\w|[\w@]\((?!s\)|\d+[fm]\))[^)]|[<=!]=|=>")
_TAKES_BACK = re.compile(r"(?:\w+,? )?(?:(?:just|only|i'm) (?:kidding|joking)|jk|not really)\W*$")
_LIMITS_A_RULE = CONDITIONS | {"unless", "except"}
_POINTS_BACK = frozenset(
    {"it", "its", "they", "their", "them", "he", "his", "she", "her", "that", "who", "which"}
)


@dataclass(frozen=True)
class Found:
    """Text to keep. `last` is the clause that it ends with."""

    text: str
    judgement: Judgement
    last: Clause


class MessageReader:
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
        self._found: list[Found] = []

    def read(self, text: str) -> list[Found]:
        sentences = list(read_sentences(text))
        length = sum(len(each.text) for each in sentences)
        self._is_long = length > LONGEST_SHORT_MESSAGE
        if self._is_long and not self._between_people:
            self._threshold = max(self._threshold, _KEEP_IN_A_LONG_MESSAGE)
        if self._at_work:
            sentences = work_remarks.worth_reading(sentences, length)
        del sentences[SENTENCES_AT_EACH_END:-SENTENCES_AT_EACH_END]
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
        elif _is_question(clause) and not (is_rule and PREAMBLE.match(clause.text)):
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
            text = without_preamble(clause)
            if before and not follows_kept and _only_gives_a_reason(clause, before):
                text = clause.sentence.text[before.start : clause.end]
            self._found.append(Found(text, judgement, clause))
        elif judgement.order > _ORDER and not work_remarks.names_code(clause, is_rule=True):
            self.orders.append(clause)

    def _has_evidence(self, clause: Clause, is_rule: bool) -> bool:
        return not self._at_work or work_remarks.has_evidence(clause, is_rule)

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
            text = f"{as_sentence(kept.text)} {as_sentence(clause.text)}"
        if len(text) <= _LONGEST_NOTE:
            self._found[-1] = replace(kept, text=text, last=clause)

    def _obey_request(self, clauses: Sequence[Clause], position: int) -> bool:
        """Keep what "remember that" points at, whatever it says. Tell whether it was asked."""
        first = clauses[position]
        sentence = first.sentence
        request = REMEMBER.match(sentence.mask, first.start)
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
            self._found.append(Found(text, judge(clauses, 0), last))


def _is_question(clause: Clause) -> bool:
    """In "What can I eat, given that I'm vegan?" the last clause is no question."""
    gives_reason = any(word in clause.joint for word in ("given", "since", "cause", "as"))
    return "?" in clause.text and not (gives_reason and clause.text.count("?") == 1)


def _brings_in_a_quotation(clause: Clause) -> bool:
    """Other people's words in quotation marks end with the closing mark, and are masked anyway."""
    return "__" in clause.sentence.mask[clause.start : clause.end + 4]


def _goes_on(kept: Found, clause: Clause, judgement: Judgement) -> bool:
    """Tell whether a clause belongs to the note before it. A rule must not lose its condition."""
    if kept.judgement.kind == "rule" and not clause.is_first and _LIMITS_A_RULE & set(clause.words):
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
