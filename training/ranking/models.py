"""The two linear models: one ranks a question's candidates, and one decides whether to answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray
from samples import Judged, Ranked
from scipy.optimize import minimize

from memnotes.recall.ranking.signals import Signals

Array = NDArray[np.float64]
Weights = dict[str, float]
# A loss maps the scores of all rows to its value, and its slope for each row.
Loss = Callable[[Array], tuple[float, Array]]

RANKING_PENALTY, SILENCE_PENALTY = 0.3, 0.15
# Wrong silence counts as this many times worse than a needless answer.
COST_OF_SILENCE = 4.0
# How nearly the smooth maximum over a prompt's matches is the true one.
SHARPNESS = 4.0
# What a heading and a speaker's name add to a passage, on average.
HEADING_CHARS = 30


class Table:
    """The signals of many samples as one matrix. Each sample is a run of its rows."""

    def __init__(self, samples: list[list[Signals]]) -> None:
        rows = [row for sample in samples for row in sample]
        self.names = sorted({name for row in rows for name in row})
        columns = {name: place for place, name in enumerate(self.names)}
        self.matrix = np.zeros((len(rows), len(self.names)))
        for values, row in zip(self.matrix, rows, strict=True):
            values[[columns[name] for name in row]] = list(row.values())
        self.sizes = np.array([len(sample) for sample in samples])
        self.starts = np.cumsum(self.sizes) - self.sizes

    def scores(self, weights: Weights) -> Array:
        return self.matrix @ np.array([weights.get(name, 0.0) for name in self.names])

    def softmax(self, scores: Array) -> tuple[Array, Array]:
        """Return each sample's log of the sum of exponentials, and each row's share of that sum."""
        top = np.maximum.reduceat(scores, self.starts)
        odds = np.exp(scores - np.repeat(top, self.sizes))
        totals = np.add.reduceat(odds, self.starts)
        return top + np.log(totals), odds / np.repeat(totals, self.sizes)

    def fit(
        self, loss: Loss, penalty: float, without: Collection[str] = ()
    ) -> tuple[Weights, float]:
        """Return the weights that minimise a loss, and its least value."""

        def penalised(weights: Array) -> tuple[float, Array]:
            value, slopes = loss(self.matrix @ weights)
            return value + penalty * weights @ weights, slopes @ self.matrix + 2 * penalty * weights

        bounds = [(0, 0) if name in without else (None, None) for name in self.names]
        start = np.zeros(len(self.names))
        found = minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
        weights = zip(self.names, found.x, strict=True)
        return {name: round(float(weight), 2) for name, weight in weights}, float(found.fun)

    def worth(self, loss: Loss, penalty: float) -> Weights:
        """Return by how much the loss rises when each signal is left out, least first."""
        least = self.fit(loss, penalty)[1]
        rises = {name: self.fit(loss, penalty, [name])[1] - least for name in self.names if name}
        return {name: round(rises[name], 1) for name in sorted(rises, key=rises.__getitem__)}


class Ranking:
    """Maximises the likelihood of the evidence among each question's candidates."""

    def __init__(self, samples: list[Ranked]) -> None:
        self.samples = [sample for sample in samples if sample.signals]
        self.table = Table([sample.signals for sample in self.samples])
        self.log_factors = np.concatenate([sample.log_factors for sample in self.samples])
        self.lengths = np.concatenate([sample.lengths for sample in self.samples]) + HEADING_CHARS
        self.groups = np.array([sample.group for sample in self.samples])
        # Each piece of evidence that was reached has an owner, and a run of rows in `_answer_rows`.
        pieces = [
            (owner, self.table.starts[owner] + np.array(places))
            for owner, sample in enumerate(self.samples)
            for places in sample.answers
            if places
        ]
        self._owners = np.array([owner for owner, _ in pieces])
        self._answer_rows = np.concatenate([rows for _, rows in pieces])
        self._answers = Table([[{}] * len(rows) for _, rows in pieces])
        self._shares = 1 / np.array([len(self.samples[owner].answers) for owner in self._owners])

    def fit(self, chosen: Array | None = None) -> Weights:
        """Fit on the `chosen` questions, or on all."""
        return self.table.fit(self._loss(chosen), RANKING_PENALTY)[0]

    def worth(self) -> Weights:
        return self.table.worth(self._loss(None), RANKING_PENALTY)

    def _loss(self, chosen: Array | None) -> Loss:
        """Make the loss. A question of a small set counts for more."""
        counts = Counter(self.groups)
        importance = np.array([(max(counts.values()) / counts[g]) ** 0.5 for g in self.groups])
        if chosen is not None:
            importance *= chosen
        of_piece = importance[self._owners] * self._shares
        of_sample = np.bincount(self._owners, of_piece, len(self.samples))

        def loss(scores: Array) -> tuple[float, Array]:
            scores = scores + self.log_factors
            every, shares = self.table.softmax(scores)
            right, right_shares = self._answers.softmax(scores[self._answer_rows])
            slopes = shares * np.repeat(of_sample, self.table.sizes)
            pull = right_shares * np.repeat(of_piece, self._answers.sizes)
            np.subtract.at(slopes, self._answer_rows, pull)
            return of_sample @ every - of_piece @ right, slopes

        return loss

    def shares(self, weights: Weights) -> Array:
        """Return each candidate's share of its question's odds."""
        return self.table.softmax(self.table.scores(weights) + self.log_factors)[1]

    def recall_within(self, weights: Weights, chars: int) -> Array:
        """Estimate each question's recall if its best candidates fill so many characters."""
        shares = self.shares(weights)
        taken = np.zeros(len(shares))
        for start, size in zip(self.table.starts, self.table.sizes, strict=True):
            rows = start + np.argsort(-shares[start : start + size])
            taken[rows[np.cumsum(self.lengths[rows]) <= chars]] = 1
        reached = np.maximum.reduceat(taken[self._answer_rows], self._answers.starts)
        return np.bincount(self._owners, reached * self._shares, len(self.samples))

    def mean_by_group(self, values: Array) -> dict[str, float]:
        groups = dict.fromkeys(map(str, self.groups))
        return {group: float(values[self.groups == group].mean()) for group in groups}


