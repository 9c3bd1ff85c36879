"""A trained model's report, from data in hand. It needs no database."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from limen import answers, explanations
from limen.wording import input_values, worst_first
from limen_app.explanations import of_model, plots
from limen_app.explanations.schemas import DistributionQuery
from limen_app.models.schemas import ModelReply, OutputReport, OutputResiduals
from limen_app.plots import model_plots
from limen_app.plots.schemas import View
from limen_app.plots.slices import Slice
from limen_app.reports import document
from limen_app.reports.document import WHOLE, image
from limen_app.reports.runs import Runs, reach
from limen_app.sample_sets.schemas import SampleSetReply
from limen_core.arrays import Array
from limen_core.model import Model
from limen_core.normal import Z95
from limen_core.problem.space import Space

_MOST_OUTPUTS = 6  # that get a section each


@dataclass(frozen=True)
class ModelRecord:
    """All that a report says. The two functions take an output's name."""

    model: ModelReply
    sample_set: SampleSetReply
    space: Space
    runs: Runs
    x: Array  # of the rows that it saw
    ensemble: Callable[[str], Model]
    residuals: Callable[[str], OutputResiduals]


def report(record: ModelRecord, output: str | None = None) -> str:
    """Every output has its verdict. `output`, or else each of the worst few, has a section."""
    model, sample_set = record.model, record.sample_set
    reports = model.outputs or {}
    outputs = {name: reports[name] for name in worst_first(model.model_dump()["outputs"])}
    inputs = [(item.name, input_values(item.model_dump())) for item in model.inputs]
    declared = answers.declared(each.model_dump() for each in sample_set.outputs)
    chosen = [output] if output else list(outputs)[:_MOST_OUTPUTS]
    notes = {
        row: f"Not explained by the others' {name}"
        for name, found in outputs.items()
        for row in found.outlier_rows
    }
    settings = model.model_dump(mode="json", exclude={"name", "outputs", "progress", "status"})
    return document.render(
        "model",
        title=model.name or f"Model of {sample_set.name}",
        model=model,
        set=sample_set,
        runs=record.runs,
        outputs=outputs,
        sections={name: _section(record, name, outputs[name]) for name in chosen},
        assumptions=[*inputs, *((f"{name}, as now declared", words) for name, words in declared)],
        caveats=list(record.runs.cautions()),
        reach=list(reach(record.space, record.x)),
        notes=notes,
        settings=list(document.flattened(settings | sample_set.model_dump(include={"outputs"}))),
    )


def _section(record: ModelRecord, output: str, found: OutputReport) -> dict[str, Any]:
    model, residuals, space = record.ensemble(output), record.residuals(output), record.space
    spread = of_model.distribution(output, model, found.verdict, space, DistributionQuery())
    images = {
        "fit": image(model_plots.fit_of(output, residuals)),
        "response": image(model_plots.response_of(output, model, Slice.of(space, View())), WHOLE),
        "histogram": image(plots.histogram(spread)),
    }
    if spread.shapley:
        images["shapley"] = image(plots.shapley(spread))
    return {
        "images": images,
        "covered": int((np.abs(residuals.residual) <= Z95 * np.array(residuals.sd)).sum()),
        "count": len(residuals.row),
        "distribution": spread.model_dump(),
        "caveats": list(explanations.distribution_caveats(spread.model_dump())),
    }
