"""What an ensemble needs from a member."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from core.arrays import Array
from core.samples import Samples


class Surrogate(Protocol):
    @property
    def parameter_count(self) -> int:
        """The settings that were tuned on all samples, and so make the errors optimistic."""

    def mean(self, points: Array) -> Array:
        """The prediction at each point, in bounded memory."""

    def leave_one_out_errors(self) -> Array:
        """y_k − ŷ⁽⁻ᵏ⁾(x_k) at each sample, with the settings held fixed."""


def fold_errors(
    samples: Samples, fit: Callable[[Samples], Callable[[Array], Array]], folds: int
) -> Array:
    """The errors of refits that each leave out every `folds`-th sample."""
    errors, fold_of = np.empty(len(samples)), np.arange(len(samples)) % folds
    for fold in range(min(folds, len(samples))):
        held = fold_of == fold
        mean = fit(samples.take(np.flatnonzero(~held)))
        errors[held] = samples.values[held] - mean(samples.points[held])
    return errors
