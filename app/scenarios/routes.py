from fastapi import Response

from limen_app.http import routing
from limen_app.http.bodies import BINARY, OCTETS, Content, LabelledAFile, documented, json_type
from limen_app.http.offloading import Offload
from limen_app.http.parameters import ContentKey, Db, Paging, TrialId, locate
from limen_app.offload.pool import Lane
from limen_app.scenarios import service
from limen_app.scenarios.schemas import NewScenarios, ScenariosReply
from limen_app.storage.paging import Page

router = routing.router("Scenarios")


_BODY = documented(
    json_type(NewScenarios) | {OCTETS: {**BINARY, "example": "calm,2,3,2\nstorm,9,24,17\n"}},
    description="In a file, each line is a record: an optional name, and then its values.",
)


@router.post("/scenarios", status_code=201, openapi_extra=_BODY)
async def create_scenarios(
    database: Db,
    offload: Offload,
    key: ContentKey,
    content: Content,
    labelled: LabelledAFile,
    response: Response,
) -> ScenariosReply:
    """Give the id as an input's `scenarios`. A trial's value for that input is a record's name."""
    table = await offload.value(Lane.WRITES, service.create, database, content, labelled, key)
    locate(response, f"/v1/scenarios/{table.id}")
    return table


@router.get("/scenarios", response_model=Page[ScenariosReply])
async def list_scenarios(database: Db, offload: Offload, window: Paging) -> Response:
    return await offload.json(Lane.PAGES, service.list_all, database, window)


@router.get("/scenarios/{scenarios_id}")
def read_scenarios(database: Db, scenarios_id: str) -> ScenariosReply:
    return service.read(database, scenarios_id)


@router.delete("/scenarios/{scenarios_id}", status_code=204)
def delete_scenarios(database: Db, scenarios_id: str) -> None:
    service.delete(database, scenarios_id)


@router.get("/trials/{trial_id}/records", summary="Read the records that a trial names")
def read_records(database: Db, trial_id: TrialId) -> dict[str, list[float]]:
    """By input, for those that have scenarios."""
    return service.of_trial(database, trial_id)
