"""A study's report, from data in hand. It needs no database."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from limen import answers, explanations
from limen.wording import counted, shares
from limen_app.errors import attempt
from limen_app.explanations import plots
from limen_app.explanations.of_study import FittedStudy
from limen_app.explanations.schemas import Explanation, OperatingWindow
from limen_app.models.schemas import OutputResiduals
from limen_app.plots import model_plots, study_history, study_map
from limen_app.plots.landscape import Landscape
from limen_app.plots.schemas import View
from limen_app.reports import document
from limen_app.reports.document import WHOLE, image
from limen_app.reports.runs import Runs, reach
from limen_app.sample_sets.schemas import SampleSetReply
from limen_app.studies.estimate_schemas import EstimateReply
from limen_app.studies.schemas import StudyReply
from limen_app.studies.scope_schemas import EditReply
from limen_core.explanation.checks import Check

_MOST_FITS = 6  # plots of the outputs that are predicted worst
_POOR_R2 = 0.5
_POOR_COVERAGE = 0.8


@dataclass(frozen=True)
class StudyRecord:
    """All that a report says, as of one moment."""

    study: StudyReply
    sample_set: SampleSetReply
    fitted: FittedStudy
    runs: Runs
    steps: list[EstimateReply]  # the estimates that are known, up to the last
    changes: list[EditReply]
    overtaken: bool = False  # whether rows, exclusions or crashes changed after the estimate


def report(record: StudyRecord) -> str:
    fitted, study = record.fitted, record.study.model_dump(mode="json")
    estimate, space = fitted.estimate.model_dump(), fitted.measure.space
    explanation, unexplained = attempt(fitted.explain)
    window, windowless = attempt(lambda: fitted.window(side=fitted.safe_side, by_probability=True))
    checks = _checks(fitted)
    outputs = [output.model_dump() for output in record.sample_set.outputs if not output.formula]
    found = explanation.model_dump() if explanation else None
    return document.render(
        "study",
        title=record.study.name or f"Study of {record.sample_set.name}",
        record=record,
        study=study,
        estimate=estimate,
        runs=record.runs,
        question=answers.question(study),
        answer=answers.answer(study, estimate),
        caveats=[*_cautions(record, checks), *answers.caveats(study, estimate), *_crashes(fitted)],
        assumptions=[*answers.assumptions(study), *answers.declared(outputs)],
        laws=answers.laws(study),
        event=answers.event(study),
        whole=answers.whole(study),
        requirement=answers.requirement(study),
        reach=list(reach(space, fitted.rows.x)),
        explanation=found,
        findings=list(explanations.findings(found)) if found else [],
        unexplained=unexplained,
        window=window and window.model_dump(),
        promise=window and explanations.promise(window.model_dump()),
        windowless=windowless,
        checks=checks,
        changes=[(change, list(_differences(change))) for change in record.changes],
        notes=_notes(fitted, study),
        settings=list(document.flattened(_settings(study))),
        figures=list(document.flattened(estimate)),
        images=dict(_images(record, explanation, window)),
        fits=[(name, image(_fit(name, checks[name]))) for name in list(checks)[:_MOST_FITS]],
    )


def _checks(fitted: FittedStudy) -> dict[str, Check]:
    """By output, the worst first."""
    names = (fitted.question.output_names[j] for j in fitted.question.to_goal().outputs)
    outputs = zip(names, fitted.posterior.outputs, strict=True)
    checks = [(name, Check.of(output)) for name, output in outputs if not output.is_known]
    return dict(sorted(checks, key=lambda pair: pair[1].scores.r2 or 0))


def _cautions(record: StudyRecord, checks: dict[str, Check]) -> Iterator[str]:
    study = record.study
    if study.status != "done":
        yield f"This is an interim answer: the study is {study.status}, and has not finished."
    if record.overtaken:
        yield "Results, exclusions or crashes changed after this answer was computed."
    yield from record.runs.cautions()
    if late := sum(change.last_row > 0 for change in record.changes):
        yield f"After results had come in, the question had {counted(late, 'change')}."
    for name, check in checks.items():
        if (r2 := check.scores.r2) is not None and r2 < _POOR_R2:
            yield f"The model predicts {name} poorly: its cross-validated R² is {r2:.2f}."
        if check.covered < _POOR_COVERAGE * len(check.observed):
            held = f"{check.covered} of {len(check.observed)}"
            yield f"The model's 95% intervals for {name} hold only {held} left-out results."


def _crashes(fitted: FittedStudy) -> Iterator[str]:
    """How much of the interval is owed to them."""
    question, possible = fitted.question, fitted.estimate.unknown_upper
    if possible and question.failure_side == "unknown" and not question.robust:
        found = fitted.without_crashes()
        lower, upper = shares(found["probability"], found["lower"], found["upper"])[1:]
        yield (
            f"If the crashes say nothing of the outputs, the interval is {lower} to {upper}. The "
            "shares and importances below assume that, and the conservative set does not."
        )


def _differences(change: EditReply) -> Iterator[tuple[str, str, str]]:
    """Each setting's name, and its values before and after."""
    before, after = (dict(document.flattened(each)) for each in (change.before, change.after))
    for name in before | after:
        if before.get(name) != after.get(name):
            yield name, before.get(name, "none"), after.get(name, "none")


def _notes(fitted: FittedStudy, study: dict[str, Any]) -> dict[int, str]:
    """Marks the rows that meet the conditions, and the best."""
    rows, event = fitted.rows, fitted.question.to_event()
    counts = fitted.measure.space.at_last_level(rows.x)
    met = rows.numbers[counts & event.holds(rows.y)].tolist() if event.conditions else []
    notes = dict.fromkeys(met, answers.event(study) if len(event.conditions) == 1 else "In the set")
    if (best := fitted.estimate.best) and best.row:
        notes[best.row] = "The best"
    return notes


def _settings(study: dict[str, Any]) -> dict[str, Any]:
    """Without what only repeats other fields, or only concerns the handing out of runs."""
    repeated = "name", "threshold", "side", "notes", "lease_seconds", "max_attempts"
    return {
        name: value
        for name, value in study.items()
        if name not in repeated and not name.endswith(("_names", "_trials"))
    }


def _images(
    record: StudyRecord, explanation: Explanation | None, window: OperatingWindow | None
) -> Iterator[tuple[str, str]]:
    fitted, study = record.fitted, record.study
    own = [trial for trial in record.runs.unfinished if trial.status != "waiting"]
    subject = fitted.question.to_subject()
    land = Landscape(study, subject, fitted.rows, own, fitted.estimate, fitted.predict)
    yield "map", image(study_map.map_of(land, View()), WHOLE)
    if len({step.sample_count for step in record.steps}) > 1:
        yield "history", image(study_history.history_of(study, record.steps), WHOLE)
    if explanation:
        yield "importance", image(plots.importance(explanation))
        if len(explanation.regions) > 1:
            yield "regions", image(plots.regions(explanation))
        if len(explanation.conditions) > 1:
            yield "conditions", image(plots.conditions(explanation))
        if explanation.laws:
            yield "laws", image(plots.laws(explanation), WHOLE)
    if window:
        yield "window", image(plots.window(window, fitted.measure.space))


def _fit(output: str, check: Check) -> Any:
    unmarked = np.zeros(len(check.observed), dtype=bool).tolist()
    columns = {"observed": check.observed.tolist(), "predicted": check.predicted.tolist()}
    shown = OutputResiduals.model_construct(**columns, row=unmarked, outlier=unmarked)
    return model_plots.fit_of(output, shown)
