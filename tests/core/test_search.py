import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from benchmarks.functions import branin
from core.designs import sobol
from core.excursion.criteria import Bichon, Boundary, SurBichon
from core.excursion.estimate import estimate_measure
from core.excursion.integration import importance_points
from core.excursion.lookahead import Lookahead
from core.excursion.model import ExcursionModel, retune
from core.excursion.search import CRITERIA, next_points
from core.samples import Samples
from tests.support.problems import design

GRID, NONE = sobol(4096, 2, np.random.default_rng(9)), np.empty((0, 2))


def model_of(points, values, threshold):
    samples = Samples.merge(points, values)
    return ExcursionModel.condition(samples, threshold, retune(samples, None))


def run_study(function, threshold, steps, criterion="sur_bichon"):
    points, rng = design(10), np.random.default_rng(0)
    for _ in range(steps):
        model = model_of(points, function(points), threshold)
        points = np.vstack([points, next_points(model, criterion, NONE, 1, rng)])
    return points, model_of(points, function(points), threshold)


@pytest.mark.parametrize("width", [0.05, 1e-4])
def test_integration_points_find_a_thin_ring(width):
    def log_ring(points):
        return -0.5 * ((np.linalg.norm(points - 0.5, axis=1) - 0.3) / width) ** 2

    rule = importance_points(log_ring, 2, 512, np.random.default_rng(0))
    masses = rule.weights * np.exp(log_ring(rule.points))
    assert_allclose(masses.sum(), 2 * np.pi * 0.3 * width * np.sqrt(2 * np.pi), rtol=0.15)
    assert_allclose(masses @ rule.points / masses.sum(), 0.5, atol=0.05)
    assert len(np.unique(rule.points, axis=0)) > 300


@pytest.mark.parametrize("name", ["bichon", "sur_bichon"])
def test_the_search_does_as_well_as_a_dense_grid(name):
    model = model_of(design(12), branin(design(12)), 10)
    lookahead, boundary = Lookahead.of(model.kriging, NONE), Boundary(10)
    exact = {
        "bichon": Bichon(lookahead, boundary),
        "sur_bichon": SurBichon.over(lookahead, boundary, GRID, np.ones(len(GRID))),
    }[name]
    found = next_points(model, name, NONE, 1, np.random.default_rng(0))
    best = exact.log_worth(lookahead.sites(GRID)).max()
    assert exact.log_worth(lookahead.sites(found))[0] > best + np.log(0.93)


@pytest.mark.parametrize("name", CRITERIA)
def test_a_batch_spreads_out_around_pending_points(name):
    model, pending = model_of(design(12), branin(design(12)), 10), design(4, seed=3)
    batch = next_points(model, name, pending, 20, np.random.default_rng(0))
    assert pdist(np.vstack([design(12), pending, batch])).min() > 0.005


@pytest.mark.parametrize("name", ["bichon", "sur_bichon"])
def test_twenty_steps_find_all_three_islands(name):
    _, model = run_study(branin, 10, 20, name)
    truth = branin(GRID) <= 10
    assert np.sum((model.classify(GRID)[2] >= 0.5) != truth) < 0.03 * truth.sum()
    estimate = estimate_measure(model, np.random.default_rng(0))
    assert estimate.lower < 0.1588 < estimate.upper < estimate.lower + 0.02


@pytest.mark.parametrize(("factor", "shift"), [(1e9, 0), (1e-9, 0), (1, 1e6)])
def test_the_next_point_does_not_depend_on_the_outputs_unit(factor, shift):
    def next_point(factor, shift):
        model = model_of(design(14), factor * branin(design(14)) + shift, factor * 10 + shift)
        return next_points(model, "sur_bichon", NONE, 1, np.random.default_rng(0))

    assert_allclose(next_point(factor, shift), next_point(1, 0), atol=1e-6)


def test_a_set_that_no_sample_has_hit_is_searched_for():
    def dip(points):
        return 1 - 1.3 * np.exp(-np.sum((points - [0.83, 0.21]) ** 2, axis=1) / 0.02)

    _, before = run_study(dip, 0, 0)
    assert before.kriging.samples.values.min() > 0
    assert estimate_measure(before, np.random.default_rng(0)).upper > np.mean(dip(GRID) <= 0)
    assert dip(run_study(dip, 0, 25)[0]).min() < 0
