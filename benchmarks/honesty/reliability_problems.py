"""The failure probabilities of the `otbenchmark` package, most from the RPRepo challenge.

    pip install --no-deps otbenchmark dill    # it asks for an older NumPy than it needs

Several of its values have only three digits, and a study's interval is tighter than that. So the
truth here is a closed form or else brute force.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import openturns as ot
from scipy import stats

from testbed.generated import Truth, wide_normal_points
from testbed.studies import random_inputs

_NUMBERS = "8 14 22 24 25 28 31 33 35 38 53 54 55 57 60 75 77 89 91 107 110 111"
CLASSES = {f"RP{number}": f"ReliabilityProblem{number}" for number in _NUMBERS.split()} | {
    "R − S": "RminusSReliability",
    "Four-branch": "FourBranchSerialSystemReliability",
    "Axial beam": "AxialStressedBeamReliability",
}
# OpenTURNS 1.28 no longer parses the package's own form of these.
_FORMULAS = {
    "RP77": "(x2 <= 5) ? x0 - x1 - x2 : x2 - x1",
    "RP110": "min((x0 <= 3.5) ? 0.85 - 0.1 * x0 : 4 - x0, (x1 <= 2) ? 2.3 - x1 : 0.5 - 0.1 * x1)",
}
_EXACT = {"RP54": stats.gamma(20).cdf(8.951), "RP107": stats.norm.cdf(-5)}


@dataclass(frozen=True)
class Reliability:
    """Failure is where `function` is below `threshold`."""

    name: str
    function: Callable
    threshold: float
    distribution: ot.Distribution

    def simulate(self, x):
        return np.asarray(self.function(x))[:, 0]

    @cached_property
    def domain(self):
        marginals = map(self.distribution.getMarginal, range(self.distribution.getDimension()))
        return random_inputs(*map(_law, marginals))

    @cached_property
    def truth(self):
        if self.name in _EXACT:
            return Truth(_EXACT[self.name])
        from_normal = self.domain.measure.from_normal
        return self.measure_where(lambda z: self.simulate(from_normal(z)) < self.threshold)

    def measure_where(self, fails, replicates=16):
        """By brute force. `fails` takes standard normal points."""
        dimension = self.domain.measure.dimension
        rules = (wide_normal_points(dimension, 17, seed) for seed in range(replicates))
        return Truth.of([weights @ fails(z) for z, weights in rules])


@cache
def load(name):
    ot.ComposedDistribution = ot.JointDistribution  # the name that the package knows it by
    ot.Log.Show(ot.Log.NONE)
    import otbenchmark

    problem = getattr(otbenchmark, CLASSES[name])()
    event = problem.getEvent()
    function, distribution = event.getFunction(), event.getAntecedent().getDistribution()
    if name in _FORMULAS:
        inputs = [f"x{j}" for j in range(distribution.getDimension())]
        function = ot.SymbolicFunction(inputs, [_FORMULAS[name]])
    return Reliability(name, function, event.getThreshold(), distribution)


def _law(marginal):
    kind = next(
        k
        for k in ("LogNormal", "Normal", "Gumbel", "Uniform", "Exponential")
        if k in repr(marginal)
    )
    mean, sd = marginal.getMean()[0], marginal.getStandardDeviation()[0]
    if kind == "Uniform":
        return {"kind": "uniform", "lower": mean - 3**0.5 * sd, "upper": mean + 3**0.5 * sd}
    return {"kind": kind.lower(), "mean": mean} | ({} if kind == "Exponential" else {"sd": sd})
