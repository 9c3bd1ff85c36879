"""Whether a figure beside a column of numbers is one of its statistics."""

import numpy as np

from limen_core.arrays import Array

_LARGEST = 1e100  # whose square is still finite
_FAR_SUM = 1e-3  # the chance of an entry that is far beyond the others, and near their sum


def chance_of_summary(figure: float, tolerance: float, column: Array, slack: float) -> float:
    """The rough chance that one more entry would match a statistic of `column` as `figure` does.

    It is 1 for a match that shows nothing, and infinite for no match. A sum that is far beyond
    every entry may also be off by the share `slack`.
    """
    column = column[np.abs(column) < _LARGEST]
    if len(column) < 2 or not abs(figure) < _LARGEST:
        return np.inf
    tolerance = max(tolerance, 1e-9 * abs(figure))
    low, high, total = column.min(), column.max(), column.sum()

    def matches(*statistics: float, within: float = tolerance) -> bool:
        return any(abs(figure - statistic) <= within for statistic in statistics)

    if abs(figure) > 2 * max(-low, high) and matches(total, within=tolerance + slack * abs(total)):
        return _FAR_SUM
    # A design's corners and centre are runs.
    if matches(low, high, (low + high) / 2, float(np.median(column))):
        return 1.0
    # A spreadsheet rounds the entries too, after it has used them.
    spreads = column.std(), column.std(ddof=1), column.var(), column.var(ddof=1)
    if matches(total, column.mean(), *spreads, within=2 * tolerance):
        return float(min(1, 8 * tolerance / max(high - low, tolerance)))
    return 1.0 if figure == len(column) else np.inf
