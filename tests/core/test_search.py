import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import norm

from limen_core.criteria import CRITERIA
from limen_core.criteria.acquisition import IntegralAcquisition, PointwiseAcquisition
from limen_core.goals.event import Condition, Event
from limen_core.goals.level_set import LevelSet
from limen_core.goals.optimum import Optimum
from limen_core.gp.lookahead import Lookahead
from limen_core.integration.integrand import LogValues, everywhere
from limen_core.integration.smc import importance_points
from limen_core.problem.designs import sobol
from limen_core.problem.space import Input
from limen_core.search import Search
from testbed.functions import branin
from testbed.problems import design
from testbed.studies import below, box, probability, run, standard_normals, study_of, unit_cube

GRID, SQUARE = sobol(4096, 2, np.random.default_rng(9)), unit_cube(2)
NORMAL = standard_normals(2).measure


def rng(seed=0):
    return np.random.default_rng(seed)


def in_sds(points):
    return NORMAL.space.from_box(points)


def on_branin(goal=None, criterion=None):
    return study_of(branin, goal or below(10), SQUARE, design(12), criterion)


def set_error(study, truth):
    return np.sum((probability(study, GRID) >= 0.5) != truth) / truth.sum()


@pytest.mark.parametrize(("radius", "width"), [(1, 0.1), (1, 1e-4), (5, 0.01)])
def test_integration_points_find_a_thin_or_far_ring(radius, width):
    def ring(points):
        offsets = np.abs(np.linalg.norm(in_sds(points), axis=1) - radius)
        return LogValues.of_tail(-0.5 * (offsets / width) ** 2, offsets, width)

    rules = [importance_points(ring, NORMAL, GRID[:0], 512, rng(s), 4096) for s in range(10)]
    points = np.vstack([rule.points for rule in rules])
    masses = (
        np.concatenate([rule.weights for rule in rules])
        / 10
        * np.exp(ring(NORMAL.points(points)).log)
    )
    assert_allclose(masses.sum(), 2 * np.pi * radius * width * norm.pdf(radius), rtol=0.25)
    assert np.linalg.norm(masses @ points / masses.sum()) < 0.25 * radius


@pytest.mark.parametrize("seed", range(3))
def test_a_known_run_leads_the_integrator_to_a_region_that_no_slope_points_to(seed):
    def margin(points):
        a, b = in_sds(points).T
        gap = np.where(a > 4, -1, 1 - b / 6)
        return LogValues.of_tail(np.where(gap < 0, 0, -50.0), gap, 0)

    rule = importance_points(margin, NORMAL, np.array([[4.5, -1], [0, 0.0]]), 512, rng(seed))
    assert_allclose(rule.weights @ (rule.points[:, 0] > 4), norm.sf(4), rtol=0.5)


@pytest.mark.parametrize("name", ["bichon", "sur_bichon_published"])
def test_the_search_does_as_well_as_a_dense_grid(name):
    study, criterion = on_branin(), CRITERIA[name]
    target = study.goal.targets(study.posterior)[0]
    lookahead = Lookahead.of(target.kriging, GRID[:0])
    exact, grid = PointwiseAcquisition(criterion, target, lookahead), lookahead.at(GRID)
    if criterion.integral:
        exact = IntegralAcquisition.over(criterion.integral, exact, grid, np.ones(4096))
    found = Search([target], criterion, SQUARE, everywhere, GRID[:0], rng()).best(1, GRID[:0])
    assert exact.log_value(lookahead.at(found))[0] > exact.log_value(grid).max() + np.log(0.93)


@pytest.mark.parametrize("name", CRITERIA)
def test_a_batch_spreads_out_around_pending_points(name):
    improves = CRITERIA[name].seeks == "improvement"
    _, study = on_branin(Optimum(0) if improves else None, name).ask(4)
    _, study = study.ask(6)
    assert len(study.history.taken) == 22
    assert pdist(study.history.taken).min() > 0.003


