"""Changing what a sample set declares. Its rows stay, as do its models' and studies' boxes."""

import numpy as np

from limen.wording import point_in_words
from limen_app.errors import ConflictError, InvalidError, explained
from limen_app.sample_sets import bounds, codec, points, rows, spaces
from limen_app.sample_sets.schemas import NewSampleSet, SampleSetChange, SampleSetReply
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage import names
from limen_app.storage.database import Database
from limen_app.storage.schema import Document
from limen_core.constants import NODES
from limen_core.problem.formula import FormulaError
from limen_core.problem.known import KnownOutput
from limen_core.problem.measure import Measure
from limen_core.problem.space import Space


def change(database: Database, sample_set_id: str, body: SampleSetChange) -> SampleSetReply:
    with database.read() as session:
        before = SampleSet.find(session, sample_set_id)
    inputs, outputs = bounds.changed(before.inputs, body.inputs), _outputs(before, body)
    allowed = before.allowed if body.allowed is None else body.allowed
    with explained("The changed set"):
        NewSampleSet.model_validate({"inputs": inputs, "outputs": outputs})
    check(inputs, outputs, allowed)

    with database.write() as session:
        sample_set = SampleSet.find(session, before.id, lock=True)
        if (sample_set.outputs, sample_set.allowed) != (before.outputs, before.allowed):
            raise ConflictError(
                "Someone else has just changed this set. Look at it, and try again."
            )
        names.rename(session, sample_set, body.name)
        if body.inputs:
            x = rows.load_current(session, sample_set).x
            sample_set.inputs = bounds.fitted(bounds.changed(sample_set.inputs, body.inputs), x)
            for item, values in zip(sample_set.space.inputs, x.T, strict=True):
                if item.logarithmic and (values <= 0).any():
                    raise InvalidError(f"inputs: a log scale needs every {item.name!r} positive.")
        if (known := outputs[: len(before.outputs)]) != before.outputs:
            seen = rows.load_current(session, sample_set)
            points.check_declared(seen.given, known, lambda at: f"Row {seen.numbers[at]}")
        # Like an exclusion, a new declaration of an output changes what studies know.
        sample_set.exclusion_changes += known != before.outputs
        sample_set.outputs, sample_set.allowed = outputs, allowed
        return SampleSetReply.model_validate(sample_set)


def check(inputs: list[Document], outputs: list[Document], allowed: list[str]) -> None:
    """The formulas, which take too long to check as a request is read."""
    space = spaces.build(inputs, [])
    spaces.check_allowed(space, allowed)
    for output in outputs:
        if text := output.get("formula"):
            with spaces.naming(f"The formula of {output['name']!r}"):
                _check_formula(space.allowing(allowed), text)


def _check_formula(space: Space, text: str) -> None:
    KnownOutput.of(space, text)
    measure = Measure(space)
    x = measure.from_normal(measure.draw(NODES, np.random.default_rng(0)))
    if len(undefined := x[~np.isfinite(space.formula(text)(space.names, x))]):
        point = codec.coordinates(codec.to_bytes(undefined[0]), space)
        raise FormulaError(f"it has no value at {point_in_words(point)}")


def _outputs(sample_set: SampleSet, body: SampleSetChange) -> list[Document]:
    outputs = {output["name"]: output for output in sample_set.outputs}
    for given in body.outputs:
        stated = given.model_dump(include=given.model_fields_set)
        outputs[given.name] = outputs.get(given.name, given.model_dump()) | stated
    return list(outputs.values())
