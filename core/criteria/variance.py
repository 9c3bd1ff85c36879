"""Criteria built on the variance: anywhere, or weighted towards the threshold."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from limen_core.arrays import Array
from limen_core.criteria.criterion import Criterion, Marginals
from limen_core.normal import log_phi


def mse(at: Marginals) -> Array:
    """σ₊²"""
    return 2 * np.log(at.sd_left)


def imse(nodes: Marginals, weights: Array) -> Callable[[Array], Array]:
    """J = ∫ σ₊² dP"""
    return lambda ratio: ratio @ (weights * nodes.sd**2)


def mmse(nodes: Marginals, weights: Array) -> Callable[[Array], Array]:
    """J = max σ₊²"""
    return lambda ratio: (ratio * nodes.sd**2).max(axis=1)


def tmse(at: Marginals) -> Array:
    """σ₊² times the density of T under N(m, σ²) (Picheny et al., 2010)."""
    return log_phi(at.gap / at.sd) + np.log(at.sd_left / at.sd * at.sd_left)


def ranjan(at: Marginals) -> Array:
    """E[(σ₊² − (T − ξ)²)⁺] of Ranjan et al. (2008), by quadrature: the closed form cancels."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    scores = (at.gap + at.sd_left * nodes[:, None]) / at.sd
    band = logsumexp(log_phi(scores), axis=0, b=(weights * (1 - nodes**2))[:, None])
    return np.asarray(band + 3 * np.log(at.sd_left) - np.log(at.sd))


MSE = Criterion("mse", mse, seeks="variance")
IMSE = Criterion("imse", mse, imse, seeks="variance")
MMSE = Criterion("mmse", mse, mmse, seeks="variance")
TMSE = Criterion("tmse", tmse)
RANJAN = Criterion("ranjan", ranjan)