@pytest.mark.parametrize("name", ["bichon", "sur_bichon"])
def test_twenty_steps_find_all_three_islands(name):
    study = run(branin, below(10), SQUARE, design(10), 30, name)
    assert set_error(study, branin(GRID) <= 10) < 0.02


@pytest.mark.parametrize(("factor", "shift"), [(1e9, 0), (1e-9, 0), (1, 1e6)])
def test_the_next_point_does_not_depend_on_units(factor, shift):
    domain = box(Input("a", 3e7, 4e7), Input("b", 1e-4, 3e-4))
    space, goal = domain.measure.space, below(factor * 10 + shift)
    x, y = space.from_box(design(12)), factor * branin(design(12)) + shift
    scaled, _ = study_of(lambda _: y, goal, domain, x).ask()
    assert_allclose(space.to_box(scaled), on_branin().ask()[0], atol=1e-3)


def test_a_set_that_no_sample_has_hit_is_searched_for():
    def dip(points):
        return 1 - 1.3 * np.exp(-np.sum((points - [0.83, 0.21]) ** 2, axis=1) / 0.02)

    before = study_of(dip, below(0), SQUARE, design(10))
    assert before.history.y.min() > 0
    assert not before.goal.is_precise(before.posterior, before.estimate, 1e9)
    assert before.estimate["upper"] > np.mean(dip(GRID) <= 0)
    assert run(dip, below(0), SQUARE, design(10), 35).history.y.min() < 0


@pytest.mark.parametrize("needs_all", [True, False])
def test_conditions_on_several_outputs(needs_all):
    def outputs(u):
        return np.column_stack([branin(u), 1e-6 * (np.sin(4 * u[:, 0]) + u[:, 1])])

    goal = LevelSet(Event([Condition(0, 20, 60), Condition(1, 1e-6, np.inf)], needs_all))
    f, g = outputs(GRID).T
    truth = (np.logical_and if needs_all else np.logical_or)((f > 20) & (f <= 60), g > 1e-6)
    assert set_error(run(outputs, goal, SQUARE, design(10), 28), truth) < 0.03


@pytest.mark.parametrize("sign", [1, -1])
def test_expected_improvement_finds_the_extreme(sign):
    study = run(lambda u: sign * branin(u), Optimum(0, sign), SQUARE, design(10), 28)
    assert_allclose(study.estimate["best"]["y"], sign * 0.3979, atol=0.02)


def test_noisy_results_are_smoothed():
    noise = rng()
    study = run(lambda u: branin(u) + noise.normal(0, 3, len(u)), below(40), SQUARE, design(15), 45)
    assert set_error(study, branin(GRID) <= 40) < 0.08


def test_a_region_that_crashes_is_avoided_and_reported_as_unknown():
    def simulator(u):
        return np.where(u[:, 0] > 0.8, np.nan, branin(u))

    study = run(simulator, below(10), SQUARE, design(10), 35)
    assert len(study.history.crashed) <= 2 + 3
    known, estimate = np.mean(simulator(GRID) <= 10), study.estimate
    assert estimate["lower"] < known + 0.002 < known + 0.198 < estimate["upper"]
    assert_allclose(estimate["unknown"], 0.2, atol=0.06)
    for side, truth in (("inside", known + 0.2), ("outside", known)):
        told = study_of(simulator, below(10, crash_side=side), SQUARE, study.history.taken).estimate
        assert_allclose(told["probability"], truth, atol=0.05)
        assert told["lower"] < truth < told["upper"]


def test_whole_numbers_and_categories_are_never_run_twice():
    domain = box(Input("n", 1, 6, whole=True), Input.categorical("c", ("x", "y", "z")))
    setting = below(5.5), domain, np.empty((0, 2)), 16
    study = run(lambda x: x[:, 0] + x[:, 1] ** 2, *setting, initial_size=8)
    assert len(np.unique(study.history.x, axis=0)) == 16
    assert_allclose(study.estimate["probability"], 10 / 18, atol=0.01)
