"""A study's map: its set or its predicted output, with its runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from app.plots import canvas
from app.plots.canvas import Drawing
from app.plots.schemas import View
from app.plots.slices import Slice
from app.sample_sets import codec, points
from app.sample_sets import service as sample_sets
from app.storage.database import Database
from app.studies import analyses, trials
from app.studies import service as studies
from app.studies.estimate_schemas import StudyPredictions
from app.studies.schemas import StudyReply
from app.studies.trial_schemas import TrialStatus
from app.wording import aim
from core.arrays import Array
from core.normal import Z95

_LEVELS = [0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975]
_CERTAIN = 7.0
_COLOURS = ["#faf7f0", "#eef1ee", "#dfeaf0", "#cce0ef", "#b3d1ea", "#9ac1e3", "#80b0db", "#669fd2"]
_MARKS: dict[str, dict[str, Any]] = {
    "Finished": {"marker": "o", "s": 24, "facecolors": canvas.INK, "edgecolors": "white"},
    "Running": {"marker": "D", "s": 46, "facecolors": canvas.AMBER, "edgecolors": canvas.INK},
    "Best": {"marker": "*", "s": 190, "facecolors": "white", "edgecolors": canvas.INK},
    "Failed": {"marker": "X", "s": 64, "facecolors": canvas.RED, "edgecolors": "white"},
}
_KINDS: dict[TrialStatus, str] = {"running": "Running", "failed": "Failed", "abandoned": "Failed"}


@dataclass(frozen=True)
class _Map:
    study: StudyReply
    slice: Slice
    positions: list[Array]
    found: StudyPredictions
    runs: dict[str, Array]  # the points, by their mark
    results: Array  # of the finished ones

    def draw(self, figure: Figure) -> None:
        figure.set_size_inches(6.6, 4.9)
        if len(self.positions) > 1:
            self._plane(axes := figure.subplots())
        elif self.found.probability is None:
            self._line(axes := figure.subplots())
            canvas.input_axis(axes, "x", self.slice.inputs[0])
        else:
            axes, strip = figure.subplots(2, sharex=True, height_ratios=[3, 1])
            self._line(axes)
            self._strip(strip, self.found.probability)
        canvas.legend(figure, axes)
        if self.slice.hidden:
            canvas.caption(figure, f"{self.slice.caption()} Runs fade with distance from there.")

    def _plane(self, axes: Axes) -> None:
        shape = len(self.positions[0]), -1
        if self.found.probability is None:
            mean = np.reshape(self.found.mean, shape)
            colours = "Blues_r" if self.study.goal == "minimise" else "Blues"
            filled = axes.contourf(*self.positions, mean, 14, cmap=colours, alpha=0.8)
            canvas.colour_bar(filled, [axes], f"Predicted {canvas.short(self.study.output)}")
        else:
            self._set(axes, np.reshape(self.found.probability, shape))
        for mark, x in self.runs.items():
            across, up = x[:, self.slice.shown].T
            _mark(axes, mark, across, up, 0.1 + 0.9 * self.slice.nearness(x) ** 2)
        canvas.input_axis(axes, "y", self.slice.inputs[1])
        canvas.input_axis(axes, "x", self.slice.inputs[0])

    def _set(self, axes: Axes, probability: Array) -> None:
        scores, levels = self._scores(probability), ndtri(_LEVELS)
        filled = axes.contourf(*self.positions, scores, levels, colors=_COLOURS, extend="both")
        bar = canvas.colour_bar(filled, [axes], f"Probability of {canvas.short(aim(self.study))}")
        bar.set_ticks(levels.tolist(), labels=[f"{100 * level:g}%" for level in _LEVELS])
        if scores.min() < 0 < scores.max():
            axes.contour(*self.positions, scores, [0], colors=canvas.INK, linewidths=1.4)
            axes.plot([], [], color=canvas.INK, lw=1.4, label="Estimated boundary")
        crashing = np.asarray(self.found.crash_probability).reshape(scores.shape)
        if crashing.max() > 0.5:
            axes.contourf(*self.positions, crashing, [0.5, 2], colors=canvas.RED, alpha=0.22)
            axes.fill([], [], color=canvas.RED, alpha=0.22, lw=0, label="Likely to crash")

    def _scores(self, probability: Array) -> Array:
        """Φ⁻¹(p), whose contours stay smooth where p jumps from 0 to 1 between two grid points."""
        distances = [
            np.abs(np.subtract(belief.mean, threshold)) / np.maximum(belief.sd, 1e-100)
            for condition in self.study.conditions
            for belief in [self.found.outputs[str(condition.output)]]
            for threshold in np.ravel(condition.threshold)
        ]
        # Past this, p has run out of digits, and the distance to a threshold takes over.
        far = np.clip(np.min(distances, axis=0), _CERTAIN, 1e12).reshape(probability.shape)
        scores = ndtri(probability)
        return np.where(np.abs(scores) < _CERTAIN, scores, np.sign(scores) * far)

    def _line(self, axes: Axes) -> None:
        (along,), mean, sd = self.positions, np.array(self.found.mean), np.array(self.found.sd)
        axes.fill_between(along, mean - Z95 * sd, mean + Z95 * sd, color=canvas.PALE_BLUE, lw=0)
        axes.plot(along, mean, color=canvas.BLUE, lw=1.8, label="Prediction, with 95% interval")
        for threshold in np.ravel([] if self.study.threshold is None else self.study.threshold):
            axes.axhline(threshold, color=canvas.INK, lw=1, ls="--")
        for mark, x in self.runs.items():
            up = self.results if mark == "Finished" else np.interp(x[:, 0], along, mean)
            _mark(axes, mark, x[:, 0], up, np.ones(len(x)))
        axes.set_ylabel(canvas.short(self.study.output))

    def _strip(self, axes: Axes, probability: list[float]) -> None:
        axes.fill_between(self.positions[0], probability, color=_COLOURS[-1], lw=0)
        axes.set(ylim=(0, 1), ylabel="Probability")
        axes.set_title(canvas.short(aim(self.study), 60), fontsize=8.5, loc="left")
        axes.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
        canvas.input_axis(axes, "x", self.slice.inputs[0])


def _mark(axes: Axes, mark: str, across: Array, up: Array, opacity: Array) -> None:
    if not len(across):
        return
    axes.scatter([], [], label=mark, linewidths=0.6, **_MARKS[mark])  # unfaded, for the legend
    style: dict[str, Any] = _MARKS[mark] | (
        {"s": 6, "rasterized": True} if len(across) > 300 else {}
    )
    dots = axes.scatter(across, up, linewidths=0.6, zorder=3, **style)
    # These are few and of most interest, so they never fade.
    dots.set(alpha=None if mark in ("Running", "Best") else opacity, clip_on=False, in_layout=False)


def study_map(database: Database, study_id: str, view: View) -> Drawing:
    study = studies.read(database, study_id)
    sample_set, rows = sample_sets.load(database, study.sample_set_id)
    cut = Slice.of(studies.space_of(database, study.id), view)
    # A point's sd costs the square of the sample count.
    steps = 401 if len(cut.shown) == 1 else 141 if len(rows.x) < 500 else 61
    positions, x = cut.grid(steps)
    results = rows.y[:, sample_set.output_index(study.output)]
    runs = {"Finished": rows.x[~np.isnan(results)]}
    found = trials.every(database, study.id, *_KINDS)
    for mark in ("Failed", "Running"):
        chosen = [trial.x for trial in found if _KINDS[trial.status] == mark]
        runs[mark] = points.to_x(chosen, cut.space, str)
    estimate = analyses.latest(database, study.id)
    if estimate and estimate.best:
        runs["Best"] = points.to_x([estimate.best.x], cut.space, str)
    predicted = analyses.predict(database, study.id, codec.to_points(x, cut.space))
    return _Map(study, cut, positions, predicted, runs, results[~np.isnan(results)]).draw
