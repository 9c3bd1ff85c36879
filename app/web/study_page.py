"""What a study's page shows."""

from functools import partial
from typing import Any

from limen import answers
from limen.study import BY_HAND, BY_HAND_SECONDS
from limen.wording import run_command
from limen_app.errors import InvalidError
from limen_app.plots.landscape import Landscape
from limen_app.sample_sets import service as sample_sets
from limen_app.storage.database import Database
from limen_app.studies import analyses, trials
from limen_app.studies import service as studies
from limen_app.studies.estimate_schemas import Pending
from limen_app.studies.listing import TrialFilter, list_trials
from limen_app.web import listing
from limen_app.web.next_step import next_step
from limen_app.web.place import Place
from limen_app.web.views import controls, slice_or_default, starting_point

_SHOWN: dict[str | None, dict[str, Any]] = {
    "finished": {"status": ["completed"], "excluded": False},
    "open": {"status": ["running", "waiting"]},
    "failed": {"status": ["failed", "abandoned"]},
    "excluded": {"excluded": True},
}
_MOST_BY_HAND = 50  # the others follow as these are entered


def content(database: Database, place: Place) -> dict[str, Any]:
    study = studies.read(database, place.study or "")
    # The page shows the latest analysis, and has a worker bring it up to date for the next look.
    revision, fault = analyses.request(database, study.id), None
    try:
        updating = isinstance(analyses.estimate(database, study.id, revision), Pending)
    except InvalidError as error:
        updating, fault = False, str(error)
    estimate, asked = analyses.latest(database, study.id), study.model_dump()
    chosen = TrialFilter(**place.arrangement(descending=True), **_SHOWN.get(place.show, {}))
    running = trials.every(database, study.id, "running")
    by_hand = [trial for trial in running if trial.attempts[-1].worker in (BY_HAND, None)]
    found = sample_sets.read(database, study.sample_set_id)
    outputs = [output.model_dump() for output in found.outputs if not output.formula]
    space = studies.space_of(database, study.id)
    return {
        "set": found,
        "study": study,
        "revision": revision,
        "estimate": estimate,
        "updating": updating,
        "fault": fault,
        "answer": estimate and answers.answer(asked, estimate.model_dump(), located=False),
        "caveats": list(answers.caveats(asked, estimate.model_dump())) if estimate else [],
        "assumptions": [*answers.assumptions(asked), *answers.declared(outputs)],
        "reliability": lambda point: answers.reliability(asked, point.model_dump()),
        "model_name": listing.free_name(database, "models", found.name),
        "random": bool(answers.laws(asked)),
        "step": next_step(database, study, len(by_hand)),
        "by_hand": by_hand[:_MOST_BY_HAND],
        "hand": {"worker": BY_HAND, "lease_seconds": BY_HAND_SECONDS},
        "trials": listing.table(partial(list_trials, database, study.id), chosen),
        "start": starting_point(space),
        "has_pairs": len(space.free) > 2,
        "command": run_command(study.id, study.input_names),
    }


def map_view(database: Database, place: Place) -> dict[str, Any]:
    land = Landscape.load(database, place.study or "")
    ranked = land.overview()[1] if len(land.space.inputs) > 2 else []
    return {"study": land.study, "view": controls(slice_or_default(land.slice, place), ranked)}
