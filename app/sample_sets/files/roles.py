"""Gives each of a file's columns its role, from what the user said and what the file shows."""

from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal

import numpy as np

from limen_app.sample_sets.files import labels
from limen_app.sample_sets.files.contents import Contents, contents_of
from limen_app.sample_sets.files.numerals import is_gap, loose_numbers
from limen_app.sample_sets.files.signs import Signs, marked_as_input, named_as_result
from limen_app.sample_sets.files.table import Table
from limen_app.sample_sets.schemas import NewFromFile, noise_columns
from limen_core.arrays import Array

Role = Literal["input", "output", "noise", "ignored"]


@dataclass(frozen=True)
class Casting:
    """One column's role."""

    name: str  # as the user spelt it, if they did
    role: Role
    contents: Contents = field(default_factory=Contents)
    reason: str | None = None  # for which it is left out, unless the user asked for that
    doubt: str | None = None  # about its being an input
    signs: tuple[str, ...] = ()  # that it holds results


def cast(table: Table, request: NewFromFile) -> dict[int, Casting]:
    """By the columns' places."""
    noise = noise_columns(request.outputs)
    spelling = {at: name for name, at in table.places([*request.named(), *noise]).items()}
    given: dict[str, Role] = {
        **dict.fromkeys(noise, "noise"),
        **dict.fromkeys(request.ignore, "ignored"),
        **dict.fromkeys(request.chosen_inputs(), "input"),
        **dict.fromkeys(request.outputs, "output"),
    }
    columns = {}
    for at, name in enumerate(table.header.names):
        if at in spelling:
            role = given[spelling[at]]
            contents = contents_of(table, at) if role == "input" else Contents()
            columns[at] = Casting(spelling[at], role, contents)
        elif request.inputs:
            columns[at] = Casting(name, "ignored")
        elif at in table.statuses:
            columns[at] = Casting(name, "ignored", reason="it says how each run ended")
        else:
            contents = contents_of(table, at)
            role = "ignored" if contents.objection else "input"
            columns[at] = Casting(name, role, contents, contents.objection)
    return _doubted(table, columns, chosen=set(spelling))


def likely_outputs(table: Table, columns: dict[int, Casting]) -> list[str]:
    """For a person to confirm, given the roles with no output."""
    numeric = [
        at
        for at, column in columns.items()
        if column.name and column.contents.values is not None and not column.contents.objection
    ]
    unmarked = [at for at in numeric if not marked_as_input(table.header, at)] or numeric
    named = [at for at in unmarked if named_as_result(table.header, at)]
    # Results usually come last.
    likely = [at for at in named if columns[at].signs] or unmarked[-1:]
    # An input has no gaps.
    likely += takewhile(lambda at: any(map(is_gap, table.columns[at])), unmarked[-2:1:-1])
    return [columns[at].name for at in sorted(set(likely))]


def _doubted(table: Table, columns: dict[int, Casting], chosen: set[int]) -> dict[int, Casting]:
    """Looks again at each column of numbers that would be an input by default."""
    outputs = [at for at, column in columns.items() if column.role == "output"]
    failed = np.zeros(len(table), bool)
    for at in outputs:
        failed |= np.isnan(loose_numbers(table.columns[at]))
    marked = sum(marked_as_input(table.header, at) for at in columns)
    evidence = Signs(table.header, outputs, failed, inputs_are_marked=marked > 1)
    inputs: dict[int, Array] = {}
    for at, column in columns.items():
        if column.role != "input" or (values := column.contents.values) is None:
            continue
        signs = () if at in chosen else tuple(evidence.of(at, values, inputs))
        if len(signs) > 1:
            reason = f"it seems to be a result, since {' and '.join(signs[:2])}"
            columns[at] = replace(column, role="ignored", reason=reason, signs=signs)
            continue
        inputs[at] = values
        if signs:
            columns[at] = replace(
                column, doubt=f"it may be a result, since {signs[0]}", signs=signs
            )
        elif at not in chosen and labels.counts(values):
            columns[at] = replace(column, doubt="it may be a label, since it counts the rows")
    return columns
