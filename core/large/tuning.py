"""Tunes a kernel on small neighbourhoods, which show the detail that a thinned table has lost.

Their likelihoods are multiplied, each with its own level and σ²: a composite likelihood.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from limen_core.arrays import Array
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.likelihood import Gradient, negative_log_likelihood
from limen_core.gp.structures import Structure
from limen_core.gp.tuning import Candidate, Objective
from limen_core.problem.samples import Samples
from limen_core.progress import Progress

_NEIGHBOURHOODS, _NEIGHBOURS = 12, 128
_KERNELS = "matern52", "matern32", "squared_exponential"


def tune_locally(samples: Samples, outline: Hyperparameters, progress: Progress) -> Hyperparameters:
    """With the `outline`'s warps. Its length scales say who the neighbours are at first."""
    prior = Hyperparameters(
        _KERNELS[0],
        outline.length_scales,
        1.0,
        input_warps=outline.input_warps,
        ridge=outline.ridge,
    )
    for kernels in (_KERNELS[:1], _KERNELS):
        parts, width = _neighbourhoods(samples, prior.scaled(samples.points))
        if not parts:
            break
        starts = (Candidate.start(Structure(kernel), parts[0].dimension) for kernel in kernels)
        tuned = [_Pooled(parts, start.hyperparameters).best(progress) for start in starts]
        _, best = min(tuned, key=lambda pair: pair[0])
        scales = prior.length_scales * width * best.length_scales
        prior = replace(prior, kernel=best.kernel, length_scales=scales, nugget=best.nugget)
    return prior


def _neighbourhoods(samples: Samples, scaled: Array) -> tuple[list[Samples], float]:
    """Those whose values vary, shrunk by one width to about the unit cube that priors expect."""
    parts = []
    for centre in scaled[samples.thinned_rows(_NEIGHBOURHOODS)]:
        rows = np.argpartition(((scaled - centre) ** 2).sum(axis=1), _NEIGHBOURS)[:_NEIGHBOURS]
        near = replace(samples.take(rows), points=scaled[rows] - centre)
        parts.append(replace(near, noise=np.full(len(rows), np.nan)).standardised())
    width = float(np.median([np.ptp(part.points, axis=0).mean() for part in parts]))
    return [replace(p, points=p.points / width) for p in parts if np.ptp(p.values)], width


class _Pooled(Objective):
    """With the product of several samples' likelihoods."""

    def __init__(self, parts: Sequence[Samples], start: Hyperparameters) -> None:
        super().__init__(parts[0], start)
        self._parts_of_table, self._results = parts, sum(len(p) + p.repeats for p in parts)

    def _likelihood(self, prior: Hyperparameters, warp: float | None) -> tuple[float, Gradient]:
        each = (negative_log_likelihood(part, prior) for part in self._parts_of_table)
        values, gradients = zip(*each, strict=True)
        return sum(values), Gradient._make(map(sum, zip(*gradients, strict=True)))

    def best(self, progress: Progress) -> tuple[float, Hyperparameters]:
        cost, theta = self.minimise(progress)
        return cost, self.decode(theta)[0]
