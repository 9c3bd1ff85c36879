"""A sample set's results against each input."""

from matplotlib.figure import Figure

from limen_app.errors import InvalidError
from limen_app.plots import canvas
from limen_app.plots.schemas import View
from limen_app.sample_sets import service as sample_sets
from limen_app.storage.database import Database

_MOST_POINTS = 20_000


def scatter(database: Database, sample_set_id: str, view: View) -> canvas.Drawing:
    sample_set, rows = sample_sets.load(database, sample_set_id)
    output = view.output or sample_set.output_names[0]
    column = sample_set.output_index(output)
    if not len(rows.x):
        raise InvalidError("The set has no samples to plot.")
    stride = len(rows.x) // _MOST_POINTS + 1
    x, y = rows.x[::stride], rows.y[::stride, column]
    size = 18 if len(x) < 300 else 4

    def draw(figure: Figure) -> None:
        for j, axes in enumerate(canvas.input_panels(figure, sample_set.space.inputs, output)):
            style = {"alpha": 0.7, "clip_on": False, "rasterized": len(x) > 500, "in_layout": False}
            axes.scatter(x[:, j], y, size, canvas.BLUE, linewidths=0).set(**style)
        if stride > 1:
            canvas.caption(figure, f"One row in {stride} is shown.")

    return draw
