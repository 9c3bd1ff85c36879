"""The cost that hyperparameters minimise: the restricted likelihood, with weak priors.

With N results at n points and the level profiled out (`system` defines the symbols):

    −2 log L = (N − 1) log σ² + misfit / σ² + log |C| + log 1ᵀC⁻¹1 + (N − n) log η
    −2 ∂log L/∂θ = Σ_ab W_ab ∂C_ab/∂θ,   W = P − ααᵀ / σ²

σ² is profiled too, as misfit / (N − 1), unless some noise is declared.
"""

import math
from itertools import accumulate

import numpy as np
from scipy.linalg import blas

from core.arrays import Array
from core.compiled import compiled
from core.samples import Samples
from core.surrogates.kriging.hyperparameters import Hyperparameters
from core.surrogates.kriging.kernels import KERNELS
from core.surrogates.kriging.system import System, smallest_nugget
from core.warps import Bend, jacobian_weights

# A short length scale on few samples is the collapse to a flat predictor. A long one only says
# that an input matters little, so the log-normal prior is wider on that side.
_SPREAD_BELOW, _SPREAD_ABOVE = 1.0, 2.0
# Noise must earn its place: about two units of log likelihood for 1% of the variance.
_NOISE_COST = 0.08
_BEND_SD, _WARP_SD = 1.0, 1.3
# Each optional parameter pays this, as it would in the evidence, so that structures compare.
_PARAMETER_COST = 0.5

_LENGTH_SCALES = np.log(2e-3), np.log(1e3)
_LARGEST_NUGGET = 100.0
_NUGGET_STRIDE = 2.0


def usual_length_scale(dimension: int) -> float:
    """The prior's mode. Distances in the unit cube grow as √d."""
    return 0.35 * float(np.sqrt(dimension))


