"""A study's whole posterior."""

from dataclasses import dataclass, replace
from typing import Self

from limen_core.arrays import Array
from limen_core.fast import cached_property
from limen_core.integration.integrand import LogValues, everywhere
from limen_core.posterior.crashes import CrashRegion
from limen_core.posterior.output import OutputPosterior


@dataclass(frozen=True)
class Posterior:
    """What a study believes. Its goal draws conclusions from this, and the service stores it."""

    outputs: list[OutputPosterior]  # in the order of the goal's `outputs`, and independent
    crashes: CrashRegion | None = None

    @cached_property
    def sketched(self) -> Self:
        """With a `Sketch` for each Kriging of many samples."""
        return replace(self, outputs=[output.sketched() for output in self.outputs])

    def avoidance(self, points: Array) -> LogValues:
        """The factor that keeps runs away from crashes, at points (m, d)."""
        return self.crashes.avoidance(points) if self.crashes else everywhere(points)
