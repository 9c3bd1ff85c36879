"""Scores a study's answer to a generated problem against the truth."""

import numpy as np

RUNS_PER_INPUT = 15  # the default budget
_SURE = 0.999


def score(problem, lower, upper, classify):
    """`classify` maps x to the probability of being inside, and the conservative set's flags.

    Sizes are shares of the rarer of the set and its complement, or for the conservative set, of
    the true one. Points that crash have no known side, but no conservative set may hold one.
    """
    x, weights = problem.points(14, 99)
    probability, conservative = classify(x)
    inside, runs = problem.inside(x), ~problem.crashes(x)
    wrong = runs & ((probability >= 0.5) != inside)
    sure = np.maximum(probability, 1 - probability) >= _SURE
    rarer = min(problem.probability, 1 - problem.probability)
    return {
        "family": problem.family,
        "seed": problem.seed,
        "holds": problem.truth.is_within(lower, upper),
        "width": (upper - lower) / rarer,
        "error": weights @ wrong / rarer,
        "wrong_points": int(wrong.sum()),
        "sure_and_wrong_points": int((wrong & sure).sum()),
        "contained": bool((inside & runs)[conservative].all()),
        "conservative": weights @ conservative / (weights @ inside),
    }
