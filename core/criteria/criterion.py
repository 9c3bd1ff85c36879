"""What a criterion is, and what it is aimed at.

m, σ  the posterior's mean and standard deviation now       T  the target's level
σ₊    what will be left of σ once the pending runs report
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from limen_core.arrays import Array
from limen_core.gp.kriging import Kriging
from limen_core.integration.integrand import Integrand, everywhere


@dataclass(frozen=True)
class Target:
    """A level T of one Gaussian process: a contour to resolve, or a best value to improve on.

    A goal names its targets, and the search works on the one that is least settled.
    """

    kriging: Kriging
    level: float  # T, on the Kriging's own (warped) scale. Criteria of variance ignore it.
    sign: int = 1  # −1 if an improvement is a higher value
    sd_factor: float = 1.0  # on σ, which acts as if m were that much nearer to T
    relevance: Integrand = everywhere  # the chance that this target matters, at points (m, d)
    weight: float = 1.0  # the Kriging's, in its mixture

    def gap(self, mean: Array) -> Array:
        """sign · (m − T) / sd_factor"""
        return self.sign * (mean - self.level) / self.sd_factor


class Marginals(NamedTuple):
    """The posterior at m points, each on its own."""

    gap: Array  # m − T, as `Target.gap` gives it, (m,)
    sd: Array  # σ, (m,)
    sd_left: Array  # σ₊, (m,)
    span: float  # the range of the results, in the same unit


# The logarithm of the value of a run at each point, (m,). Larger is better.
PointwiseRule = Callable[[Marginals], Array]
# Given the marginals at N integration nodes and their weights (N,), returns the uncertainty J as a
# function of ρ = σ₊² / σ² at the nodes. ρ is (c, N) for c candidates, and J is (c,).
IntegralRule = Callable[[Marginals, Array], Callable[[Array], Array]]


@dataclass(frozen=True)
class Criterion:
    """A rule for the value of one more run.

    Pending runs, noise, crashes, several outputs and batches are the search's business, so a rule
    is its formula alone.
    """

    name: str
    # Candidates and integration nodes are drawn in proportion to this value.
    pointwise: PointwiseRule
    # Stepwise uncertainty reduction: the run that leaves the least of this. If there is none,
    # `pointwise` itself is maximised.
    integral: IntegralRule | None = None
    # Where the value is not negligible: near T, past T, or anywhere.
    seeks: Literal["contour", "improvement", "variance"] = "contour"
    # A candidate's value is scaled by exp(−focus · t²), with t its own |m − T| / σ.
    focus: float = 0.0
