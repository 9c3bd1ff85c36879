"""Trained models as UM-Bridge models: one input vector, and one vector of predicted means."""

from collections import Counter
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select

from limen_app.errors import InvalidError
from limen_app.models import stored
from limen_app.models.schemas import PredictionOptions
from limen_app.models.tables import Model
from limen_app.storage.database import Database


class Config(BaseModel):
    """Clients pass on whatever configuration their simulator took, so other keys are ignored."""

    model_config = ConfigDict(strict=True)

    sd: bool = False  # adds a second output vector


class Call(BaseModel):
    name: str
    config: Config | None = None
    input: list[list[Any]] = Field([], fail_fast=True)

    @property
    def statistics(self) -> list[str]:
        return ["mean", "sd"] if self.config and self.config.sd else ["mean"]

    @property
    def options(self) -> PredictionOptions:
        return PredictionOptions(mean_only="sd" not in self.statistics)


def names(database: Database) -> list[str]:
    """Each ready model's id, and its name if no other model has it."""
    query = select(Model.id, Model.name, Model.status).order_by(Model.created_at)
    with database.read() as session:
        found = session.execute(query).all()
    uses = Counter(name for _, name, _ in found)
    ready = [(id, name) for id, name, status in found if status == "ready"]
    return [name for _, name in ready if name and uses[name] == 1] + [id for id, _ in ready]


def input_sizes(database: Database, call: Call) -> list[int]:
    return [len(stored.ready_model(database, call.name).sample_set.inputs)]


def output_sizes(database: Database, call: Call) -> list[int]:
    return [len(stored.ready_model(database, call.name).output_names)] * len(call.statistics)


def point_of(database: Database, call: Call) -> tuple[str, list[Any]]:
    """The model's id, and the point at which to evaluate it."""
    model = stored.ready_model(database, call.name)
    inputs = model.space.inputs
    if list(map(len, call.input)) != [len(inputs)]:
        names = ", ".join(item.name for item in inputs)
        raise InvalidError(f"The input must be one vector of {len(inputs)} values: {names}.")
    # The protocol has only numbers, so a category goes by its index.
    point = [
        item.categories[int(value)] if value in range(len(item.categories)) else value
        for item, value in zip(inputs, call.input[0], strict=True)
    ]
    return model.id, point


def vectors(call: Call, predictions: dict[str, Any]) -> list[list[float]]:
    outputs = predictions["outputs"].values()
    return [[output[name][0] for output in outputs] for name in call.statistics]
