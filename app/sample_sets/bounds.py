"""Inputs' bounds: those that nobody declared follow the rows, and users may change any."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from pydantic import ValidationError

from limen_app import limits
from limen_app.errors import InvalidError, explained
from limen_app.sample_sets.columns import InputColumn
from limen_app.sample_sets.columns.changes import BoundsChange
from limen_app.sample_sets.columns.inputs import BOUNDS
from limen_app.storage.schema import Document
from limen_core.arrays import Array


def widened(inputs: list[Document], x: Array) -> list[Document]:
    """With the inferred bounds moved out to any of the rows x that their inputs can take."""
    return [
        _spanning(column, np.append(values, [column["lower"], column["upper"]]))
        if column.get("inferred")
        and ((values < column["lower"]) | (values > column["upper"])).any()
        else column
        for column, values in zip(inputs, x.T, strict=True)
    ]


def fitted(inputs: list[Document], x: Array) -> list[Document]:
    """With the inferred bounds as they would be if the set had only ever had the rows x."""
    return [
        _spanning(column, values) if column.get("inferred") else column
        for column, values in zip(inputs, x.T, strict=True)
    ]


def rest_on(inputs: list[Document], point: Array) -> bool:
    """Whether an inferred bound may move as this row is excluded or restored."""
    return any(
        (column[side] - value if side == "upper" else value - column[side])
        <= (column.get("step") or 0)
        for column, value in zip(inputs, point.tolist(), strict=True)
        for side in column.get("inferred", ())
    )


def changed(inputs: list[Document], changes: Sequence[BoundsChange]) -> list[Document]:
    """A bound that is given becomes declared, and a null one inferred."""
    columns = {column["name"]: column for column in inputs}
    for change in changes:
        if (column := columns.get(change.name)) is None:
            known = ", ".join(map(repr, columns))
            raise InvalidError(f"inputs: there is no input {change.name!r}. They are {known}.")
        given = change.model_dump(include=change.model_fields_set)
        if given.get("values"):
            given = dict.fromkeys([*BOUNDS, "step"]) | given
        if "categories" in given:  # rows hold their indices, so the old ones keep their places
            if column["type"] != "categorical":
                raise InvalidError(f"inputs: categories cannot be added to {change.name!r}.")
            given["categories"] = list(dict.fromkeys(column["categories"] + given["categories"]))
        inferred = [
            side
            for side in BOUNDS
            if (given[side] is None if side in given else side in column.get("inferred", ()))
        ]
        given = {k: v for k, v in given.items() if v is not None or k not in BOUNDS}
        columns[change.name] = checked(column | given | {"inferred": inferred})
    return list(columns.values())


def checked(column: Document) -> Document:
    with explained("inputs"):
        return InputColumn(**column).model_dump()


def _spanning(column: Document, values: Array) -> Document:
    """Unchanged if the values and any distribution leave it no range."""
    item = InputColumn(**column)
    least = 1 / limits.MAGNITUDE if item.scale == "log" else -limits.MAGNITUDE
    values = values[(least <= values) & (values <= limits.MAGNITUDE)]
    if law := item.distribution:
        values = np.append(values.clip(*law.support()), law.reach())
    if not len(values):
        return column
    lower, upper = float(values.min()), float(values.max())
    if step := item.step or (item.type == "integer"):
        start = column["lower"]  # the steps stay where they are
        lower = float(f"{start + step * math.floor((lower - start) / step + 1e-9):.12g}")
        upper = float(f"{start + step * math.ceil((upper - start) / step - 1e-9):.12g}")
    ends = {"lower": lower, "upper": upper}
    with suppress(ValidationError):
        moved = column | {side: ends[side] for side in item.inferred}
        return InputColumn.model_validate(moved).model_dump()
    return column