class Cost:
    """The negative log posterior of standardised samples, for one structure.

    θ holds the log length scales, log nugget, input bends, term weights, log σ² and the output's
    bend, in that order. Those that do not apply take no room.
    """

    def __init__(self, samples: Samples, start: Hyperparameters, warp: float | None = None) -> None:
        self._samples, self._start = samples, start
        self._terms = start.terms.at(samples.points)
        self._jacobian_weights = jacobian_weights(samples)
        floor = smallest_nugget(len(samples))
        usual = np.log(usual_length_scale(samples.dimension))
        noise, variance = np.log([max(start.nugget, floor)]), start.variance
        nuggets, flat = (np.log(floor), np.log(_LARGEST_NUGGET)), (0, np.inf, np.inf)
        # The values, their bounds, and their prior's mode, sd below it, sd above it, and tilt.
        groups: list[tuple[Array | list[float], tuple[float, float], tuple[float, ...]]] = [
            (np.log(start.length_scales), _LENGTH_SCALES, (usual, _SPREAD_BELOW, _SPREAD_ABOVE, 0)),
            (noise, nuggets, (*flat, _NOISE_COST)),
            (start.bends or [], (-7, 7), (0, _BEND_SD, _BEND_SD, 0)),
            (start.weights, (-6, 6), (0, 1, 1, 0)),
            ([] if variance is None else np.log([variance]), (-40, 25), (*flat, 0)),
            ([] if warp is None else [warp], (-14, 14), (0, _WARP_SD, _WARP_SD, 0)),
        ]
        self.bounds = np.array([bounds for values, bounds, _ in groups for _ in values])
        self.first: Array = np.concatenate([values for values, *_ in groups])
        self._prior = np.array([prior for values, _, prior in groups for _ in values], dtype=float)
        optional = len(start.bends or []) + len(start.weights) + (warp is not None)
        self._entry_cost = _PARAMETER_COST * optional
        ends = list(accumulate(len(values) for values, *_ in groups))
        self._groups = list(map(slice, [0, *ends], ends))
        # How far a step should go in each: the nugget has many decades to cross.
        self.strides = np.ones(len(self.first))
        self.strides[self._groups[1]] = _NUGGET_STRIDE

    def decode(self, theta: Array) -> tuple[Hyperparameters, float | None]:
        """The hyperparameters, and the strength of the output's bend."""
        scales, nugget, bends, weights, variance, warp = map(
            theta.tolist().__getitem__, self._groups
        )
        hyperparameters = Hyperparameters(
            self._start.kernel,
            list(map(math.exp, scales)),
            math.exp(nugget[0]),
            self._start.trend,
            self._start.additive,
            bends or None,
            weights or None,
            math.exp(variance[0]) if variance else None,
        )
        return hyperparameters, warp[0] if warp else None

    def __call__(self, theta: Array) -> tuple[float, Array]:
        value, gradient = self.likelihood(theta)
        return value + _add_prior(theta, self._prior, gradient) + self._entry_cost, gradient

    def likelihood(self, theta: Array) -> tuple[float, Array]:
        """−log L and its gradient, in O(n²d) after the factorisation."""
        prior, warp = self.decode(theta)
        samples, value = self._samples, 0.0
        if warp is not None:
            bend = Bend(warp)
            slopes = bend.slope(samples.values)
            samples = samples.mapped(bend.forward(samples.values), slopes)
            value -= float(self._jacobian_weights @ np.log(slopes))
        z = prior.scale(samples.points)
        correlation, contract = KERNELS[prior.kernel].differentiate(z)
        if self._terms.size:
            features = self._terms * np.sqrt(prior.term_variances)
            blas.dsyrk(1.0, features.T, 1.0, correlation.T, trans=1, lower=1, overwrite_c=1)
        system = System.solve(correlation, samples, prior)
        nugget = prior.nugget * prior.amplitude
        variance = prior.variance or system.misfit / system.freedom
        value += system.half_log_determinant + 0.5 * (
            system.freedom * math.log(variance)
            + system.misfit / variance
            + math.log(system.trend_precision)
            + samples.repeats * math.log(nugget)
        )

        # One triangle of W, with its diagonal halved, is half of the sum over all of it.
        half = blas.dsyr(-1 / variance, system.alpha, a=system.precision(), lower=1, overwrite_a=1)
        by_diagonal = half.T.ravel()[:: len(half) + 1]
        by_diagonal *= 0.5
        by_noise, by_scatter, by_declared = by_diagonal @ system.noise, 0.0, 0.0
        by_nugget, by_stretch = by_noise, -self._jacobian_weights
        if samples.repeats or prior.variance:
            scatters = 0.5 * samples.scatter / (nugget * variance)
            declared = by_diagonal * np.nan_to_num(samples.noise) / variance
            by_scatter, by_declared = 0.5 * samples.repeats - scatters.sum(), declared.sum()
            by_nugget = (by_diagonal * system.noise)[~samples.declared].sum() + by_scatter
            by_stretch = by_stretch + 2 * (scatters + declared)

        gradient, by_z = np.empty_like(theta), contract(half.T)
        scales, noise, bends, weights, process, output = self._groups
        gradient[scales], gradient[noise] = -np.vecdot(by_z, z.T), by_nugget
        gradient[process] = 0.5 * (system.freedom - system.misfit / variance) - by_declared
        if self._terms.size:
            by_amplitude = (by_noise - by_declared + by_scatter) / prior.amplitude
            by_terms = np.vecdot(features.T, blas.dtrmm(1.0, half, features, lower=1).T)
            gradient[weights] = (
                by_terms + by_amplitude * prior.term_variances
            ) @ prior.terms.loadings
        if prior.bends is not None:
            shifts = Bend(theta[bends]).shift(samples.points)
            gradient[bends] = np.vecdot(by_z, shifts.T) / prior.length_scales
        if warp is not None:
            shifts, stretches = bend.shift(self._samples.values), bend.stretch(self._samples.values)
            gradient[output] = system.alpha @ shifts / variance + by_stretch @ stretches
        return float(value), gradient


@compiled
def _add_prior(theta: Array, prior: Array, gradient: Array) -> float:
    """Returns the prior's cost, and adds its gradient."""
    total = 0.0
    for k, (mode, below, above, tilt) in enumerate(prior):
        offset = theta[k] - mode
        pull = offset / (below if offset < 0 else above) ** 2
        gradient[k] += pull + tilt
        total += (pull / 2 + tilt) * offset
    return total
