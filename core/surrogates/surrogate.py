"""What an ensemble needs from a member."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from limen_core.arrays import Array
from limen_core.problem.samples import Samples

# The samples on which these surrogates choose their form. Each try is one decomposition.
SELECTION_SAMPLES = 400
FOLDS = 5  # where leave-one-out errors have no closed form


class Surrogate(Protocol):
    """A fitted model of one output, which knows its own leave-one-out errors."""

    @property
    def parameter_count(self) -> int:
        """The settings that were tuned on all samples, and so make the errors optimistic."""

    def mean(self, points: Array) -> Array:
        """The prediction (m,) at points (m, d), in bounded memory."""

    @property
    def errors(self) -> Array:
        """y_k − ŷ⁽⁻ᵏ⁾(x_k) at each of the n samples, with the settings held fixed."""


def fold_errors(
    samples: Samples, fit: Callable[[Samples], Callable[[Array], Array]], folds: int = FOLDS
) -> Array:
    """The errors of refits that each leave out every `folds`-th sample."""
    errors, fold_of = np.empty(len(samples)), np.arange(len(samples)) % folds
    for fold in range(min(folds, len(samples))):
        held = fold_of == fold
        mean = fit(samples.take(np.flatnonzero(~held)))
        errors[held] = samples.values[held] - mean(samples.points[held])
    return errors
