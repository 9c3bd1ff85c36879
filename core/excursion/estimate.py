"""The measure of the set, with an interval."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from core.designs import sobol
from core.ensembles.ensemble import Z95
from core.excursion.model import ExcursionModel

_REPLICATES, _POINTS = 8, 4096


@dataclass(frozen=True)
class Estimate:
    probability: float
    lower: float
    upper: float


def estimate_measure(model: ExcursionModel, rng: np.random.Generator) -> Estimate:
    """The bounds move the whole boundary by 1.96 σ, and add the error of the integration."""
    dimension = model.kriging.samples.dimension
    margins = np.array([model.margins(sobol(_POINTS, dimension, rng)) for _ in range(_REPLICATES)])
    means = ndtr(margins).mean(axis=1)
    slack = 2.4 * means.std(ddof=1) / np.sqrt(_REPLICATES) + 3 / margins.size
    lower, upper = (
        min(np.mean(margins > Z95), means.mean()),
        max(np.mean(margins > -Z95), means.mean()),
    )
    return Estimate(
        float(means.mean()), max(0.0, float(lower - slack)), min(1.0, float(upper + slack))
    )
