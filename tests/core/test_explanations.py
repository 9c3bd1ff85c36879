import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from limen_core.explanation.failure import Failure
from limen_core.explanation.regions import Regions
from limen_core.goals.complement import Complement
from limen_core.goals.event import Condition, Event
from limen_core.goals.level_set import LevelSet
from testbed.functions import branin, four_branch_at
from testbed.limit_states import LIMIT_STATES, law
from testbed.studies import below, random_inputs, run, standard_normals, study_of, unit_cube

FORM = json.loads((Path(__file__).parents[1] / "reference/form.json").read_text())


def explained(study, goal=None):
    rng, measure = np.random.default_rng(0), study.domain.measure
    return Failure.of(goal or study.goal, study.posterior, study.history, measure, rng)


def designed(function, domain, count, goal=None):
    return study_of(function, goal or below(0), domain, domain.design(count, 0))


def holds(interval, truth, slack=0.0):
    return np.all((interval.lower - slack <= truth) & (truth <= interval.upper + slack))


@pytest.mark.parametrize("name", LIMIT_STATES)
def test_the_design_point_and_its_importances_are_forms(name):
    study, form = LIMIT_STATES[name].study(), FORM[name]
    found = explained(study)
    (region,) = found.regions
    ours, theirs = study.domain.measure.to_normal(np.array([region.x.value, form["x"]]))
    assert np.linalg.norm(ours - theirs) < 0.06
    assert region.reliability_index.value == pytest.approx(form["reliability_index"], abs=0.02)
    np.testing.assert_allclose(region.importance, form["importance"], atol=0.015)
    np.testing.assert_allclose(found.importance.value, form["importance"], atol=0.05)


def test_the_four_branch_system_has_four_regions_with_the_right_shares():
    domain = standard_normals(2)
    found = explained(
        run(lambda x: four_branch_at(*x.T), below(0), domain, domain.design(12, 0), 56)
    )
    a, b = np.meshgrid(*[np.linspace(-7, 7, 1400)] * 2)
    masses = np.exp(-(a**2 + b**2) / 2) * (four_branch_at(a, b) <= 0)
    straight = masses[four_branch_at(a, b) == 6 / np.sqrt(2) - np.abs(a - b)].sum() / masses.sum()
    corners = {tuple(np.round(r.x.value * np.sqrt(2) / 3, 1)): r for r in found.regions}
    assert set(corners) == {(1, 1), (-1, -1), (1, -1), (-1, 1)}
    for (first, second), region in corners.items():
        share = (1 - straight if first == second else straight) / 2
        assert region.share.value == pytest.approx(share, abs=0.01)
        assert region.runs


@pytest.mark.parametrize("seed", range(5))
def test_no_search_leaps_from_one_island_to_another(seed):
    def probability(z):
        return (branin(stats.norm.cdf(z)) <= 10).astype(float)

    z = (rng := np.random.default_rng(seed)).standard_normal((8000, 2))
    z = z[probability(z) > 0]
    assert len(Regions.find(probability, z, np.ones(len(z)), rng).design_points) == 3


def test_a_ring_is_one_region():
    ring = explained(designed(lambda x: 12 - (x**2).sum(axis=1), standard_normals(2), 30))
    assert len(ring.regions) == 1
    np.testing.assert_allclose(ring.importance.value, 0.5, atol=0.02)


def test_a_plane_has_its_closed_forms_from_either_side_and_idle_inputs_count_for_nothing():
    slopes, sds = np.array([0.4, 1.2, 0, 0, 0]), np.array([2, 0.5, 1, 1, 1])
    domain = random_inputs(*(law("normal", 0, sd) for sd in sds))
    safe = designed(lambda x: x @ slopes - 3, domain, 30)
    found, alpha = explained(safe, Complement.of(safe.goal)), slopes * sds
    np.testing.assert_allclose(found.importance.value, alpha**2, atol=0.01)
    for j in range(3):
        effect, truth = found.laws[j], stats.norm.pdf(3) * slopes[j] * np.array([1, 3 * alpha[j]])
        np.testing.assert_allclose(effect.derivatives.value, truth, rtol=0.03, atol=5e-5)
        halved = stats.norm.sf(3 / np.sqrt(1 - 0.75 * alpha[j] ** 2))
        assert effect.halved.value == pytest.approx(halved, rel=0.05)


@pytest.mark.parametrize(
    ("declared", "family"),
    [
        (law("lognormal", 2, 0.5), lambda m, s: lognormal(2 + m, 0.5 + s)),
        (
            {"kind": "uniform", "lower": 0, "upper": 4},
            lambda m, s: stats.uniform(m - 3**0.5 * s, 4 + 12**0.5 * s),
        ),
    ],
)
def test_derivatives_for_skewed_and_bounded_laws_match_a_quadrature(declared, family):
    def probability(mean, sd):
        return family(mean, sd).expect(lambda a: stats.norm.sf(6 - a))

    domain = random_inputs(declared, law("normal", 0, 1))
    found = explained(run(lambda x: 6 - x.sum(axis=1), below(0), domain, domain.design(12, 0), 20))
    steps = 1e-3 * np.eye(2)
    truth = [(probability(*step) - probability(*-step)) / 2e-3 for step in steps]
    np.testing.assert_allclose(found.laws[0].derivatives.value, truth, rtol=0.06)
    assert holds(found.laws[0].derivatives, truth, slack=0.03 * truth[0])


def lognormal(mean, sd):
    variance = np.log1p((sd / mean) ** 2)
    return stats.lognorm(variance**0.5, scale=mean * np.exp(-variance / 2))


def test_each_condition_has_its_share_even_on_one_output():
    conditions = [Condition(0, 2.5, np.inf), Condition(0, -np.inf, -3), Condition(1, 2.8, np.inf)]
    goal = LevelSet(Event(conditions, needs_all=False))
    found = explained(designed(lambda x: x.copy(), standard_normals(2), 16, goal))
    each = stats.norm.sf([2.5, 3, 2.8])
    either = 1 - (1 - each[0] - each[1]) * (1 - each[2])
    np.testing.assert_allclose(found.conditions.value, each / either, atol=0.01)
    assert len(found.regions) == 3


def test_crashes_that_count_as_failure_are_a_cause_of_their_own():
    def simulator(x):
        return np.where(x[:, 1] > 0.8, np.nan, x[:, 0] - 0.2)

    found = explained(designed(simulator, unit_cube(2), 60, below(0, crash_side="inside")))
    assert found.crashes.value == pytest.approx(0.2 / 0.36, abs=0.08)
    assert found.crashes.value + found.conditions.value[0] == pytest.approx(1, abs=0.02)


def test_few_runs_give_wide_intervals_and_no_failure_gives_no_explanation():
    def margin(x):
        return 2.5 - x[:, 0] - np.sin(1.5 * x[:, 1])

    few, many = (designed(margin, standard_normals(2), count) for count in (9, 60))
    rough, fine = explained(few).importance, explained(many).importance
    assert (rough.upper - rough.lower)[0] > 5 * (fine.upper - fine.lower)[0]
    assert explained(replace(many, goal=below(-500))) is None
