"""What a study has learnt: its estimate, and its view of any point."""

from typing import Any

from app.errors import InvalidError
from app.sample_sets import points
from app.storage.cache import unpacked
from app.storage.database import Database
from app.studies import question, service
from app.studies.estimate_schemas import EstimateReply, OutputBelief, Pending, StudyPredictions
from app.studies.tables import Analysis, Study
from core.excursion.model import ExcursionModel
from core.excursion.targets import StudyModel


def request(database: Database, study_id: str) -> int:
    """Has a worker analyse every result so far, if none has. Returns the revision to wait for."""
    with database.read() as session:
        study, analysis = Study.find(session, study_id), session.get(Analysis, study_id)
        if analysis and analysis.revision == study.revision and analysis.estimate:
            return study.revision
    with database.write() as session:
        study = Study.find(session, study_id, lock=True)
        study.wanted_revision = study.revision
        service.request_work(database, session, study)
        return study.revision


def estimate(database: Database, study_id: str, revision: int) -> EstimateReply | Pending:
    with database.read() as session:
        study, analysis = Study.find(session, study_id), session.get(Analysis, study_id)
        if revision > study.revision:
            raise InvalidError(f"revision: the study has only reached {study.revision}.")
    if analysis and analysis.revision >= revision and analysis.estimate:
        return EstimateReply(**analysis.estimate)
    if analysis and analysis.revision >= revision and study.wanted_revision is None:
        raise InvalidError(analysis.error)
    return Pending(revision=revision)


def latest(database: Database, study_id: str) -> EstimateReply | None:
    """The last estimate that was made, however many results have come since."""
    with database.read() as session:
        analysis = session.get(Analysis, study_id)
    return EstimateReply(**analysis.estimate) if analysis and analysis.estimate else None


def predict(database: Database, study_id: str, requested: list[Any]) -> StudyPredictions:
    with database.read() as session:
        study, analysis = Study.find(session, study_id), session.get_one(Analysis, study_id)
        if analysis.estimate is None:
            raise InvalidError(analysis.error)
        found, space = EstimateReply(**analysis.estimate), study.sample_set.space
        key, size = f"{study.id}/{analysis.revision}", found.sample_count
        model: StudyModel = unpacked(key, size, lambda: analysis.archive or b"")
    x, beyond = points.to_predict(requested, space, len(model.responses))
    unit, names = space.to_unit(x), [study.output_names[j] for j in question.goal_of(study).outputs]
    outputs = {
        name: OutputBelief(mean=mean.tolist(), sd=sd.tolist())
        for name, (mean, sd) in zip(names, model.describe(unit), strict=True)
    }
    reply = StudyPredictions(
        **dict(outputs[study.output]), outputs=outputs, extrapolation=beyond.tolist()
    )
    if isinstance(model, ExcursionModel) and found.vorobev and found.conservative:
        probability, assurance, crashing = model.classify(unit)
        reply.inside, reply.probability = (probability >= 0.5).tolist(), probability.tolist()
        reply.vorobev = (probability >= found.vorobev.level).tolist()
        reply.conservative = (assurance > found.conservative.level).tolist()
        reply.crash_probability = crashing.tolist()
    return reply
