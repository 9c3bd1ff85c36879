from typing import Annotated

from fastapi import Path, Query, Request, Response
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from app.http import routing
from app.http.parameters import FILE_BODY, FILE_TYPES, Db, File, Key, Paging, SampleSetId, locate
from app.http.problems import as_request_error
from app.sample_sets import service, uploads
from app.sample_sets.files import workbook
from app.sample_sets.schemas import (
    Exclusion,
    NewFromFile,
    NewSamples,
    NewSampleSet,
    SampleReply,
    SampleSetFromFile,
    SampleSetReply,
    UploadOptions,
    UploadReply,
)
from app.storage.paging import Page

router = routing.router("Sample sets")

_BRANIN_X = [[-4, 3], [-3, 12], [-2, 7], [0, 1], [1, 14], [2, 5], [3, 2], [4, 10], [6, 6], [9, 3]]
_BRANIN_Y = [156.74, 0.5, 13.58, 44.6, 105.9, 9.27, 0.64, 73.46, 43.24, 1.99]
_UPLOAD_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": NewSamples.model_json_schema(),
            "example": {"x": _BRANIN_X, "y": [[value] for value in _BRANIN_Y]},
        },
        **FILE_TYPES,
    },
}


@router.post("/sample-sets", status_code=201, summary="1. Declare the inputs and outputs")
def create_sample_set(
    database: Db, key: Key, body: NewSampleSet, response: Response
) -> SampleSetReply:
    sample_set = service.create(database, body, key)
    locate(response, f"/v1/sample-sets/{sample_set.id}")
    return sample_set


@router.post(
    "/sample-sets/{sample_set_id}/samples",
    status_code=201,
    summary="2. Add samples, as JSON or a file",
    openapi_extra={"requestBody": _UPLOAD_BODY},
)
async def upload_samples(
    database: Db,
    key: Key,
    sample_set_id: SampleSetId,
    options: Annotated[UploadOptions, Query()],
    request: Request,
) -> UploadReply:
    """Every row is added, or none. A table's header names its columns, in any order."""
    body = await request.body()
    content: NewSamples | bytes = body
    labelled = request.headers.get("content-type", "").lower().startswith(("text/", *FILE_TYPES))
    if not (labelled or body.startswith((b"[", *workbook.SIGNATURES))):
        try:
            content = NewSamples.model_validate(await request.json())
        except ValidationError as error:
            raise as_request_error(error) from error
    return await run_in_threadpool(uploads.upload, database, sample_set_id, content, options, key)


@router.post("/sample-sets/from-file", status_code=201, openapi_extra=FILE_BODY)
def create_sample_set_from_a_file(
    database: Db,
    key: Key,
    content: File,
    options: Annotated[NewFromFile, Query()],
    response: Response,
) -> SampleSetFromFile:
    """The body is a text table, a workbook or JSON. The reply shows what was understood."""
    sample_set = uploads.create_from_file(database, content, options, key)
    locate(response, f"/v1/sample-sets/{sample_set.id}")
    return sample_set


@router.get("/sample-sets")
def list_sample_sets(database: Db, window: Paging) -> Page[SampleSetReply]:
    return service.list_all(database, window)


@router.get("/sample-sets/{sample_set_id}")
def read_sample_set(database: Db, sample_set_id: SampleSetId) -> SampleSetReply:
    return service.read(database, sample_set_id)


@router.get("/sample-sets/{sample_set_id}/samples")
def list_samples(database: Db, sample_set_id: SampleSetId, window: Paging) -> Page[SampleReply]:
    return service.list_samples(database, sample_set_id, window)


@router.patch("/sample-sets/{sample_set_id}/samples/{row}", summary="Exclude or restore a row")
def set_exclusion(
    database: Db,
    sample_set_id: SampleSetId,
    row: Annotated[int, Path(openapi_examples={"The first row": {"value": 1}})],
    body: Exclusion,
) -> SampleReply:
    """Later models, asks and estimates ignore an excluded row. Trained models do not change."""
    return service.set_exclusion(database, sample_set_id, row, body)


@router.delete("/sample-sets/{sample_set_id}", status_code=204)
def delete_sample_set(database: Db, sample_set_id: SampleSetId) -> None:
    """Refused while a model or a study uses the set."""
    service.delete(database, sample_set_id)
