"""Each plot by name."""

from limen_app.plots.schemas import Format, View
from limen_app.storage.database import Database


def plot(database: Database, name: str, resource_id: str, view: View, format: Format) -> bytes:
    # Matplotlib takes half a second to import, which `serve` should not wait for.
    from limen_app.plots import canvas, model_plots, sample_plots, study_history, study_map

    prepare = {
        "scatter": sample_plots.scatter,
        "fit": model_plots.fit,
        "sensitivity": model_plots.sensitivity,
        "members": model_plots.members,
        "response": model_plots.response,
        "weights": model_plots.weights,
        "map": study_map.study_map,
        "overview": study_map.overview,
        "history": study_history.estimates,
    }[name]
    return canvas.render(prepare(database, resource_id, view), format, view.width)
