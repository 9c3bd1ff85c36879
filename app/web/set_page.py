"""What a sample set's page shows."""

from functools import partial
from typing import Any, get_args

from limen_app.models.schemas import Method
from limen_app.sample_sets import crashes, rows
from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.arrangement import Arrangement
from limen_app.sample_sets.listing import list_samples
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.database import Database
from limen_app.web import listing
from limen_app.web.place import Place


def content(database: Database, place: Place) -> dict[str, Any]:
    found = sample_sets.read(database, place.set or "")
    with database.read() as session:
        stored = SampleSet.find(session, found.id)
        revision, spent = stored.revision, float(found.sample_count)
        if stored.space.fidelity is not None:
            spent = stored.space.cost(rows.load_current(session, stored).x)
    outputs = [output.name for output in found.outputs]
    excluded = {"excluded": True, "used": False}.get(place.show or "")
    chosen = Arrangement(**place.arrangement(), excluded=excluded)
    return {
        **listing.users_of(database, found.id),
        "set": found,
        "revision": revision,
        "spent": spent,
        "outputs": outputs,
        "output": place.output if place.output in outputs else outputs[0],
        "rows": listing.table(partial(list_samples, database, found.id), chosen),
        "crashes": crashes.list_all(database, found.id, place.window("crashes")),
        "methods": get_args(Method),
        "model_name": listing.free_name(database, "models", found.name),
    }
