"""What each form that comes on demand is filled from."""

from functools import cache
from pathlib import PurePath
from typing import Any

from pydantic import TypeAdapter

from limen_app.errors import NotFoundError
from limen_app.exports.service import read_points
from limen_app.models import service as models
from limen_app.sample_sets import codec
from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.columns import Law
from limen_app.sample_sets.files import preview as files
from limen_app.sample_sets.files.schemas import PreviewOptions
from limen_app.sample_sets.listing import numbered
from limen_app.sample_sets.schemas import FileOptions
from limen_app.storage.database import Database
from limen_app.studies import service as studies
from limen_app.web import listing
from limen_app.web.place import Place
from limen_app.web.rendering import render
from limen_core.criteria import CRITERIA


class DroppedFile(PreviewOptions):
    file: str


def preview(database: Database, content: bytes, dropped: DroppedFile) -> str:
    stem = PurePath(dropped.file).stem.strip()[:200] or "samples"
    name = listing.free_name(database, "sets", stem)
    found = files.preview(content, dropped)
    return render("forms/preview", dropped=dropped, found=found, stem=stem, name=name, laws=laws())


def new_set(database: Database, _: Place) -> dict[str, Any]:
    return {"name": listing.free_name(database, "sets", "samples"), "laws": laws()}


def columns(database: Database, place: Place) -> dict[str, Any]:
    return {"set": sample_sets.read(database, place.set or "").model_dump(), "laws": laws()}


def new_study(database: Database, place: Place) -> dict[str, Any]:
    found = columns(database, place)
    name = listing.free_name(database, "studies", found["set"]["name"])
    return found | {"name": name, "criteria": {each: each for each in CRITERIA}}


def question(database: Database, place: Place) -> dict[str, Any]:
    study = studies.read(database, place.study or "")
    return columns(database, Place(set=study.sample_set_id)) | {"study": study.model_dump()}


def points(database: Database, set_id: str, content: bytes) -> dict[str, Any]:
    """Those of a file, for a form that takes a list of them."""
    space = sample_sets.space_of(database, set_id)
    return {"x": codec.to_points(read_points(content, space, FileOptions())[1], space)}


def subject(database: Database, place: Place) -> dict[str, Any]:
    """The set, model or study that a page is about."""
    if place.study:
        return {"kind": "study", "folder": "studies", "it": studies.read(database, place.study)}
    if place.model:
        return {"kind": "model", "folder": "models", "it": models.read(database, place.model)}
    found = sample_sets.read(database, place.set or "")
    users = listing.users_of(database, found.id)
    return {"kind": "sample set", "folder": "sample-sets", "it": found, "users": users}


def reason(database: Database, place: Place) -> dict[str, Any]:
    if not (found := numbered(database, place.set or "", [place.row or 0])):
        raise NotFoundError(f"There is no row {place.row}.")
    return {"sample": found[0]}


@cache
def laws() -> dict[str, dict[str, Any]]:
    """Each kind of distribution's JSON schema, so that a new one needs no change to the forms."""
    schemas = TypeAdapter(Law).json_schema()["$defs"].values()
    found = {schema["properties"].pop("kind")["const"]: schema for schema in schemas}
    return {"normal": found["normal"]} | found
