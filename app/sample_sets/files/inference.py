"""Works out a sample set's columns from a file, given only which are outputs."""

from typing import Any

import numpy as np

from limen_app.errors import InvalidError
from limen_app.sample_sets.columns.inputs import BOUNDS
from limen_app.sample_sets.files.contents import check_spelling
from limen_app.sample_sets.files.header import log_advice
from limen_app.sample_sets.files.names import as_text
from limen_app.sample_sets.files.roles import Casting
from limen_app.sample_sets.files.signs import AFTER_AN_OUTPUT
from limen_app.sample_sets.files.table import Table
from limen_app.sample_sets.schemas import NewFromFile
from limen_core.arrays import Array

_OR_IGNORE = " Or leave the column out, with `ignore`."


def infer(table: Table, columns: dict[int, Casting], request: NewFromFile) -> dict[str, Any]:
    """The fields of a NewSampleSet."""
    _check_roles(table, columns)
    declared = request.declared()
    inputs = {at: column for at, column in columns.items() if column.role == "input"}
    numeric = {
        column.name: table.columns[at]
        for at, column in columns.items()
        if column.role == "output"
        or (
            at in inputs
            and column.contents.values is not None
            and "categories" not in declared.get(column.name, {})
        )
    }
    # Together, since one column may show what a comma means in another.
    numbers = table.numbers(numeric)
    fields = []
    for at, column in inputs.items():
        given = declared.get(column.name, {})
        if given.keys() & {"categories", "distribution"}:
            fields.append(given)
        else:
            found = input_fields(table, at, column, numbers.get(column.name))
            inferred = [side for side in BOUNDS if side not in given]
            fields.append(found | {"inferred": inferred} | given)
    if request.inputs:
        order = request.chosen_inputs()
        fields.sort(key=lambda item: order.index(item["name"]))
    outputs = [{"name": name} for name in request.outputs]
    return {"name": request.name, "inputs": fields, "outputs": outputs}


def input_fields(table: Table, at: int, column: Casting, values: Array | None) -> dict[str, Any]:
    if values is None:
        if column.contents.categories:
            check_spelling(table, at, column.contents.categories)
            known = set(column.contents.categories)
            given = [0 if as_text(cell) in known else np.nan for cell in table.columns[at]]
            table.check_complete(column.name, np.array(given), _OR_IGNORE)
            return {"name": column.name, "categories": column.contents.categories}
        values = np.full(len(table), np.nan)
    table.check_complete(column.name, values, _OR_IGNORE)
    # Infinite values are refused later, with their row.
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    return {"name": column.name, "lower": float(finite.min()), "upper": float(finite.max())}


def notes_on(columns: dict[int, Casting]) -> list[str]:
    """Each choice that the user did not make."""
    left_out = [
        f"{column.name!r} is not an input: {column.reason}."
        if column.name
        else f"Column {at + 1}, which has no name, is not an input: {column.reason}."
        for at, column in columns.items()
        if column.reason and (column.name or not column.reason.startswith("it is empty"))
    ]
    return left_out + [
        f"Check {column.name!r}: it is an input, but {column.doubt}. If so, name it as an output "
        "or `ignore` it."
        for column in columns.values()
        if column.doubt
    ]


def _check_roles(table: Table, columns: dict[int, Casting]) -> None:
    inputs = {at: column for at, column in columns.items() if column.role == "input"}
    if not inputs:
        advice = "The inputs must be columns of the same table as the outputs."
        causes = ["No column is left to be an input.", *notes_on(columns)[:20], advice]
        raise InvalidError(" ".join(causes) + log_advice([table.header.layout]))
    for at, column in inputs.items():
        if not column.name:
            raise InvalidError(
                f"Column {at + 1} holds values, but the header on {table.header.place} gives it "
                "no name. Name it, or name every column with `columns`, or choose the `inputs`."
            )
    after = [column for column in columns.values() if AFTER_AN_OUTPUT in column.signs]
    if len({column.role for column in after}) > 1:
        raise InvalidError(
            f"The columns {str([column.name for column in after])[:500]} come after an output, "
            "and only some of them seem to be results. Choose the `inputs`, or name each result "
            "as an output or `ignore` it."
        )
