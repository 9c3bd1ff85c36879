"""Drawings of explanations, windows and distributions, from their replies alone."""

from collections.abc import Mapping

import numpy as np
from matplotlib import figure as figures
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from limen.explanations import range_in_words
from limen.wording import counted, shares
from limen_app.errors import InvalidError
from limen_app.explanations.schemas import (
    Explanation,
    Figure,
    OperatingWindow,
    OutputDistribution,
    Range,
)
from limen_app.plots import canvas
from limen_app.plots.canvas import Drawing
from limen_core.problem.space import Input, Space

_MOST_BARS = 12
_SLIGHT = 0.0005  # a share that would be written as 0.0%


def regions(found: Explanation) -> Drawing:
    def name(number: int, runs: int) -> str:
        return f"Region {number} ({counted(runs, 'run') if runs else 'no run yet'})"

    parts = {name(at, region.runs): region.share for at, region in enumerate(found.regions, 1)}
    if found.elsewhere.upper > _SLIGHT:
        parts["Only suspected"] = found.elsewhere
    return _shares(parts, "Share of the failures")


def conditions(found: Explanation) -> Drawing:
    parts = {condition.event: condition.share for condition in found.conditions}
    if found.crashes.upper > _SLIGHT:
        parts["The simulator crashes"] = found.crashes
    return _shares(parts, "Share of the failures")


def importance(found: Explanation) -> Drawing:
    return _shares(found.importance, "Importance to the failure")


def shapley(found: OutputDistribution) -> Drawing:
    if found.shapley is None:
        raise InvalidError("Shapley effects are not given where constraints tie the inputs.")
    return _shares(found.shapley, "Shapley effect: share of the variance")


def laws(found: Explanation) -> Drawing:
    """The probability with each input's sd halved, and its slope in each input's mean."""
    if not (effects := {name: law for name, law in found.laws.items() if law.halved}):
        raise InvalidError("This study has no law whose mean or spread can be changed alone.")
    halved, now = [law.halved for law in effects.values() if law.halved], found.probability

    def draw(figure: figures.Figure) -> None:
        figure.set_figheight(2.6 + 0.5 * len(effects))
        spread, mean = figure.subplots(2)
        places, names = range(len(effects)), canvas.distinct(list(effects), 18)
        for axes in (spread, mean):
            axes.set_yticks(places, names, fontsize=8.5)
            axes.set_ylim(len(names) - 0.5, -0.5)
            axes.grid(axis="x")
        # An end of 0 has no place on a log scale, and runs off the left.
        least = min(each.value for each in (now, *halved) if each.value) / 10
        spread.set(xscale="log", xlabel="Probability with the input's sd halved")
        spread.axvspan(max(now.lower, least / 2), now.upper, color=canvas.PALE_BLUE, lw=0)
        spread.axvline(now.value, color=canvas.INK, lw=1, label="The probability now")
        _whiskers(spread, halved, "o", least)
        spread.set_xlim(least, 2 * max(each.upper for each in (now, *halved)))
        canvas.plain_log_ticks(spread, "x")
        spread.xaxis.set_major_formatter(lambda value, _: shares(now.value, value)[1])
        slopes = [law.mean_elasticity for law in effects.values()]
        mean.barh(places, [slope.value for slope in slopes], 0.6, color=canvas.PALE_BLUE)
        _whiskers(mean, slopes, "none")
        mean.axvline(0, color=canvas.MUTED, lw=0.8)
        mean.set_xlabel("% change as its mean rises\nby 1% of its sd")
        canvas.legend(figure, spread)

    return draw


