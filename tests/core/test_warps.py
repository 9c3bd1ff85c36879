import numpy as np
import pytest
from numpy.testing import assert_allclose

from limen_core.gp.warps import OutputWarp
from limen_core.problem.samples import Samples

VALUES = np.array([2.0, 3.0, 10.0, 400.0])


def samples(values=VALUES):
    return Samples.merge(np.arange(4.0)[:, None], values)


MAKERS = [
    lambda samples: OutputWarp("log", strength=5.0).over(samples),
    lambda samples: OutputWarp("log", strength=-3.0).over(samples),
    lambda samples: OutputWarp("log").over(samples),
    lambda samples: OutputWarp("asinh").over(samples),
]


@pytest.mark.parametrize("make", MAKERS)
def test_a_warp_is_increasing_and_invertible_far_outside_the_data(make):
    warp, values = make(samples()), np.linspace(-4000, 4000, 101)
    assert_allclose(warp.inverse(warp.forward(values)), values, atol=1e-6)
    numerical = (warp.forward(values + 1e-4) - warp.forward(values - 1e-4)) / 2e-4
    assert (numerical > 0).all()
    assert_allclose(warp.slope(values), numerical, rtol=1e-5)


@pytest.mark.parametrize("make", MAKERS)
def test_unit_and_zero_do_not_matter(make):
    moved = samples(1e-9 * VALUES + 1e-6)
    assert_allclose(make(moved).apply(moved).values, make(samples()).forward(VALUES), atol=1e-9)


def test_the_log_form_can_be_the_logarithm():
    warped = OutputWarp("log", strength=np.log(200)).over(samples()).forward(VALUES)
    assert_allclose(warped, np.log(VALUES / 2) / np.log(200), atol=1e-12)
