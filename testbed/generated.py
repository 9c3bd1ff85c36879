"""Seeded threshold problems in 2 to 10 inputs, with their truth by brute force."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc, sem

from testbed import responses

FAMILIES = {
    "smooth": responses.smooth,
    "modes": responses.modes,
    "islands": responses.islands,
    "jumps": responses.jumps,
    "regimes": responses.regimes,
    "resonance": responses.resonance,
    "decades": responses.decades,
    "rough": responses.rough,
    "noise": responses.smooth,
    "crashes": responses.smooth,
    "ripples": responses.ripples,
    "hinges": responses.hinges,
}
# No choice in Limen may rest on these families, or on seeds from this one up.
SET_ASIDE, FIRST_REPORTED_SEED = ("ripples", "hinges"), 1000

_DIMENSIONS = 2, 3, 2, 4, 2, 3, 6, 2, 3, 4, 2, 5, 3, 2, 8, 3, 2, 4, 3, 10
_SDS = 3.5  # of a normal input, to one unit of u


@dataclass(frozen=True)
class Truth:
    """A measure that is exact, or known by brute force to within a standard error."""

    value: float
    error: float = 0.0

    @classmethod
    def of(cls, replicates):
        return cls(float(np.mean(replicates)), float(sem(replicates)))

    def is_within(self, lower, upper):
        """An interval can be tighter than brute force, which is given one standard error."""
        return bool(lower - self.error <= self.value <= upper + self.error)


@dataclass(frozen=True)
class Problem:
    """Where is the response on `side` of the threshold? Methods take x (m, dimension).

    The inputs are standard normal if `normal`, and otherwise uniform on the unit cube.
    """

    family: str
    seed: int
    dimension: int
    normal: bool
    side: str
    response: Callable  # of u
    rarity: float  # about the measure of the side below the threshold
    crash_margin: Callable | None  # of u, and positive where the simulator crashes

    @classmethod
    def generate(cls, family, seed):
        number = list(FAMILIES).index(family)
        rng, dimension = np.random.default_rng([number, seed]), _DIMENSIONS[seed % len(_DIMENSIONS)]
        normal = (seed + number) % 3 == 0
        rarity = np.exp(rng.uniform(*np.log((1e-4, 0.02) if normal else (0.04, 0.5))))
        side = "below" if normal or rng.random() < 0.5 else "above"
        response = FAMILIES[family](rng, dimension)
        edge, place = responses.slope(rng, dimension), rng.uniform(0.5, 0.9)
        margin = (lambda u: edge(u) - place) if family == "crashes" else None
        return cls(family, seed, dimension, normal, side, response, rarity, margin)

    def exact(self, x):
        """With no noise and no crash."""
        return self.response(self._u(x))

    def crashes(self, x):
        return self.crash_margin(self._u(x)) > 0 if self.crash_margin else np.zeros(len(x), bool)

    def simulator(self):
        """A function of x that gives NaN for a crash. Its noise is the same in every study."""
        rng = np.random.default_rng(self.seed)
        sd = rng.uniform(0.01, 0.08) * (self.family == "noise")
        return lambda x: np.where(self.crashes(x), np.nan, rng.normal(self.exact(x), sd))

    def inside(self, x):
        return (self.exact(x) <= self.threshold) == (self.side == "below")

    @cached_property
    def threshold(self):
        x, weights = self.points(15, 0)
        values = self.exact(x)
        order = np.argsort(values)
        return float(values[order][np.searchsorted(np.cumsum(weights[order]), self.rarity)])

    @cached_property
    def truth(self):
        """The set's measure, on half a million points."""
        parts = (self.points(15, seed) for seed in range(1, 17))
        return Truth.of([weights @ self.inside(x) for x, weights in parts])

    @property
    def probability(self):
        return self.truth.value

    def points(self, power, seed):
        """2^power Sobol points, and their weights."""
        if self.normal:
            return wide_normal_points(self.dimension, power, seed)
        return qmc.Sobol(self.dimension, rng=seed).random_base2(power), np.full(
            2**power, 0.5**power
        )

    def _u(self, x):
        return x / _SDS if self.normal else 2 * x - 1


def wide_normal_points(dimension, power, seed):
    """2^power Sobol points that reach the tails, with their weights for the standard normal law."""
    spread = np.sqrt(1 + 5 / dimension)
    z = spread * ndtri(qmc.Sobol(dimension, rng=seed).random_base2(power) + 2.0**-31)
    ratios = spread**dimension * np.exp((z**2).sum(axis=1) * (spread**-2 - 1) / 2)
    return z, ratios / len(z)
