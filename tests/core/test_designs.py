import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from limen_core.problem.designs import maximin_latin_hypercube, sobol


@pytest.mark.parametrize(("count", "dimension"), [(1, 2), (2, 3), (7, 1), (10, 2), (60, 6)])
def test_a_latin_hypercube_has_one_point_in_each_slice(count, dimension):
    points = maximin_latin_hypercube(count, dimension, np.random.default_rng(0))
    assert (np.sort(np.floor(points * count), axis=0) == np.arange(count)[:, None]).all()


def test_maximin_beats_the_best_of_many_plain_hypercubes():
    plain = max(pdist(qmc.LatinHypercube(4, rng=seed).random(30)).min() for seed in range(200))
    assert pdist(maximin_latin_hypercube(30, 4, np.random.default_rng(0))).min() > 1.2 * plain


def test_sobol_is_more_even_than_random_at_any_count():
    rng = np.random.default_rng(0)
    points = sobol(100, 3, rng)
    assert points.shape == (100, 3)
    assert qmc.discrepancy(points) < qmc.discrepancy(rng.random((100, 3))) / 5
