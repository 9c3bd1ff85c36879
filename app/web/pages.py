"""Renders each page from what the API's own services return."""

from pathlib import PurePath
from typing import Any, get_args
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, Field

from app import wording
from app.errors import InvalidError
from app.models import predictions
from app.models import service as models
from app.models.schemas import Method, PredictionOptions, PredictionRequest
from app.plots.schemas import View
from app.plots.slices import Slice
from app.plots.sliders import sliders
from app.sample_sets import service as sample_sets
from app.sample_sets.arrangement import Arrangement
from app.sample_sets.files import preview as files
from app.sample_sets.files.schemas import PreviewOptions
from app.sample_sets.listing import list_samples
from app.status import service as status
from app.storage.database import Database
from app.storage.paging import Window
from app.studies import analyses
from app.studies import service as studies
from app.web import listing
from limen.wording import first_free, input_values, run_command

_ROWS = 15

_templates = Environment(
    loader=PackageLoader("app.web"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.filters |= {
    "aim": wording.aim,
    "number": wording.number,
    "plain": lambda value: str(value).removesuffix(".0"),
    "probability": wording.probability,
    "score": wording.score,
    "values": input_values,
}


class Place(BaseModel):
    """The query of the browser's address, which names the page."""

    set: str | None = None
    model: str | None = None
    study: str | None = None
    output: str | None = None
    offset: int = Field(0, ge=0, le=2**31)

    @property
    def window(self) -> Window:
        return Window(limit=_ROWS, offset=self.offset)

    def query(self, offset: int) -> str:
        return urlencode(self.model_dump(exclude_none=True) | {"offset": offset})


def page(database: Database, place: Place) -> str:
    if place.study:
        name, content = "study", _study(database, place.study, place)
    elif place.model:
        name, content = "model", _model(database, place.model, place)
    elif place.set:
        name, content = "sample_set", _sample_set(database, place.set, place)
    else:
        name, content = "dashboard", listing.newest(database, place.window)
    return _render(name, place=place, workers=status.workers(database), **content)


def preview(database: Database, content: bytes, file: str) -> str:
    found = files.preview(content, PreviewOptions())
    if not found.columns:
        raise InvalidError(found.problem)
    stem = PurePath(file).stem
    name = first_free(stem, listing.names(database, "sample_sets"))
    return _render("preview", file=file, stem=stem, name=name, found=found)


def prediction(database: Database, model_id: str, body: PredictionRequest) -> str:
    if len(body.x) != 1:
        raise InvalidError("x: the page predicts at one point.")
    query = predictions.Query.of(database, model_id, body.x, PredictionOptions())
    return _render("prediction", outputs=dict(query.outputs()), extrapolation=query.extrapolation)


def _render(template: str, /, **content: Any) -> str:
    return _templates.get_template(f"{template}.html").render(content)


def _sample_set(database: Database, name: str, place: Place) -> dict[str, Any]:
    found = sample_sets.read(database, name)
    return {
        **listing.users_of(database, found.id),
        "set": found,
        "output": place.output or found.outputs[0].name,
        "samples": list_samples(database, found.id, Arrangement(**dict(place.window))),
        "methods": get_args(Method),
        "model_name": first_free(found.name, listing.names(database, "models")),
        "study_name": first_free(found.name, listing.names(database, "studies")),
    }


def _model(database: Database, name: str, place: Place) -> dict[str, Any]:
    model = models.read(database, name)
    outputs = list(model.outputs or [])
    return {
        "set": sample_sets.read(database, model.sample_set_id),
        "sliders": sliders(Slice.of(models.space_of(database, model.id), View())),
        "model": model,
        "output": place.output if place.output in outputs else next(iter(outputs), None),
    }


def _study(database: Database, name: str, place: Place) -> dict[str, Any]:
    study = studies.read(database, name)
    # The page shows the latest analysis, and has a worker bring it up to date for the next look.
    analyses.request(database, study.id)
    return {
        "set": sample_sets.read(database, study.sample_set_id),
        "sliders": sliders(Slice.of(studies.space_of(database, study.id), View())),
        "study": study,
        "estimate": analyses.latest(database, study.id),
        "trials": listing.newest_trials(database, study.id, place.window),
        "command": run_command(study.id, study.input_names),
    }
