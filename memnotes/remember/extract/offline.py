"""Picking out what a user says that is worth remembering, in their own words and with no LLM."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from memnotes.model import Turn
from memnotes.remember.extract.clauses import read_sentences, split_clauses
from memnotes.remember.extract.dating import resolve
from memnotes.remember.extract.kinds import judge
from memnotes.remember.extract.lexicon import is_foreign, is_past
from memnotes.remember.extract.reader import SENTENCES_AT_EACH_END, Found, MessageReader
from memnotes.remember.extract.wording import as_sentence
from memnotes.remember.findings import Statement
from memnotes.text.dates import local_day

# Who adds a note means it to last, so the only question is whether it is an instruction.
_KEEP_ADDED = 0.25
_LANGUAGE_SAMPLE = 20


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
            reader = MessageReader(at_work=at_work, between_people=bool(turn.name))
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
            text = as_sentence(order.text)
            statements.append(Statement(text, "procedure", (turn.id,), False, standing=True))
    return statements


def is_standing(text: str) -> bool:
    """Tell whether text is an instruction for later conversations, as "Always answer in metric"."""
    sentences = islice(read_sentences(text), SENTENCES_AT_EACH_END)
    clauses = [clause for sentence in sentences for clause in split_clauses(sentence)]
    judgements = (judge(clauses, position) for position in range(len(clauses)))
    return any(each.kind == "rule" and each.lasting > _KEEP_ADDED for each in judgements)


def is_in_another_language(turns: Sequence[Turn]) -> bool:
    """Tell whether most of what the user wrote at the start of some turns is not English."""
    every = (sentence for turn in _user_turns(turns) for sentence in read_sentences(turn.text))
    sample = [sentence.mask for sentence in islice(every, _LANGUAGE_SAMPLE)]
    return 2 * sum(len(mask) for mask in sample if is_foreign(mask)) > sum(map(len, sample))


@lru_cache(maxsize=256)
def _read_at_work(text: str) -> tuple[MessageReader, list[Found]]:
    """Read a remark once, for both its facts and its possible rules."""
    reader = MessageReader(at_work=True)
    return reader, reader.read(text)


def _user_turns(turns: Sequence[Turn]) -> Iterator[Turn]:
    return (turn for turn in turns if turn.role == "user" and not turn.is_json)


def _statement(found: Found, turn: Turn, said: dt.date | None) -> Statement:
    text, kind = as_sentence(found.text), found.judgement.kind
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
