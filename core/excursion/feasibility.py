"""The expected feasibility function of Bichon et al. (2008).

For ξ ~ N(m, σ²) and a band of half-width ε around the threshold T, with ψ(z) = zΦ(z) + φ(z):

    EFF = E[(ε − |T − ξ|)⁺] = σ [ψ(t + e) + ψ(t − e) − 2ψ(t)],   t = −|m − T| / σ,   e = ε / σ
"""

import numpy as np
from scipy.special import erfcx

from core.arrays import Array

_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_FARTHEST = 1e8  # in standard deviations; t² must not overflow


def log_normal_density(z: Array) -> Array:
    return np.asarray(-(z**2) / 2 - _LOG_ROOT_TWO_PI)


def log_expected_feasibility(gap: Array, sd: Array, band: Array) -> Array:
    """log EFF, for `gap` = m − T and `band` = ε. EFF itself underflows near t = −40."""
    sd = np.maximum(sd, np.maximum(np.maximum(np.abs(gap), band) / _FARTHEST, 1e-300))
    t, e = -np.abs(gap) / sd, band / sd
    upper, middle, lower = log_psi(np.stack([t + e, t, t - e]))
    with np.errstate(divide="ignore", invalid="ignore"):
        exact = upper + np.log1p(np.exp(lower - upper) - 2 * np.exp(middle - upper))
        # A narrow band makes the second difference cancel, and its limit is e² φ(t).
        narrow = 2 * np.log(e) + log_normal_density(t)
    logs: Array = np.where((e * (1 - t) < 1e-3) | ~np.isfinite(exact), narrow, exact) + np.log(sd)
    return logs


def log_psi(z: Array) -> Array:
    """From ψ(−a) = φ(a) [1 − a Φ(−a)/φ(a)] and ψ(a) = a + ψ(−a)."""
    a = np.abs(z)
    bracket = 1 - a * np.sqrt(np.pi / 2) * erfcx(a / np.sqrt(2))
    far = a > 1e3  # where the bracket has lost half of its digits
    bracket[far] = 1 / (a[far] ** 2 + 3)
    logs: Array = np.log(bracket) + log_normal_density(a)
    positive = z > 0
    logs[positive] = np.log(a[positive] + np.exp(logs[positive]))
    return logs


def feasibility_series(t: Array, alpha: float, weights: Array, tolerance: float) -> Array:
    """Rows c₁, c₂, … such that `weights` · EFF / σ = Σ_k c_k ρᵏ when ε² = α²σ²ρ.

    The second difference of ψ has the Taylor series 2 φ(t) Σ_k He_{2k−2}(t) e²ᵏ / (2k)!, in
    Hermite polynomials. So a criterion that only shrinks ε needs no special function, and nothing
    cancels as ρ nears 0. Rows stop when they add less than `tolerance` of the sum, for ρ ≤ 1.
    """
    # The recurrence runs on φ(t) He_j(t) αʲ⁺² / (j + 2)!, which cannot overflow.
    before, term = np.zeros_like(t), weights * alpha**2 * np.exp(log_normal_density(t))
    rows, total, degree = [term], term.sum(), 0
    while np.abs(term).sum() + np.abs(before).sum() > tolerance * abs(total):
        for j in (degree, degree + 1):
            before, term = term, alpha * (t * term - alpha * j / (j + 2) * before) / (j + 3)
        rows.append(term)
        total, degree = total + term.sum(), degree + 2
    return np.array(rows)