def window(found: OperatingWindow, space: Space) -> Drawing:
    """Each range as a part of its input's bounds."""

    def draw(figure: figures.Figure) -> None:
        axes = canvas.bar_axes(figure, space.names)
        figure.set_figheight(1.3 + 0.45 * len(space.names))
        axes.set_ylim(len(space.names) - 0.5, -0.8)
        for place, item in enumerate(space.inputs):
            lower, upper, nominal = _places(item, span := found.ranges[item.name])
            axes.barh(place, 1, 0.3, color=canvas.RULE)
            axes.barh(place, upper - lower, 0.3, lower, color=canvas.BLUE)
            axes.plot(nominal, place, "D", color=canvas.AMBER, mec=canvas.INK, clip_on=False)
            words = canvas.short(range_in_words(span.model_dump()), 44)
            axes.text(0, place - 0.22, words, fontsize=8.5)
        axes.set_xticks([0, 1], ["Lower bound", "Upper bound"])
        axes.set_xlim(0, 1)
        if any(span.nominal is not None for span in found.ranges.values()):
            axes.plot([], [], "D", color=canvas.AMBER, mec=canvas.INK, label="Nominal")
        canvas.legend(figure, axes)
        confidence = shares(found.confidence)[0]
        canvas.caption(figure, f"{found.event} throughout, with {confidence} confidence.")

    return draw


def histogram(found: OutputDistribution) -> Drawing:
    edges = np.array(found.histogram.edges)
    value, lower, upper = _columns(found.histogram.shares)

    def draw(figure: figures.Figure) -> None:
        canvas.size(figure, 4.6, 3.4)
        axes = figure.subplots()
        axes.stairs(value, edges, fill=True, color=canvas.PALE_BLUE)
        middles = (edges[1:] + edges[:-1]) / 2
        axes.vlines(middles, lower, upper, color=canvas.BLUE, lw=1, label="95% interval")
        axes.axvline(found.mean.value, color=canvas.INK, lw=1, ls="--", label="Mean")
        axes.set(xlabel=canvas.short(found.output), ylabel="Probability of each bin")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        canvas.legend(figure, axes)

    return draw


def _shares(parts: Mapping[str, Figure], label: str) -> Drawing:
    names, shown = list(parts)[:_MOST_BARS], list(parts.values())[:_MOST_BARS]

    def draw(figure: figures.Figure) -> None:
        axes = canvas.bar_axes(figure, names)
        figure.set_figheight(1.5 + 0.3 * max(len(names), 4))
        axes.barh(range(len(names)), [part.value for part in shown], 0.62, color=canvas.PALE_BLUE)
        _whiskers(axes, shown, "none")
        for place, part in enumerate(shown):
            offset = {"xytext": (6, 0), "textcoords": "offset points", "va": "center", "size": 8.5}
            axes.annotate(f"{part.value:.1%}", (part.upper, place), **offset)  # type: ignore[arg-type]
        longest = max(0.01, *(part.upper for part in shown))
        axes.set(xlim=(0, 1.25 * longest), xlabel=label)
        axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, 1.25 * longest)])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        canvas.legend(figure, axes)
        if rest := len(parts) - len(names):
            canvas.caption(figure, f"Not shown: {rest} smaller.")

    return draw


def _whiskers(axes: Axes, found: list[Figure], marker: str, least: float = -np.inf) -> None:
    value, lower, upper = _columns(found).clip(min=least)
    ends, style = [value - lower, upper - value], {"color": canvas.BLUE, "capsize": 3, "ms": 5}
    axes.errorbar(value, range(len(found)), xerr=ends, fmt=marker, label="95% interval", **style)  # type: ignore[arg-type]


def _columns(found: list[Figure]) -> np.ndarray:
    return np.array([(each.value, each.lower, each.upper) for each in found]).T


def _places(item: Input, span: Range) -> list[float]:
    """Of a range's ends and its nominal value, from 0 at the lower bound to 1 at the upper."""
    if not span.categories:
        return list(item.to_box(np.array([span.lower, span.upper, span.nominal], dtype=float)))
    first = item.categories.index(span.categories[0])
    held = item.categories.index(str(span.nominal)) + 0.5 if span.nominal else np.nan
    return list(np.array([first, first + len(span.categories), held]) / len(item.categories))
