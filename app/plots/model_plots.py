"""What a trained model has learnt, and how far to trust it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from app.errors import ConflictError, InvalidError
from app.models import predictions
from app.models import service as models
from app.models.schemas import ModelReply, OutputPrediction, OutputReport, PredictionOptions
from app.plots import canvas
from app.plots.canvas import Drawing
from app.plots.schemas import View
from app.plots.slices import Slice
from app.sample_sets import service as sample_sets
from app.storage.database import Database

_CURVE_STEPS, _MAP_STEPS = 101, 51
_MOST_MEMBERS = 4


@dataclass(frozen=True)
class _Subject:
    database: Database
    model: ModelReply
    output: str
    report: OutputReport
    slice: Slice

    @classmethod
    def of(cls, database: Database, model_id: str, view: View) -> Self:
        model = models.read(database, model_id)
        if not model.outputs:
            raise ConflictError(f"The model is {model.status}, not ready.")
        output = view.output or next(iter(model.outputs))
        if output not in model.outputs:
            raise InvalidError(f"output: choose one of {', '.join(map(repr, model.outputs))}.")
        space = sample_sets.space_of(database, model.sample_set_id)
        return cls(database, model, output, model.outputs[output], Slice.of(space, view))

    def predict(self, x: list[Any], **options: bool) -> OutputPrediction:
        reply = predictions.predict(self.database, self.model.id, x, PredictionOptions(**options))
        return reply.outputs[self.output]


def members(database: Database, model_id: str, view: View) -> Drawing:
    subject = _Subject.of(database, model_id, view)
    report = subject.report
    ranked = sorted(report.components.items(), key=lambda member: member[1].rmse)
    names = ["the model", *(name for name, _ in ranked)]
    errors = [report.rmse, *(member.rmse for _, member in ranked)]
    weights = ["", *(f" (weight {member.weight:.0%})" for _, member in ranked)]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        colours = [canvas.BLUE] + [canvas.PALE_BLUE] * len(ranked)
        bars = axes.barh(names, errors, height=0.62, color=colours)
        labels = [f"{error:.3g}{weight}" for error, weight in zip(errors, weights, strict=True)]
        axes.bar_label(bars, labels, padding=5, fontsize=8.5)
        axes.set_xlabel(f"Leave-one-out RMSE of {canvas.short(subject.output, 24)}")
        axes.set_xlim(0, 1.5 * max(errors) or 1)
        axes.set_ylim(max(len(names), 4) - 0.4, -0.6)

    return draw


def response(database: Database, model_id: str, view: View) -> Drawing:
    subject = _Subject.of(database, model_id, view)
    inputs = subject.slice.space.inputs
    grids = [subject.slice.along(j).grid(_CURVE_STEPS) for j in range(len(inputs))]
    found = subject.predict([point for _, points in grids for point in points])
    curves = np.array([found.lower, found.mean, found.upper]).reshape(3, len(inputs), -1)

    def draw(figure: Figure) -> None:
        panels = canvas.panels(figure, len(inputs))
        for j, (axes, ([along], _)) in enumerate(zip(panels, grids, strict=True)):
            lower, mean, upper = curves[:, j]
            axes.plot(along, mean, color=canvas.BLUE, lw=1.8, label="Prediction")
            axes.fill_between(along, lower, upper, color=canvas.PALE_BLUE, label="95% interval")
            if len(inputs) > 1:
                held = subject.slice.held[j]
                axes.axvline(held, color=canvas.MUTED, lw=0.8, ls=":", label="Where it is held")
            canvas.input_axis(axes, "x", inputs[j])
        figure.supylabel(canvas.short(subject.output), fontsize="medium")
        canvas.legend(figure, panels[0])

    return draw


def weights(database: Database, model_id: str, view: View) -> Drawing:
    subject = _Subject.of(database, model_id, view)
    cut = subject.slice
    positions, x = cut.grid(_MAP_STEPS if len(cut.shown) > 1 else _CURVE_STEPS)
    components = subject.predict(x, mean_only=True, components=True).components or {}
    shares = {name: np.array(member.weight) for name, member in components.items()}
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
            canvas.input_axis(axes, "x", cut.inputs[0])
        canvas.input_axis(panels[0], "y", cut.inputs[1])
        ticks = {"ticks": [0, 0.5, 1], "format": PercentFormatter(1)}
        canvas.colour_bar(filled, panels, "Weight", **ticks)
        left_out = len(names) - len(shown)
        rest = f"{left_out} members of less weight are not shown. " if left_out else ""
        canvas.caption(figure, rest + cut.caption())

    return draw_maps if len(cut.shown) > 1 else draw_curves
