import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

from limen_core.problem.distributions import Distribution
from limen_core.problem.space import Input, Space

EVEN = (np.arange(60000) + 0.5) / 60000


def test_the_box_maps_onto_the_bounds_and_no_further():
    space = Space((Input("a", 0.1, 0.3), Input("b", -3e7, 1e-4), Input("c", 1e-9, 7, True)))
    corners = space.from_box(np.array([[0.0] * 3, [1.0] * 3]))
    assert not space.outside(corners, margin=0).any()
    assert_allclose(space.to_points(corners), [[0] * 3, [1] * 3], atol=1e-12)


def test_each_whole_number_and_category_gets_an_equal_share():
    space = Space((Input("n", 1, 4, whole=True), Input.categorical("c", ("x", "y", "z"))))
    x = space.from_box(np.column_stack([EVEN, EVEN]))
    assert np.bincount(x[:, 0].astype(int)).tolist() == [0] + [15000] * 4
    assert_allclose(space.to_points(x).mean(axis=0), [0.5, 1 / 3, 1 / 3, 1 / 3])
    assert space.feature_names == ["n", "c=x", "c=y", "c=z"]


@pytest.mark.parametrize(
    ("kind", "parameters", "mean", "sd"),
    [
        ("normal", {"mean": 3, "sd": 2}, 3, 2),
        ("lognormal", {"mean": 3, "sd": 1}, 3, 1),
        ("gumbel", {"mean": 3, "sd": 2}, 3, 2),
        ("weibull", {"shape": 1, "scale": 2}, 2, 2),
        ("uniform", {"lower": 1, "upper": 7}, 4, 3**0.5),
        ("truncated_normal", {"mean": 1, "sd": 1, "lower": 1, "upper": 99}, 1.79788, 0.60281),
        ("beta", {"alpha": 2, "beta": 2, "lower": 0, "upper": 10}, 5, 5**0.5),
        ("triangular", {"lower": 0, "mode": 0, "upper": 6}, 2, 2**0.5),
    ],
)
def test_distributions_have_their_textbook_moments(kind, parameters, mean, sd):
    draws = Distribution(kind, parameters).from_normal(ndtri(EVEN))
    assert_allclose([draws.mean(), draws.std()], [mean, sd], rtol=1e-3)


def test_no_shift_moves_no_point():
    space = Space((Input("n", 1, 30, logarithmic=True, whole=True), Input("a", 1e-3, 9, True)))
    x = np.array([[2, 0.1], [10, 2.0], [20, 9]])
    assert_allclose(space.shifted(x, np.zeros(2)), x)
