"""Criteria for an optimum, where T is the best value so far (Jones, Schonlau and Welch, 1998)."""

import numpy as np
from scipy.special import log_ndtr

from limen_core.arrays import Array
from limen_core.constants import RESOLUTION
from limen_core.criteria.criterion import Criterion, Marginals
from limen_core.normal import log_psi


def expected_improvement(at: Marginals) -> Array:
    """E[(T − ξ)⁺]"""
    return np.log(at.sd_left) + log_psi(-at.gap / at.sd_left)


def probability_of_improvement(at: Marginals) -> Array:
    """P(ξ < T − margin). With no margin, it is highest next to the best point."""
    return log_ndtr(-(at.gap + RESOLUTION * at.span) / at.sd_left)


EI = Criterion("ei", expected_improvement, seeks="improvement")
PI = Criterion("pi", probability_of_improvement, seeks="improvement")
