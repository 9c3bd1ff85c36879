"""What a model's page shows."""

from typing import Any

from limen import wording
from limen_app.models import service as models
from limen_app.models.schemas import ModelReply, OutputReport
from limen_app.plots.schemas import View
from limen_app.plots.slices import Slice
from limen_app.sample_sets import rows
from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.listing import numbered
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.database import Database
from limen_app.web import listing
from limen_app.web.place import ROWS, Place
from limen_app.web.views import controls, slice_or_default, starting_point


def content(database: Database, place: Place) -> dict[str, Any]:
    model = models.read(database, place.model or "")
    found = sample_sets.read(database, model.sample_set_id)
    reports, output = worst_first(model), _output(model, place)
    doubted = {name: each.placeholder_rows + each.outlier_rows for name, each in reports.items()}
    suspects = [row for numbers in doubted.values() for row in numbers][:ROWS]
    return {
        "set": found,
        "model": model,
        "reports": reports,
        "output": output,
        "doubted": [name for name, numbers in doubted.items() if numbers],
        "suspects": numbered(database, found.id, suspects),
        "changes": _changes_since(database, model),
        "next_name": listing.free_name(database, "models", found.name),
        "start": starting_point(models.space_of(database, model.id)) if reports else {},
    }


def worst_first(model: ModelReply) -> dict[str, OutputReport]:
    reports = model.outputs or {}
    return {
        name: reports[name] for name in wording.worst_first(model.model_dump()["outputs"] or {})
    }


def response_view(database: Database, place: Place) -> dict[str, Any]:
    model = models.read(database, place.model or "")
    space = models.space_of(database, model.id)
    cut = slice_or_default(lambda view: Slice.of(space, view), place)
    return {"model": model, "output": _output(model, place), "view": controls(cut)}


def weights_view(database: Database, place: Place) -> dict[str, Any]:
    from limen_app.plots.model_plots import weights_vary  # and with it Matplotlib, which is slow

    found = response_view(database, place)
    view = View(output=found["output"])
    return found | {"informative": weights_vary(database, found["model"].id, view)}


def _output(model: ModelReply, place: Place) -> str | None:
    names = list(worst_first(model))
    return place.output if place.output in names else next(iter(names), None)


def _changes_since(database: Database, model: ModelReply) -> list[str]:
    """How the set's rows differ from those that the model saw."""
    with database.read() as session:
        sample_set = SampleSet.find(session, model.sample_set_id)
        now, then = set(rows.excluded_numbers(session, sample_set)), set(model.excluded_rows)
    unseen = sum(row > model.last_row for row in now)
    counts = {
        "added": sample_set.row_count - model.last_row - unseen,
        "excluded": len(now - then) - unseen,
        "restored": len(then - now),
    }
    return [f"{wording.counted(count, 'row')} {verb}" for verb, count in counts.items() if count]
