"""What would be made of a file, for a person to check before anything is stored."""

from itertools import islice

import numpy as np

from limen_app import limits
from limen_app.errors import InvalidError, RefusalError
from limen_app.sample_sets.files.formats import layouts_of
from limen_app.sample_sets.files.header import Wanted
from limen_app.sample_sets.files.inference import input_fields
from limen_app.sample_sets.files.layout import Layout, is_blank
from limen_app.sample_sets.files.new_set import new_set
from limen_app.sample_sets.files.roles import Casting, cast, likely_outputs
from limen_app.sample_sets.files.runs import runs_of
from limen_app.sample_sets.files.schemas import FilePreview, PreviewColumn, PreviewOptions
from limen_app.sample_sets.files.table import Table, table_in

_SHOWN = 5  # lines or values


def preview(content: bytes, options: PreviewOptions) -> FilePreview:
    """It takes the steps that making the set takes, and keeps what was found up to a refusal."""
    found = FilePreview()
    layouts: list[Layout] = []
    table = columns = None
    try:
        layouts, notes = layouts_of(content, options)
        found.sheets = [layout.sheet for layout in layouts if layout.sheet is not None]
        table = table_in(layouts, Wanted(options.named()), options, notes)
        if not options.outputs:
            options = _with_likely_outputs(table, options)
        table = runs_of(table, options.chosen_inputs(), options.outputs, options)
        columns = cast(table, options)
        if not options.outputs:
            raise InvalidError("No column seems to hold results. Choose the `outputs`.")
        new_set(table, columns, options)
    except RefusalError as error:
        found.problem = str(error)
    if table is None:
        head = next((layout.head for layout in layouts if layout.head), [])
        lines = [cells for cells in head if not is_blank(cells)]
        found.first_lines = [",".join(cells)[:200] for cells in lines[:_SHOWN]]
        return found
    found.sheet, found.row_count = table.header.layout.sheet, len(table)
    found.notes, found.skipped_rows = table.notes, table.skipped_rows()
    found.status_column = next((table.header.names[at] for at in table.statuses), None)
    found.columns = [
        _describe(table, at, column)
        for at, column in (columns or cast(table, options)).items()
        if column.name
    ]
    return found


def _with_likely_outputs(table: Table, options: PreviewOptions) -> PreviewOptions:
    table = runs_of(table, options.chosen_inputs(), [], options)
    likely = [
        name for name in likely_outputs(table, cast(table, options)) if name not in options.named()
    ]
    return options.model_copy(update={"outputs": likely[: limits.OUTPUTS]})


def _describe(table: Table, at: int, column: Casting) -> PreviewColumn:
    fault, values, categories = None, column.contents.values, column.contents.categories
    try:
        if column.role != "ignored" and not categories:
            values = table.numbers({column.name: table.columns[at]})[column.name]
        if column.role == "input":
            input_fields(table, at, column, values)
    except InvalidError as error:
        fault = str(error)
    finite = np.empty(0) if values is None else values[np.isfinite(values)]
    return PreviewColumn(
        name=column.name,
        role=column.role,
        reason=column.reason,
        doubt=column.doubt,
        fault=fault,
        lower=finite.min() if len(finite) else None,
        upper=finite.max() if len(finite) else None,
        categories=[text[:200] for text in categories[: limits.INPUTS]] or None,
        first_values=[cell[:200] for cell in islice(table.columns[at], _SHOWN)],
    )
