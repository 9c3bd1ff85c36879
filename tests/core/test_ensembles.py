from functools import partial
from math import dist, pi, sin

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.metrics import max_error, r2_score, root_mean_squared_error

from limen_core.ensembles.scores import Scores
from limen_core.ensembles.weights import PUBLISHED, Weights, error_and_evidence
from limen_core.model import Model
from testbed.functions import branin
from testbed.problems import design, sampled

RULES = ["eg", "sp", "ues"]
POINTS, ERRORS = design(9), np.random.default_rng(0).standard_normal((9, 3)) * [1, 2, 0.7]


def fit(rule, points, errors):
    """The weights, and those at each sample without it."""
    auto = partial(error_and_evidence, np.ones(3), np.array([1, 2, np.nan])), 0
    return Weights.fit(*PUBLISHED.get(rule, auto), points, errors)


def published(rule, points, errors, x):
    """Equations 3, 5, 8 and 10 of Luo, Qiu and Zhang, term by term."""
    gmse = [np.mean(column**2) for column in errors.T]
    eg = np.array([(e + 0.05 * np.mean(gmse)) ** -1 for e in gmse])
    sp = np.zeros(3)
    for point, row in zip(points, errors, strict=True):
        sp[np.abs(row).argmin()] += 1 / dist(x, point) ** 2
    first, second, *_ = sorted(dist(x, point) for point in points)
    share = {"eg": 1, "sp": 0, "ues": sin(pi / 2 * first / second)}[rule]
    return share * eg / eg.sum() + (1 - share) * sp / sp.sum()


@pytest.mark.parametrize("rule", RULES)
def test_weights_are_as_published(rule):
    expected = [published(rule, POINTS, ERRORS, x) for x in design(6, seed=1)]
    assert_allclose(fit(rule, POINTS, ERRORS)[0].at(design(6, seed=1)), expected)


@pytest.mark.parametrize("rule", RULES)
def test_weights_for_scoring_do_not_see_the_sample(rule):
    rest = [(np.delete(POINTS, k, axis=0), np.delete(ERRORS, k, axis=0)) for k in range(9)]
    expected = [published(rule, *others, x) for others, x in zip(rest, POINTS, strict=True)]
    assert_allclose(fit(rule, POINTS, ERRORS)[1], expected)


@pytest.mark.parametrize("rule", ["sp", "ues"])
def test_at_a_sample_its_best_member_has_all_the_weight(rule):
    winners = np.eye(3)[np.abs(ERRORS).argmin(axis=1)]
    assert_allclose(fit(rule, POINTS, ERRORS)[0].at(POINTS), winners, atol=1e-12)


@given(
    st.sampled_from([*RULES, "optimized", "auto"]),
    arrays(float, (5, 2), elements=st.sampled_from([0, 0.5, 1])),
    arrays(float, (5, 3), elements=st.sampled_from([0, -1, 1, 1e-90, 1e90])),
)
def test_weights_sum_to_one_with_ties_exact_fits_and_repeats(rule, points, errors):
    weighting, held_out = fit(rule, points, errors)
    weights = np.vstack([weighting.at(points), weighting.at(POINTS), held_out])
    assert (weights >= 0).all()
    assert_allclose(weights.sum(axis=1), 1)


def test_the_blend_is_its_members_weighted_sum_with_or_without_sd():
    ensemble = Model.fit(sampled(branin, 15), "ues")
    full, cheap = ensemble.predict(POINTS), ensemble.predict(POINTS, with_sd=False)
    assert_allclose(full.mean, (full.member_means * full.weights).sum(axis=1))
    assert_allclose(cheap.mean, full.mean)


def test_scores_match_scikit_learn():
    values, predicted = ERRORS[:, 0], ERRORS[:, 0] + 0.1 * ERRORS[:, 1]
    scores = Scores.of(values, values - predicted)
    assert_allclose(scores.r2, r2_score(values, predicted))
    assert_allclose(scores.rmse, root_mean_squared_error(values, predicted))
    assert_allclose(scores.nmae, max_error(values, predicted) / values.std())


def test_optimized_weights_minimise_the_blends_error():
    errors = np.column_stack([ERRORS, 2 * ERRORS[:, 2] + 0.1])
    best = minimize(
        lambda weights: np.sum((errors @ weights) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-12,
    )
    assert_allclose(fit("optimized", POINTS, errors)[0].overall, best.x, atol=1e-5)


@pytest.mark.parametrize("rule", ["optimized", "auto"])
def test_fitted_weights_for_scoring_do_not_see_the_sample(rule):
    rest = [fit(rule, np.delete(POINTS, k, 0), np.delete(ERRORS, k, 0))[0] for k in range(9)]
    expected = [others.at(POINTS[[k]])[0] for k, others in enumerate(rest)]
    assert_allclose(fit(rule, POINTS, ERRORS)[1], expected, atol=1e-9)
