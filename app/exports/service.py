"""Samples, trials and predictions as CSV."""

from typing import Any

import numpy as np

from app.exports.spreadsheet import to_csv
from app.models import predictions
from app.models import service as models
from app.models.schemas import PredictionOptions
from app.sample_sets import codec, points
from app.sample_sets import service as sample_sets
from app.sample_sets.files.header import Wanted
from app.sample_sets.files.table import Table, read_table
from app.sample_sets.schemas import FileOptions, noise_columns
from app.storage.database import Database
from app.studies import analyses, trials
from app.studies import service as studies
from app.studies.trial_schemas import TrialReply
from core.space import Space

_TRIAL_DETAILS = ["status", "reason", "attempts", "worker", "started_at", "ended_at", "id"]


def samples(database: Database, sample_set_id: str) -> bytes:
    """Excluded rows are left out, so that uploading the file does not bring them back."""
    sample_set, found = sample_sets.load(database, sample_set_id)
    outputs = sample_set.output_names
    noisy = [not np.isnan(column).all() for column in found.noise_sd.T]
    results = np.hstack([found.y, found.noise_sd[:, noisy]]).tolist()
    noise = [name for name, stated in zip(noise_columns(outputs), noisy, strict=True) if stated]
    header = [*sample_set.space.names, *outputs, *noise]
    x = codec.to_points(found.x, sample_set.space)
    return to_csv(
        [_unused("row", header), *header],
        (
            [row, *point, *y]
            for row, point, y in zip(found.numbers.tolist(), x, results, strict=True)
        ),
    )


def study_trials(database: Database, study_id: str) -> bytes:
    study = studies.read(database, study_id)
    found = trials.every(database, study.id)
    names = study.input_names + study.output_names
    details = [_unused(f"trial_{name}", names) for name in _TRIAL_DETAILS]
    return to_csv(
        [_unused("trial", names), *names, *details],
        (_trial_row(trial, study.output_names) for trial in found),
    )


def _trial_row(trial: TrialReply, outputs: list[str]) -> list[object]:
    last = trial.attempts[-1]
    times = [time and time.isoformat() for time in (last.started_at, last.ended_at)]
    values = [*trial.x.values(), *map((trial.y or {}).get, outputs)]
    details = [trial.status, trial.reason, len(trial.attempts), last.worker, *times, trial.id]
    return [trial.number, *values, *details]


def model_predictions(
    database: Database, model_id: str, content: bytes, options: FileOptions
) -> bytes:
    space = sample_sets.space_of(database, models.read(database, model_id).sample_set_id)
    table, x = _read_points(content, space, options)
    reply = predictions.predict(database, model_id, x, PredictionOptions())
    added = {
        f"{output}_{statistic}": getattr(prediction, statistic)
        for output, prediction in reply.outputs.items()
        for statistic in ("mean", "sd", "lower", "upper")
    }
    return _beside(table, space, x, added | {"extrapolation": reply.extrapolation})


def study_predictions(
    database: Database, study_id: str, content: bytes, options: FileOptions
) -> bytes:
    space = sample_sets.space_of(database, studies.read(database, study_id).sample_set_id)
    table, x = _read_points(content, space, options)
    reply = analyses.predict(database, study_id, x)
    beliefs = {
        f"{output}_{statistic}": values
        for output, belief in reply.outputs.items()
        for statistic, values in belief
    }
    verdicts = reply.model_dump(exclude={"mean", "sd", "outputs"}, exclude_none=True)
    return _beside(table, space, x, beliefs | verdicts)


def _read_points(content: bytes, space: Space, options: FileOptions) -> tuple[Table, list[Any]]:
    table = read_table(content, Wanted(space.names, conclusive=True), options)
    x, _ = table.matrices(space, [])
    points.check_predictable(x, space, table.label)
    return table, codec.to_points(x, space)


def _beside(table: Table, space: Space, x: list[Any], added: dict[str, list[Any]]) -> bytes:
    """The file's other columns, such as labels, are kept as they came."""
    others = table.others(space.names)
    header = [*space.names, *(table.header.names[at] for at in others)]
    return to_csv(
        [*header, *(_unused(name, header) for name in added)],
        (
            [*point, *(record[at] for at in others), *values]
            for point, record, *values in zip(x, table.records, *added.values(), strict=True)
        ),
    )


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
