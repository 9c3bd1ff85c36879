"""The look that all plots share, and their rendering."""

import io
import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

from limen_app.plots.labels import distinct as distinct
from limen_app.plots.labels import folded
from limen_app.plots.labels import short as short
from limen_app.plots.schemas import Format
from limen_app.plots.slices import extent
from limen_app.plots.ticks import Uncrowded
from limen_core.arrays import Array, Mask
from limen_core.problem.space import Input

Drawing = Callable[[Figure], None]

INK, MUTED, RULE = "#1c2733", "#5b6b7b", "#d5dde5"
BLUE, PALE_BLUE, AMBER, RED = "#2166ac", "#b9d5ec", "#f0a018", "#c62f3e"
GREY, FORBIDDEN = "#c4c4c4", "Forbidden"
SERIES = [BLUE, AMBER, "#2a9d8f", "#8e6bbf", RED, MUTED]
_PIXELS_PER_INCH = 96
_LETTERS_PER_INCH = 14  # of small text
_NARROW = 4.5  # inches, as on a phone
_PANEL = 1.7  # the least width of one, in inches

_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a name may hold dollar signs
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.wspace": 0.05,
    "figure.constrained_layout.hspace": 0.06,
    "grid.color": "#edf1f5",
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the viewer's fonts cover more scripts than ours
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
}


class _Sheet(Figure):
    """`room` is the width in inches at which the figure will be seen, if that is known."""

    room: float | None = None


@matplotlib.style.context(["default", _STYLE])  # a notebook's own style neither counts nor changes
def render(draw: Drawing, format: Format, width: int | None = None) -> bytes:
    """At `width` CSS pixels, if given. For one thread at a time: fonts are not safe to share."""
    figure = _Sheet(figsize=(4.6, 4), layout="constrained")
    figure.room = width and width / _PIXELS_PER_INCH
    size(figure, 4.6, 4)
    draw(figure)
    size(figure, *figure.get_size_inches())
    for axes in figure.axes:
        if not isinstance(axes.xaxis.get_major_locator(), ticker.FixedLocator | Uncrowded):
            axes.set_xlim(axes.get_xlim())  # while the usual locator can still mend an empty range
            axes.xaxis.set_major_locator(Uncrowded(axes.xaxis))
    figure.savefig(stream := io.BytesIO(), format=format, dpi=200)
    return stream.getvalue()


def size(figure: Figure, width: float, height: float) -> None:
    """In less room than it asks for, a plot shrinks and its text does not."""
    room = _room(figure, width)
    figure.set_size_inches(room, height * min(max(room / width, 0.95), 1.1))


def _room(figure: Figure, usual: float | None = None) -> float:
    return getattr(figure, "room", None) or usual or figure.get_figwidth()


def input_axis(
    axes: Axes, side: Literal["x", "y"], item: Input, name: str | None = None, room: int = 36
) -> None:
    """Labelled with the input's name, or `name`, in lines of `room` characters."""
    axes.set(**{f"{side}scale": "log" if item.logarithmic else "linear"})
    label = folded(name or short(item.name, 2 * room), room)
    axes.set(**{f"{side}label": label, f"{side}lim": extent(item)})
    axis = axes.xaxis if side == "x" else axes.yaxis
    if item.categories:
        slanted = side == "x" and len("".join(item.categories)) > room / 2
        labels = distinct(item.categories, 14)
        axis.set_ticks(range(len(labels)), labels, rotation=45 * slanted)
        if slanted:
            axes.tick_params("x", labelrotation_mode="xtick")
    elif item.logarithmic:
        plain_log_ticks(axes, side)
    elif item.whole:
        axis.set_major_locator(ticker.MaxNLocator("auto", integer=True))


def plain_log_ticks(axes: Axes, side: Literal["x", "y"]) -> None:
    """The default labels are typeset mathematics, which is switched off."""
    axis = axes.xaxis if side == "x" else axes.yaxis
    lower, upper = axis.get_view_interval()
    if upper < 10 * lower:
        axis.set_major_locator(ticker.AutoLocator())
    elif upper < 300 * lower:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:.10g}")
    axis.set_minor_formatter(ticker.NullFormatter())


