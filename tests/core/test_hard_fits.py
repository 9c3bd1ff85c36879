"""Data that breaks surrogate tools, through every method."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose

from limen_app.models.schemas import Method
from limen_core.model import Model
from limen_core.problem.samples import Samples
from testbed.functions import branin
from testbed.problems import design

TEST = np.random.default_rng(5).random((200, 2))
each_method = pytest.mark.parametrize("method", get_args(Method))


def bowl(points):
    return 1 + points[:, 0] + 2 * (points[:, 1] - 0.4) ** 2


def predict(method, points, values, at=TEST, noise_sd=None):
    prediction = Model.fit(Samples.merge(points, values, noise_sd), method).predict(at)
    assert np.isfinite(prediction.mean).all()
    assert (np.isfinite(prediction.sd) & (prediction.sd >= 0)).all()
    return prediction


@each_method
@pytest.mark.parametrize("gap", [0, 1e-9])
def test_repeated_and_nearly_repeated_rows(method, gap):
    points = np.vstack([design(30), design(30)[:10] + gap])
    assert_allclose(predict(method, points, bowl(points)).mean, bowl(TEST), atol=0.02)


# The published weights always leave the quadratic about 1%, however poor it is.
@pytest.mark.parametrize(
    ("method", "error"), [("auto", 1e-3), ("ues", 1.5), ("kriging", 1e-3), ("rbf", 0.1)]
)
def test_800_dense_points(method, error):
    points = np.random.default_rng(0).random((800, 2))
    assert_allclose(predict(method, points, branin(points)).mean, branin(TEST), atol=error)


@each_method
def test_one_point_with_three_results(method):
    points = np.vstack([design(15), [[0.0, 0.4]] * 3])
    prediction = predict(method, points, np.r_[bowl(design(15)), 1.0, 1.1, 0.9], points[-1:])
    assert_allclose(prediction.mean, 1, atol=0.05)
    assert 0.02 < prediction.sd[0] < 0.3


@each_method
def test_undeclared_noise_is_found_and_not_interpolated(method):
    points = design(120)
    noise = 0.1 * np.random.default_rng(1).standard_normal(120)
    prediction = predict(method, points, bowl(points) + noise, points)
    assert np.std(prediction.mean - bowl(points)) < 0.05
    assert_allclose(np.median(prediction.sd), 0.1, rtol=0.3)


@each_method
def test_declared_noise_stays_with_its_row(method):
    points, noise_sd = design(40), np.tile([1e-8, 8e-2], 20)
    values = bowl(points) + noise_sd * np.random.default_rng(1).standard_normal(40)
    prediction = predict(method, points, values, points, noise_sd)
    assert np.std(prediction.mean - bowl(points)) < 0.03
    assert prediction.sd[1::2].min() > 0.079
    assert np.median(prediction.sd[::2]) < 0.02


@each_method
@pytest.mark.parametrize("constant", [0.0, 0.1, -3e9])
def test_equal_outputs(method, constant):
    assert_allclose(predict(method, design(8), np.full(8, constant)).mean, constant, rtol=1e-12)


@each_method
def test_fewer_samples_than_inputs(method):
    points = design(3, 8)
    prediction = predict(method, points, points.sum(axis=1), design(20, 8, seed=1))
    assert (np.abs(prediction.mean - 4) < 4).all()
    assert (prediction.sd > 0.01).all()


@each_method
def test_an_input_that_never_varied_is_uncertain_but_not_wild(method):
    points = np.column_stack([np.linspace(0, 1, 12), np.full(12, 0.3)])
    prediction = predict(method, points, np.sin(3 * points[:, 0]), np.array([[0.5, 0.3], [0.5, 1]]))
    assert abs(prediction.mean[1]) < 3
    assert prediction.sd[1] > max(0.05, 3 * prediction.sd[0])


@each_method
@pytest.mark.parametrize(("factor", "shift"), [(1e9, 0), (1e-9, 0), (1, 1e6), (-1e90, 0)])
def test_units_and_row_order_do_not_matter(method, factor, shift):
    points, values = design(16), branin(design(16))
    plain = predict(method, points, values)
    changed = predict(method, points[::-1], factor * values[::-1] + shift)
    assert_allclose((changed.mean - shift) / factor, plain.mean, atol=1e-4 * values.std())
    assert_allclose(changed.sd / abs(factor), plain.sd, rtol=1e-3)


def test_1000_samples_with_30_inputs_do_not_collapse():
    points = np.random.default_rng(0).random((1000, 30))
    values = np.sin(4 * points[:, 0]) * points[:, 1] + points[:, 2:].mean(axis=1)
    assert Model.fit(Samples.merge(points, values), "kriging").scores().r2 > 0.99
