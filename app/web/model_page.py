"""What a model's page shows."""

from typing import Any

from limen.wording import counted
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

_WORST_FIRST = ["poor", "rough", "unverified", "good"]


def content(database: Database, place: Place) -> dict[str, Any]:
    model = models.read(database, place.model or "")
    found = sample_sets.read(database, model.sample_set_id)
    reports, output = worst_first(model), _output(model, place)
    suspects = [row for report in reports.values() for row in report.outlier_rows][:ROWS]
    return {
        "set": found,
        "model": model,
        "reports": reports,
        "output": output,
        "suspects": numbered(database, found.id, suspects),
        "changes": _changes_since(database, model),
        "next_name": listing.free_name(database, "models", found.name),
        "start": starting_point(models.space_of(database, model.id)) if reports else {},
    }


def worst_first(model: ModelReply) -> dict[str, OutputReport]:
    def rank(item: tuple[str, OutputReport]) -> tuple[bool, int, float]:
        report = item[1]  # a constant has no R², and is no cause for concern
        return report.r2 is None, _WORST_FIRST.index(report.verdict), report.r2 or 0

    return dict(sorted((model.outputs or {}).items(), key=rank))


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
    return [f"{counted(count, 'row')} {verb}" for verb, count in counts.items() if count]
