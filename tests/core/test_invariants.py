"""What must hold for any data, with repeats, ties and extreme units."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from limen_core.criteria import CRITERIA
from limen_core.criteria.acquisition import IntegralAcquisition, PointwiseAcquisition
from limen_core.criteria.criterion import Target
from limen_core.gp.kernels import KERNELS
from limen_core.gp.lookahead import Lookahead
from limen_core.gp.structures import Structure
from limen_core.gp.trend import Trend
from limen_core.gp.tuning import Candidate
from limen_core.model import Model
from limen_core.problem.samples import Samples
from limen_core.problem.space import Input, Space

generators = st.integers(0, 2**32).map(np.random.default_rng)
units = st.sampled_from([1e-9, 1.0, 3e7])


@st.composite
def krigings(draw):
    rng, dimension = draw(generators), draw(st.integers(1, 3))
    points = rng.random((draw(st.integers(3, 25)), dimension))
    points = np.vstack([points, points[:2] + draw(st.sampled_from([0, 1e-9, 1e-3]))])
    values = draw(units) * np.round(rng.standard_normal(len(points)), draw(st.integers(-1, 3)))
    scales = draw(st.lists(st.floats(0.01, 100), min_size=dimension, max_size=dimension))
    kernel, nugget = draw(st.sampled_from(list(KERNELS))), draw(st.sampled_from([1e-13, 1e-6, 1]))
    start = Candidate.start(Structure(kernel, Trend(16 * draw(st.booleans()))), dimension)
    prior = start.having(length_scales=np.array(scales), nugget=nugget)
    return prior.condition(Samples.merge(points, values))


@settings(max_examples=100)
@given(krigings(), generators)
def test_variances_are_never_negative(kriging, rng):
    anywhere = 3 * rng.random((50, kriging.samples.dimension)) - 1
    mean, sd = kriging.predict(np.vstack([kriging.samples.points, anywhere]))
    assert np.isfinite([mean, sd]).all()
    assert (sd > 0).all()


@settings(max_examples=100)
@given(krigings(), generators, st.integers(0, 3), st.floats(-3, 3))
def test_sur_bichon_never_exceeds_the_current_uncertainty(kriging, rng, pending, level):
    points, samples = rng.random((100, kriging.samples.dimension)), kriging.samples
    target, weights = Target(kriging, level * samples.span), np.full(100, 0.01)
    candidates = np.vstack([samples.points, points[:20]])

    def given(criterion, running):
        local = PointwiseAcquisition(criterion, target, Lookahead.of(kriging, running))
        return IntegralAcquisition.over(
            criterion.integral, local, local.lookahead.at(points), weights
        )

    for name in ("sur_bichon", "sur_bichon_published"):
        now, ahead = (given(CRITERIA[name], points[:k]) for k in (0, pending))
        expected = ahead.expected_uncertainty(ahead.lookahead.at(candidates))
        assert 0 <= expected.min() <= expected.max() <= ahead.uncertainty * (1 + 1e-9)
        assert ahead.uncertainty <= now.uncertainty * (1 + 1e-9)


@settings(max_examples=15)
@given(st.sampled_from(["auto", "ues", "kriging"]), generators, units, units, st.floats(-100, 100))
def test_row_order_and_units_do_not_matter(method, rng, x_unit, y_unit, shift):
    x, tests = rng.random((14, 2)), rng.random((20, 2))
    y = np.sin(x @ rng.uniform(1, 5, 2)) + x[:, 0] ** 2
    plain = Model.fit(Samples.merge(x, y), method).predict(tests)
    space, order = Space((Input("a", 0, x_unit), Input("b", 0, x_unit))), rng.permutation(len(x))
    moved = Samples.merge(space.to_points(x_unit * x[order]), y_unit * (y[order] + shift))
    found = Model.fit(moved, method).predict(space.to_points(x_unit * tests))
    assert_allclose(found.mean / y_unit - shift, plain.mean, atol=0.02 * plain.sd.max())
    assert_allclose(found.sd / y_unit, plain.sd, rtol=0.05)
