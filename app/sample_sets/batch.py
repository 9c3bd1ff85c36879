"""The rows of one upload, from being read to being fit to store."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from app.errors import InvalidError
from app.sample_sets import points
from app.sample_sets.files.table import Table
from app.sample_sets.schemas import NewSamples, SkippedRow, noise_columns
from core.arrays import Array
from core.problem.space import Space


@dataclass(frozen=True)
class Batch:
    x: Array
    y: Array
    noise_sd: Array
    label: Callable[[str], points.RowLabel] = points.rows_of  # given "x", "y" or "noise_sd"
    ignored: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    skipped: list[SkippedRow] = field(default_factory=list)

    @classmethod
    def from_json(cls, body: NewSamples, space: Space, outputs: list[str]) -> Self:
        x = points.to_x(body.x, space, points.rows_of("x"))
        y = points.to_matrix(body.y, outputs, points.rows_of("y"), gaps=True)
        if body.noise_sd is None:
            return cls(x, y, np.full_like(y, np.nan))
        label = points.rows_of("noise_sd")
        return cls(x, y, points.to_matrix(body.noise_sd, outputs, label, gaps=True))

    @classmethod
    def from_table(cls, table: Table, space: Space, outputs: list[str]) -> Self:
        results = outputs + noise_columns(outputs)
        x, values = table.matrices(space, results)
        y, noise_sd = np.hsplit(values, 2)
        ignored = [table.header.names[at] for at in table.others(space.names + results)]
        return cls(
            x, y, noise_sd, lambda _: table.label, ignored, table.notes, table.skipped_rows()
        )

    def check(self, space: Space, outputs: list[str]) -> None:
        for name, matrix in (("y", self.y), ("noise_sd", self.noise_sd)):
            if len(matrix) != len(self.x):
                raise InvalidError(f"x has {len(self.x)} rows, but {name} has {len(matrix)}.")
        if not len(self.x):
            raise InvalidError("There are no rows to add.")
        points.check_samples(self.x, space, self.label("x"))
        points.check_results(self.y, outputs, self.label("y"))
        points.check_noise(self.noise_sd, outputs, self.label("noise_sd"))
