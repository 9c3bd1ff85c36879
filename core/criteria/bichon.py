"""The expected feasibility of Bichon et al. (2008), and the SUR criterion of Duhamel et al. (2021).

For ξ ~ N(m, σ²) and a band of half-width ε around the threshold T, with ψ as in `core.normal`:

    EFF = E[(ε − |T − ξ|)⁺] = σ [ψ(t + e) + ψ(t − e) − 2ψ(t)],   t = −|m − T| / σ,   e = ε / σ
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from limen_core.arrays import TINY, Array
from limen_core.criteria.criterion import Criterion, Marginals
from limen_core.fast.loops import power_series
from limen_core.normal import log_phi, log_psi


def log_expected_feasibility(gap: Array, sd: Array, band: Array) -> Array:
    """log EFF, for `gap` = m − T and `band` = ε. EFF itself underflows near t = −40."""
    sd = np.maximum(sd, np.maximum(1e-8 * np.maximum(np.abs(gap), band), TINY))  # keeps t² finite
    t, e = -np.abs(gap) / sd, band / sd
    upper, middle, lower = log_psi(np.stack([t + e, t, t - e]))
    with np.errstate(divide="ignore", invalid="ignore"):
        exact = upper + np.log1p(np.exp(lower - upper) - 2 * np.exp(middle - upper))
        # A narrow band makes the second difference cancel, and its limit is e² φ(t).
        narrow = 2 * np.log(e) + log_phi(t)
    logs: Array = np.where((e * (1 - t) < 1e-3) | ~np.isfinite(exact), narrow, exact) + np.log(sd)
    return logs


def feasibility_series(t: Array, alpha: float, weights: Array, tolerance: float) -> Array:
    """Rows c₁, c₂, … such that `weights` · EFF / σ = Σ_k c_k ρᵏ when ε² = α²σ²ρ.

    The second difference of ψ has the Taylor series 2 φ(t) Σ_k He_{2k−2}(t) e²ᵏ / (2k)!, in
    Hermite polynomials. So a criterion that only shrinks ε needs no special function, and nothing
    cancels as ρ nears 0. Rows stop when they add less than `tolerance` of the sum, for ρ ≤ 1.
    """
    # The recurrence runs on φ(t) He_j(t) αʲ⁺² / (j + 2)!, which cannot overflow.
    before, term = np.zeros_like(t), weights * alpha**2 * np.exp(log_phi(t))
    rows, total, degree = [term], term.sum(), 0
    while np.abs(term).sum() + np.abs(before).sum() > tolerance * abs(total):
        for j in (degree, degree + 1):
            before, term = term, alpha * (t * term - alpha * j / (j + 2) * before) / (j + 3)
        rows.append(term)
        total, degree = total + term.sum(), degree + 2
    return np.array(rows)


def bichon(at: Marginals) -> Array:
    """EFF with ε = σ₊"""
    return log_expected_feasibility(at.gap, at.sd, at.sd_left)


def sur_bichon(
    nodes: Marginals, weights: Array, alpha: float = 1.0, tolerance: float = 1e-3
) -> Callable[[Array], Array]:
    """J = ∫ EFF dP with ε = α σ₊"""
    series = feasibility_series(nodes.gap / nodes.sd, alpha, weights * nodes.sd, tolerance)
    return partial(power_series, series)


BICHON = Criterion("bichon", bichon)
AS_PUBLISHED = Criterion("sur_bichon_published", bichon, sur_bichon)
# EFF carries the output's unit, so as published it favours where σ is large over where the side is
# uncertain. The default integrates EFF / σ, which is free of the unit and of any warp. Its focus
# favours a run on the boundary over one beside it.
DEFAULT = Criterion(
    "sur_bichon",
    lambda at: bichon(at) - np.log(at.sd),
    lambda nodes, weights: sur_bichon(nodes, weights / nodes.sd),
    focus=0.25,
)
