"""A file's runs: its table, without the rows that are none."""

from limen_app.errors import InvalidError
from limen_app.sample_sets.files.header import Wanted
from limen_app.sample_sets.files.statuses import without_unfinished
from limen_app.sample_sets.files.summaries import without_summaries
from limen_app.sample_sets.files.table import Table, read_table
from limen_app.sample_sets.schemas import RunOptions


def read_runs(content: bytes, inputs: list[str], outputs: list[str], options: RunOptions) -> Table:
    """For a set that exists."""
    table = read_table(content, Wanted(inputs, outputs, conclusive=True), options)
    return runs_of(table, inputs, outputs, options)


def runs_of(table: Table, inputs: list[str], outputs: list[str], options: RunOptions) -> Table:
    table = without_unfinished(
        without_summaries(table), inputs + outputs, outputs, options.unfinished
    )
    if not table:
        raise InvalidError(" ".join(["No row is a finished run.", *table.notes]))
    return table
