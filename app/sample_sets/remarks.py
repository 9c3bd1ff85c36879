"""What the sender of some rows should know about them, though they are stored."""

import numpy as np

from limen_app.sample_sets.points import RowLabel
from limen_app.sample_sets.tables import SampleSet
from limen_core.arrays import Array
from limen_core.problem.relations import linear_relations

_AGREEMENT = 1e-3  # of a formula with a value that was rounded for a table


def on_rows(sample_set: SampleSet, x: Array, y: Array, label: RowLabel) -> list[str]:
    notes = []
    if not sample_set.row_count and (found := linear_relations(sample_set.space, x)):
        notes.append(f"In every row, {' and '.join(found)}. Models and studies allow for that.")
    if (forbidden := sample_set.space.forbids(x)).any():
        notes.append(
            f"Rows that break the set's constraints: {forbidden.sum():,}. Models learn from them, "
            f"so exclude any that is a mistake. {label(int(forbidden.argmax()))} is the first."
        )
    if sample_set.formulas:
        differs = ~np.isnan(y) & ~np.isclose(y, sample_set.with_formulas(x, y), _AGREEMENT, 0)
        notes += [
            f"The formula of {name!r} is used in place of the values given, which differ from it. "
            f"{label(int(rows.argmax()))} is the first."
            for name, rows in zip(sample_set.output_names, differs.T, strict=True)
            if rows.any()
        ]
    return notes
