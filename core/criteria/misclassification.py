"""Criteria built on p, the probability that a point is on one side of the threshold."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, owens_t

from limen_core.arrays import Array
from limen_core.criteria.criterion import Criterion, Marginals
from limen_core.posterior.vorobev import vorobev_level


def u(at: Marginals) -> Array:
    """Φ(−U) with U = |m − T| / σ (Echard et al., 2011), times the share of σ² that is left."""
    return np.asarray(log_ndtr(-np.abs(at.gap) / at.sd) + 2 * np.log(at.sd_left / at.sd))


def sur_variance(nodes: Marginals, weights: Array) -> Callable[[Array], Array]:
    """J = ∫ E[p₊(1 − p₊)] dP of Bect et al. (2012), in Owen's T function."""
    return lambda ratio: 2 * owens_t(nodes.gap / nodes.sd, np.sqrt(ratio / (2 - ratio))) @ weights


def sur_vorobev(
    nodes: Marginals, weights: Array, level: float | None = None
) -> Callable[[Array], Array]:
    """J is the expected Vorob'ev deviation at the current level a (Chevalier, 2013).

    With t = (T − m) / σ, the new mean moves by σ r U, where r = √(1 − ρ) and U is standard normal.
    A point will be in the quantile set if U ≤ h = (t − Φ⁻¹(a) √ρ) / r, so it is misplaced with
    probability Φ(t) + Φ(h) − 2 Φ₂(t, h; r), which Owen's T function gives without the cancellation.
    """
    tiny = 1e-12  # keeps the quotients finite
    t = np.where(nodes.gap == 0, tiny, -nodes.gap / nodes.sd)
    quantile = ndtri(level or np.clip(vorobev_level(ndtr(t), weights), 0.05, 0.95))

    def deviation(ratio: Array) -> Array:
        ratio = ratio.clip(tiny, 1 - tiny)
        r, root = np.sqrt(1 - ratio), np.sqrt(ratio)
        h = (t - quantile * root) / r
        h[h == 0] = tiny
        tails = owens_t(t, (h - r * t) / (t * root)) + owens_t(h, (t - r * h) / (h * root))
        return np.asarray((2 * tails + (t * h < 0)) @ weights)

    return deviation


U = Criterion("u", u)
SUR_VARIANCE = Criterion("sur_variance", u, sur_variance)
SUR_VOROBEV = Criterion("sur_vorobev", u, sur_vorobev)
