"""The cheapest design whose margin is positive, from a few starts.

Each value is an integral over the uncertain inputs, so there are too few of them to be had for
`core.climb`. Sequential quadratic programming takes tens. Source: Kraft (1988).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize

from limen_core.arrays import Array, Mask
from limen_core.problem.domain import Domain

_STEP = 3e-4  # of a difference quotient, as a share of the range: well above a model's rounding
_ITERATIONS = 16
_TOLERANCE = 3e-4  # of the cost
_SLACK = 5e-3  # of a margin, which the solver may leave unmet
_HOPS = 4  # rounds of trying other whole numbers and categories


@dataclass(frozen=True)
class Descent:
    """`cost` and `margin` take designs (m, inputs), and vary over them by about 1."""

    cost: Callable[[Array], Array]
    margin: Callable[[Array], Array]
    domain: Domain
    reserve: float = 0.0  # the margin that is wanted

    def best_of(self, designs: Array) -> Array:
        """The cheapest that has a margin or, if none has, the nearest to it, (inputs,)."""
        shortfalls = np.maximum(self.reserve - self.margin(designs) - _SLACK, 0)
        return np.asarray(designs[np.lexsort([self.cost(designs), shortfalls])[0]])

    def solved(self, starts: Array, rng: Generator) -> Array:
        best = self.best_of(np.array([self._slid(start) for start in starts]))
        discrete = self._discrete
        for _ in range(_HOPS * discrete.any()):
            # One discrete input changes at a time, by a little or a lot.
            shifts = np.eye(len(best))[rng.choice(np.flatnonzero(discrete), 8 * discrete.sum())]
            shifts *= rng.standard_cauchy((len(shifts), 1)) / 8
            hops = self.domain.moved(np.tile(best, (len(shifts), 1)), shifts)
            hops = np.unique(hops[(hops != best)[:, discrete].any(axis=1)], axis=0)
            found = self.best_of(np.array([best, *map(self._slid, hops)]))
            if (found == best).all():
                break
            best = found
        return best

    @property
    def _discrete(self) -> Mask:
        return np.array([item.whole for item in self.domain.measure.space.inputs])

    def _slid(self, start: Array) -> Array:
        """The local optimum in the continuous inputs."""
        axes = np.eye(len(start))[~self._discrete]
        if not len(axes):
            return start
        origin = self.domain.measure.space.to_box(start[None])[0] @ axes.T

        def designs(box: Array) -> Array:
            return self.domain.moved(np.tile(start, (len(box), 1)), (box - origin) @ axes)

        @lru_cache
        def values(*box: float) -> Array:
            x = designs(np.array([box]))
            return np.concatenate([self.cost(x), self.margin(x)])

        @lru_cache
        def slopes(*box: float) -> Array:
            steps = np.where(np.array(box) < 0.5, _STEP, -_STEP)
            x = designs(box + np.diag(steps))
            return np.asarray(([self.cost(x), self.margin(x)] - values(*box)[:, None]) / steps)

        def cost(box: Array) -> float:
            return float(values(*box)[0])

        def cost_slopes(box: Array) -> Array:
            return np.array(slopes(*box)[0])

        # The solver has one tolerance, and a quantile of few outcomes is too rough to meet it.
        scale = _TOLERANCE / _SLACK
        reliable: Any = {
            "type": "ineq",
            "fun": lambda box: scale * (values(*box)[1:] - self.reserve),
            "jac": lambda box: scale * slopes(*box)[1:],
        }
        options: Any = {"maxiter": _ITERATIONS, "ftol": _TOLERANCE}
        found = minimize(
            cost,
            origin.clip(0, 1),
            jac=cost_slopes,
            method="SLSQP",
            bounds=[(0.0, 1.0)] * len(axes),
            constraints=reliable,
            options=options,
        )
        return self.best_of(np.vstack([start, designs(np.nan_to_num(found.x)[None])]))
