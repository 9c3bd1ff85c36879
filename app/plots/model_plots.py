"""What a trained model has learnt, and how far to trust it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from limen.wording import counted
from limen_app.errors import InvalidError
from limen_app.models import analyses, stored
from limen_app.models.schemas import OutputReport, OutputResiduals
from limen_app.plots import canvas
from limen_app.plots.canvas import Drawing
from limen_app.plots.schemas import View
from limen_app.plots.slices import Slice
from limen_app.storage.database import Database
from limen_core.model import Model as Ensemble

_CURVE_STEPS, _MAP_STEPS = 101, 51
_VARIED = 0.15  # a change in a member's weight that is worth a plot
_MOST_MEMBERS, _MOST_LABELS, _MOST_INPUTS = 4, 8, 12


@dataclass(frozen=True)
class _Subject:
    output: str
    report: OutputReport
    ensemble: Ensemble
    slice: Slice

    @classmethod
    def of(cls, database: Database, model_id: str, view: View) -> Self:
        model = stored.ready_model(database, model_id)
        output = view.output or model.output_names[0]
        if not model.reports or output not in model.reports:
            raise InvalidError(f"output: choose one of {', '.join(map(repr, model.output_names))}.")
        report, ensemble = model.reports[output], stored.ensemble(database, model, output)
        return cls(output, OutputReport(**report), ensemble, Slice.of(model.space, view))


def fit(database: Database, model_id: str, view: View) -> Drawing:
    output = _Subject.of(database, model_id, view).output
    return fit_of(output, analyses.residuals(database, model_id, output).outputs[output])


def fit_of(output: str, found: OutputResiduals) -> Drawing:
    rows, actual, predicted = map(np.array, (found.row, found.observed, found.predicted))
    odd = np.array(found.outlier)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.grid()
        centre = actual.mean(), actual.mean()
        axes.axline(centre, slope=1, color=canvas.MUTED, lw=0.8, label="Perfect")
        dots = axes.scatter(actual[~odd], predicted[~odd], 22, canvas.BLUE, linewidths=0)
        dots.set(alpha=0.75, label="A run, left out", rasterized=len(rows) > 500)
        if odd.any():
            axes.scatter(actual[odd], predicted[odd], 34, canvas.RED, marker="D", label="Outlier")
        for at in np.flatnonzero(odd)[:_MOST_LABELS]:
            place = actual[at], predicted[at]
            axes.annotate(f"row {rows[at]}", place, (6, 3), textcoords="offset points", size=8)
        ends = *axes.get_xlim(), *axes.get_ylim()
        axes.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
        axes.set(xlabel=f"Actual {canvas.short(output)}", ylabel="Predicted")
        canvas.legend(figure, axes)

    return draw


def sensitivity(database: Database, model_id: str, view: View) -> Drawing:
    subject = _Subject.of(database, model_id, view)
    found = analyses.sensitivity(database, model_id, subject.output).outputs[subject.output]
    space = subject.slice.space
    names = sorted((space.names[j] for j in space.free), key=lambda name: -found[name].total)
    ranked, weaker = [(name, found[name]) for name in names[:_MOST_INPUTS]], names[_MOST_INPUTS:]
    totals = [indices.total for _, indices in ranked]
    alone = [indices.first_order for _, indices in ranked]

    def draw(figure: Figure) -> None:
        axes = canvas.bar_axes(figure, [name for name, _ in ranked])
        places = range(len(ranked))
        bars = axes.barh(places, totals, 0.62, color=canvas.PALE_BLUE, label="With interactions")
        axes.barh(places, alone, 0.36, color=canvas.BLUE, label="Alone")
        axes.bar_label(bars, [f"{max(total, 0):.0%}" for total in totals], padding=5, size=8.5)
        axes.set(xlim=(0, 1.25 * max(*totals, 0.1)), xlabel="Share of the variance")
        axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, axes.get_xlim()[1])])
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        canvas.legend(figure, axes)
        if weaker:
            canvas.caption(figure, f"Not shown: {counted(len(weaker), 'weaker input')}.")

    return draw


def members(database: Database, model_id: str, view: View) -> Drawing:
    subject = _Subject.of(database, model_id, view)
    report = subject.report
    ranked = sorted(report.components.items(), key=lambda member: member[1].rmse)
    names = ["the model", *(name for name, _ in ranked)]
    errors = [report.rmse, *(member.rmse for _, member in ranked)]
    weights = ["", *(f" ({member.weight:.0%})" for _, member in ranked)]

    def draw(figure: Figure) -> None:
        axes = canvas.bar_axes(figure, names)
        colours = [canvas.BLUE] + [canvas.PALE_BLUE] * len(ranked)
        bars = axes.barh(range(len(names)), errors, height=0.62, color=colours)
        labels = [f"{error:.3g}{weight}" for error, weight in zip(errors, weights, strict=True)]
        axes.bar_label(bars, labels, padding=5, fontsize=8.5)
        axes.set_xlabel("Leave-one-out RMSE")
        axes.set_xlim(0, 1.9 * max(errors) or 1)
        canvas.caption(figure, "In brackets, each member's weight.")

    return draw


def response(database: Database, model_id: str, view: View) -> Drawing:
    subject = _Subject.of(database, model_id, view)
    return response_of(subject.output, subject.ensemble, subject.slice)


def response_of(output: str, ensemble: Ensemble, cut: Slice) -> Drawing:
    """Of many inputs, only those that move the prediction most."""
    free = cut.space.free
    grids = [cut.along(j).grid(_CURVE_STEPS) for j in free]
    found = ensemble.predict(cut.space.to_points(np.vstack([x for _, x in grids])))
    curves = np.array([found.mean, *found.interval()]).reshape(3, len(free), -1)
    swings = np.ptp(curves[0], axis=1)
    order = np.argsort(-swings) if len(free) > _MOST_INPUTS else np.arange(len(free))
    shown, weaker = order[:_MOST_INPUTS], order[_MOST_INPUTS:]

    def draw(figure: Figure) -> None:
        panels = canvas.input_panels(figure, [cut.space.inputs[free[k]] for k in shown], output)
        for axes, k in zip(panels, shown, strict=True):
            ([along], x), (mean, lower, upper) = grids[k], curves[:, k]
            axes.plot(along, mean, color=canvas.BLUE, lw=1.8, label="Prediction")
            axes.fill_between(along, lower, upper, color=canvas.PALE_BLUE, label="95% interval")
            canvas.cover_forbidden(axes, along, cut.space.forbids(x))
            if len(free) > 1:
                held = cut.held[free[k]]
                axes.axvline(held, color=canvas.MUTED, lw=0.8, ls=":", label="Where it is held")
        canvas.legend(figure, panels[0])
        if len(weaker):
            rest, most = counted(len(weaker), "weaker input"), swings[weaker[0]]
            canvas.caption(figure, f"Not shown: {rest}. None moves it by more than {most:.2g}.")

    return draw


def weights_vary(database: Database, model_id: str, view: View) -> bool:
    """Whether the plot of weights would show more than each member's mean."""
    subject = _Subject.of(database, model_id, view)
    points = subject.slice.space.to_points(subject.slice.grid(9)[1])
    found = subject.ensemble.predict(points, with_sd=False)
    return bool(np.ptp(found.weights, axis=0).max() > _VARIED)


