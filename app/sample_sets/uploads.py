"""Adding rows to a sample set, and making a set from a file."""

import numpy as np
from sqlalchemy.orm import Session

from limen_app import documents
from limen_app.errors import ConflictError
from limen_app.sample_sets import repeats, rows
from limen_app.sample_sets.batch import Batch
from limen_app.sample_sets.files import workbook
from limen_app.sample_sets.files.header import Wanted
from limen_app.sample_sets.files.new_set import new_set
from limen_app.sample_sets.files.roles import cast
from limen_app.sample_sets.files.runs import read_runs, runs_of
from limen_app.sample_sets.files.table import read_table
from limen_app.sample_sets.schemas import (
    NewFromFile,
    NewSamples,
    SampleSetFromFile,
    SampleSetReply,
    UploadOptions,
    UploadReply,
)
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.database import Database
from limen_app.storage.idempotency import RequestKey, once
from limen_app.storage.names import check_free
from limen_core.arrays import Indices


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
        table = read_runs(content, space.names, outputs, options)
        batch = Batch.from_table(table, space, outputs)
    else:
        batch = Batch.from_json(documents.read(content, NewSamples), sample_set)
    batch.check(sample_set)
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
    table = runs_of(table, request.chosen_inputs(), request.outputs, request)
    sample_set, batch = new_set(table, cast(table, request), request)

    with database.write() as session:

        def insert() -> str:
            if request.unique_name:
                check_free(session, SampleSet, request.name)
            session.add(sample_set)
            session.flush()
            added = _append(session, sample_set, batch, np.arange(len(batch.x)), 0)
            described = dict(SampleSetReply.model_validate(sample_set))
            return SampleSetFromFile(**described, upload=added).model_dump_json()

        return SampleSetFromFile.model_validate_json(once(session, key, insert))


def _append(
    session: Session, sample_set: SampleSet, batch: Batch, kept: Indices, repeated: int
) -> UploadReply:
    x, y, noise_sd = batch.x[kept], batch.y[kept], batch.noise_sd[kept]
    missing = np.isnan(sample_set.with_formulas(x, y)).sum(axis=0).tolist()
    return UploadReply(
        added=len(kept),
        first_row=rows.append(session, sample_set, x, y, noise_sd) if len(kept) else None,
        sample_count=sample_set.sample_count,
        repeated_rows=repeated,
        missing_results=dict(zip(sample_set.output_names, missing, strict=True)),
        ignored_columns=batch.ignored,
        skipped_rows=batch.skipped,
        notes=batch.notes,
    )
