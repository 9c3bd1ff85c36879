"""The standard normal distribution, in forms that keep their digits far into the tails.

φ is its density, Φ its distribution function, and ψ(z) = E[(z − U)⁺] = z Φ(z) + φ(z).
"""

import numpy as np
from scipy.special import erfcx, ndtri

from limen_core.arrays import Array

Z95 = float(ndtri(0.975))  # half the width of a 95% interval


def log_phi(z: Array) -> Array:
    return np.asarray(-(z**2 + np.log(2 * np.pi)) / 2)


def log_psi(z: Array) -> Array:
    """From ψ(−a) = φ(a) [1 − a Φ(−a)/φ(a)] and ψ(a) = a + ψ(−a)."""
    a = np.abs(z)
    bracket = 1 - a * np.sqrt(np.pi / 2) * erfcx(a / np.sqrt(2))
    far = a > 1e3  # where the bracket has lost half of its digits
    bracket[far] = 1 / (a[far] ** 2 + 3)
    logs: Array = np.log(bracket) + log_phi(a)
    positive = z > 0
    logs[positive] = np.log(a[positive] + np.exp(logs[positive]))
    return logs
