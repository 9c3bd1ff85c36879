"""A study's trials, a page at a time."""

from functools import partial

import numpy as np
from pydantic import Field
from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session

from limen_app.sample_sets import codec, rows
from limen_app.sample_sets.arrangement import Arrangement
from limen_app.sample_sets.tables import Sample
from limen_app.storage.database import Database
from limen_app.storage.paging import Page, page, page_of
from limen_app.studies import trials
from limen_app.studies.tables import Study, Trial
from limen_app.studies.trial_schemas import TrialReply, TrialStatus
from limen_core.arrays import Indices


class TrialFilter(Arrangement):
    status: list[TrialStatus] = Field([], description="Repeat for more. By default, any.")


def list_trials(database: Database, study_id: str, chosen: TrialFilter) -> Page[TrialReply]:
    with database.read() as session:
        study = Study.find(session, study_id)
        query, reply = _matching(study, chosen), partial(trials.describe, study)
        if chosen.reads_values:
            numbers = _arranged(session, study, query, chosen)
            return page_of(session, query, Trial.number, numbers, chosen, reply)
        order = Trial.number.desc() if chosen.descending else Trial.number
        return page(session, query.order_by(order), chosen, reply)


def _matching(study: Study, chosen: TrialFilter) -> Select[Trial]:
    query = select(Trial).where(Trial.study_id == study.id)
    if chosen.status:
        query = query.where(Trial.status.in_(chosen.status))
    if chosen.excluded is not None:
        its_row = Sample.sample_set_id == study.sample_set_id, Sample.row == Trial.row
        excluded = exists().where(*its_row, Sample.excluded)
        query = query.where(excluded if chosen.excluded else ~excluded)
    return query


def _arranged(session: Session, study: Study, query: Select[Trial], chosen: TrialFilter) -> Indices:
    brief = query.with_only_columns(Trial.number, Trial.x, Trial.row).order_by(Trial.number)
    found, sample_set = session.execute(brief).all(), study.sample_set
    results = rows.load(session, sample_set, max((t.row or 0 for t in found), default=0), []).y
    # Row 0 stands for no result.
    y = np.insert(results, 0, np.nan, axis=0)[[trial.row or 0 for trial in found]]
    x = codec.decode([trial.x for trial in found], len(sample_set.inputs))
    return np.array([trial.number for trial in found], dtype=int)[chosen.apply(sample_set, x, y)]
