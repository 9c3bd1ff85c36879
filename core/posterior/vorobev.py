"""The Vorob'ev expectation of a random set: the quantile set {p ≥ a} of the expected measure."""

import numpy as np

from limen_core.arrays import Array


def vorobev_level(probabilities: Array, weights: Array, measure: float | None = None) -> float:
    """The level a, midway across any range that gives the same set. `measure` is that set's."""
    order = np.argsort(-probabilities)
    ranked = np.concatenate([[1.0], probabilities[order], [0.0]])
    sizes = np.concatenate([[0.0], np.cumsum(weights[order])])
    count = np.abs(sizes - (weights @ probabilities if measure is None else measure)).argmin()
    return float(ranked[count] + ranked[count + 1]) / 2


def vorobev_deviation(probabilities: Array, weights: Array, level: float) -> float:
    """The expected measure of what the quantile set gets wrong."""
    return float(weights @ np.where(probabilities >= level, 1 - probabilities, probabilities))
