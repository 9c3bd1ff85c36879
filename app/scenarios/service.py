"""Storing tables of scenarios, declaring inputs with them, and handing out their records."""

from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session

from limen_app.errors import ConflictError
from limen_app.sample_sets import codec
from limen_app.sample_sets.tables import SampleSet
from limen_app.scenarios import records
from limen_app.scenarios.schemas import ScenariosReply
from limen_app.scenarios.tables import Record, Scenarios
from limen_app.storage.database import Database
from limen_app.storage.idempotency import RequestKey, once
from limen_app.storage.paging import Page, Window, page
from limen_app.storage.schema import Document
from limen_app.studies.tables import Study, Trial
from limen_core.problem.scenarios import coordinates_of


def create(
    database: Database, content: bytes, labelled: bool, key: RequestKey | None
) -> ScenariosReply:
    given, values = records.read(content, labelled)
    coordinates, explained = coordinates_of(values)
    with database.write() as session:

        def insert() -> str:
            summary = {"coordinates": coordinates.round(6).tolist(), "explained": explained}
            session.add(table := Scenarios(names=given, length=values.shape[1], **summary))
            session.flush()
            session.add_all(
                Record(scenarios_id=table.id, name=name, content=content)
                for name, content in zip(given, codec.encode(values), strict=True)
            )
            return table.id

        return ScenariosReply.model_validate(Scenarios.find(session, once(session, key, insert)))


def read(database: Database, scenarios_id: str) -> ScenariosReply:
    with database.read() as session:
        return ScenariosReply.model_validate(Scenarios.find(session, scenarios_id))


def list_all(database: Database, window: Window) -> Page[ScenariosReply]:
    query = select(Scenarios).order_by(Scenarios.created_at, Scenarios.id)
    with database.read() as session:
        return page(session, query, window, ScenariosReply.model_validate)


def delete(database: Database, scenarios_id: str) -> None:
    with database.write() as session:
        table = Scenarios.find(session, scenarios_id, lock=True)
        using = cast(SampleSet.inputs, Text).contains(table.id, autoescape=True)
        if name := session.scalar(select(SampleSet.name).where(using).limit(1)):
            raise ConflictError(f"The sample set {name!r} uses these scenarios. Delete it first.")
        session.delete(table)


def declared(session: Session, column: Document) -> Document:
    """An input's fields, with what it needs of any scenarios that it names."""
    if not column["scenarios"]:
        return column
    table = Scenarios.find(session, column["scenarios"])
    known = {"coordinates": table.coordinates, "record_length": table.length}
    return column | known | {"categories": table.names}


def of_trial(database: Database, trial_id: str) -> dict[str, list[float]]:
    """The record that the trial names, for each input that has scenarios."""
    with database.read() as session:
        trial = Trial.find(session, trial_id)
        study = Study.find(session, trial.study_id)
        x, found = codec.coordinates(trial.x, study.space), {}
        for column in study.inputs:
            if table_id := column.get("scenarios"):
                record = session.get_one(Record, (table_id, x[column["name"]]))
                values = codec.decode([record.content], column["record_length"])
                found[column["name"]] = values[0].tolist()
        return found
