"""Samples, trials and predictions as files, written a piece at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from limen_app import documents
from limen_app.exports.spreadsheet import all_ascii, to_csv
from limen_app.models import predictions
from limen_app.models import service as models
from limen_app.models.schemas import PredictionOptions
from limen_app.sample_sets import codec, points
from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.files.header import Wanted
from limen_app.sample_sets.files.table import Table, read_table
from limen_app.sample_sets.schemas import FileOptions, noise_columns
from limen_app.storage.database import Database
from limen_app.studies import analyses, trials
from limen_app.studies import service as studies
from limen_app.studies.estimate_schemas import StudyPredictionRequest
from limen_app.studies.trial_schemas import TrialReply
from limen_core.arrays import Array
from limen_core.problem.space import Space

_TRIAL_DETAILS = ["status", "reason", "attempts", "worker", "started_at", "ended_at", "id"]
_ROWS_AT_ONCE = 2_000


def samples(database: Database, sample_set_id: str) -> Iterator[bytes]:
    """Excluded rows are left out, so that uploading the file does not bring them back."""
    sample_set, found = sample_sets.load(database, sample_set_id)
    outputs = sample_set.output_names
    noisy = [not np.isnan(column).all() for column in found.noise_sd.T]
    noise = [name for name, stated in zip(noise_columns(outputs), noisy, strict=True) if stated]
    header = [*sample_set.space.names, *outputs, *noise]
    columns = [found.numbers, *found.y.T, *found.noise_sd[:, noisy].T]
    rows = zip(_points(found.x, sample_set.space), _rows(columns), strict=True)
    return to_csv(
        [_unused("row", header), *header],
        ([number, *point, *results] for point, (number, *results) in rows),
        _ascii_points(found.x, sample_set.space),
    )


def study_trials(database: Database, study_id: str) -> Iterator[bytes]:
    study = studies.read(database, study_id)
    found = trials.every(database, study.id)
    names = study.input_names + study.output_names
    details = [_unused(f"trial_{name}", names) for name in _TRIAL_DETAILS]
    rows = [_trial_row(trial, study.output_names) for trial in found]
    return to_csv([_unused("trial", names), *names, *details], rows, all(map(all_ascii, rows)))


def _trial_row(trial: TrialReply, outputs: list[str]) -> list[object]:
    last = trial.attempts[-1]
    times = [time and time.isoformat() for time in (last.started_at, last.ended_at)]
    # As in the samples' file, uploading this one must not bring an excluded result back.
    status, results = ("excluded", {}) if trial.excluded else (trial.status, trial.y or {})
    values = [*trial.x.values(), *map(results.get, outputs)]
    details = [status, trial.reason, last.number, last.worker, *times, trial.id]
    return [trial.number, *values, *details]


def model_predictions(
    database: Database, model_id: str, content: bytes, options: FileOptions
) -> Iterator[bytes]:
    space = models.space_of(database, model_id)
    table, x = read_points(content, space, options)
    query = predictions.Query.of(database, model_id, x, PredictionOptions())
    added = {
        f"{output}_{statistic}": values
        for output, columns in query.outputs()
        for statistic, values in columns.items()
    }
    return _beside(table, space, x, added | {"extrapolation": query.extrapolation})


def study_predictions(
    database: Database, study_id: str, content: bytes, options: FileOptions
) -> Iterator[bytes]:
    space = studies.space_of(database, study_id)
    table, x = read_points(content, space, options)
    reply = analyses.predict(database, study_id, x)
    beliefs = {
        f"{output}_{statistic}": values
        for output, belief in reply.outputs.items()
        for statistic, values in belief
    }
    verdicts = {
        name: values
        for name, values in reply
        if isinstance(values, np.ndarray) and name not in ("mean", "sd")
    }
    verdicts |= {
        f"event_probability_{end}": values for end, values in reply.event_probability or ()
    }
    stale = {"stale_reason": [reply.stale_reason] * len(x)} if reply.stale_reason else {}
    return _beside(table, space, x, beliefs | verdicts | stale)


def study_json(database: Database, study_id: str, content: bytes) -> Iterator[bytes]:
    """The JSON of `StudyPredictions`."""
    space = studies.space_of(database, study_id)
    x = points.to_x(documents.read(content, StudyPredictionRequest).x, space, points.rows_of("x"))
    return documents.pieces(analyses.predict(database, study_id, x))


def read_points(content: bytes, space: Space, options: FileOptions) -> tuple[Table, Array]:
    """With no column for the fidelity, they are at its last level."""
    needed = Space(tuple(item for item in space.inputs if not item.costs))
    table = read_table(content, Wanted(needed.names, conclusive=True), options)
    if space.fidelity is None or table.places([space.names[space.fidelity]]):
        x, _ = table.matrices(space, [])
    else:
        x = np.insert(table.matrices(needed, [])[0], space.fidelity, len(space.costs) - 1, axis=1)
    points.check_predictable(x, space, table.label)
    return table, x


def _beside(table: Table, space: Space, x: Array, added: dict[str, Any]) -> Iterator[bytes]:
    """The file's other columns, such as labels, are kept as they came."""
    others = table.others(space.names)
    header = [*space.names, *(table.header.names[at] for at in others)]
    kept = [table.columns[at] for at in others]
    ascii_rows = (
        _ascii_points(x, space)
        and all(column.isascii() for column in kept)
        and all_ascii(column[0] for column in added.values())
    )
    rows = zip(_points(x, space), _rows(list(added.values())), *kept, strict=True)
    return to_csv(
        [*header, *(_unused(name, header) for name in added)],
        ([*point, *cells, *values] for point, values, *cells in rows),
        ascii_rows,
    )


def _points(x: Array, space: Space) -> Iterator[list[Any]]:
    return chain.from_iterable(codec.to_points(x[block], space) for block in _blocks(len(x)))


def _rows(columns: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    for block in _blocks(len(columns[0])):
        yield from zip(*(np.asarray(column[block]).tolist() for column in columns), strict=True)


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE))


def _ascii_points(x: Array, space: Space) -> bool:
    return all_ascii(
        codec.shown(item, index)
        for item, column in zip(space.inputs, x.T, strict=True)
        if item.categories
        for index in np.unique(column)
    )


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
