"""The restricted likelihood of Kriging's hyperparameters, and its gradient.

`system` defines the symbols. With N results at n points, and the level β integrated out:

    −2 log L = (N − 1) log σ² + misfit / σ² + log |C| + log 1ᵀC⁻¹1 + (N − n) log η

    misfit = yᵀP y + Σ_k scatter_k / η

σ² is profiled as misfit / (N − 1), unless some noise is declared.
Source: Rasmussen and Williams (2006), sections 2.7.1 and 5.4.1.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from limen_core.arrays import Array
from limen_core.gp.changes import basis
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kernels import KERNELS
from limen_core.gp.system import System
from limen_core.gp.warps import ShiftedLog
from limen_core.problem.samples import Samples


class Gradient(NamedTuple):
    """Of −log L, by the logarithm of each scale and variance, and by each warp's strength."""

    length_scales: Array  # (d,)
    nugget: float
    input_warps: Array  # (d,), or empty
    trend_variances: Array  # (terms,)
    variance: float
    output_warp: float
    changes: Array  # by each one's `parameters` in turn


def negative_log_likelihood(
    samples: Samples, prior: Hyperparameters, output_warp: float | None = None
) -> tuple[float, Gradient]:
    """In O(n²d) after one factorisation. `output_warp` is the strength of a `ShiftedLog`."""
    given, value = samples, 0.0
    if output_warp is not None:
        warped = ShiftedLog(output_warp).at(given.values)
        samples = given.mapped(warped.value, warped.slope)
        value -= float(given.jacobian_weights @ np.log(warped.slope))
    scaled = prior.scaled(samples.points)
    correlation, by_points = KERNELS[prior.kernel].differentiate(scaled)
    if prior.trend.degree:
        features = prior.features(samples.points)
        blas.dsyrk(1.0, features.T, 1.0, correlation.T, trans=1, lower=1, overwrite_c=1)
    system = System.solve(correlation, samples, prior)
    eta = prior.nugget * prior.amplitude
    variance = prior.variance or system.misfit / system.freedom
    value += math.fsum(np.log(system.factor.diagonal()).tolist())  # ½ log |C|
    value += 0.5 * (
        system.freedom * math.log(variance)
        + system.misfit / variance
        + math.log(system.level_precision)
        + samples.repeats * math.log(eta)
    )

    # For a change dC:  d(log |C| + log 1ᵀC⁻¹1) = tr(P dC),  and  d(yᵀP y) = −αᵀ dC α.  So
    #     d(−log L) = ½ Σ_ab W_ab dC_ab,   W = P − ααᵀ / σ².
    # A profiled σ² adds nothing, since L is stationary in it. W is symmetric, so the half sum is
    # a sum over one triangle whose diagonal is halved.
    half = blas.dsyr(-1 / variance, system.alpha, a=system.precision(), lower=1, overwrite_a=1)
    half_diagonal = half.T.ravel()[:: len(half) + 1]
    half_diagonal *= 0.5

    # The kernel depends on ℓ and the input warps through u = (w − ½) / ℓ alone, and
    # ∂u/∂log ℓ = −u,  ∂u/∂c = (∂w/∂c) / ℓ.
    by_scaled = by_points(half.T)
    by_input_warps = np.empty(0)
    if prior.input_warps is not None:
        shifts = prior.warp_of_inputs.at(prior.inputs(samples.points).T).shift
        by_input_warps = np.vecdot(by_scaled, shifts) / prior.length_scales

    # C's diagonal holds η / count where noise is undeclared, and elsewhere the declared noise over
    # σ², plus a floor that scales with the amplitude. η is also in the repeats' two terms.
    by_nugget = by_amplitude = float(half_diagonal @ system.noise)
    by_noise: Array | float = 0.0  # by the logarithm of each sample's scatter and declared noise
    if samples.repeats or prior.variance:
        by_scatter = 0.5 * samples.scatter / (eta * variance)
        by_declared = half_diagonal * np.nan_to_num(samples.noise) / variance
        by_repeats = 0.5 * samples.repeats - by_scatter.sum()
        by_nugget = (half_diagonal * system.noise)[~samples.declared].sum() + by_repeats
        by_nugget += eta * half_diagonal[samples.bounded].sum()
        by_amplitude += by_repeats - by_declared.sum()
        by_noise = by_scatter + by_declared
    by_variance = 0.0
    if prior.variance:
        by_variance = 0.5 * (system.freedom - system.misfit / variance) - by_declared.sum()

    # ∂C/∂log s_f = s_f φ_f φ_fᵀ, and s_f adds to the amplitude.
    by_trend = np.empty(0)
    if prior.trend.degree:
        by_trend = np.vecdot(features.T, blas.dtrmm(1.0, half, features, lower=1).T)
        by_trend += by_amplitude / prior.amplitude * prior.trend_variances

    # The output's warp moves y, and ∂(yᵀP y)/∂y = 2α. Its slope is in the Jacobian, and its square
    # scales the scatter and the declared noise.
    by_output_warp = 0.0
    if output_warp is not None:
        by_log_slopes = 2 * by_noise - given.jacobian_weights
        by_output_warp = float(system.alpha @ warped.shift) / variance
        by_output_warp += float(by_log_slopes @ warped.stretch)

    by_changes = np.empty(0)
    if prior.changes:  # which are the last inputs, and are never warped
        terms, by_inputs = basis(samples.points), by_scaled / prior.length_scales[:, None]
        pairs = zip(prior.changes, by_inputs[-len(prior.changes) :], strict=True)
        by_changes = np.concatenate(
            [change.gradient(terms, by_value) for change, by_value in pairs]
        )

    by_scales = -np.vecdot(by_scaled, scaled.T)
    return float(value), Gradient(
        by_scales,
        by_nugget,
        by_input_warps,
        by_trend,
        by_variance,
        by_output_warp,
        by_changes,
    )
