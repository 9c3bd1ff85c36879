"""How well predictions match true values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from limen_core.arrays import Array


@dataclass(frozen=True)
class Scores:
    """The measures of Luo, Qiu and Zhang (2019), from values (n,) and their errors (n,).

    R² and NMAE are relative to the spread of the values, so equal values have neither.
    """

    r2: float | None
    rmse: float
    nmae: float | None  # the largest absolute error over the values' standard deviation

    @classmethod
    def of(cls, values: Array, errors: Array) -> Self:
        rmse, spread = float(np.sqrt(np.mean(errors**2))), float(np.std(values - values[0]))
        if spread == 0:
            return cls(None, rmse, None)
        return cls(1 - (rmse / spread) ** 2, rmse, float(np.abs(errors).max()) / spread)


def optimism(parameters: float, samples: int) -> float:
    """The factor by which leave-one-out errors flatter, when settings were tuned on all samples.

    A regression's new errors exceed its residuals by about 1 + p/n. The left-out errors are
    residuals of the same kind, as far as the p settings go.
    """
    return float(1 + parameters / samples)
