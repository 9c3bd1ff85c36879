"""Adding rows to a sample set, and making a set from a file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError
from sqlalchemy.orm import Session

from app import documents
from app.errors import ConflictError, InvalidError
from app.sample_sets import repeats, rows
from app.sample_sets.batch import Batch
from app.sample_sets.files import workbook
from app.sample_sets.files.header import Wanted
from app.sample_sets.files.inference import Guess, guess, infer
from app.sample_sets.files.table import Table, read_table
from app.sample_sets.schemas import (
    FileOptions,
    NewFromFile,
    NewSamples,
    NewSampleSet,
    SampleSetFromFile,
    SampleSetReply,
    UploadOptions,
    UploadReply,
)
from app.sample_sets.tables import SampleSet
from app.storage.database import Database
from app.storage.idempotency import RequestKey, once
from core.arrays import Indices


def is_file(content: bytes, labelled: bool) -> bool:
    """Whether a body is a table, by its Content-Type or its start, and not `NewSamples`."""
    return labelled or content.startswith((b"[", *workbook.SIGNATURES))


def upload(
    database: Database,
    sample_set_id: str,
    content: bytes,
    labelled: bool,
    options: UploadOptions,
    key: RequestKey | None,
) -> UploadReply:
    """Adds the rows in one transaction."""
    with database.read() as session:
        sample_set = SampleSet.find(session, sample_set_id)
    space, outputs = sample_set.space, sample_set.output_names
    if is_file(content, labelled):
        table = read_table(content, Wanted(space.names, outputs, conclusive=True), options)
        batch = Batch.from_table(table, space, outputs)
    else:
        batch = Batch.from_json(documents.read(content, NewSamples), space, outputs)
    batch.check(space, outputs)
    every = np.arange(len(batch.x))
    with database.read() as session:
        seen = SampleSet.find(session, sample_set.id)
        unseen = repeats.unmatched(session, seen, batch, every, after=0)

    with database.write() as session:

        def insert() -> str:
            locked = SampleSet.find(session, sample_set.id, lock=True)
            new = repeats.unmatched(session, locked, batch, unseen, after=seen.row_count)
            repeated = len(every) - len(new)
            if repeated and options.repeats == "refuse":
                first = batch.label("x")(int(np.setdiff1d(every, new)[0]))
                raise ConflictError(
                    f"The set already has {repeated:,} of these {len(every):,} rows, with the same "
                    f"results. {first} is the first. Set `repeats` to skip or add."
                )
            kept = new if options.repeats == "skip" else every
            return _append(session, locked, batch, kept, repeated).model_dump_json()

        return UploadReply.model_validate_json(once(session, key, insert))


def create_from_file(
    database: Database, content: bytes, request: NewFromFile, key: RequestKey | None
) -> SampleSetFromFile:
    table = read_table(content, Wanted(request.named()), request)
    fields, notes = infer(table, request)
    sample_set = SampleSet(**_declaration(fields).model_dump())
    batch = Batch.from_table(table, sample_set.space, sample_set.output_names)
    batch.notes.extend(notes)
    batch.check(sample_set.space, sample_set.output_names)

    with database.write() as session:

        def insert() -> str:
            session.add(sample_set)
            session.flush()
            added = _append(session, sample_set, batch, np.arange(len(batch.x)), 0)
            described = dict(SampleSetReply.model_validate(sample_set))
            return SampleSetFromFile(**described, upload=added).model_dump_json()

        return SampleSetFromFile.model_validate_json(once(session, key, insert))


@dataclass(frozen=True)
class Preview:
    table: Table
    guesses: dict[int, Guess]  # by the column's place


def preview(content: bytes, options: FileOptions) -> Preview:
    """A file's columns, for a person to choose the outputs from."""
    table = read_table(content, Wanted(), options)
    guesses = {}
    for at in table.others([]):
        name = table.header.names[at]
        try:
            guesses[at] = guess(table, at, name)
        except InvalidError as error:
            guesses[at] = Guess({"name": name}, str(error))
    return Preview(table, guesses)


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


def _append(
    session: Session, sample_set: SampleSet, batch: Batch, kept: Indices, repeated: int
) -> UploadReply:
    x, y, noise_sd = batch.x[kept], batch.y[kept], batch.noise_sd[kept]
    missing = np.isnan(y).sum(axis=0).tolist()
    return UploadReply(
        added=len(kept),
        first_row=rows.append(session, sample_set, x, y, noise_sd) if len(kept) else None,
        sample_count=sample_set.sample_count,
        repeated_rows=repeated,
        missing_results=dict(zip(sample_set.output_names, missing, strict=True)),
        ignored_columns=batch.ignored,
        notes=batch.notes,
    )