def panels(
    figure: Figure, count: int, across: int = 4, width: float = 11.4, share: bool = True
) -> list[Axes]:
    """Small plots that may `share` the vertical axis, in rows as even as they can be."""
    width = _room(figure, width)
    fitting = int(width / (_PANEL if share else 1.3 * _PANEL))
    rows = math.ceil(count / max(1, min(across, fitting)))
    columns = math.ceil(count / rows)
    figure.set_size_inches(width, 3.4 if rows == 1 else 1 + (1.9 if share else 2.3) * rows)
    grid = list(figure.subplots(rows, columns, sharey=share, squeeze=False).flat)
    for axes in grid[count:]:
        axes.remove()
    for axes in grid[:count]:
        axes.grid()
    return grid[:count]


def input_panels(figure: Figure, inputs: Sequence[Input], output: str) -> list[Axes]:
    """One for each input, with an output up the side."""
    found = panels(figure, len(inputs))
    columns = found[0].get_gridspec().ncols  # type: ignore[union-attr]
    room = min(60, int(11 * (figure.get_figwidth() - 0.7) / columns))
    names = distinct([item.name for item in inputs], 3 * room - 8)
    for axes, item, name in zip(found, inputs, names, strict=True):
        input_axis(axes, "x", item, name, room)
    for axes in found[::columns]:
        axes.set_ylabel(folded(short(output, 40), 22))
    return found


def bar_axes(figure: Figure, names: list[str]) -> Axes:
    """For a horizontal bar at 0, 1, 2 and so on from the top, one for each name."""
    room = int(5.5 * _room(figure))
    labels = [folded(name, room) for name in distinct(names, 2 * room - 6)]
    lines = max(label.count("\n") for label in labels) + 1
    figure.set_figheight(max(3.4, 1 + (0.06 + 0.14 * lines) * len(names)))
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), labels, fontsize=8.5, linespacing=1)
    spare = max(0, 4 - len(names)) / 2
    axes.set_ylim(len(names) - 0.4 + spare, -0.6 - spare)
    return axes


def levels(values: Array) -> Array:
    """Round ones for filled contours."""
    return np.asarray(ticker.MaxNLocator(14).tick_values(values.min(), values.max()))


def caption(figure: Figure, text: str) -> None:
    if text:
        width = int(_room(figure) * _LETTERS_PER_INCH)
        figure.suptitle(textwrap.fill(text, width, max_lines=7), fontsize=8.5, color=MUTED)


def legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        widths = sorted((len(label) + 6 for label in labels), reverse=True)
        fitting = int((np.cumsum(widths) <= _room(figure) * (_LETTERS_PER_INCH + 2)).sum())
        style: dict[str, Any] = {"columnspacing": 1.2, "fontsize": 8.5, "handlelength": 1.5}
        figure.legend(handles, labels, loc="outside lower center", ncols=max(1, fitting), **style)


def colour_bar(filled: ContourSet, beside: list[Axes], label: str, **options: Any) -> Colorbar:
    """Above the plots where they need all the width, or are too many to stand beside."""
    figure = beside[0].get_figure(root=True)
    assert figure is not None
    if (width := _room(figure)) < _NARROW or figure.get_figheight() > 6:
        options |= {"location": "top", "aspect": 28, "shrink": min(1, _NARROW / width), "pad": 0.01}
    options = {"extendrect": True, "extendfrac": "auto", "pad": 0.025, **options}
    bar = figure.colorbar(filled, ax=beside, label=label, **options)
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(labelsize=8.5)
    return bar


def cover_forbidden(axes: Axes, along: Array, forbidden: Mask) -> None:
    """The stretches of a curve that break a constraint."""
    if forbidden.any():
        style: dict[str, Any] = {"color": GREY, "lw": 0, "zorder": 2.5, "label": FORBIDDEN}
        axes.fill_between(
            along, 0, 1, forbidden.tolist(), transform=axes.get_xaxis_transform(), **style
        )
