"""The two models that the scripts in this folder fit."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp


def logistic(matrix, labels, penalty):
    """Fit a logistic regression whose weights are drawn towards 0."""

    def loss(weights):
        odds = matrix @ weights
        value = np.logaddexp(0, odds).sum() - labels @ odds + penalty * weights @ weights / 2
        return value, matrix.T @ (expit(odds) - labels) + penalty * weights

    return minimize(loss, np.zeros(matrix.shape[1]), jac=True, method="L-BFGS-B").x


def choice(cases, penalty):
    """Fit weights under which the right rows of each (matrix, is_right) case get the most odds."""

    def loss(weights):
        value, slope = penalty * weights @ weights / 2, penalty * weights
        for matrix, is_right in cases:
            for rows, sign in ((matrix, 1), (matrix[is_right], -1)):
                odds = rows @ weights
                total = logsumexp(odds)
                value += sign * total
                slope += sign * np.exp(odds - total) @ rows
        return value, slope

    return minimize(loss, np.zeros(cases[0][0].shape[1]), jac=True, method="L-BFGS-B").x
