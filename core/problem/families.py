"""The named laws, in the parameters that engineers quote, each as SciPy's.

A law is added by writing one function here. Its signature becomes its fields in the API, and its
docstring their description.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from scipy import stats

Positive = Annotated[float, "positive"]
Shape = Annotated[float, "shape"]  # positive, and within what SciPy's quantiles can take

Family = Callable[..., Any]
FAMILIES: dict[str, Family] = {}
# These span decades, so models see them on a log scale.
SKEWED = ("lognormal", "loguniform", "loglogistic", "inverse_gamma", "frechet", "pareto")


def _family(make: Family) -> Family:
    return FAMILIES.setdefault(make.__name__, make)


@_family
def normal(mean: float, sd: Positive) -> Any:
    return stats.norm(mean, sd)


@_family
def lognormal(mean: Positive, sd: Positive) -> Any:
    """`mean` and `sd` are the input's own, not its logarithm's."""
    spread = np.sqrt(np.log1p(np.square(sd / mean)))
    return stats.lognorm(spread, scale=mean * np.exp(-(spread**2) / 2))


@_family
def gumbel(mean: float, sd: Positive) -> Any:
    """Of maxima."""
    scale = sd * np.sqrt(6) / np.pi
    return stats.gumbel_r(mean - np.euler_gamma * scale, scale)


@_family
def gumbel_min(mean: float, sd: Positive) -> Any:
    """Of minima."""
    scale = sd * np.sqrt(6) / np.pi
    return stats.gumbel_l(mean + np.euler_gamma * scale, scale)


@_family
def weibull(shape: Positive, scale: Positive, location: float = 0.0) -> Any:
    return stats.weibull_min(shape, location, scale)


@_family
def frechet(shape: Shape, scale: Positive) -> Any:
    return stats.invweibull(shape, scale=scale)


@_family
def gev(shape: float, location: float, scale: Positive) -> Any:
    """The generalised extreme value law. A positive `shape` gives a heavy upper tail."""
    return stats.genextreme(-shape, location, scale)


@_family
def exponential(mean: float, location: float = 0.0) -> Any:
    """`mean` is the input's own, so the rate is 1 / (mean − location)."""
    return stats.expon(location, mean - location)


@_family
def gamma(shape: Shape, scale: Positive, location: float = 0.0) -> Any:
    return stats.gamma(shape, location, scale)


@_family
def inverse_gamma(shape: Shape, scale: Positive) -> Any:
    return stats.invgamma(shape, scale=scale)


@_family
def chi_square(degrees_of_freedom: Shape) -> Any:
    return stats.chi2(degrees_of_freedom)


@_family
def rayleigh(scale: Positive, location: float = 0.0) -> Any:
    return stats.rayleigh(location, scale)


@_family
def half_normal(scale: Positive) -> Any:
    """The size of a normal deviation whose sd is `scale`."""
    return stats.halfnorm(scale=scale)


@_family
def logistic(mean: float, sd: Positive) -> Any:
    return stats.logistic(mean, sd * np.sqrt(3) / np.pi)


@_family
def loglogistic(shape: Shape, scale: Positive) -> Any:
    return stats.fisk(shape, scale=scale)


@_family
def laplace(mean: float, sd: Positive) -> Any:
    return stats.laplace(mean, sd / np.sqrt(2))


@_family
def student_t(degrees_of_freedom: Shape, location: float, scale: Positive) -> Any:
    return stats.t(degrees_of_freedom, location, scale)


@_family
def pareto(shape: Shape, scale: Positive) -> Any:
    """`scale` is the least value."""
    return stats.pareto(shape, scale=scale)


@_family
def uniform(lower: float, upper: float) -> Any:
    return stats.uniform(lower, upper - lower)


@_family
def loguniform(lower: Positive, upper: Positive) -> Any:
    return stats.loguniform(lower, upper)


@_family
def truncated_normal(mean: float, sd: Positive, lower: float, upper: float) -> Any:
    """`mean` and `sd` are those before truncation."""
    return stats.truncnorm((lower - mean) / sd, (upper - mean) / sd, mean, sd)


@_family
def beta(alpha: Shape, beta: Shape, lower: float, upper: float) -> Any:
    return stats.beta(alpha, beta, lower, upper - lower)


@_family
def triangular(lower: float, mode: float, upper: float) -> Any:
    return stats.triang((mode - lower) / (upper - lower), lower, upper - lower)


@_family
def empirical(values: list[float]) -> Any:
    """Measured values. It follows their quantiles, and goes on past the extremes."""
    return _Measured(np.sort(values))


class _Measured:
    """The broken line through the values' normal probability plot.

    A law that ended at the largest of n values would give probability 0 to an event that has about
    1/n. So each end goes on with the slope of its outer tenth, and positive values stay positive.
    """

    def __init__(self, values: Any) -> None:
        self._values, count = values, len(values)
        self._scores = stats.norm.ppf((np.arange(count) + 0.5) / count)

    def support(self) -> tuple[float, float]:
        return 0.0 if self._values[0] >= 0 else -np.inf, np.inf

    def ppf(self, tails: Any) -> Any:
        return self._at(stats.norm.ppf(tails))

    def isf(self, tails: Any) -> Any:
        return self._at(stats.norm.isf(tails))

    def _at(self, z: Any) -> Any:
        values, scores = self._values, self._scores
        below, above = (z - scores[0]).clip(max=0), (z - scores[-1]).clip(min=0)
        x = np.interp(z, scores, values) + above * self._slope(values[::-1])
        if values[0] > 0:
            return x * np.exp(below * self._slope(np.log(values)))
        return (x + below * self._slope(values)).clip(min=self.support()[0])

    def _slope(self, inwards: Any) -> float:
        """Past any values that tie with the outermost."""
        inner = max(len(inwards) // 10, 4, int(np.argmax(inwards != inwards[0])))
        return float(abs(inwards[inner] - inwards[0]) / (self._scores[inner] - self._scores[0]))
