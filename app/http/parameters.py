"""The parameters and dependencies that routes share."""

import asyncio
import hashlib
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Request, Response
from pydantic.json_schema import SkipJsonSchema
from starlette.concurrency import run_in_threadpool

from limen_app import limits
from limen_app.http.bodies import Content
from limen_app.http.waiting import WaitingRoom
from limen_app.models import stored
from limen_app.models.tables import Model
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.database import Database
from limen_app.storage.idempotency import RequestKey
from limen_app.storage.paging import Window
from limen_app.storage.schema import Resource
from limen_app.studies.tables import Study


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _waiting_room(request: Request) -> WaitingRoom:
    room: WaitingRoom = request.app.state.waiting_room
    return room


_IdempotencyKey = Annotated[
    str | None,
    Header(max_length=200, description="A retry with the same key takes effect only once."),
]


async def _request_key(
    request: Request, idempotency_key: _IdempotencyKey = None
) -> RequestKey | None:
    return _key(request, idempotency_key, [await request.body()]) if idempotency_key else None


async def _content_key(
    request: Request, content: Content, idempotency_key: _IdempotencyKey = None
) -> RequestKey | None:
    if not idempotency_key:
        return None
    return await asyncio.to_thread(_key, request, idempotency_key, content.pieces())


def _key(request: Request, key: str, body: Iterable[bytes]) -> RequestKey:
    query = request.url.remove_query_params("wait").query
    digest = hashlib.sha256(f"{request.url.path}?{query}".encode())
    for piece in body:
        digest.update(piece)
    return RequestKey(key, digest.hexdigest())


def _id(placeholder: str) -> Any:
    """The page at /docs replaces the placeholder with the id that the tutorial last made."""
    return Path(openapi_examples={"The one made last on this page": {"value": placeholder}})


Db = Annotated[Database, Depends(_database)]
ModelIdOrName = Annotated[str, _id("MODEL_ID")]


async def _identify(request: Request, kind: type[Resource], id_or_name: str) -> str:
    """Routes get ids, never names, because ids are also the topics and keys that they use."""

    def look_up() -> str:
        with request.app.state.database.read() as session:
            return kind.find(session, id_or_name).id

    return id_or_name if kind.is_id(id_or_name) else await run_in_threadpool(look_up)


async def _set_id(request: Request, sample_set_id: Annotated[str, _id("SAMPLE_SET_ID")]) -> str:
    return await _identify(request, SampleSet, sample_set_id)


async def _model_id(request: Request, model_id: ModelIdOrName) -> str:
    return await _identify(request, Model, model_id)


async def ready_model_id(request: Request, model_id: ModelIdOrName) -> str:
    """Checked here, because a child process learns of a deletion only within a second."""
    return (await run_in_threadpool(stored.ready_model, request.app.state.database, model_id)).id


async def _study_id(request: Request, study_id: Annotated[str, _id("STUDY_ID")]) -> str:
    return await _identify(request, Study, study_id)


Room = Annotated[WaitingRoom, Depends(_waiting_room)]
Key = Annotated[RequestKey | None, Depends(_request_key)]
ContentKey = Annotated[RequestKey | None, Depends(_content_key)]
Paging = Annotated[Window, Query()]
_WAIT = Query(
    ge=0,
    le=limits.WAIT_SECONDS,
    description="Seconds to wait for the work. After them the reply is 202, with a `Location`.",
    openapi_examples={"A minute": {"value": 60}},
)
Wait = Annotated[float, _WAIT]
OptionalWait = Annotated[float | SkipJsonSchema[None], _WAIT]
SampleSetId = Annotated[str, Depends(_set_id)]
ModelId = Annotated[str, Depends(_model_id)]
ReadyModelId = Annotated[str, Depends(ready_model_id)]
StudyId = Annotated[str, Depends(_study_id)]
AskId = Annotated[str, _id("ASK_ID")]
TrialId = Annotated[str, _id("TRIAL_ID")]


def unfinished(model: type) -> dict[int | str, dict[str, Any]]:
    """Documents the reply to slow work that outlasts `wait`."""
    return {202: {"model": model, "description": "Not finished yet. Poll the `Location`."}}


def locate(response: Response, path: str, finished: bool = True) -> None:
    """Points to a resource, with the status 202 if it is still being worked on."""
    response.headers["Location"] = path
    if not finished:
        response.status_code = 202
        response.headers["Retry-After"] = "1"
