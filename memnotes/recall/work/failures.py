"""What resolved an error the last time that it was met in this project."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.recall.candidates import Candidate
from memnotes.recall.work.matches import WorkMatches, rarity
from memnotes.recall.work.shown import as_shown, command_in
from memnotes.text import words
from memnotes.text.commands import bare_command, is_routine
from memnotes.text.replies import names_a_cause, without_folders
from memnotes.vault import actions

_LONGEST_ERROR = 20_000
_FAILURES_COMPARED = 20
# Two errors are the same if the new one has this share of the old one's words, by their rarity.
_SAME = 0.85
# Less than this, as in "exit status 1", says too little to tell errors apart.
_LEAST_WEIGHT = 1.5
# A success after more actions than this is other work, and no fix.
_MOST_ACTIONS_BETWEEN = 25
_MOST_STEPS = 5
_MOST_EXPLAINING = 2
_LEAST_EXPLAINING = 1.2
_NAME_AT_THE_END = re.compile(r"(?::|named) \W?([\w.-]+)\W?$", re.MULTILINE)
_VARYING = re.compile(r"\b(?:0x)?[0-9a-f]*\d[0-9a-f]*[mµn]?s?\b|/tmp/\S+|\x1b\[[0-9;]*m")


def earlier_fix(error: str, command: str, matches: WorkMatches) -> list[Candidate]:
    """Give the earlier failure, the steps that ended it, and what the agent said of them."""
    if len(error) > _LONGEST_ERROR:
        error = error[: _LONGEST_ERROR // 2] + error[-_LONGEST_ERROR // 2 :]
    visible = matches.visible
    same = _same_failures(_terms(error), matches)
    # The same command is likeliest to need the same fix, and so is the latest.
    for failure in sorted(same, key=lambda old: _preference(old, command), reverse=True):
        session = list(filter(visible.holds, visible.view.passages(failure.note)))
        steps = _steps_to_success(failure.passage, session)
        if not steps:
            continue
        said = _explanation(failure.passage, steps[-1], session, matches)
        is_only_edits = all(step.heading == actions.EDIT for step in steps[:-1]) and steps[1:]
        # That another file was edited for the same kind of error tells nothing.
        if said or not is_only_edits or failure.score == 1:
            # The reply stands before its actions in the file, but reads better after them.
            said = [line._replace(position=line.position + len(session)) for line in said]
            lines = [failure.passage, *steps, *said]
            return [as_shown(failure._replace(passage=line)) for line in lines]
    return []


def _terms(error: str) -> set[str]:
    """Line numbers, times and temporary paths differ from run to run, and are left out."""
    tokens = words.tokens(_VARYING.sub(" ", error))
    return {term for token in tokens for term in words.word_terms(token)}


def _same_failures(terms: set[str], matches: WorkMatches) -> Iterator[Candidate]:
    failures = matches.statistics.action_numbers(actions.FAILED_COMMAND)
    covers = {n: cover for n, cover in matches.covers.items() if n in failures}
    for old in islice(matches.visible.best(covers, _FAILURES_COMPARED), _FAILURES_COMPARED):
        old_error = actions.read(actions.FAILED_COMMAND, old.passage.text).error
        old_terms = _terms(old_error)
        if len(old_terms & terms) * 2 < len(old_terms) or _names_another(old_error, terms):
            continue
        weights = {
            term: rarity(len(failures & matches.keywords.passages_with(term).keys()), len(failures))
            for term in old_terms
        }
        shared = sum(weight for term, weight in weights.items() if term in terms)
        if shared >= max(_LEAST_WEIGHT, _SAME * sum(weights.values())):
            yield old._replace(score=shared / sum(weights.values()))


def _names_another(old_error: str, terms: set[str]) -> bool:
    """Say whether the old error ends a line with a name that the new one lacks.

    "KeyError: vat_rate" is not "KeyError: currency", however alike the rest is.
    """
    names = (_terms(name) for name in _NAME_AT_THE_END.findall(old_error))
    return any(not name <= terms for name in names)


def _preference(failure: Candidate, command: str) -> tuple[bool, str]:
    return command_in(failure.passage) == bare_command(command), failure.passage.time or ""


def _steps_to_success(
    failure: StoredPassage, session: Sequence[StoredPassage]
) -> list[StoredPassage]:
    """List the edits and commands up to a run that worked. With none between, it was no fix."""
    kinds = (actions.COMMAND, actions.FAILED_COMMAND, actions.EDIT)
    later = [line for line in session if line.position > failure.position and line.heading in kinds]
    failed = command_in(failure)
    steps: dict[str, StoredPassage] = {}
    for line in later[:_MOST_ACTIONS_BETWEEN]:
        if line.heading == actions.EDIT:
            steps.setdefault(line.text, line)
        elif line.heading == actions.COMMAND:
            command = command_in(line)
            is_again = set(failed.split(" && ")) <= set(command.split(" && "))
            if is_again and not steps:
                return []
            if is_again or _are_alike(command, failed):
                return [*list(steps.values())[:_MOST_STEPS], line]
            if not is_routine(command) or command.startswith(("mkdir", "chmod", "rm", "cp", "mv")):
                steps.setdefault(command, line)
    return []


def _are_alike(first: str, second: str) -> bool:
    """Say whether one command is the other, corrected in a word or two."""
    one, other = set(first.split()), set(second.split())
    return len(one & other) > len(one | other) / 2 or first.split()[1:] == second.split()[1:] != []


def _explanation(
    failure: StoredPassage,
    success: StoredPassage,
    session: Sequence[StoredPassage],
    matches: WorkMatches,
) -> list[StoredPassage]:
    """Pick the lines of the replies that have the error's rarer words."""

    def score(line: StoredPassage) -> float:
        shared = in_error.intersection(matches.terms_in.get(line.number, ()))
        weight = sum(matches.weights[term] for term in shared)
        return weight * 1.5 if names_a_cause(line.text) else weight

    in_error = _terms(without_folders(actions.read(actions.FAILED_COMMAND, failure.text).error))
    replies = [
        line
        for line in session
        if line.kind == catalog.ASSISTANT
        and line.heading != catalog.CODE
        and failure.exchange <= line.exchange <= success.exchange
    ]
    if len(replies) <= _MOST_EXPLAINING:
        return replies
    best = sorted(replies, key=score, reverse=True)[:_MOST_EXPLAINING]
    return [line for line in best if score(line) >= _LEAST_EXPLAINING]
