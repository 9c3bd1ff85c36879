from functools import partial
from typing import Annotated

from fastapi import Depends, Query, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from limen_app import documents
from limen_app.exports import service as exports
from limen_app.http import routing
from limen_app.http.bodies import Content, documented, json_type
from limen_app.http.offloading import Offload, lane_for
from limen_app.http.parameters import (
    AskId,
    Db,
    Key,
    Paging,
    Room,
    StudyId,
    TrialId,
    Wait,
    locate,
    unfinished,
)
from limen_app.offload.pool import Lane
from limen_app.sample_sets.routes import with_its_rows
from limen_app.storage.paging import Page, Window
from limen_app.studies import analyses, asks, history, listing, service, trials
from limen_app.studies.estimate_schemas import (
    EstimateReply,
    HistoryReply,
    Pending,
    StudyPredictionRequest,
    StudyPredictions,
)
from limen_app.studies.listing import TrialFilter
from limen_app.studies.schemas import NewStudy, Resumption, StudyChange, StudyReply
from limen_app.studies.trial_schemas import (
    AskReply,
    AttemptChoice,
    HeldTrial,
    NewAsk,
    Tell,
    TrialReply,
)

router = routing.router("Studies")

_WAIT = 30


@router.post("/studies", status_code=201, summary="6. Start a study of a threshold")
async def create_study(
    database: Db, offload: Offload, key: Key, body: NewStudy, response: Response
) -> StudyReply:
    study = await with_its_rows(offload, service.create, database, body, key)
    locate(response, f"/v1/studies/{study.id}")
    return study


@router.post(
    "/studies/{study_id}/ask", responses=unfinished(AskReply), summary="7. Ask what to run next"
)
async def ask(
    database: Db,
    room: Room,
    key: Key,
    study_id: StudyId,
    response: Response,
    body: NewAsk | None = None,
    wait: Wait = _WAIT,
) -> AskReply:
    """Each point accounts for every result told so far, and for every run still going."""
    body = body or NewAsk()
    body.key = body.key or (key.key if key else None)
    reply = await run_in_threadpool(asks.submit, database, study_id, body)
    if reply.id and reply.status == "queued":
        return await read_ask(database, room, reply.id, response, wait)
    return reply


@router.post("/trials/{trial_id}/tell", summary="8. Tell a run's result")
def tell(database: Db, trial_id: TrialId, body: Tell) -> TrialReply:
    """The result becomes a row of the sample set. Telling it again changes nothing."""
    return trials.tell(database, trial_id, body)


@router.get(
    "/studies/{study_id}/estimate",
    response_model=EstimateReply,
    responses=unfinished(Pending),
    summary="9. Read the size of the set",
)
async def estimate(
    database: Db,
    room: Room,
    study_id: StudyId,
    wait: Wait = _WAIT,
    revision: Annotated[int | None, Query(ge=0, description="Set by a 202's `Location`.")] = None,
) -> EstimateReply | Response:
    if revision is None:
        revision = await run_in_threadpool(analyses.request, database, study_id)
    read = partial(analyses.estimate, database, study_id, revision)
    state = await room.until(study_id, read, lambda state: not isinstance(state, Pending), wait)
    if isinstance(state, EstimateReply):
        return state
    response = JSONResponse(state.model_dump())
    locate(response, f"/v1/studies/{study_id}/estimate?revision={revision}", False)
    return response


@router.post(
    "/studies/{study_id}/predictions",
    response_model=StudyPredictions,
    responses=unfinished(Pending),
    openapi_extra=documented(json_type(StudyPredictionRequest)),
    summary="10. Check whether points are inside the set",
)
async def predict(
    database: Db,
    room: Room,
    offload: Offload,
    study_id: StudyId,
    content: Content,
    wait: Wait = _WAIT,
) -> Response:
    """After a 202, poll the `Location` until it answers 200, then send the points again."""
    if content.small:  # refused at once, and not after the wait
        documents.read(content.read(), StudyPredictionRequest)
    state = await estimate(database, room, study_id, wait)
    if isinstance(state, Response):
        return state
    arguments = database, study_id, content
    return await offload.stream(lane_for(content), documents.JSON, exports.study_json, *arguments)


