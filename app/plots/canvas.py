"""The look that all plots share, and their rendering."""

import io
import math
import textwrap
from collections.abc import Callable
from typing import Any, Literal

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

from app.plots.schemas import Format
from app.plots.slices import extent
from core.problem.space import Input

Drawing = Callable[[Figure], None]

INK, MUTED, RULE = "#1c2733", "#5b6b7b", "#d5dde5"
BLUE, PALE_BLUE, AMBER, RED = "#2166ac", "#b9d5ec", "#f0a018", "#c62f3e"
SERIES = [BLUE, AMBER, "#2a9d8f", "#8e6bbf", RED, MUTED]

matplotlib.rcParams.update(
    {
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
)


def render(draw: Drawing, format: Format) -> bytes:
    """For one thread at a time: Matplotlib's fonts are not safe to share."""
    figure = Figure(figsize=(4.6, 4), layout="constrained")
    draw(figure)
    figure.savefig(stream := io.BytesIO(), format=format, dpi=200)
    return stream.getvalue()


def short(name: str, width: int = 36) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"


def input_axis(axes: Axes, side: Literal["x", "y"], item: Input) -> None:
    scale = "log" if item.logarithmic else "linear"
    axes.set(**{f"{side}scale": scale})
    axes.set(**{f"{side}label": short(item.name), f"{side}lim": extent(item)})
    axis = axes.xaxis if side == "x" else axes.yaxis
    if item.categories:
        slanted = side == "x" and len("".join(item.categories)) > 24
        labels = [short(category, 14) for category in item.categories]
        axis.set_ticks(range(len(labels)), labels, rotation=30 * slanted)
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
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(ticker.NullFormatter())


def panels(figure: Figure, count: int, across: int = 4, width: float = 11.4) -> list[Axes]:
    """Small plots that share the vertical axis, in rows as even as they can be."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure.set_size_inches(width, 3.4 if rows == 1 else 2.3 * rows)
    grid = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for axes in grid[count:]:
        axes.remove()
    for axes in grid[:count]:
        axes.grid()
    return grid[:count]


def bar_axes(figure: Figure, names: list[str]) -> Axes:
    """For a horizontal bar at 0, 1, 2 and so on from the top, one for each name."""
    figure.set_figheight(max(4, 0.2 * len(names)))
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [short(name, 22) for name in names])
    spare = max(0, 4 - len(names)) / 2
    axes.set_ylim(len(names) - 0.4 + spare, -0.6 - spare)
    return axes


def caption(figure: Figure, text: str) -> None:
    if not text:
        return
    width = int(figure.get_figwidth() * 14)
    figure.suptitle(textwrap.fill(text, width, max_lines=3), fontsize=8.5, color=MUTED)


def legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        style: dict[str, Any] = {"ncols": 6, "columnspacing": 1.2, "fontsize": 8.5}
        figure.legend(handles, labels, loc="outside lower center", **style)


def colour_bar(filled: ContourSet, beside: list[Axes], label: str, **options: Any) -> Colorbar:
    bar = beside[0].figure.colorbar(
        filled, ax=beside, label=label, extendrect=True, extendfrac="auto", pad=0.025, **options
    )
    bar.ax.spines[:].set_visible(False)
    return bar
