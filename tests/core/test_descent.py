import numpy as np
import pytest
from scipy import stats

from limen_core.gp.descent import descend, split_normal


def test_the_prior_is_normal_on_each_side_of_its_mode():
    theta, ones = np.array([-1.0, 4.0]), np.ones(2)
    cost, gradient = split_normal(theta, ones, ones, 2 * ones, 0 * ones)
    law = stats.norm(1, [1, 2])
    assert cost == pytest.approx((law.logpdf(1) - law.logpdf(theta)).sum())
    assert gradient == pytest.approx([-2, 3 / 4])


def test_the_cost_is_that_of_the_point_returned_when_a_line_search_fails():
    def misleading(theta):
        return float(theta @ theta), -2 * theta

    bounds = np.array([[-9.0, 9.0]])
    cost, theta = descend(misleading, np.ones(1), bounds, np.ones(1), 4, {"maxls": 2})
    assert (cost, *theta) == (1, 1)