def weights(database: Database, model_id: str, view: View) -> Drawing:
    subject = _Subject.of(database, model_id, view)
    cut = subject.slice
    positions, x = cut.grid(_MAP_STEPS if len(cut.shown) > 1 else _CURVE_STEPS)
    found = subject.ensemble.predict(cut.space.to_points(x), with_sd=False)
    shares = dict(zip(subject.ensemble.members, found.weights.T, strict=True))
    names = sorted(shares, key=lambda name: -shares[name].mean())

    def draw_curves(figure: Figure) -> None:
        (axes,) = canvas.panels(figure, 1)
        layers = [shares[name] for name in names]
        axes.stackplot(positions[0], *layers, labels=names, colors=canvas.SERIES, alpha=0.85)
        canvas.input_axis(axes, "x", cut.inputs[0])
        axes.set(ylim=(0, 1), ylabel="Weight")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        canvas.legend(figure, axes)

    def draw_maps(figure: Figure) -> None:
        shown = names[:_MOST_MEMBERS]
        panels = canvas.panels(figure, len(shown))
        for axes, name in zip(panels, shown, strict=True):
            field = shares[name].reshape(_MAP_STEPS, -1).clip(0, 1)
            filled = axes.contourf(*positions, field, np.linspace(0, 1, 21), cmap="Blues")
            axes.set_title(name, fontsize="medium")
            axes.grid(False)
            canvas.input_axis(axes, "x", cut.inputs[0], room=22)
        canvas.input_axis(panels[0], "y", cut.inputs[1], room=22)
        ticks = {"ticks": [0, 0.5, 1], "format": PercentFormatter(1)}
        canvas.colour_bar(filled, panels, "Weight", **ticks)
        left_out = len(names) - len(shown)
        rest = f"Members of less weight, not shown: {left_out}. " if left_out else ""
        canvas.caption(figure, rest + cut.caption())

    return draw_maps if len(cut.shown) > 1 else draw_curves
