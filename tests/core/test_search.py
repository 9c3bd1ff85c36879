import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import norm

from benchmarks.functions import branin
from benchmarks.studies import below, estimate_of, learner_of, run, unit_cube
from core.designs import sobol
from core.excursion.criteria import CRITERIA, integral, pointwise
from core.excursion.event import Condition, Event, Extreme
from core.excursion.integration import Reading, importance_points
from core.excursion.lookahead import Lookahead
from core.excursion.measure import Measure
from core.excursion.targets import targets_of
from core.space import Input, Space
from tests.support.problems import design

GRID, SQUARE = sobol(4096, 2, np.random.default_rng(9)), unit_cube(2)


def rng():
    return np.random.default_rng(0)


def on_branin(goal=None, count=12, pending=None):
    return learner_of(goal or below(10), SQUARE, design(count), branin(design(count)), pending)


def set_error(learner, truth, points=GRID):
    return np.sum((learner.model.probability(points) >= 0.5) != truth) / truth.sum()


@pytest.mark.parametrize(("radius", "width"), [(1, 0.1), (1, 1e-4), (5, 0.01)])
def test_integration_points_find_a_thin_or_far_ring(radius, width):
    def ring(z):
        offsets = np.abs(np.linalg.norm(z, axis=1) - radius)
        return Reading(np.maximum(offsets - 4 * width, 0), -0.5 * (offsets / width) ** 2)

    rules = [importance_points(ring, 2, 512, np.random.default_rng(seed)) for seed in range(10)]
    points = np.vstack([rule.points for rule in rules])
    masses = np.concatenate([rule.weights for rule in rules]) / 10 * np.exp(ring(points).log)
    assert_allclose(masses.sum(), 2 * np.pi * radius * width * norm.pdf(radius), rtol=0.25)
    assert np.linalg.norm(masses @ points / masses.sum()) < 0.25 * radius


@pytest.mark.parametrize("name", ["bichon", "sur_bichon_published"])
def test_the_search_does_as_well_as_a_dense_grid(name):
    learner = on_branin()
    (target,) = targets_of(learner.model)
    setting = Lookahead.of(target.kriging, GRID[:0]), target.boundary
    exact = {
        "bichon": pointwise.Pointwise(pointwise.bichon, *setting),
        "sur_bichon_published": integral.Integral.over(
            integral.sur_bichon, *setting, GRID, np.ones(4096)
        ),
    }[name]
    found, everywhere = (setting[0].sites(x) for x in (learner.steer(name, 1, rng()), GRID))
    assert exact.log_worth(found)[0] > exact.log_worth(everywhere).max() + np.log(0.93)


@pytest.mark.parametrize("name", CRITERIA)
def test_a_batch_spreads_out_around_pending_points(name):
    pending = design(4, seed=3)
    learner = on_branin(Extreme(0, 1) if name in ("ei", "pi") else None, pending=pending)
    assert pdist(np.vstack([design(12), pending, learner.steer(name, 6, rng())])).min() > 0.003


@pytest.mark.parametrize("name", ["bichon", "sur_bichon"])
def test_twenty_steps_find_all_three_islands(name):
    assert (
        set_error(run(branin, below(10), SQUARE, design(10), 30, name), branin(GRID) <= 10) < 0.02
    )


@pytest.mark.parametrize(("factor", "shift"), [(1e9, 0), (1e-9, 0), (1, 1e6)])
def test_the_next_point_does_not_depend_on_units(factor, shift):
    measure = Measure(Space((Input("a", 3e7, 4e7), Input("b", 1e-4, 3e-4))))
    x, y = measure.space.from_box(design(12)), factor * branin(design(12)) + shift
    scaled = learner_of(below(factor * 10 + shift), measure, x, y).steer("sur_bichon", 1, rng())
    assert_allclose(
        measure.space.to_box(scaled), on_branin().steer("sur_bichon", 1, rng()), atol=1e-3
    )


def test_a_set_that_no_sample_has_hit_is_searched_for():
    def dip(points):
        return 1 - 1.3 * np.exp(-np.sum((points - [0.83, 0.21]) ** 2, axis=1) / 0.02)

    before = estimate_of(learner_of(below(0), SQUARE, design(10), dip(design(10))))
    assert not before.witnessed
    assert before.upper > np.mean(dip(GRID) <= 0)
    assert run(dip, below(0), SQUARE, design(10), 35).history.y.min() < 0


@pytest.mark.parametrize("needs_all", [True, False])
def test_conditions_on_several_outputs(needs_all):
    def outputs(u):
        return np.column_stack([branin(u), 1e-6 * (np.sin(4 * u[:, 0]) + u[:, 1])])

    event = Event([Condition(0, 20, 60), Condition(1, 1e-6, np.inf)], needs_all)
    f, g = outputs(GRID).T
    truth = (np.logical_and if needs_all else np.logical_or)((f > 20) & (f <= 60), g > 1e-6)
    assert set_error(run(outputs, event, SQUARE, design(10), 28), truth) < 0.03


@pytest.mark.parametrize("sign", [1, -1])
def test_expected_improvement_finds_the_extreme(sign):
    learner = run(lambda u: sign * branin(u), Extreme(0, sign), SQUARE, design(10), 28, "ei")
    assert_allclose(learner.best_row()[1], sign * 0.3979, atol=0.02)


def test_noisy_results_are_smoothed():
    noise = rng()
    learner = run(
        lambda u: branin(u) + noise.normal(0, 3, len(u)), below(40), SQUARE, design(15), 45
    )
    assert set_error(learner, branin(GRID) <= 40) < 0.08


def test_a_region_that_crashes_is_avoided_and_reported_as_unknown():
    def simulator(u):
        return np.where(u[:, 0] > 0.8, np.nan, branin(u))

    learner = run(simulator, below(10), SQUARE, design(10), 35)
    assert len(learner.history.crashed) <= 2 + 3
    known = np.mean(simulator(GRID) <= 10)
    estimate = estimate_of(learner)
    assert estimate.lower < known + 0.002 < known + 0.198 < estimate.upper
    assert_allclose(estimate.unknown, 0.2, atol=0.06)
    x = np.vstack([learner.history.x, learner.history.crashed])
    for side, truth in (("inside", known + 0.2), ("outside", known)):
        told = estimate_of(learner_of(below(10, crash_side=side), SQUARE, x, simulator(x)))
        assert_allclose(told.probability, truth, atol=0.05)
        assert told.lower < truth < told.upper


def test_whole_numbers_and_categories_are_never_run_twice():
    inputs = Input("n", 1, 6, whole=True), Input.categorical("c", ("x", "y", "z"))
    measure = Measure(Space(inputs))
    empty = learner_of(below(5), measure, np.empty((0, 2)), np.empty((0, 1)))
    learner = run(lambda x: x[:, 0] + x[:, 1] ** 2, below(5.5), measure, empty.fill(8, 8, 0, 0), 16)
    assert len(np.unique(learner.history.x, axis=0)) == 16
    assert_allclose(estimate_of(learner).probability, 10 / 18, atol=0.01)
