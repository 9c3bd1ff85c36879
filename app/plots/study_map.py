"""A study's maps: its set or its predicted output, with its runs."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from scipy.special import ndtri

from limen import answers
from limen.wording import counted
from limen_app.errors import InvalidError
from limen_app.plots import canvas
from limen_app.plots.canvas import Drawing
from limen_app.plots.landscape import Landscape
from limen_app.plots.schemas import View
from limen_app.plots.slices import Slice
from limen_app.storage.database import Database
from limen_core.arrays import Array
from limen_core.normal import Z95

_LEVELS = [0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975]
_COLOURS = ["#faf7f0", "#eef1ee", "#dfeaf0", "#cce0ef", "#b3d1ea", "#9ac1e3", "#80b0db", "#669fd2"]
_MARKS: dict[str, dict[str, Any]] = {
    "Finished": {"marker": "o", "s": 24, "facecolors": canvas.INK, "edgecolors": "white"},
    "Cheaper level": {"marker": "o", "s": 20, "facecolors": "white", "edgecolors": canvas.INK},
    "Running": {"marker": "D", "s": 46, "facecolors": canvas.AMBER, "edgecolors": canvas.INK},
    "Best": {"marker": "*", "s": 190, "facecolors": "white", "edgecolors": canvas.INK},
    "Failed": {"marker": "X", "s": 64, "facecolors": canvas.RED, "edgecolors": "white"},
}
_MOST_INPUTS = 6  # of an overview, which then has 15 pairs


def study_map(database: Database, study_id: str, view: View) -> Drawing:
    return map_of(Landscape.load(database, study_id), view)


def overview(database: Database, study_id: str, _: View) -> Drawing:
    return overview_of(Landscape.load(database, study_id))


def map_of(land: Landscape, view: View) -> Drawing:
    cut = land.slice(view)
    if len(cut.shown) == 1:
        return _line(land, cut)
    plane = _Plane(land, cut, land.steps())

    def draw(figure: Figure) -> None:
        canvas.size(figure, 6.6, 4.9)
        axes = figure.subplots()
        _key(land, plane.draw(axes, plane.mean), [axes])
        for mark, x in land.runs.items():
            across, up = x[:, cut.shown].T
            _mark(axes, mark, across, up, 0.1 + 0.9 * cut.nearness(x) ** 2)
        canvas.legend(figure, axes)
        if cut.depth:
            canvas.caption(figure, f"{cut.caption()} Runs fade with distance from there.")
        elif cut.hidden or cut.balancing:
            canvas.caption(figure, cut.caption())
        elif land.robust:
            canvas.caption(figure, "Each run is shown at its design, whatever its other inputs.")

    return draw


def overview_of(land: Landscape) -> Drawing:
    """A small map of each pair of the inputs that matter, all through one point."""
    if len(land.space.inputs) < 2:
        raise InvalidError("An overview shows pairs of inputs, and this study has only one.")
    centre, ranked = land.overview()
    pairs = list(combinations(ranked[:_MOST_INPUTS], 2))
    steps = land.steps(len(pairs))
    planes = [_Plane(land, Slice(land.space, list(pair), centre.held), steps) for pair in pairs]
    means = np.concatenate([plane.mean for plane in planes])
    words = Slice(land.space, [], centre.held).caption(ranked[:_MOST_INPUTS])
    if idle := len(set(land.space.free) - set(ranked)):
        words += f" Left out: {counted(idle, 'input')} with little effect there."
    if weaker := ranked[_MOST_INPUTS:]:
        words += f" Not shown: {counted(len(weaker), 'weaker input')}."

    def draw(figure: Figure) -> None:
        panels = canvas.panels(figure, len(planes), across=5, share=False)
        for axes, plane in zip(panels, planes, strict=True):
            axes.grid(False)
            filled = plane.draw(axes, means, room=20)
            axes.plot(*centre.held[plane.cut.shown], "+", color=canvas.INK, label="That point")
        _key(land, filled, panels)
        canvas.legend(figure, panels[0])
        canvas.caption(figure, words.replace("At", "Each goes through", 1))

    return draw


class _Plane:
    """A study's predictions on a grid over two inputs."""

    def __init__(self, land: Landscape, cut: Slice, steps: int) -> None:
        self.land, self.cut, self._shape = land, cut, (steps, steps)
        self._positions, x = cut.grid(steps)
        self._found, self._forbidden = land.at(x), land.space.forbids(x).reshape(self._shape)
        self.mean = np.reshape(self._found.mean, self._shape)

    def draw(self, axes: Axes, span: Array, room: int = 36) -> ContourSet:
        """`span` holds the values that the colours of a predicted output must cover."""
        study, at = self.land.study, self._positions
        scores = self.land.scores(self._found).reshape(self._shape) if study.conditions else None
        if study.goal == "threshold":
            filled = axes.contourf(*at, scores, ndtri(_LEVELS), colors=_COLOURS, extend="both")
        else:
            colours = "Blues_r" if study.goal == "minimise" else "Blues"
            filled = axes.contourf(*at, self.mean, canvas.levels(span), cmap=colours, alpha=0.8)
            if scores is not None:
                self._shade(axes, -scores, "Misses the conditions", canvas.MUTED, 0.55)
        if scores is not None and scores.min() < 0 < scores.max():
            axes.contour(*at, scores, [0], colors=canvas.INK, linewidths=1.4)
            axes.plot([], [], color=canvas.INK, lw=1.4, label="Estimated boundary")
        if self._found.crash_probability is not None:
            crashing = np.reshape(self._found.crash_probability, self._shape)
            self._shade(axes, crashing - 0.5, "Likely to crash", canvas.RED, 0.22)
        self._shade(axes, self._forbidden - 0.5, canvas.FORBIDDEN, canvas.GREY, 1)
        names = canvas.distinct(self.land.space.names, 2 * room)
        inputs, (across, up) = self.land.space.inputs, self.cut.shown
        canvas.input_axis(axes, "x", inputs[across], names[across], room)
        canvas.input_axis(axes, "y", inputs[up], names[up], room)
        return filled

    def _shade(self, axes: Axes, field: Array, label: str, colour: str, alpha: float) -> None:
        """Where `field` is positive."""
        if (top := field.max()) > 0:
            axes.contourf(*self._positions, field, [0, top], colors=colour, alpha=alpha, zorder=2)
            axes.fill([], [], color=colour, alpha=alpha, lw=0, label=label)


