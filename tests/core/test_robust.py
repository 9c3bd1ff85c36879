"""Designs under uncertainty, against closed forms and Monte Carlo."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from limen_core.goals.event import Condition, Event
from limen_core.goals.robust.average import Average
from limen_core.goals.robust.best_design import BestDesign
from limen_core.goals.robust.chance import Chance
from limen_core.goals.robust.design_set import DesignSet
from limen_core.goals.robust.outcomes import Sampler
from limen_core.goals.robust.requirement import most_probable
from limen_core.problem.distributions import Distribution
from limen_core.problem.domain import Domain
from limen_core.problem.history import History
from limen_core.problem.uncertainty import Tolerance
from limen_core.study import Study
from testbed.robust import SetProblem, bounded, law, uncertainty_of

NORMAL = law("normal", mean=0, sd=1)
POSITIVE = Event([Condition(1, 0, np.inf)])


def after(goal, function, *batches):
    measure = goal.uncertainty.measure
    history = History.empty(measure.dimension, len(goal.outputs))
    study = Study(goal, Domain(measure), history, initial_size=batches[0])
    for count in batches:
        x, study = study.ask(count)
        study = study.tell(x, function(x))
    return study


def said_of(study, *designs):
    return study.goal.assess(study.posterior, study.estimate, np.array(designs, dtype=float))


def margin(x):
    return x[:, 0] - x[:, 1]


@pytest.mark.parametrize("dimension", [1, 4, 12])
def test_outcomes_follow_two_opposite_tails(dimension):
    uncertainty, rng = (
        uncertainty_of([bounded(0, 1), *[NORMAL] * dimension]),
        np.random.default_rng(0),
    )

    def reserve(designs, z):
        return -ndtri(0.5e-6) - np.abs(z.sum(axis=-1)) / dimension**0.5

    sampler = Sampler.following(uncertainty, reserve, np.zeros((1, 1)), (1e-9, 0.5), 4096, rng)
    outcomes = sampler.draw(4096, rng)
    failing = 1.0 * (reserve(None, outcomes.z) < 0)[None]
    (error,) = outcomes.error(failing)
    assert abs(failing[0] @ outcomes.weights - 1e-6) < 4 * error < 4e-7


def test_the_covariance_of_means_is_that_of_joint_draws():
    problem = SetProblem(lambda x: np.sin(5 * x[:, 0] + x[:, 1]), [bounded(0, 1), NORMAL], 0, None)
    kriging = most_probable(
        after(problem.goal(), problem.function, 9).posterior.outputs[0].excursions
    )
    uncertainty, rng, designs = (
        problem.uncertainty,
        np.random.default_rng(0),
        np.c_[[0.1, 0.3, 0.9]],
    )
    sums = Average(kriging, uncertainty, Sampler(uncertainty).draw(16, rng)).linearised(designs)
    draws = sums.kriging.draw(sums.projection.points, np.ones(40_000), rng)
    expected = np.cov(sums.summed(draws).T)
    assert sums.covariance == pytest.approx(expected, abs=0.03 * expected.max())
    assert sums.variance == pytest.approx(expected.diagonal(), rel=0.05)


def test_a_limit_of_one_in_a_million():
    problem = SetProblem(margin, [bounded(3, 7), NORMAL], 0, 1e-6)
    study, share = after(problem.goal(), margin, 10, 4), (7 + ndtri(1e-6)) / 4
    estimate = study.estimate
    assert estimate["lower"] <= share <= estimate["upper"] < estimate["lower"] + 0.03
    assert 0.9 * share < estimate["conservative"]["measure"] < share + 0.002
    bounds, exact = said_of(study, [3.0], [5.5])["event_probability"], ndtr([-3, -5.5])
    assert (bounds["lower"] <= exact).all()
    assert (exact <= bounds["upper"]).all()
    assert bounds["mean"] == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("at_least", [False, True])
def test_an_island_of_failure_between_the_outcomes_is_found(at_least):
    def disc(x):
        """It opens at a design of 0.5, and 1e-5 later its probability is past the limit."""
        return (x[:, 1] - 1) ** 2 + (x[:, 2] - 0.5) ** 2 - 2 * (x[:, 0] - 0.5)

    uncertainty = uncertainty_of([bounded(0, 1), NORMAL, NORMAL])
    event = Event([Condition(0, 0, np.inf) if at_least else Condition(0, -np.inf, 0)])
    limit = Chance(event, uncertainty, "unknown", 1 - 1e-6 if at_least else 1e-6, at_least)
    study = after(DesignSet(uncertainty, limit), disc, 15, *[5] * 6)
    assert study.estimate["lower"] <= 0.5 <= study.estimate["upper"] < 0.51
    designs = np.linspace(0, 1, 1000)
    inside = said_of(study, *designs[:, None])["inside"]
    assert designs[inside].max() == pytest.approx(0.5, abs=0.002)


def test_a_designs_interval_allows_for_a_jump_that_no_run_has_placed():
    def edge(design):
        return 2.5 - 3 * design + 0.15 * np.sin(9 * design)

    def jump(x):
        return 1 + 0.2 * x[:, 0] + 0.1 * x[:, 1] - 3 * (x[:, 1] > edge(x[:, 0]))

    study = after(SetProblem(jump, [bounded(0, 1), NORMAL], 0, 0.05).goal(), jump, 36)
    designs = np.linspace(0.05, 0.95, 16)
    bounds = said_of(study, *designs[:, None])["event_probability"]
    truth = ndtr(-edge(designs))
    assert np.sum((bounds["lower"] <= truth) & (truth <= bounds["upper"])) >= 14
    assert np.median(bounds["upper"] - bounds["lower"]) < 0.3


def test_a_mode_that_the_first_runs_missed_is_probed_for():
    def two_modes(x):
        return np.minimum(margin(x), 20 * (4.5 + x[:, 2]))

    problem = SetProblem(two_modes, [bounded(3, 7), NORMAL, NORMAL], 0, 1e-6)
    early = after(problem.goal(), two_modes, 12)
    assert early.estimate["lower"] == early.estimate["conservative"]["measure"] == 0
    assert not said_of(early, [6.5])["conservative"]
    assert said_of(early, [6.5])["event_probability"]["upper"] > ndtr(-4.5)
    best = replace(early, goal=BestDesign(problem.uncertainty, 0, 1, early.goal.requirement))
    assert "best" not in best.estimate
    assert best.estimate["nearest"]["event_probability"]["upper"] > ndtr(-4.5)

    study = after(problem.goal(), two_modes, 12, 6, 6)
    assert (two_modes(study.history.x[:12]) == margin(study.history.x[:12])).all()
    assert (study.history.x[:, 2] < -4.5).any()
    assert said_of(study, [6.5])["event_probability"]["mean"] > 1000 * ndtr(-6.5)


def test_a_study_of_a_mean_does_not_vouch_for_the_tails():
    def cliff(x):
        return np.minimum(margin(x), 100 * (4.5 - x[:, 1]))

    study = after(SetProblem(cliff, [bounded(6, 9), NORMAL], 0, None).goal(), cliff, 10)
    bounds = said_of(study, [9.0])["event_probability"]
    assert bounds["mean"] < ndtr(-4.5) < bounds["upper"] < 0.01

    x = np.c_[np.linspace(6, 9, 5), np.zeros(5)]
    nominal = replace(study, history=History.empty(2, 1)).tell(x, cliff(x))
    assert nominal.estimate["unreached"] == 0.5


def test_what_bounds_cut_off_counts_against_a_design():
    problem, cut_off = (
        SetProblem(margin, [bounded(2, 6), NORMAL | bounded(-3, 3)], 0, 0.01),
        2 * ndtr(-3),
    )
    study = after(problem.goal(), margin, 10, 2)
    assert study.estimate["cut_off"] == pytest.approx(cut_off)
    assert said_of(study, [5.9])["event_probability"]["upper"] >= cut_off
    surely = (6 + ndtri(0.01 - cut_off / 2)) / 4  # the upper tail was failing anyway
    assert study.estimate["conservative"]["measure"] == pytest.approx(surely, abs=0.015)
    assert study.estimate["conservative"]["measure"] < surely + 0.002
    stricter = replace(study, goal=replace(problem, limit=0.002).goal())
    assert stricter.estimate["lower"] == stricter.estimate["conservative"]["measure"] == 0


@pytest.mark.parametrize(("side", "share"), [("inside", 0.5), ("outside", 1.0)])
def test_crashes_count_for_the_side_that_is_declared(side, share):
    def crashing(x):
        return np.where(margin(x) < 0, np.nan, 9 + margin(x))

    problem = SetProblem(crashing, [bounded(0, 2), NORMAL], 0, ndtr(-1))
    estimate = after(problem.goal(side), crashing, 24, 6).estimate
    assert share / 3 < estimate["conservative"]["measure"] <= share
    assert 0.7 * share < estimate["lower"] <= share <= estimate["upper"]


def test_noise_is_no_part_of_the_event():
    rng, problem = np.random.default_rng(0), SetProblem(margin, [bounded(0, 3), NORMAL], 0, 0.05)
    study = after(problem.goal(), lambda x: rng.normal(margin(x), 0.3), 16, 24)
    estimate, share = study.estimate, (3 + ndtri(0.05)) / 3
    assert estimate["lower"] <= share <= estimate["upper"] < estimate["lower"] + 0.2


def test_the_cheapest_count_and_size_with_a_tolerance():
    def bolts(x):
        count, area, load = x.T
        return np.c_[count * (area + 0.1), count * area - 8 - load]

    inputs = [bounded(2, 8) | {"type": "integer"}, bounded(1, 3), NORMAL]
    scatter = Tolerance(1, Distribution("normal", {"mean": 0, "sd": 0.05}))
    uncertainty = uncertainty_of(inputs, [scatter])
    reliable = Chance(POSITIVE, uncertainty, "unknown", 0.999, at_least=True)
    best = after(BestDesign(uncertainty, 0, 1, reliable), bolts, 15, 4, 4).estimate["best"]
    least = (8 + ndtri(0.999) * np.hypot(1, 4 * 0.05)) / 4
    assert best["design"][0] == 4
    assert least * 0.9995 <= best["design"][1] < least * 1.005


def test_no_design_is_best_if_none_is_reliable():
    uncertainty = uncertainty_of([bounded(0, 2), NORMAL])
    goal = BestDesign(uncertainty, 0, 1, Chance(POSITIVE, uncertainty, "unknown", 0.999, True))
    estimate = after(goal, lambda x: np.c_[x[:, 0], margin(x)], 10, 2).estimate
    assert "best" not in estimate
    assert estimate["nearest"]["event_probability"]["mean"] == pytest.approx(ndtr(2), abs=1e-3)


def test_the_best_mean_is_not_at_the_narrow_peak():
    def peaks(x):
        return np.exp(-(((x - 0.3) / 0.2) ** 2)) + 1.2 * np.exp(-(((x - 0.8) / 0.06) ** 2))

    scatter = Tolerance(0, Distribution("normal", {"mean": 0, "sd": 0.08}))
    goal = BestDesign(uncertainty_of([bounded(0, 1)], [scatter]), 0, -1)
    best = after(goal, peaks, 14, 4).estimate["best"]
    assert best["design"] == pytest.approx([0.3], abs=0.01)
    assert best["mean"] == pytest.approx(1 / np.hypot(1, 2**0.5 * 0.08 / 0.2), abs=0.01)
