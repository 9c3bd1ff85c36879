"""Reads all that a report says in one transaction, so that its parts agree."""

from collections.abc import Collection
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from limen_app import limits
from limen_app.errors import InvalidError
from limen_app.explanations.service import fitted_study
from limen_app.models import analyses, stored
from limen_app.models.schemas import ModelReply
from limen_app.reports.runs import Runs
from limen_app.sample_sets import crashes, listing, rows
from limen_app.sample_sets.schemas import SampleSetReply
from limen_app.sample_sets.tables import Sample, SampleSet
from limen_app.storage.database import Database
from limen_app.studies import edits, history, trials
from limen_app.studies.schemas import StudyReply
from limen_app.studies.scope_schemas import EditReply
from limen_app.studies.tables import Analysis, Study, Trial


def study_report(database: Database, study_id: str) -> str:
    # Matplotlib takes half a second to import, which `serve` should not wait for.
    from limen_app.reports.of_study import StudyRecord, report

    with database.read() as session:
        study = Study.find(session, study_id)
        _check_size(study.sample_set)
        fitted = fitted_study(database, session, study)
        record = StudyRecord(
            StudyReply.model_validate(study),
            SampleSetReply.model_validate(study.sample_set),
            fitted,
            _runs(session, study.sample_set, set(fitted.rows.numbers.tolist()), study.id),
            history.steps(session, study),
            list(map(EditReply.model_validate, edits.of(session, study))),
            session.get_one(Analysis, study.id).revision != study.revision,
        )
    return report(record)


def model_report(database: Database, model_id: str, output: str | None = None) -> str:
    from limen_app.reports.of_model import ModelRecord, report

    model = stored.ready_model(database, model_id)
    analyses.chosen(model, output)
    with database.read() as session:
        _check_size(sample_set := SampleSet.find(session, model.sample_set_id))
        seen = rows.load(session, sample_set, model.last_row, model.excluded_rows)
        record = ModelRecord(
            ModelReply.model_validate(model),
            SampleSetReply.model_validate(sample_set),
            model.space,
            _runs(session, sample_set, set(seen.numbers.tolist())),
            seen.x,
            partial(stored.ensemble, database, model),
            lambda name: analyses.residuals(database, model.id, name).outputs[name],
        )
    return report(record, output)


def _check_size(sample_set: SampleSet) -> None:
    values = sample_set.row_count * (len(sample_set.inputs) + len(sample_set.outputs))
    if values > limits.REPORTED_VALUES:
        raise InvalidError(
            f"A report lists every run, up to {limits.REPORTED_VALUES:,} values, and the sample "
            f"set has {values:,}."
        )


def _runs(session: Session, sample_set: SampleSet, used: Collection[int], own: str = "") -> Runs:
    """`own` is the id of the study that is reported."""
    samples = select(Sample).where(Sample.sample_set_id == sample_set.id).order_by(Sample.row)
    query = select(Study, Trial).join(Trial).where(Study.sample_set_id == sample_set.id)
    query = query.where(Trial.row.is_(None)).order_by(Study.created_at, Study.id, Trial.number)
    unfinished = session.execute(query).all()
    listed = {trial.id for _, trial in unfinished}
    return Runs(
        sample_set.space,
        sample_set.output_names,
        [listing.describe(sample, sample_set) for sample in session.scalars(samples)],
        used,
        [trials.describe(study, trial) for study, trial in unfinished],
        {study.id: study.name or study.id for study, _ in unfinished if study.id != own},
        [crash for crash in crashes.every(session, sample_set) if crash.id not in listed],
    )
