"""Ask and tell, the saved state, and the seams at which a study is extended."""

import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from limen_app.storage.archive import pack, unpack
from limen_core.criteria.criterion import Criterion, Target
from limen_core.criteria.variance import IMSE
from limen_core.goals.goal import Goal
from limen_core.problem.designs import normal_points
from limen_core.problem.domain import Domain
from limen_core.problem.space import Input
from limen_core.study import Study
from testbed.functions import branin
from testbed.problems import design
from testbed.studies import below, box, probability, random_inputs, run, steps, study_of, unit_cube

SQUARE, NOTHING = unit_cube(2), np.empty((0, 2))
GRID = np.random.default_rng(0).random((4000, 2))


def test_a_study_that_is_saved_and_reloaded_at_each_step_asks_for_the_same_points():
    study = study_of(branin, below(10), SQUARE, NOTHING, initial_size=6)
    for _ in range(12):
        x, study = study.ask()
        study = study.tell(x, branin(x))
        assert study.estimate or len(study.history.x) < 3  # looking must change nothing
        state = replace(study.state, warm_start=unpack(pack(study.state.warm_start)))
        study = Study(below(10), SQUARE, study.history, initial_size=6, state=state)
    unbroken = run(branin, below(10), SQUARE, NOTHING, 12, initial_size=6)
    assert_array_equal(study.history.x, unbroken.history.x)


def test_the_first_points_are_a_latin_hypercube_however_they_are_asked_for():
    study = study_of(branin, below(10), SQUARE, NOTHING, initial_size=8)
    _, study = study.ask(3)
    _, study = study.ask(5)
    assert_array_equal(np.sort(np.floor(8 * study.history.pending), axis=0).T, [range(8)] * 2)


def test_a_told_point_is_no_longer_pending_and_nan_is_a_crash():
    x, study = study_of(branin, below(10), SQUARE, NOTHING).ask(3)
    history = study.tell(x[:2], np.array([1.0, np.nan])).history
    assert_array_equal([history.x, history.crashed, history.pending], x[:, None])


@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_a_run_with_no_watched_result_is_a_crash_whatever_else_it_gave(missing):
    study = study_of(lambda x: np.c_[np.full(len(x), missing), x], below(1), SQUARE, design(3))
    assert_array_equal(study.history.crashed, design(3))


def test_a_study_stops_once_its_precision_has_survived_two_more_results():
    *_, first, _, last = steps(branin, below(50), SQUARE, design(10), 60, precision=0.05)
    assert len(last.history.x) < 60
    assert last.judged_state.precise_since == len(first.history.x)
    assert last.estimate["upper"] - last.estimate["lower"] <= 0.1 * last.estimate["probability"]
    fewer = study_of(branin, below(50), SQUARE, design(6), precision=0.05, state=last.judged_state)
    assert len(fewer.ask()[0]) == 1


@pytest.mark.parametrize(
    "domain",
    [
        box(Input("a", -2e-5, 2e-5), Input("b", 1 / 3, 2e9 / 3)),
        box(Input("a", 1e-40, 1e-30, logarithmic=True), Input("b", -np.pi, -np.e / 2)),
        random_inputs(*[{"kind": "lognormal", "mean": 2.1e11, "sd": 1e11}] * 2),
    ],
)
def test_asked_values_fit_a_field_of_twelve_characters(domain):
    space = domain.measure.space
    setting = below(10), domain, NOTHING, 16
    x = run(lambda x: branin(space.to_box(x)), *setting, "mse", initial_size=6).history.x
    x = np.vstack([x, domain.rounded(space.from_box(np.eye(2)))])
    assert all(float(f"{value:.6g}") == value for value in x.flat)
    assert not space.outside(x, margin=0).any()


def test_a_narrow_range_keeps_the_digits_that_it_needs():
    domain = box(Input("a", 1e7, 1e7 + 1e-2))
    x = domain.sample(100, np.random.default_rng(0))
    assert np.abs(domain.rounded(x) - x).max() < 1e-5 * 1e-2


def test_a_study_finds_a_slanted_direction_as_auto_does():
    def ridge(x):
        return np.arctan(5 * (x @ [1, -1, 0.5, 0.8] - 0.6))

    study = run(ridge, below(0.3), unit_cube(4), design(20, 4), 35)
    points = np.random.default_rng(0).random((4000, 4))
    assert study.selections[0].candidates[0].structure.ridge
    assert np.mean((probability(study, points) >= 0.5) != (ridge(points) <= 0.3)) < 0.005


def test_a_new_criterion_is_one_formula():
    straddle = Criterion(
        "straddle", lambda at: np.log(np.maximum(1.96 * at.sd_left - abs(at.gap), 1e-9 * at.sd))
    )
    study = run(branin, below(50), SQUARE, design(10), 25, straddle)
    assert np.mean((probability(study, GRID) >= 0.5) != (branin(GRID) <= 50)) < 0.01


def test_a_new_goal_is_one_class():
    class Average(Goal):
        outputs, default_criterion = (0,), IMSE

        def targets(self, posterior):
            return [Target(posterior.outputs[0].leader, 0.0)]

        def estimate(self, posterior, history, measure, rng):
            points = measure.points(normal_points(4096, measure.dimension, rng))
            return {"average": posterior.outputs[0].predict(points)[0].mean()}

    study = run(branin, Average(), SQUARE, design(10), 25)
    assert_allclose(study.estimate["average"], 54.307, rtol=0.01)  # by Simpson's rule


def test_a_new_domain_is_one_method():
    @dataclass(frozen=True)
    class Listed(Domain):
        def nearest(self, x):
            return GRID[cdist(x, GRID[:300]).argmin(axis=1)]

    study = run(branin, below(50), Listed(SQUARE.measure), NOTHING, 25, initial_size=10)
    assert not cdist(study.history.x, GRID[:300]).min(axis=1).any()
    assert len(np.unique(study.history.x, axis=0)) == 25
    assert np.mean((probability(study, GRID) >= 0.5) != (branin(GRID) <= 50)) < 0.01


def test_importing_core_allocates_no_block_that_would_retune_the_allocator():
    script = (
        "import numba, scipy.stats, tracemalloc; tracemalloc.start(); import limen_core.warm_up;"
        "now, peak = tracemalloc.get_traced_memory(); print(peak - now)"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 8 * 2**20


def test_the_architecture_pages_example_runs(capsys):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})
    assert float(capsys.readouterr().out) == pytest.approx(np.pi / 4, abs=0.005)
