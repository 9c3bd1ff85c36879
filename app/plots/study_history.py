"""A study's estimate as its results came in."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from limen import answers
from limen.wording import RARE
from limen_app import limits
from limen_app.plots import canvas
from limen_app.plots.schemas import View
from limen_app.storage.database import Database
from limen_app.storage.paging import Window
from limen_app.studies import history
from limen_app.studies import service as studies
from limen_app.studies.estimate_schemas import EstimateReply
from limen_app.studies.schemas import StudyReply

_SMALL = 0.01  # below this, a probability is shown on a log scale


def estimates(database: Database, study_id: str, _: View) -> canvas.Drawing:
    steps = history.read(database, study_id, Window(limit=limits.PAGE_SIZE)).items
    return history_of(studies.read(database, study_id), steps)


def history_of(study: StudyReply, steps: list[EstimateReply]) -> canvas.Drawing:
    # An excluded result's step adds nothing to the one before it.
    steps = list({step.sample_count: step for step in steps}.values())
    counts = [step.sample_count for step in steps]

    def draw(figure: Figure) -> None:
        canvas.size(figure, 4.7, 2.7)
        axes = figure.subplots()
        axes.grid()
        if study.goal == "threshold":
            _measure(axes, counts, steps)
            axes.set_ylabel(answers.measure(study.model_dump()))
        elif study.goal == "accuracy":
            axes.semilogy(counts, list(map(_worst_error, steps)), ".-", c=canvas.BLUE)
            canvas.plain_log_ticks(axes, "y")
            axes.set_ylabel("Error, as a share of the sd")
        else:
            axes.plot(counts, list(map(_best, steps)), ".-", c=canvas.BLUE, drawstyle="steps-post")
            axes.set_ylabel(f"Best {canvas.short(study.output, 22)}")
        if changes := [step.sample_count for step in steps if step.changed]:
            upright = axes.get_xaxis_transform()
            axes.vlines(
                changes, 0, 1, canvas.INK, ":", label="The question changed", transform=upright
            )
            canvas.legend(figure, axes)
        axes.set_xlabel("Results")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))

    return draw


def _worst_error(step: EstimateReply) -> float:
    return max(each.relative_error or 0 for each in (step.accuracy or {}).values()) or np.nan


def _best(step: EstimateReply) -> float:
    if not step.best:
        return np.nan
    return step.best.mean if step.best.y is None else step.best.y


def _measure(axes: Axes, counts: list[int], steps: list[EstimateReply]) -> None:
    values = np.array([[step.lower, step.probability, step.upper] for step in steps], dtype=float)
    lower, middle, upper = values.reshape(-1, 3).T
    axes.fill_between(counts, lower, upper, color=canvas.PALE_BLUE, lw=0)
    axes.plot(counts, middle, color=canvas.BLUE, lw=1.8)
    axes.vlines(counts[-1:], lower[-1:], upper[-1:], color=canvas.BLUE)
    axes.plot(counts[-1:], middle[-1:], "o", color=canvas.BLUE, ms=5)
    latest = middle[-1] if steps else 1
    if 0 < latest < _SMALL:
        axes.set_yscale("log")
        # An early lower end of almost 0 would squeeze the rest into a line.
        axes.set_ylim(bottom=max(axes.get_ylim()[0], latest / 1000))
        canvas.plain_log_ticks(axes, "y")
    if not 0 < latest < RARE:  # in the unit of the answer's sentence
        axes.yaxis.set_major_formatter(lambda value, _: f"{100 * value:.6g}%")
