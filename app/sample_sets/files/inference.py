"""Works out a sample set's columns from a file, given only which are outputs."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.errors import InvalidError
from app.sample_sets.files.header import positions
from app.sample_sets.files.layout import as_text
from app.sample_sets.files.numerals import is_gap, is_number
from app.sample_sets.files.table import Table
from app.sample_sets.schemas import NewFromFile, noise_columns

_INDEX_NAME = re.compile(
    r"(|index|idx|id|no|nr|num|number|row|run|case|sample|trial|eval|unnamed: 0)"
    r"([ _]?(id|no|nr|number|#))?\.?",
    re.IGNORECASE,
)
# Such a column is meant as numbers, so it is refused, not left out as text.
_GROUPED = re.compile(r"[+-]?\d[\d.,'\s]*")
_WITH_UNIT = re.compile(r"[+-]?[\d.,]*\d\s?\D{1,8}")
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Guess:
    """What a column would be as an input, and why it is none unless the user says so."""

    fields: dict[str, Any]  # of an InputColumn
    objection: str | None = None


def guess(table: Table, at: int, name: str) -> Guess:
    cells = table.column(at)
    filled = [cell for cell in cells if not is_gap(cell)]
    if not filled:
        return Guess({"name": name}, "it is empty")
    if not any(is_number(cell) or _GROUPED.fullmatch(cell) for cell in filled):
        text = _guess_text(name, cells, complete=len(filled) == len(cells))
        if not (text.objection and len(set(filled)) > 1 and all(map(_WITH_UNIT.fullmatch, filled))):
            return text
    if _INDEX_NAME.fullmatch(name) and not all(map(is_number, filled)):
        return Guess({"name": name}, "it labels the rows")
    values = table.numbers({name: table.columns[at]})[name]
    # Values that are not finite are refused later, with their row.
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    fields = {"name": name, "lower": float(finite.min()), "upper": float(finite.max())}
    if _INDEX_NAME.fullmatch(name) and not (finite % 1).any() and len(set(finite)) == len(cells):
        return Guess(fields, "it numbers the rows")
    if finite.min() == finite.max():
        return Guess(fields, "it never varies, so give its bounds to make it an input")
    return Guess(fields)


def _guess_text(name: str, cells: list[str], complete: bool) -> Guess:
    categories = sorted(set(map(as_text, cells)))
    fields = {"name": name, "categories": categories}
    if len(categories) == 1:
        return Guess(fields, "it never varies")
    if not complete or len(categories) > min(_MOST_CATEGORIES, len(cells) / 2):
        return Guess(fields, "it holds text that is not a few repeated categories")
    if len({category.casefold() for category in categories}) < len(categories):
        raise InvalidError(
            f"Column {name!r}: some of {categories} differ only in letter case. "
            "Spell them alike, or declare the categories."
        )
    return Guess(fields)


def infer(table: Table, request: NewFromFile) -> tuple[dict[str, Any], list[str]]:
    """The fields of a NewSampleSet, and a note on each choice that was made."""
    header, declared = table.header.names, request.declared()
    places = positions(header, request.named())
    spelling = {at: name for name, at in places.items()}
    inputs, notes = [], []
    for at in table.others(request.outputs + noise_columns(request.outputs) + request.ignore):
        name = spelling.get(at, header[at])
        chosen = name in declared or name in request.inputs
        if request.inputs and not chosen:
            continue
        fields = declared.get(name, {})
        if not fields.keys() & {"categories", "distribution"}:
            found = guess(table, at, name)
            if found.objection and not chosen:
                notes.append(f"{name!r} is not an input: {found.objection}.")
                continue
            fields = found.fields | fields
        inputs.append(fields)
    if not inputs:
        raise InvalidError(" ".join(["No column is left to be an input.", *notes]))
    if "\N{REPLACEMENT CHARACTER}" in str(inputs):
        raise InvalidError("A name in the file is not UTF-8. Save it as CSV in UTF-8, or as .xlsx.")
    if request.inputs:
        order = [*request.inputs, *declared]
        inputs.sort(key=lambda fields: order.index(fields["name"]))
    outputs = [{"name": name} for name in request.outputs]
    return {"name": request.name, "inputs": inputs, "outputs": outputs}, notes
