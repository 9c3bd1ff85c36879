"""The analyses that a reader unfolds: why an event happens, a window, an output's distribution."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from limen import answers, explanations
from limen.transport import Json
from limen_app import limits
from limen_app.errors import attempt
from limen_app.explanations import service
from limen_app.explanations.schemas import DistributionQuery, ExplanationQuery, SetSide, WindowQuery
from limen_app.models import service as models
from limen_app.storage.database import Database
from limen_app.studies import service as studies
from limen_app.web import forms
from limen_app.web.rendering import render

OfStudy = Literal["explanation", "window"]


class Wanted(ExplanationQuery):
    at: list[str] = Field([], max_length=limits.INPUTS)  # of a window
    by_probability: bool = True  # likewise


def explanation(database: Database, study_id: str, wanted: Wanted) -> str:
    study = studies.read(database, study_id).model_dump()
    query = ExplanationQuery(side=wanted.side)
    found, fault = attempt(lambda: service.explain(database, study_id, query).model_dump())
    return render(
        "findings/explanation",
        study=study,
        sides=_sides(study),
        side=found["side"] if found else wanted.side,
        found=found,
        fault=fault,
        sentences=list(explanations.findings(found)) if found else [],
        random=bool(answers.laws(study)),
    )


def window(database: Database, study_id: str, wanted: Wanted) -> str:
    """At first, the one that the report has."""
    study = studies.read(database, study_id).model_dump()
    side = wanted.side or service.safe_side(database, study_id)
    query = WindowQuery(side=side, at=wanted.at, by_probability=wanted.by_probability)
    found, fault = attempt(lambda: service.window(database, study_id, query).model_dump())
    return render(
        "findings/window",
        study=study,
        sides=_sides(study),
        query=query,
        random=bool(answers.laws(study)),
        found=found,
        fault=fault,
        promise=found and explanations.promise(found),
    )


def distribution(database: Database, model_id: str, query: DistributionQuery) -> str:
    found, fault = attempt(lambda: service.distribution(database, model_id, query).model_dump())
    return render(
        "findings/distribution",
        model=models.read(database, model_id).model_dump(),
        laws=forms.laws(),
        given=query.model_dump(mode="json", exclude_none=True).get("distributions"),
        found=found,
        fault=fault,
        caveats=list(explanations.distribution_caveats(found)) if found else [],
    )


def _sides(study: Json) -> dict[SetSide, str]:
    return {"inside": answers.event(study), "outside": answers.opposite(study)}


OF_STUDY: dict[OfStudy, Callable[[Database, str, Wanted], str]] = {
    "explanation": explanation,
    "window": window,
}