@router.get("/studies/{study_id}/history", responses=unfinished(HistoryReply))
async def read_history(
    database: Db,
    room: Room,
    study_id: StudyId,
    response: Response,
    window: Annotated[Window, Depends()],
    wait: Wait = _WAIT,
) -> HistoryReply:
    """The estimate after each step. A 202 holds the steps that are ready."""
    await run_in_threadpool(history.request, database, study_id)
    read = partial(history.read, database, study_id, window)
    reply = await room.until(study_id, read, lambda reply: not reply.missing, wait)
    query = f"limit={window.limit}&offset={window.offset}"
    locate(response, f"/v1/studies/{study_id}/history?{query}", not reply.missing)
    return reply


@router.get("/studies", response_model=Page[StudyReply])
async def list_studies(database: Db, offload: Offload, window: Paging) -> Response:
    return await offload.json(Lane.PAGES, service.list_all, database, window)


@router.get("/studies/{study_id}")
def read_study(database: Db, study_id: StudyId) -> StudyReply:
    return service.read(database, study_id)


@router.patch("/studies/{study_id}", summary="Change the question, the bounds or the limits")
def change_study(database: Db, study_id: StudyId, body: StudyChange) -> StudyReply:
    return service.change(database, study_id, body)


@router.post("/studies/{study_id}/pause")
def pause_study(database: Db, study_id: StudyId) -> StudyReply:
    """Asks get nothing until the study is resumed. Running trials may still tell."""
    return service.pause(database, study_id)


@router.post("/studies/{study_id}/resume")
def resume_study(database: Db, study_id: StudyId, body: Resumption | None = None) -> StudyReply:
    return service.resume(database, study_id, body or Resumption())


@router.get("/studies/{study_id}/trials", response_model=Page[TrialReply])
async def list_trials(
    database: Db, offload: Offload, study_id: StudyId, chosen: Annotated[TrialFilter, Query()]
) -> Response:
    return await offload.json(Lane.PAGES, listing.list_trials, database, study_id, chosen)


@router.get("/trials/{trial_id}")
def read_trial(database: Db, trial_id: TrialId) -> TrialReply:
    return trials.read(database, trial_id)


@router.post("/trials/{trial_id}/heartbeat", summary="Extend a trial's lease")
def heartbeat(database: Db, trial_id: TrialId, body: AttemptChoice | None = None) -> HeldTrial:
    return trials.heartbeat(database, trial_id, body or AttemptChoice())


@router.post("/trials/{trial_id}/release", summary="Hand a trial back, for another to run")
def release(database: Db, trial_id: TrialId, body: AttemptChoice | None = None) -> TrialReply:
    return trials.release(database, trial_id, body or AttemptChoice())


@router.get("/asks/{ask_id}", responses=unfinished(AskReply))
async def read_ask(
    database: Db,
    room: Room,
    ask_id: AskId,
    response: Response,
    wait: Wait = _WAIT,
) -> AskReply:
    read = partial(asks.read, database, ask_id)
    reply = await room.until(ask_id, read, lambda reply: reply.status != "queued", wait)
    locate(response, f"/v1/asks/{ask_id}", reply.status != "queued")
    return reply


@router.post("/asks/{ask_id}/cancel", summary="Withdraw an ask, and hand back its trials")
def cancel_ask(database: Db, ask_id: AskId) -> AskReply:
    return asks.cancel(database, ask_id)


@router.delete("/studies/{study_id}", status_code=204)
def delete_study(database: Db, study_id: StudyId) -> None:
    """Its trials go with it. Its results stay in the sample set."""
    service.delete(database, study_id)
