"""Finding the commands that worked and that match a prompt, by their descriptions too."""

from __future__ import annotations

from collections import defaultdict
from heapq import nlargest
from itertools import islice
from math import log

from memnotes.index import catalog
from memnotes.index.snapshot import StoredPassage
from memnotes.notes.clauses import WITHHELD_TEXT
from memnotes.recall.candidates import Candidate
from memnotes.recall.work.matches import WorkMatches
from memnotes.recall.work.shown import as_shown, command_in
from memnotes.recall.work.signals import Place, shared_pairs
from memnotes.text.commands import is_routine
from memnotes.vault import actions

_ACTIONS_READ = 80
_MOST_COMMANDS = 8
# A run counts towards the usual command if it has this share of the prompt's weight.
_LEAST_COVER = 0.75


class Commands:
    """The runs that match best."""

    def __init__(self, matches: WorkMatches) -> None:
        self._matches = matches
        kinds = matches.statistics.columns.kind
        covers = {n: cover for n, cover in matches.covers.items() if kinds[n] == catalog.ACTION}
        best = islice(matches.visible.best(covers, _ACTIONS_READ), _ACTIONS_READ)
        runs = [found for found in best if found.passage.heading == actions.COMMAND]
        self._runs = [run for run in runs if WITHHELD_TEXT not in run.passage.text]

    def usual(self) -> list[Candidate]:
        """Give the command that was run most for just what the prompt asks, if there is one."""
        if not self._matches.asks_how:
            return []
        runs: dict[str, list[Candidate]] = defaultdict(list)
        for run in self._runs:
            if self._matches.covers[run.passage.number] >= _LEAST_COVER:
                for command in command_in(run.passage).split(" && "):
                    runs[command].append(run)
        most = max(sorted(runs), key=lambda command: len(runs[command]), default=None)
        if most is None or len(runs[most]) < 2:
            return []
        plainest = min(runs[most], key=lambda run: (len(command_in(run.passage)), -run.score))
        return [as_shown(plainest._replace(reasons=("is run most often for this",)))]

    def places(self) -> list[Place]:
        """Describe each command by its one run that matches best."""
        matches = self._matches
        runs: dict[str, list[StoredPassage]] = defaultdict(list)
        for run in self._runs:
            runs[command_in(run.passage)].append(run.passage)
        lines = (max(lines, key=self._score) for lines in runs.values())
        best = nlargest(_MOST_COMMANDS, lines, key=self._score)
        places = []
        for line in best:
            signals = {
                "is a command that worked": 1,
                "the command matches": self._score(line),
                "no command matches better": self._score(line) / self._score(best[0]),
                "no line matches better": matches.covers[line.number] / matches.best_cover,
                "it has a rare word": max(matches.terms_in[line.number].values()),
                "it has words together as asked": log(1 + shared_pairs(matches, [line])),
                "its session has the words": matches.session_covers[line.file],
                "it was run often": log(len(runs[command_in(line)])) / 2,
                "it is routine": is_routine(command_in(line)),
                "a command is asked for": matches.asks_how,
                "something else is asked for": matches.asks_why or matches.asks_where,
                "the prompt is long": log(len(matches.weights)) / 3,
            }
            places.append(Place([line], signals))
        return places

    def _score(self, line: StoredPassage) -> float:
        """Discount a long line, as it has many words by chance."""
        return self._matches.covers[line.number] / (0.8 + 0.2 * len(line.text) / 100)
