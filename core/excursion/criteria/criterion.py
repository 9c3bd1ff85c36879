"""What one more simulation is worth.

m and σ are the posterior's mean and standard deviation now, and T is the threshold. σ₊ is what
will be left of σ once the pending points, and for an integral criterion the candidate, report.
"""

from dataclasses import dataclass
from typing import Protocol, Self

from core.arrays import Array
from core.excursion.lookahead import Lookahead, Sites


@dataclass(frozen=True)
class Boundary:
    threshold: float
    doubt: float = 1.0  # a factor on σ, which acts as if m were that much nearer to T
    sign: int = 1  # −1 turns a maximum into a minimum

    def gap(self, mean: Array) -> Array:
        """m − T"""
        return self.sign * (mean - self.threshold) / self.doubt


class Criterion(Protocol):
    @property
    def lookahead(self) -> Lookahead: ...

    def log_worth(self, candidates: Sites) -> Array:
        """Larger is better."""

    def including(self, new: Sites) -> Self:
        """The criterion with one more pending point."""
