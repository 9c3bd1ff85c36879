"""The search for Kriging's kernel, length scales and noise."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from core.arrays import Array
from core.progress import Progress, ignore, stage
from core.samples import Samples
from core.surrogates.kriging.kernels import KERNELS
from core.surrogates.kriging.likelihood import negative_log_posterior, usual_length_scale
from core.surrogates.kriging.posterior import Hyperparameters, Kriging
from core.surrogates.kriging.system import smallest_nugget

_LENGTH_SCALE_BOUNDS = np.log(2e-3), np.log(1e3)
_LARGEST_NUGGET = 100.0
_FIRST_NUGGET = 1e-3  # large enough that the likelihood can tell which way the noise lies
_EVALUATIONS = 100
_COMPARISON_SAMPLES = 300  # kernels are compared on this many, and the best is polished
_POLISH_SAMPLES = 2000


def fit_kriging(samples: Samples, progress: Progress = ignore) -> Kriging:
    few = samples.thinned(max(_COMPARISON_SAMPLES, 15 * samples.dimension))
    best = rank(few, cold_starts(samples.dimension), stage(progress, 0, 2))[0]
    if len(few) < len(samples):
        best = tune(samples.thinned(_POLISH_SAMPLES), best, stage(progress, 1, 2))[1]
    return Kriging.condition(samples, best)


def cold_starts(dimension: int) -> list[Hyperparameters]:
    length_scales = [usual_length_scale(dimension)] * dimension
    return [Hyperparameters(kernel, length_scales, _FIRST_NUGGET) for kernel in KERNELS]


def rank(
    samples: Samples, starts: Sequence[Hyperparameters], progress: Progress = ignore
) -> list[Hyperparameters]:
    """Each kernel's best hyperparameters from `starts`, the most probable kernel first."""
    tuned = [
        tune(samples, start, stage(progress, index, len(starts)))
        for index, start in enumerate(starts)
    ]
    best: dict[str, Hyperparameters] = {}
    for _, hyperparameters in sorted(tuned, key=lambda result: result[0]):
        best.setdefault(hyperparameters.kernel, hyperparameters)
    return list(best.values())


def tune(
    samples: Samples, start: Hyperparameters, progress: Progress = ignore
) -> tuple[float, Hyperparameters]:
    """The local optimum from `start`, and its cost. A previous fit is a warm start."""
    samples, floor = samples.standardised(), smallest_nugget(len(samples))
    if not (samples.values.any() or samples.scatter.any()):
        return 0.0, Hyperparameters(start.kernel, start.length_scales, floor)
    evaluations = 0
    # L-BFGS-B's first step is the gradient itself, so the cost is scaled to keep it near 1.
    size = samples.counts.sum() / 4

    def cost(theta: Array) -> tuple[float, Array]:
        nonlocal evaluations
        evaluations += 1
        progress(evaluations / (evaluations + 20))
        value, gradient = negative_log_posterior(theta, KERNELS[start.kernel], samples)
        return value / size, gradient / size

    result = minimize(
        cost,
        np.log([*start.length_scales, max(start.nugget, floor)]),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LENGTH_SCALE_BOUNDS] * samples.dimension
        + [(np.log(floor), np.log(_LARGEST_NUGGET))],
        options={"maxfun": _EVALUATIONS, "maxls": 6, "ftol": 1e-5, "gtol": 0.03 / size},
    )
    *length_scales, nugget = np.exp(result.x).tolist()
    return float(result.fun) * size, Hyperparameters(start.kernel, length_scales, nugget)
