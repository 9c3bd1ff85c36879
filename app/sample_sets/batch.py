"""The rows of one upload, from being read to being fit to store."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from limen_app.errors import InvalidError
from limen_app.sample_sets import bounds, points, remarks, spaces
from limen_app.sample_sets.files.table import Table
from limen_app.sample_sets.schemas import NewSamples, SkippedRow, noise_columns
from limen_app.sample_sets.tables import SampleSet
from limen_core.arrays import Array
from limen_core.problem.space import Space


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
    def from_json(cls, body: NewSamples, sample_set: SampleSet) -> Self:
        outputs, computed = sample_set.output_names, sample_set.formulas
        x = points.to_x(body.x, sample_set.space, points.rows_of("x"))
        y = points.to_y(body.y, outputs, computed, points.rows_of("y"))
        if body.noise_sd is None:
            return cls(x, y, np.full_like(y, np.nan))
        label = points.rows_of("noise_sd")
        return cls(x, y, points.to_y(body.noise_sd, outputs, computed, label))

    @classmethod
    def from_table(cls, table: Table, space: Space, outputs: list[str]) -> Self:
        results = outputs + noise_columns(outputs)
        x, values = table.matrices(space, results)
        y, noise_sd = np.hsplit(values, 2)
        ignored = [table.header.names[at] for at in table.others(space.names + results)]
        return cls(
            x, y, noise_sd, lambda _: table.label, ignored, table.notes, table.skipped_rows()
        )

    def check(self, sample_set: SampleSet) -> None:
        """Refuses rows that cannot be stored, and adds `notes` on the others."""
        for name, matrix in (("y", self.y), ("noise_sd", self.noise_sd)):
            if len(matrix) != len(self.x):
                raise InvalidError(f"x has {len(self.x)} rows, but {name} has {len(matrix)}.")
        if not len(self.x):
            raise InvalidError("There are no rows to add.")
        outputs, room = sample_set.output_names, bounds.widened(sample_set.inputs, self.x)
        points.check_samples(self.x, spaces.build(room, []), self.label("x"))
        points.check_results(self.y, outputs, self.label("y"))
        points.check_declared(self.y, sample_set.outputs, self.label("y"))
        points.check_noise(self.noise_sd, outputs, self.label("noise_sd"))
        self.notes.extend(remarks.on_rows(sample_set, self.x, self.y, self.label("x")))
