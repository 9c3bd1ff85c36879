"""The sample set that a file makes, and its rows, before either is stored."""

from typing import Any

from pydantic import ValidationError

from limen_app.errors import InvalidError
from limen_app.sample_sets.batch import Batch
from limen_app.sample_sets.files.inference import infer, notes_on
from limen_app.sample_sets.files.roles import Casting
from limen_app.sample_sets.files.table import Table
from limen_app.sample_sets.schemas import NewFromFile, NewSampleSet
from limen_app.sample_sets.tables import SampleSet


def new_set(
    table: Table, columns: dict[int, Casting], request: NewFromFile
) -> tuple[SampleSet, Batch]:
    sample_set = SampleSet(**_declaration(infer(table, columns, request)).model_dump())
    batch = Batch.from_table(table, sample_set.space, sample_set.output_names)
    batch.notes.extend(notes_on(columns))
    batch.check(sample_set)
    return sample_set, batch


def _declaration(fields: dict[str, Any]) -> NewSampleSet:
    try:
        return NewSampleSet.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        subject = ""
        if len(place := fault["loc"]) > 2 and place[0] == "inputs":
            subject = f"in the {place[2]} of {fields['inputs'][place[1]]['name']!r}, "
        cause = fault["msg"].removeprefix("Value error, ")
        raise InvalidError(f"These columns make no sample set: {subject}{cause}.") from error
