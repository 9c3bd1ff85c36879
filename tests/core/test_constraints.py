"""Constraints between inputs: formulas, the measure that they leave, and the points to run."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from limen_core.problem.candidates import CandidateDomain
from limen_core.problem.constrained import ConstrainedDomain
from limen_core.problem.distributions import Distribution
from limen_core.problem.formula import FormulaError
from limen_core.problem.history import History
from limen_core.problem.measure import Measure
from limen_core.problem.region import ConstraintError
from limen_core.problem.relations import linear_relations
from limen_core.problem.space import Input, Space
from limen_core.slices import grid

NORMAL = Distribution("normal", {"mean": 0, "sd": 1})
AWKWARD = Space(
    (
        Input("yield", 0, 9),
        Input("µ", 0, 9),
        Input("Sand (%)", 0, 9),
        Input("e", 0, 9),
        Input.categorical("alloy", ("tin", "zinc")),
    )
)


def cube(count, *allowed, **fields):
    return Space(tuple(Input(f"x{j}", 0, 1, **fields) for j in range(count))).allowing(allowed)


def total(count):
    return " + ".join(f"x{j}" for j in range(count))


def drawn(measure, count=2**14):
    return measure.from_normal(measure.draw(count, np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("yield * µ^2 - `Sand (%)` / 2", 16),
        ("-e ** 2 + 1e-1 * e", -24.5),
        ("max(yield, µ, e) + sqrt(`Sand (%)`) * cos(pi)", 3),
        ('7 if alloy == "zinc" and 1 < yield <= 2 else 8', 7),
        ("1 if not (alloy != 'tin' or e ≥ 6) else 0", 0),
        ("9 ** 9 ** 9 ** 9", np.inf),
    ],
)
def test_a_formula_has_its_usual_value(text, value):
    assert AWKWARD.formula(text)(AWKWARD.names, np.array([[2.0, 3, 4, 5, 1]])) == [value]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("open('file') < 1", "no function 'open'"),
        ("e.real < 1", "may hold only"),
        ("[e][0] < 1", "may hold only"),
        ("h < 1", "no input 'h'"),
        ("e = 1", "Write =="),
        ("e + 1", "a condition"),
        ("alloy > 0", "is no number"),
        ("alloy == 'lead'", "not a category"),
        ("sqrt(e, e) < 1", "may hold only"),
        ("-" * 500 + "e < 1", "nested"),
        ("e < " + "9" * 400, "not a formula"),
        ("", "not a formula"),
    ],
)
def test_anything_else_is_refused_with_the_cause(text, words):
    with pytest.raises(FormulaError, match=words):
        AWKWARD.allowing([text])


@pytest.mark.parametrize("parts", [2, 3, 10, 40])
def test_a_mixture_is_uniform_on_its_simplex(parts):
    measure = Measure(cube(parts, f"{total(parts)} == 1"))
    x = drawn(measure)
    assert_allclose(x.sum(axis=1), 1, atol=1e-12)
    assert max(stats.kstest(part, stats.beta(1, parts - 1).cdf).statistic for part in x.T) < 0.01
    assert_allclose(measure.from_normal(measure.to_normal(x[:20])), x[:20], atol=1e-3)


@pytest.mark.parametrize(
    ("allowed", "holds"),
    [
        (["x0 + x1 + x2 + x3 >= 3.2"], lambda a, b, c, d: a + b + c + d >= 3.2),
        (["x0 < x1 < x2 < x3"], lambda a, b, c, d: (a < b) & (b < c) & (c < d)),
        (["x0^2 + x1^2 < 0.02 or x2 > 0.99"], lambda a, b, c, d: (a**2 + b**2 < 0.02) | (c > 0.99)),
        (
            ["x0 + x1 + x2 + x3 == 1.5", "2 * x0 - x1 == x2 / 2", "x3 > 0.2"],
            lambda a, b, c, d: (
                (abs(a + b + c + d - 1.5) < 0.04) & (abs(2 * a - b - c / 2) < 0.04) & (d > 0.2)
            ),
        ),
    ],
)
def test_the_measure_matches_brute_force(allowed, holds):
    brute = np.random.default_rng(1).random((2_000_000, 4))
    brute, x = brute[holds(*brute.T)], drawn(Measure(cube(4, *allowed)))
    assert holds(*x.T).all()
    assert_allclose([x.mean(axis=0), x.std(axis=0)], [brute.mean(0), brute.std(0)], atol=0.012)


def test_steps_that_sum_to_one_are_equally_likely():
    x = drawn(Measure(cube(3, f"{total(3)} == 1", values=tuple(np.arange(11) / 10))))
    counts = np.unique(x, axis=0, return_counts=True)[1]
    assert len(counts) == 66
    assert np.ptp(counts) < 0.2 * counts.mean()


def test_a_sliver_too_thin_to_draw_enough_from_is_still_uniform():
    x = drawn(Measure(cube(2, "hypot(x0 - 0.5, x1 - 0.5) < 0.01")), 4096)
    assert len(np.unique(x, axis=0)) > 4000
    assert stats.kstest(((x - 0.5) ** 2).sum(axis=1) / 1e-4, "uniform").statistic < 0.04


@pytest.mark.parametrize(
    ("space", "words"),
    [
        (cube(2, "x0 * x1 == 0.5"), "must be linear"),
        (cube(2, "x0 + x1 == 1", "2 * x0 + 2 * x1 == 1"), "cannot hold"),
        (cube(2, "x0 + x1 == 3"), "only 0 of"),
        (cube(2, "x0 + x1 < -1"), "only 0 of"),
        (cube(2, "x0 + x1 == 1", distribution=NORMAL), "take up the balance"),
    ],
)
def test_constraints_that_leave_nothing_are_refused(space, words):
    with pytest.raises(ConstraintError, match=words):
        drawn(Measure(space))


def test_the_cut_off_is_the_probability_past_the_bounds():
    space = Space((Input("a", -1, 2, distribution=NORMAL), Input("b", -9, 1, distribution=NORMAL)))
    for correlation in (np.eye(2), np.array([[1, 0.8], [0.8, 1]])):
        within = stats.multivariate_normal(cov=correlation).cdf([2, 1], lower_limit=[-1, -9])
        assert Measure(space, correlation).cut_off == pytest.approx(1 - within, rel=0.01)
    assert Measure(space.allowing(["abs(a) < 1", "b < 1"])).cut_off < 1e-12


@pytest.mark.parametrize(
    "space",
    [
        cube(10, f"{total(10)} == 1"),
        cube(3, "abs(hypot(x0, x1) - 0.7) < 0.005"),
        cube(4, f"{total(4)} == 1", "x0 / x1 <= 0.5", values=tuple(np.arange(21) / 20)),
        Space(
            (Input("a", -6, 6, distribution=NORMAL), Input("b", 0, 9), Input("c", 0, 1, fixed=0.25))
        ).allowing(["b == 2 * a + c"]),
    ],
)
def test_every_point_that_a_domain_gives_is_allowed_and_short(space):
    domain, rng = ConstrainedDomain(Measure(space)), np.random.default_rng(0)
    design = domain.design(30, 0)
    assert len(np.unique(design, axis=0)) == 30
    for x in (
        design,
        domain.nearest(rng.uniform(-1, 2, design.shape)),
        domain.moved(design, rng.normal(0, 0.1, design.shape)),
        domain.fill_gaps(design, 5, rng),
    ):
        x = domain.rounded(x)
        assert not space.excludes(x).any()
        assert_allclose(domain.measure.region.completed(x), x, atol=1e-12)
        assert max(len(repr(value)) for value in x.ravel().tolist()) <= 12


def test_candidates_that_were_run_nearly_are_used_up():
    listed = np.array([[0, 0], [0.5, 0.5], [1, 1.0]])
    history = History.empty(2, 1).started(np.array([[0.501, 0.5], [0.2, 0.2]]))
    left = CandidateDomain(Measure(cube(2)), listed).after(history)
    assert left.candidates.tolist() == [[0, 0], [1, 1]]


def test_relations_are_found_through_rounding_and_not_by_chance():
    rng = np.random.default_rng(0)
    parts, free = rng.dirichlet(np.ones(3), 15), rng.random((15, 2))
    rows = np.column_stack([free[:, 0], 100 * parts, 2.5 * free[:, 0] - free[:, 1], free[:, 1]])
    found = ["x1 + x2 + x3 == 100", "x0 - 0.4 * x4 - 0.4 * x5 == 0"]
    assert linear_relations(cube(6), rows.round(3)) == found
    assert linear_relations(cube(3), parts.round(2)) == ["x0 + x1 + x2 == 1"]
    assert linear_relations(cube(6, "x1 + x2 + x3 == 100"), rows) == found[1:]
    lattice = np.unique((np.eye(10)[:, None] + np.eye(10)).reshape(-1, 10) / 2, axis=0)
    for x in (lattice, rng.dirichlet(np.ones(10), 40).round(3)):
        assert linear_relations(cube(10), x) == [f"{total(10)} == 1"]
    for count in rng.integers(1, 16, 100):
        x = rng.random((count, 4)) * [1, 1e-6, 1e6, 1]
        x[0] *= rng.choice([1, 1000])
        assert not linear_relations(cube(4), x)
        assert not linear_relations(cube(4), 10 ** rng.uniform(0, 6, (count, 4)))
    star = np.vstack([np.zeros(6), np.eye(6), -np.eye(6)])
    assert not linear_relations(cube(6), star)


def test_a_small_allowed_share_knows_its_own_error():
    measure = Measure(cube(3, "hypot(x0 - 0.5, x1 - 0.5, x2 - 0.5) < 0.025"))
    truth = 4 / 3 * np.pi * 0.025**3
    assert abs(measure.share / truth - 1) < 3 * measure.share_error < 1


def test_a_slice_keeps_an_equality_and_shows_each_level_around_its_own_value():
    mixture = cube(3, "x0 + x1 + x2 == 1")
    x = grid(mixture, np.full(3, 1 / 3), [0, 1], 11)
    np.testing.assert_array_equal(mixture.forbids(x), x[:, :2].sum(axis=1) > 1.01)
    sizes = Space((Input("t", 2, 10, values=(2, 3, 10)),))
    assert grid(sizes, np.array([3.0]), [0], 9)[:, 0].tolist() == [2, 3, 3, 3, 3, 10, 10, 10, 10]