class Silence:
    """A logistic model of whether a prompt should be answered, from its best match."""

    def __init__(self, samples: list[Judged]) -> None:
        self.samples = samples
        self._is_open = np.array([bool(s.signals) and not s.by_rule for s in samples])
        self._by_rule = np.array([sample.by_rule for sample in samples])
        self.should_answer = np.array([sample.should_answer for sample in samples])
        self.groups = np.array([sample.group for sample in samples])
        undecided = [s for s, is_open in zip(samples, self._is_open, strict=True) if is_open]
        self.table = Table([[row | {"": 1} for row in sample.signals] for sample in undecided])

    def fit(self, chosen: Array | None = None) -> tuple[Weights, float]:
        """Fit on the `chosen` prompts, or on all. Return the weights and the bar."""
        weights = self.table.fit(self._loss(chosen), SILENCE_PENALTY)[0]
        even_odds = -weights.pop("")
        return weights, round(even_odds - float(np.log(COST_OF_SILENCE)), 2)

    def worth(self) -> Weights:
        return self.table.worth(self._loss(None), SILENCE_PENALTY)

    def _loss(self, chosen: Array | None) -> Loss:
        """Make the loss. A prompt of a small set counts for more."""
        kinds = list(zip(self.groups, self.should_answer, strict=True))
        counts = Counter(kinds)
        importance = np.array([(100 / counts[kind]) ** 0.5 for kind in kinds])
        if chosen is not None:
            importance *= chosen
        importance = importance[self._is_open]
        signs = np.where(self.should_answer[self._is_open], 1, -1)

        def loss(scores: Array) -> tuple[float, Array]:
            best, shares = self.table.softmax(SHARPNESS * scores)
            margins = signs * best / SHARPNESS
            slopes = -signs * importance * np.exp(-np.logaddexp(0, margins))
            value = importance @ np.logaddexp(0, -margins)
            return value, shares * np.repeat(slopes, self.table.sizes)

        return loss

    def odds(self, weights: Weights) -> Array:
        """Return each prompt's log-odds, as `silence.judge` works them out."""
        odds = np.where(self._by_rule, np.inf, -np.inf)
        odds[self._is_open] = np.maximum.reduceat(self.table.scores(weights), self.table.starts)
        return odds