def _key(land: Landscape, filled: ContourSet, beside: list[Axes]) -> None:
    if land.study.goal == "threshold":
        bar = canvas.colour_bar(filled, beside, _certainty(land))
        levels = _LEVELS if bar.orientation == "vertical" else _LEVELS[::3]
        bar.set_ticks(ndtri(levels).tolist(), labels=[f"{100 * level:g}%" for level in levels])
    else:
        canvas.colour_bar(filled, beside, f"Predicted {_response(land)}")


def _certainty(land: Landscape) -> str:
    if land.robust:
        return "Certainty that the design qualifies"
    event = answers.event(land.study.model_dump())
    return f"Certainty that {event if len(event) <= 28 else 'the point is in the set'}"


def _response(land: Landscape) -> str:
    return f"{'mean ' * land.robust}{canvas.short(land.study.output, 28)}"


def _line(land: Landscape, cut: Slice) -> Drawing:
    (along,), x = cut.grid(101 if land.robust else 401)
    found, study = land.at(x), land.study
    mean, sd = np.array(found.mean), np.array(found.sd)

    def draw(figure: Figure) -> None:
        canvas.size(figure, 6.6, 4.9)
        if found.probability is None:
            axes = lowest = figure.subplots()
        else:
            axes, lowest = figure.subplots(2, sharex=True, height_ratios=[3, 1])
            lowest.fill_between(along, found.probability, color=_COLOURS[-1], lw=0)
            lowest.set_title(_certainty(land), fontsize=8.5, loc="left")
            lowest.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
            lowest.set_ylim(0, 1)
        axes.fill_between(along, mean - Z95 * sd, mean + Z95 * sd, color=canvas.PALE_BLUE, lw=0)
        axes.plot(along, mean, color=canvas.BLUE, lw=1.8, label="Prediction, with 95% interval")
        for condition in study.conditions:
            for limit in np.ravel(condition.threshold) if condition.output == study.output else []:
                axes.axhline(limit, color=canvas.INK, lw=1, ls="--")
        for mark, runs in land.runs.items():
            up = land.results if mark == "Finished" else np.interp(runs[:, 0], along, mean)
            _mark(axes, mark, runs[:, 0], up, np.ones(len(runs)))
        canvas.cover_forbidden(axes, along, land.space.forbids(x))
        axes.set_ylabel(_response(land))
        canvas.input_axis(lowest, "x", cut.inputs[0])
        canvas.legend(figure, axes)

    return draw


def _mark(axes: Axes, mark: str, across: Array, up: Array, opacity: Array) -> None:
    if not len(across):
        return
    axes.scatter([], [], label=mark, linewidths=0.6, **_MARKS[mark])  # unfaded, for the legend
    style: dict[str, Any] = _MARKS[mark] | (
        {"s": 6, "rasterized": True} if len(across) > 300 else {}
    )
    dots = axes.scatter(across, up, linewidths=0.6, zorder=3, **style)
    # These are few and of most interest, so they never fade.
    dots.set(alpha=None if mark in ("Running", "Best") else opacity, in_layout=False)
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    # A mark on the edge is drawn whole, unless some runs lie outside the study's own box.
    dots.set_clip_on(
        not np.all((left <= across) & (across <= right) & (bottom <= up) & (up <= top))
    )
