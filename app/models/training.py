"""The job that trains a model."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy.orm import Session

from limen_app.errors import NotFoundError
from limen_app.jobs.isolation import Runner
from limen_app.jobs.queue import subject_of
from limen_app.jobs.side_by_side import side_by_side
from limen_app.models.fitting import fit_outputs
from limen_app.models.schemas import UNFINISHED, OutputReport
from limen_app.models.service import finish
from limen_app.models.tables import FittedOutput, Model
from limen_app.sample_sets import rows
from limen_app.sample_sets.spaces import declared_outputs
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.database import OUTAGES, Database, through_outages
from limen_core.progress import Progress

_Fitted = dict[str, tuple[OutputReport, bytes]]  # each output's report and archive


def train(run: Runner, cores: int, database: Database, job_id: str) -> None:
    def report(fraction: float) -> None:
        # Progress can wait out an outage, and the training should not start again for it.
        with suppress(*OUTAGES), _unfinished(database, job_id) as (_, model):
            model.progress = fraction

    with suppress(NotFoundError):
        with _unfinished(database, job_id) as (_, model):
            model.status, sample_set = "running", model.sample_set
        with database.read() as session:
            seen = rows.load(session, sample_set, model.last_row, model.excluded_rows)
        names = model.output_names
        shares = (names[first::cores] for first in range(min(cores, len(names))))
        fits = [partial(_once, fitter(model, sample_set, seen, share)) for share in shares]
        fitted = ChainMap(*side_by_side(run, fits, report))
        # An outage at the end must not cost the training.
        through_outages(_store, database, job_id, {name: fitted[name] for name in names})


def fitter(
    model: Model, sample_set: SampleSet, seen: rows.Rows, outputs: list[str]
) -> Callable[[Progress], _Fitted]:
    """The training of these outputs as one call, which needs no database."""
    columns = {name: sample_set.output_index(name) for name in outputs}
    asked = columns, declared_outputs(sample_set.outputs, model.space)
    return partial(fit_outputs, model.space, seen, *asked, model.method, model.components)


def _once(fit: Callable[[Progress], _Fitted], progress: Progress) -> Iterator[_Fitted]:
    yield fit(progress)


def _store(database: Database, job_id: str, fitted: _Fitted) -> None:
    with _unfinished(database, job_id) as (session, model):
        for output, (_, archive) in fitted.items():
            session.add(FittedOutput(model_id=model.id, output=output, archive=archive))
        model.reports = {output: report.model_dump() for output, (report, _) in fitted.items()}
        model.progress = 1.0
        finish(session, model, "ready")


def give_up(database: Database, job_id: str, reason: str) -> None:
    with suppress(NotFoundError), _unfinished(database, job_id) as (session, model):
        model.error = reason
        finish(session, model, "failed")


@contextmanager
def _unfinished(database: Database, job_id: str) -> Iterator[tuple[Session, Model]]:
    """Locks the job's model. Raises if it was cancelled, deleted or finished by another run."""
    with database.write() as session:
        model = Model.find(session, subject_of(job_id), lock=True)
        if model.status not in UNFINISHED:
            raise NotFoundError(f"The model is {model.status}.")
        yield session, model
