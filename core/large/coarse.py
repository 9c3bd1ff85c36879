"""The broad shape of a function: a few kernels, fitted to every row.

With g inducing points, R their correlation = L Lᵀ and v(a) = L⁻¹ r(a), the function is
β + v(a)ᵀw, where w is N(0, σ² I) a priori. A row's variance about it is σ² λ: its noise, and what
the inducing points leave unexplained. Source: Snelson and Ghahramani (2006).
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve

from limen_core.arrays import blocks
from limen_core.gp.kriging import Kriging
from limen_core.gp.system import smallest_nugget
from limen_core.problem.samples import Samples
from limen_core.progress import Progress


def fit_coarse(outline: Kriging, samples: Samples, progress: Progress) -> tuple[Kriging, float]:
    """On the points of `outline`, a Kriging that serves for its mean alone, and its degrees of
    freedom.
    """
    size, prior = len(outline.samples), outline.hyperparameters
    exact = replace(outline.samples, noise=np.full(size, np.nan), counts=np.ones(size))
    noise_free = replace(prior, nugget=smallest_nugget(size), variance=None)
    basis = Kriging.condition(exact, noise_free, variance=1.0)
    found = prior.nugget * prior.amplitude / samples.counts
    noise = np.where(samples.declared, samples.noise / outline.variance, found)
    noise += 10 * smallest_nugget(len(samples)) * prior.amplitude  # above the sums' rounding

    gram = np.zeros((size + 2, size + 2), order="F")  # of the columns v, 1 and y, over √λ
    for block in blocks(len(samples), 1 + size // 128):
        progress(block.start / len(samples))
        at, values = basis.project(samples.points[block]), samples.values[block] - outline.level
        columns = np.column_stack([at.whitened, np.ones(len(values)), values])
        columns /= np.sqrt(noise[block] + at.variance)[:, None]
        gram += columns.T @ columns
    precision = gram[:-1, :-1] + np.diag(np.r_[np.ones(size), 0])
    solved = cho_solve(cho_factor(precision), np.c_[np.eye(size + 1), gram[:-1, -1]])
    weights = solved[:, -1]
    alpha = blas.dtrsv(basis.system.factor, weights[:-1], lower=1, trans=1)
    freedom = size + 1 - float(solved.diagonal()[:-1].sum())
    return replace(basis, level=outline.level + float(weights[-1]), alpha=alpha), freedom
