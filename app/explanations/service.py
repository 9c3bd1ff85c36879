"""Explains what the database holds. Each answer is kept, since its plots ask for it again."""

import threading
from collections.abc import Callable
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from limen_app.explanations import of_model
from limen_app.explanations.of_study import FittedStudy
from limen_app.explanations.schemas import (
    DistributionQuery,
    Explanation,
    ExplanationQuery,
    OperatingWindow,
    OutputDistribution,
    SetSide,
    WindowQuery,
)
from limen_app.models import analyses as model_analyses
from limen_app.models import stored
from limen_app.plots.schemas import Format
from limen_app.plots.slices import settings
from limen_app.sample_sets import rows
from limen_app.storage.database import Database
from limen_app.studies import analyses
from limen_app.studies.question import Question
from limen_app.studies.tables import Study


def fitted_study(database: Database, session: Session, study: Study) -> FittedStudy:
    """As of its last analysis."""
    estimate, posterior = analyses.belief(database, session, study)
    excluded = rows.excluded_numbers(session, study.sample_set)
    earlier = [row for row in excluded if row <= estimate.last_row]
    seen = rows.load(session, study.sample_set, estimate.last_row, earlier)
    return FittedStudy(Question.of(study), seen, posterior, estimate)


def explain(database: Database, study_id: str, query: ExplanationQuery) -> Explanation:
    fitted = _fitted(database, study_id)
    found: Explanation = _kept(_key(study_id, fitted, query), lambda: fitted.explain(query.side))
    return found


def window(database: Database, study_id: str, query: WindowQuery) -> OperatingWindow:
    fitted = _fitted(database, study_id)
    nominal = settings(fitted.measure.space, query.at)
    found: OperatingWindow = _kept(
        _key(study_id, fitted, query),
        lambda: fitted.window(nominal, query.side, query.by_probability),
    )
    return found


def safe_side(database: Database, study_id: str) -> SetSide:
    return _fitted(database, study_id).safe_side


def distribution(database: Database, model_id: str, query: DistributionQuery) -> OutputDistribution:
    model = stored.ready_model(database, model_id)
    output = model_analyses.chosen(model, query.output)[0]
    ensemble, verdict = (
        stored.ensemble(database, model, output),
        (model.reports or {})[output]["verdict"],
    )
    found: OutputDistribution = _kept(
        _key(model.id, None, query),
        lambda: of_model.distribution(output, ensemble, verdict, model.space, query),
    )
    return found


def plot(
    database: Database,
    resource_id: str,
    query: ExplanationQuery | WindowQuery | DistributionQuery,
    name: str,
    format: Format,
) -> bytes:
    # Matplotlib takes half a second to import, which `serve` should not wait for.
    from limen_app.explanations import plots
    from limen_app.plots import canvas

    if isinstance(query, ExplanationQuery):
        draw = getattr(plots, name)(explain(database, resource_id, query))
    elif isinstance(query, DistributionQuery):
        draw = getattr(plots, name)(distribution(database, resource_id, query))
    else:
        space = _fitted(database, resource_id).measure.space
        draw = plots.window(window(database, resource_id, query), space)
    return canvas.render(draw, format, query.width)


def _fitted(database: Database, study_id: str) -> FittedStudy:
    with database.read() as session:
        return fitted_study(database, session, Study.find(session, study_id))


def _key(resource_id: str, fitted: FittedStudy | None, query: Any) -> int:
    """Any change to what a study knows changes its estimate."""
    state = (fitted.question, fitted.estimate) if fitted else None
    return hash(
        repr((resource_id, state, type(query), query.model_dump(exclude={"width", "wait"})))
    )


@cached(LRUCache(256), lambda key, _: key, condition=threading.Condition())
def _kept(key: int, compute: Callable[[], Any]) -> Any:
    return compute()
