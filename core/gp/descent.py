"""What every tuning of hyperparameters θ shares: the form of their prior, and the optimiser."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import minimize

from limen_core.arrays import Array
from limen_core.fast.jit import compiled
from limen_core.progress import Progress, ignore

NOISE_COST = 0.08  # the tilt for each e-fold of noise: about 2 units of log likelihood for 1% noise


@compiled
def split_normal(
    theta: Array, modes: Array, sds_below: Array, sds_above: Array, tilts: Array
) -> tuple[float, Array]:
    """−log of a prior that is normal on each side of its mode, plus a tilt, and the gradient."""
    cost, gradient = 0.0, np.empty(len(theta))
    for k in range(len(theta)):
        offset = theta[k] - modes[k]
        pull = offset / (sds_below[k] if offset < 0 else sds_above[k]) ** 2
        cost += (pull / 2 + tilts[k]) * offset
        gradient[k] = pull + tilts[k]
    return cost, gradient


def descend(
    cost: Callable[[Array], tuple[float, Array]],
    start: Array,
    bounds: Array,
    strides: Array,
    results: float,
    stop: Any,
    progress: Progress = ignore,
) -> tuple[float, Array]:
    """The least `cost` near `start`, within `bounds` (θ, 2), and its θ, by L-BFGS-B.

    The first step is the gradient itself, so the cost is scaled by the number of `results`, and
    each parameter by its stride.
    """
    size, calls = results / 4, count(1)
    factors, latest = strides / size, np.empty(len(start))

    # The gradient is asked for just after the value. SciPy's own memo of it is slow.
    def value(steps: Array) -> float:
        progress(1 - 0.95 ** next(calls))
        found, latest[:] = cost(steps * strides)
        return found / size

    def gradient(_: Array) -> Array:
        return latest * factors

    box: Any = bounds / strides[:, None]
    found = minimize(value, start / strides, (), "L-BFGS-B", gradient, bounds=box, options=stop)
    theta = found.x * strides
    # After a line search that failed, `fun` is the value at the point that was rejected.
    return float(found.fun) * size if found.success else cost(theta)[0], theta
