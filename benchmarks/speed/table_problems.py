"""Large tables: two real ones, and functions with coarse and fine structure. Rows are shuffled."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.problems import Split, from_library
from testbed.functions import hartmann6

TEST_ROWS = 4000


def _of_grid(values, size):
    cells = np.random.default_rng(0).permutation(values.size)
    x = np.column_stack(np.unravel_index(cells, values.shape)) / (np.array(values.shape) - 1)
    y = values.ravel()[cells].astype(float)
    return Split(x[-size:], y[-size:], x[:TEST_ROWS], y[:TEST_ROWS])


def terrain(size):
    """Elevations of the Jacksboro fault, 344 by 403, which Matplotlib ships."""
    from matplotlib.cbook import get_sample_data

    return _of_grid(get_sample_data("jacksboro_fault_dem.npz")["elevation"], size)


def photograph(size):
    """The brightness of a picture that scikit-learn ships, 427 by 640."""
    from sklearn.datasets import load_sample_image

    return _of_grid(load_sample_image("china.jpg").mean(axis=2), size)


def _of_function(function, dimension, noise, size):
    """Noise is a share of the function's sd. The test rows have it too."""
    rng = np.random.default_rng([dimension, size])
    x = rng.random((size + TEST_ROWS, dimension))
    y = function(x)
    y = y + noise * y.std() * rng.standard_normal(len(y))
    return Split(x[:size], y[:size], x[size:], y[size:])


def _ripples(x):
    coarse = np.sin(4 * x[:, 0] + 2 * x[:, 1] ** 2) + x[:, 2] * x[:, 0]
    return coarse + 0.2 * np.sin(70 * x[:, 0] * (1 + x[:, 1])) * np.cos(40 * x[:, 1] + 3 * x[:, 2])


def _of_library(name, noise, size):
    return _of_function(*from_library(name), noise, size)


class Table(NamedTuple):
    split: Callable  # of a given size
    smooth: bool
    sizes: tuple = (5_000,)


PROBLEMS = {
    "Terrain": Table(terrain, False),
    "Ripples, noisy": Table(
        partial(_of_function, _ripples, 3, 0.03), True, (5_000, 20_000, 200_000)
    ),
    "Borehole": Table(partial(_of_library, "Borehole", 0), True),
    "Hartmann-6, noisy": Table(partial(_of_function, hartmann6, 6, 0.1), True),
    # Not looked at while the method was developed.
    "Photograph": Table(photograph, False, (5_000, 20_000)),
    "RobotArm": Table(partial(_of_library, "RobotArm", 0), True, (5_000, 20_000)),
}
