"""The cost that hyperparameters minimise: the restricted likelihood, with weak priors.

The parameters θ are the log length scales, then log η. With N results at n points, and the trend
and variance profiled out (`system` defines the symbols):

    −2 log L = (N − 1) log σ² + log |C| + log 1ᵀC⁻¹1 + (N − n) log η,   σ² = misfit / (N − 1)
    −2 ∂log L/∂θ = Σ_ab W_ab ∂C_ab/∂θ,   W = P − ααᵀ / σ²
"""

import numpy as np
from scipy.linalg import blas

from core.arrays import Array
from core.samples import Samples
from core.surrogates.kriging.kernels import Kernel
from core.surrogates.kriging.system import System

# A short length scale on few samples is the collapse to a flat predictor. A long one only says
# that an input matters little, so the log-normal prior is wider on that side.
_SPREAD_BELOW, _SPREAD_ABOVE = 1.0, 2.0
# Noise must earn its place: about two units of log likelihood for 1% of the variance.
_NOISE_COST = 0.08


def usual_length_scale(dimension: int) -> float:
    """The prior's mode. Distances in the unit cube grow as √d."""
    return 0.35 * float(np.sqrt(dimension))


def negative_log_likelihood(theta: Array, kernel: Kernel, samples: Samples) -> tuple[float, Array]:
    """The value and its gradient, in O(n²d) after the factorisation."""
    nugget = np.exp(theta[-1])
    correlation, contract = kernel.differentiate((samples.points - 0.5) * np.exp(-theta[:-1]))
    system = System.solve(correlation, samples, nugget)
    variance, repeats = system.misfit / system.freedom, system.freedom + 1 - len(samples)
    value = np.log(system.factor.diagonal()).sum() + 0.5 * (
        system.freedom * np.log(variance) + np.log(system.trend_precision) + repeats * theta[-1]
    )
    weights = blas.dsyr(-1 / variance, system.alpha, a=system.precision(), lower=1, overwrite_a=1).T
    gradient = np.empty_like(theta)
    gradient[-1] = 0.5 * (
        nugget * (weights.diagonal() / samples.counts).sum()
        + repeats
        - samples.scatter.sum() / (nugget * variance)
    )
    # R's diagonal is constant, and one triangle is half of the sum over the rest.
    np.fill_diagonal(weights, 0)
    gradient[:-1] = contract(weights)
    return float(value), gradient


def negative_log_posterior(theta: Array, kernel: Kernel, samples: Samples) -> tuple[float, Array]:
    value, gradient = negative_log_likelihood(theta, kernel, samples)
    offsets = theta[:-1] - np.log(usual_length_scale(samples.dimension))
    pulls = offsets / np.where(offsets < 0, _SPREAD_BELOW**2, _SPREAD_ABOVE**2)
    gradient[:-1] += pulls
    gradient[-1] += _NOISE_COST
    return value + 0.5 * pulls @ offsets + _NOISE_COST * theta[-1], gradient
