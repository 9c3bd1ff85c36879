from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Path, Query, Response
from starlette.concurrency import run_in_threadpool

from limen_app.http import routing
from limen_app.http.bodies import Content, LabelledAFile, documented_file, json_type
from limen_app.http.offloading import Offload, Offloader
from limen_app.http.parameters import ContentKey, Db, Key, Paging, SampleSetId, TrialId, locate
from limen_app.offload.pool import Lane
from limen_app.sample_sets import changes, crashes, listing, service, uploads
from limen_app.sample_sets.arrangement import Arrangement
from limen_app.sample_sets.files.preview import preview
from limen_app.sample_sets.files.schemas import FilePreview, PreviewOptions
from limen_app.sample_sets.schemas import (
    CrashReply,
    Exclusion,
    NewFromFile,
    NewSamples,
    NewSampleSet,
    SampleReply,
    SampleSetChange,
    SampleSetFromFile,
    SampleSetReply,
    UploadOptions,
    UploadReply,
)
from limen_app.storage.database import Database
from limen_app.storage.paging import Page

router = routing.router("Sample sets")

_BRANIN_X = [[-4, 3], [-3, 12], [-2, 7], [0, 1], [1, 14], [2, 5], [3, 2], [4, 10], [6, 6], [9, 3]]
_BRANIN_Y = [156.74, 0.5, 13.58, 44.6, 105.9, 9.27, 0.64, 73.46, 43.24, 1.99]
_EXAMPLE = {"x": _BRANIN_X, "y": [[value] for value in _BRANIN_Y]}
_FEW_BYTES = 4096  # of JSON, which holds too few rows to be worth a child process

Created = TypeVar("Created")


async def with_its_rows(
    offload: Offloader, create: Callable[..., Created], database: Database, body: Any, key: Key
) -> Created:
    """Creates what must first read the rows of `body.sample_set_id`, which may be millions."""
    return await _reading_rows(offload, body.sample_set_id, create, database, body, key)


async def _reading_rows(
    offload: Offloader,
    sample_set_id: str,
    work: Callable[..., Created],
    database: Database,
    *arguments: Any,
) -> Created:
    if await run_in_threadpool(service.is_large, database, sample_set_id):
        return await offload.value(Lane.WRITES, work, database, *arguments)
    return await run_in_threadpool(work, database, *arguments)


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
    openapi_extra=documented_file(**json_type(NewSamples, example=_EXAMPLE)),
)
async def upload_samples(
    database: Db,
    offload: Offload,
    key: ContentKey,
    sample_set_id: SampleSetId,
    content: Content,
    options: Annotated[UploadOptions, Query()],
    labelled: LabelledAFile,
) -> UploadReply:
    """Every row is added, or none. A table's header names its columns, in any order."""
    if content.size <= _FEW_BYTES and not uploads.is_file(few := content.read(), labelled):
        arguments = database, sample_set_id, few, labelled, options, key
        return await run_in_threadpool(uploads.upload, *arguments)
    return await offload.value(
        Lane.WRITES, uploads.upload, database, sample_set_id, content, labelled, options, key
    )


@router.post("/sample-sets/from-file", status_code=201, openapi_extra=documented_file())
async def create_sample_set_from_a_file(
    database: Db,
    offload: Offload,
    key: ContentKey,
    content: Content,
    options: Annotated[NewFromFile, Query()],
    response: Response,
) -> SampleSetFromFile:
    """The body is a text table, a workbook or JSON. The reply shows what was understood."""
    arguments = database, content, options, key
    sample_set = await offload.value(Lane.WRITES, uploads.create_from_file, *arguments)
    locate(response, f"/v1/sample-sets/{sample_set.id}")
    return sample_set


@router.post("/sample-sets/preview", openapi_extra=documented_file())
async def preview_a_file(
    offload: Offload, content: Content, options: Annotated[PreviewOptions, Query()]
) -> FilePreview:
    """What `from-file` would make of the file, or why it would refuse. Nothing is stored."""
    return await offload.value(Lane.WRITES, preview, content, options)


@router.get("/sample-sets", response_model=Page[SampleSetReply])
async def list_sample_sets(database: Db, offload: Offload, window: Paging) -> Response:
    return await offload.json(Lane.PAGES, service.list_all, database, window)


@router.get("/sample-sets/{sample_set_id}")
def read_sample_set(database: Db, sample_set_id: SampleSetId) -> SampleSetReply:
    return service.read(database, sample_set_id)


@router.patch("/sample-sets/{sample_set_id}", summary="Change bounds, outputs, constraints or name")
async def change_sample_set(
    database: Db, offload: Offload, sample_set_id: SampleSetId, body: SampleSetChange
) -> SampleSetReply:
    arguments = database, sample_set_id, body
    return await _reading_rows(offload, sample_set_id, changes.change, *arguments)


@router.get("/sample-sets/{sample_set_id}/samples", response_model=Page[SampleReply])
async def list_samples(
    database: Db,
    offload: Offload,
    sample_set_id: SampleSetId,
    chosen: Annotated[Arrangement, Query()],
) -> Response:
    return await offload.json(Lane.PAGES, listing.list_samples, database, sample_set_id, chosen)


@router.patch("/sample-sets/{sample_set_id}/samples/{row}", summary="Exclude or restore a row")
async def set_exclusion(
    database: Db,
    offload: Offload,
    sample_set_id: SampleSetId,
    row: Annotated[int, Path(openapi_examples={"The first row": {"value": 1}})],
    body: Exclusion,
) -> SampleReply:
    """Later models, asks and estimates ignore an excluded row. Trained models do not change."""
    arguments = database, sample_set_id, row, body
    return await _reading_rows(offload, sample_set_id, service.set_exclusion, *arguments)


@router.get("/sample-sets/{sample_set_id}/crashes")
def list_crashes(database: Db, sample_set_id: SampleSetId, window: Paging) -> Page[CrashReply]:
    """The failed runs of all the set's studies, including studies that have been deleted."""
    return crashes.list_all(database, sample_set_id, window)


@router.delete("/sample-sets/{sample_set_id}/crashes/{crash_id}", status_code=204)
def forget_crash(database: Db, sample_set_id: SampleSetId, crash_id: TrialId) -> None:
    """For a failure that says nothing of its point. The trial stays failed."""
    crashes.forget(database, sample_set_id, crash_id)


@router.delete("/sample-sets/{sample_set_id}", status_code=204)
def delete_sample_set(database: Db, sample_set_id: SampleSetId) -> None:
    """Refused while a model or a study uses the set."""
    service.delete(database, sample_set_id)
