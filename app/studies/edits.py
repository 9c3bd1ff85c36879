"""Changing what a study asks. Its runs and crashes stay, and its history marks the change."""

from itertools import compress
from typing import Any

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from limen_app.errors import InvalidError, explained
from limen_app.sample_sets import codec
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.schema import Document, now
from limen_app.studies import ledger, question, scope
from limen_app.studies.schemas import NewStudy, StudyChange, StudyReply
from limen_app.studies.tables import Analysis, Edit, PastEstimate, Study, Trial

_COMPARISON = {"output", "threshold", "side"}
_SETTINGS = {"name", "budget", "lease_seconds", "precision"}  # which leave the answer as it is
# The fields of a change that are stored under their own names.
_COLUMNS = StudyChange.model_fields.keys() - _SETTINGS - _COMPARISON - {"conditions"}


def columns_of(body: StudyChange, study: Study) -> dict[str, Any]:
    """The columns that differ in the changed question, which is checked as a new one is."""
    given = body.model_dump(include=body.model_fields_set - _SETTINGS, exclude_unset=True)
    if not given:
        return {}
    with explained("The changed study"):
        asked = NewStudy.model_validate(_asked(study, given))
    kept = asked.model_copy(update={"candidates": None}) if "candidates" not in given else asked
    found = scope.columns_of(kept, study.sample_set, study.noticed, study)
    if kept is not asked and study.candidates:  # which new bounds may thin out, but not refuse
        found["candidates"] = study.candidates
        scope.check_candidates(found)
    found = question.columns_of(asked, study.sample_set, found)
    return {
        name: found[name]
        for name in (*_COLUMNS, "comparisons")
        if found[name] != getattr(study, name)
    }


def _asked(study: Study, given: Document) -> Document:
    """The body that would create the changed study."""
    fields = NewStudy.model_fields.keys() - _COMPARISON - {"inputs"}
    asked = StudyReply.model_validate(study).model_dump(include=fields)
    asked["conditions"] = asked["conditions"] or None
    if study.goal != "threshold":
        of_all = study.goal == "accuracy" and len(study.comparisons) > 1
        asked["output"] = None if of_all else study.output
    elif given.keys() & _COMPARISON and "conditions" not in given:
        if len(study.conditions) > 1:
            raise InvalidError("This study has several conditions, so give them all as conditions.")
        asked |= study.conditions[0] | {"conditions": None}
        if isinstance(given.get("threshold", study.threshold), list) != (study.side == "between"):
            del asked["side"]
    return asked | given


def apply(session: Session, study: Study, columns: dict[str, Any]) -> None:
    """The caller holds the study's lock."""
    if not columns:
        return
    last_row = SampleSet.find(session, study.sample_set_id, lock=True).row_count
    analysis = session.get(Analysis, study.id)
    count = select(func.count()).where(Edit.study_id == study.id)
    edit = Edit(
        study_id=study.id,
        number=session.execute(count).scalar_one() + 1,
        made_at=now(session),
        last_row=last_row,
        before={_shown(name): getattr(study, name) for name in columns},
        after={_shown(name): value for name, value in columns.items()},
        estimate=analysis.estimate if analysis else None,
    )
    session.add(edit)
    for name, value in columns.items():
        setattr(study, name, value)
    study.precise_since, study.precise_enough = None, False
    if columns.keys() <= _SETTINGS:
        return
    # Nothing that was fitted in the old box, or to the old threshold, may answer for the new one.
    study.question_changes, study.warm_start = study.question_changes + 1, None
    if analysis:
        analysis.estimate = analysis.archive = None
        analysis.revision, analysis.error = Analysis.NO_REVISION, "The question has just changed."
    newest = PastEstimate.study_id == study.id, PastEstimate.last_row >= last_row
    session.execute(delete(PastEstimate).where(*newest))


def bring_within(study: Study, trials: list[Trial]) -> None:
    """Trials that are offered again move to the nearest point that the study still allows."""
    if trials and study.question_changes:
        domain = question.Question.of(study).to_domain()
        x = codec.decode([trial.x for trial in trials], len(study.inputs))
        nearest, free = domain.nearest(x), [not item.costs for item in study.space.inputs]
        stray = (nearest != x)[:, free].any(axis=1)
        moved = np.where(free, domain.rounded(nearest), x)[stray]  # each at its own fidelity
        for trial, point in zip(compress(trials, stray), codec.encode(moved), strict=True):
            ledger.move(study, trial, point)


def of(session: Session, study: Study) -> list[Edit]:
    return list(
        session.scalars(select(Edit).where(Edit.study_id == study.id).order_by(Edit.number))
    )


def undone(session: Session, study: Study, last_row: int) -> dict[str, Any]:
    """The columns that were different when the set ended at `last_row`, as they were then."""
    later = [edit for edit in of(session, study) if edit.last_row > last_row]
    before = {name: value for edit in reversed(later) for name, value in edit.before.items()}
    return {"comparisons" if name == "conditions" else name: v for name, v in before.items()}


def _shown(column: str) -> str:
    return "conditions" if column == "comparisons" else column
