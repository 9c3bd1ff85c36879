"""Smooth reliability problems for comparison with FORM. Each fails where its margin is below 0."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from testbed.studies import below, random_inputs, run


def law(kind, mean, sd):
    return {"kind": kind, "mean": mean, "sd": sd}


@dataclass(frozen=True)
class LimitState:
    margin: Callable  # of one argument for each input
    laws: list[dict]
    runs: int
    correlation: list[list[float]] | None = None

    def study(self):
        domain = random_inputs(*self.laws)
        if self.correlation:
            measure = replace(domain.measure, correlation=np.array(self.correlation))
            domain = replace(domain, measure=measure)
        design = domain.design(5 * len(self.laws), 0)
        return run(lambda x: self.margin(*x.T), below(0), domain, design, self.runs)


LIMIT_STATES = {
    "parabola": LimitState(
        lambda a, b: 3.2 - 0.8 * a - 0.6 * b + 0.08 * (a - b) ** 2 + 0.02 * b**2,
        [law("normal", 0, 1)] * 2,
        20,
    ),
    "bar": LimitState(
        lambda strength, load, diameter: strength - 4 * load / (np.pi * diameter**2),
        [law("lognormal", 300, 30), law("gumbel", 40000, 6000), law("normal", 18, 0.5)],
        32,
    ),
    "correlated beam": LimitState(
        lambda stiffness, load, length, inertia: (
            0.16 - load * length**3 / (3 * stiffness * inertia)
        ),
        [
            law("lognormal", 7e10, 7e9),
            law("lognormal", 300, 45),
            {"kind": "uniform", "lower": 2.4, "upper": 2.7},
            law("normal", 2.9e-7, 1.5e-8),
        ],
        44,
        [[1, 0, 0, 0.3], [0, 1, -0.4, 0], [0, -0.4, 1, 0], [0.3, 0, 0, 1]],
    ),
}
