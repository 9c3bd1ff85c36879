"""A file's runs: its table, without the rows that are none."""

from app.errors import InvalidError
from app.sample_sets.files.header import Wanted
from app.sample_sets.files.statuses import without_unfinished
from app.sample_sets.files.summaries import without_summaries
from app.sample_sets.files.table import Table, read_table
from app.sample_sets.schemas import RunOptions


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
