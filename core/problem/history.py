"""Everything that has been run, or is running."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limen_core.arrays import Array, Indices, Mask


@dataclass(frozen=True)
class History:
    """A study's runs, in the user's units."""

    x: Array  # (rows, inputs)
    y: Array  # (rows, outputs), with NaN for a gap
    noise_sd: Array  # (rows, outputs), with NaN where none is declared
    pending: Array  # (p, inputs): running, or given up on
    crashed: Array  # (c, inputs)
    places: Indices | None = None  # of the rows in a longer history, if these are a few of it

    @classmethod
    def empty(cls, inputs: int, outputs: int) -> Self:
        x, y = np.empty((0, inputs)), np.empty((0, outputs))
        return cls(x, y, y, x, x)

    @property
    def taken(self) -> Array:
        """Every x that has been handed out or has a result."""
        return np.vstack([self.x, self.pending, self.crashed])

    def only(self, rows: Mask) -> Self:
        if rows.all():
            return self
        x, y, noise_sd = self.x[rows], self.y[rows], self.noise_sd[rows]
        return replace(self, x=x, y=y, noise_sd=noise_sd, places=np.flatnonzero(rows))

    def started(self, x: Array) -> Self:
        return replace(self, pending=np.vstack([self.pending, x]))

    def finished(self, x: Array, y: Array, noise_sd: Array, ran: Mask) -> Self:
        """The rows that did not run are crashes."""
        running = self.pending
        for point in x:
            running = np.delete(running, np.flatnonzero((running == point).all(axis=1))[:1], axis=0)
        return type(self)(
            np.vstack([self.x, x[ran]]),
            np.vstack([self.y, y[ran]]),
            np.vstack([self.noise_sd, noise_sd[ran]]),
            running,
            np.vstack([self.crashed, x[~ran]]),
        )
