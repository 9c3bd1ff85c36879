"""A study's estimate as its results came in."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app import limits
from app.plots import canvas
from app.plots.schemas import View
from app.storage.database import Database
from app.storage.paging import Window
from app.studies import history
from app.studies import service as studies
from app.studies.estimate_schemas import EstimateReply

_RARE = 0.01  # below this, a probability is shown on a log scale


def estimates(database: Database, study_id: str, _: View) -> canvas.Drawing:
    study = studies.read(database, study_id)
    steps = history.read(database, study.id, Window(limit=limits.PAGE_SIZE)).items
    counts = [step.sample_count for step in steps]

    def draw(figure: Figure) -> None:
        figure.set_size_inches(4.7, 2.7)
        axes = figure.subplots()
        axes.grid()
        if study.goal == "threshold":
            _probability(axes, counts, steps)
        else:
            best = [step.best.y for step in steps if step.best]
            axes.plot(counts, best, ".-", color=canvas.BLUE, drawstyle="steps-post")
            axes.set_ylabel(f"Best {canvas.short(study.output, 24)}")
        axes.set_xlabel("Results")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))

    return draw


def _probability(axes: Axes, counts: list[int], steps: list[EstimateReply]) -> None:
    values = np.array([[step.lower, step.probability, step.upper] for step in steps], dtype=float)
    lower, middle, upper = values.reshape(-1, 3).T
    axes.fill_between(counts, lower, upper, color=canvas.PALE_BLUE, lw=0)
    axes.plot(counts, middle, color=canvas.BLUE, lw=1.8)
    axes.vlines(counts[-1:], lower[-1:], upper[-1:], color=canvas.BLUE)
    axes.plot(counts[-1:], middle[-1:], "o", color=canvas.BLUE, ms=5)
    axes.set_ylabel("Probability, with 95% interval", fontsize=8.5)
    if steps and 0 < middle[-1] < _RARE:
        axes.set_yscale("log")
        # An early lower end of almost 0 would squeeze the rest into a line.
        axes.set_ylim(bottom=max(axes.get_ylim()[0], middle[-1] / 1000))
        canvas.plain_log_ticks(axes, "y")
    else:
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:.6g}%")
