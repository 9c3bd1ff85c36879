"""The cost that hyperparameters minimise: the restricted likelihood, with weak priors.

With N results at n points and the level profiled out (`system` defines the symbols):

    −2 log L = (N − 1) log σ² + misfit / σ² + log |C| + log 1ᵀC⁻¹1 + (N − n) log η
    −2 ∂log L/∂θ = Σ_ab W_ab ∂C_ab/∂θ,   W = P − ααᵀ / σ²

σ² is profiled too, as misfit / (N − 1), unless some noise is declared.
"""

import numpy as np
from scipy.linalg import blas

from core.arrays import Array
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
        groups: list[tuple[Array | list[float], tuple[float, float]]] = [
            (np.log(start.length_scales), _LENGTH_SCALES),
            (np.log([max(start.nugget, floor)]), (np.log(floor), np.log(_LARGEST_NUGGET))),
            (start.bends or [], (-7, 7)),
            (start.weights, (-6, 6)),
            ([] if start.variance is None else np.log([start.variance]), (-40, 25)),
            ([] if warp is None else [warp], (-14, 14)),
        ]
        self.bounds = [bounds for values, bounds in groups for _ in values]
        self.first: Array = np.concatenate([values for values, _ in groups])
        ends = np.cumsum([len(values) for values, _ in groups])
        self._groups = list(map(slice, [0, *ends], ends))

    def decode(self, theta: Array) -> tuple[Hyperparameters, float | None]:
        """The hyperparameters, and the strength of the output's bend."""
        scales, nugget, bends, weights, variance, warp = (theta[part] for part in self._groups)
        hyperparameters = Hyperparameters(
            self._start.kernel,
            np.exp(scales).tolist(),
            float(np.exp(nugget[0])),
            self._start.trend,
            self._start.additive,
            bends.tolist() or None,
            weights.tolist() or None,
            float(np.exp(variance[0])) if len(variance) else None,
        )
        return hyperparameters, float(warp[0]) if len(warp) else None

    def __call__(self, theta: Array) -> tuple[float, Array]:
        value, gradient = self.likelihood(theta)
        scales, nugget, bends, weights, _, warp = self._groups
        offsets = theta.copy()
        offsets[scales] -= np.log(usual_length_scale(self._samples.dimension))
        precisions = np.zeros(len(theta))
        precisions[scales] = np.where(offsets[scales] < 0, _SPREAD_BELOW**-2, _SPREAD_ABOVE**-2)
        precisions[bends], precisions[weights], precisions[warp] = _BEND_SD**-2, 1, _WARP_SD**-2
        gradient += precisions * offsets
        gradient[nugget] += _NOISE_COST
        value += 0.5 * precisions @ offsets**2 + _NOISE_COST * theta[nugget][0]
        optional = sum(part.stop - part.start for part in (bends, weights, warp))
        return value + _PARAMETER_COST * optional, gradient

    def likelihood(self, theta: Array) -> tuple[float, Array]:
        """−log L and its gradient, in O(n²d) after the factorisation."""
        prior, warp = self.decode(theta)
        samples, value = self._samples, 0.0
        if warp is not None:
            bend = Bend(warp)
            slopes = bend.slope(samples.values)
            samples = samples.mapped(bend.forward(samples.values), slopes)
            value -= float(self._jacobian_weights @ np.log(slopes))
        z, features = prior.scale(samples.points), self._terms * np.sqrt(prior.term_variances)
        correlation, contract = KERNELS[prior.kernel].differentiate(z)
        if prior.terms.degree:
            correlation += features @ features.T
        system = System.solve(correlation, samples, prior)
        nugget = prior.nugget * prior.amplitude
        variance = prior.variance or system.misfit / system.freedom
        value += np.log(system.factor.diagonal()).sum() + 0.5 * (
            system.freedom * np.log(variance)
            + system.misfit / variance
            + np.log(system.trend_precision)
            + samples.repeats * np.log(nugget)
        )

        # One triangle of W, with its diagonal halved, is half of the sum over all of it.
        half = blas.dsyr(
            -1 / variance, system.alpha, a=system.precision(), lower=1, overwrite_a=1
        ).T
        by_diagonal = 0.5 * half.diagonal()
        np.fill_diagonal(half, by_diagonal)
        by_noise = by_diagonal * system.noise
        by_scatter = 0.5 * samples.scatter / (nugget * variance)
        by_declared = by_diagonal * np.where(samples.declared, samples.noise, 0) / variance
        by_repeats = 0.5 * samples.repeats - by_scatter.sum()

        gradient = np.empty_like(theta)
        scales, noise, bends, weights, process, output = self._groups
        gradient[noise] = by_noise[~samples.declared].sum() + by_repeats
        if prior.terms.degree:
            by_amplitude = (by_noise.sum() - by_declared.sum() + by_repeats) / prior.amplitude
            by_terms = np.einsum("ij,ij->j", features, half @ features)
            by_terms += by_amplitude * prior.term_variances
            gradient[weights] = by_terms @ prior.terms.loadings
        np.fill_diagonal(half, 0)
        by_z = contract(half)
        gradient[scales] = -np.einsum("ij,ij->j", by_z, z)
        if prior.bends is not None:
            bent = z * prior.length_scales + 0.5
            moves, _ = Bend(theta[bends]).sensitivities(samples.points, bent)
            gradient[bends] = np.einsum("ij,ij->j", by_z, moves) / prior.length_scales
        gradient[process] = 0.5 * (system.freedom - system.misfit / variance) - by_declared.sum()
        if warp is not None:
            moves, stretches = bend.sensitivities(self._samples.values, samples.values)
            by_stretch = 2 * (by_scatter + by_declared) - self._jacobian_weights
            gradient[output] = system.alpha @ moves / variance + by_stretch @ stretches
        return float(value), gradient
