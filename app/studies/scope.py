"""Where a study may look: its own box, its constraints, its fixed inputs and its candidates."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from limen_app.errors import InvalidError
from limen_app.sample_sets import bounds, codec, points, spaces
from limen_app.sample_sets.columns import InputColumn, Law
from limen_app.sample_sets.columns.changes import BoundsChange
from limen_app.sample_sets.columns.inputs import BOUNDS
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.schema import Document
from limen_app.studies.schemas import NewStudy
from limen_app.studies.tables import Study
from limen_core.arrays import Array, Mask
from limen_core.problem.families import SKEWED
from limen_core.problem.formula import FormulaError
from limen_core.problem.measure import Measure
from limen_core.problem.region import ConstraintError
from limen_core.problem.relations import linear_relations
from limen_core.problem.space import Space


def columns_of(
    body: NewStudy, sample_set: SampleSet, noticed: list[str], earlier: Study | None = None
) -> dict[str, Any]:
    """Of a new study, or of one that is changed from `earlier`."""
    inputs = _box(body, sample_set, earlier)
    inputs, fixed, candidates = _with_points(body, inputs)
    unchanged = earlier and body.allowed == earlier.allowed
    allowed = list(dict.fromkeys(body.allowed + ([] if unchanged else sample_set.allowed)))
    space, correlation = (
        spaces.build(inputs, [], fixed),
        _correlation(body.correlation, sample_set.space.names, body.fixed),
    )
    spaces.check_allowed(space, allowed, correlation)
    space, keep = space.allowing(allowed), body.keep_relations
    if keep is None:
        keep = _should_keep(noticed, inputs, Measure(space, correlation))
    if keep and noticed:
        spaces.check_allowed(space, noticed, correlation)
    columns = {
        "inputs": inputs,
        "allowed": allowed,
        "noticed": noticed,
        "keep_relations": keep,
        "fixed": fixed,
        "candidates": candidates,
    }
    check_candidates(columns)
    return columns


def relations(body: NewStudy, sample_set: SampleSet, x: Array, asked_for: Mask) -> list[str]:
    """Those that nobody declared. Rows that a study `asked_for` may break one, but show none."""
    with suppress(FormulaError):  # which is reported with the study's other faults
        space = sample_set.space.allowing(body.allowed)
        found = linear_relations(space, x[~asked_for])
        return [
            text
            for text in found
            if not Space(space.inputs).allowing([text]).forbids(x[asked_for]).any()
        ]
    return []


def check_candidates(columns: dict[str, Any]) -> None:
    if columns["candidates"] and not len(usable(columns["candidates"], space_of(columns))):
        raise InvalidError("candidates: the bounds, constraints and fixed inputs leave none.")


def space_of(columns: dict[str, Any]) -> Space:
    kept = columns["noticed"] if columns["keep_relations"] else []
    return spaces.build(columns["inputs"], [*columns["allowed"], *kept], columns["fixed"])


def usable(candidates: list[Document], space: Space) -> Array:
    x = points.to_x(candidates, space, str)
    if space.fidelity is not None:  # which is the study's to choose
        x[:, space.fidelity] = len(space.costs) - 1
    x = np.unique(x, axis=0)
    return x[~space.excludes(x)]


def measure_of(
    space: Space, laws: dict[str, Law], correlation: list[list[float]] | None
) -> Measure:
    """A trained model's space under other laws. Its bounds and scales stay as they were fitted."""
    _check_continuous(laws, space)
    inputs = list(space.inputs)
    for j, item in enumerate(inputs):
        if law := laws.get(item.name):
            _under(law, vars(item) | {"scale": "log" if item.logarithmic else "linear"}, [])
            inputs[j] = replace(item, distribution=law.to_core())
    return Measure(replace(space, inputs=tuple(inputs)), _correlation(correlation, space.names, {}))


def _check_continuous(laws: dict[str, Law], space: Space) -> None:
    if unknown := laws.keys() - {item.name for item in space.inputs if not item.discrete}:
        raise InvalidError(
            f"distributions: {min(unknown)[:200]!r} is not a continuous input of the set."
        )


def _box(body: NewStudy, sample_set: SampleSet, earlier: Study | None) -> list[Document]:
    """What the body does not change stays as it was, whatever the set has done since."""
    shared = {column["name"]: column for column in sample_set.inputs}
    _check_continuous(body.distributions, sample_set.space)
    start = (earlier or sample_set).inputs
    changes = [_or_the_sets(change, shared.get(change.name, {})) for change in body.inputs]
    own = {column["name"]: column for column in bounds.changed(start, changes)}
    loose = {change.name: _nulls(change) for change in changes}
    for name in own:
        column, law = own[name], body.distributions.get(name)
        given, sides = law.model_dump() if law else None, loose.get(name, [])
        if given != (earlier.distributions.get(name) if earlier else None):
            distribution, scale = given or shared[name]["distribution"], shared[name]["scale"]
            column = column | {"distribution": distribution, "scale": scale}
            sides = column.get("inferred", [])
        elif name not in loose:
            continue
        ends = {side: shared[name][side] for side in sides}
        own[name] = bounds.checked(_under(law, column | ends, sides) if law else column | ends)
    return list(own.values())


def _nulls(change: BoundsChange) -> list[str]:
    return [s for s in BOUNDS if s in change.model_fields_set and getattr(change, s) is None]


def _or_the_sets(change: BoundsChange, shared: Document) -> BoundsChange:
    """A null bound becomes the set's, if the set declares it."""
    declared = [side for side in _nulls(change) if side not in shared.get("inferred", ())]
    return change.model_copy(update={side: shared.get(side) for side in declared})


def _under(law: Law, column: Document, loose: list[str]) -> Document:
    """Bounds that nobody declared make room for the law, and still hold the rows."""
    (lower, upper), logarithmic = law.reach(), column["scale"] == "log"
    least = column["lower"] if logarithmic and lower <= 0 else min(lower, column["lower"])
    wider = {"lower": least, "upper": max(upper, column["upper"])}
    column = column | {side: wider[side] for side in loose}
    if logarithmic and lower < 0:
        cause = "is on a log scale, so its distribution must be positive"
    elif not column["lower"] <= law.to_core().from_normal(np.zeros(1))[0] <= column["upper"]:
        cause = f"would mostly lie outside its bounds [{column['lower']:g}, {column['upper']:g}]"
    else:
        skewed = law.kind in SKEWED and len(loose) == len(BOUNDS) and column["lower"] > 0
        return column | {"scale": "log"} if skewed else column
    raise InvalidError(f"distributions: {column['name']!r} {cause}.")


def _with_points(
    body: NewStudy, inputs: list[Document]
) -> tuple[list[Document], Document, list[Document] | None]:
    """The fixed values and the candidates, checked, and the inputs with room for them."""
    names = [column["name"] for column in inputs]
    if unknown := body.fixed.keys() - names:
        raise InvalidError(f"fixed: there is no input {min(unknown)[:200]!r}.")
    last = {c["name"]: c["categories"][-1] for c in inputs if c.get("costs")}
    for name, level in last.items():
        if body.fixed.get(name, level) != level:
            raise InvalidError(f"fixed: answers are about {level!r}, so {name!r} can only be that.")
    if len(body.fixed | last) == len(names):
        raise InvalidError("fixed: at least one input must be left free.")
    fixed, candidates = Document(), None
    if held := [column for column in inputs if column["name"] in body.fixed]:
        held, (fixed,) = _admitted(held, [body.fixed], lambda _: "fixed")
        inputs = [next((h for h in held if h["name"] == c["name"]), c) for c in inputs]
    if body.candidates:
        given = [last | fixed | p if isinstance(p, dict) else p for p in body.candidates]
        inputs, candidates = _admitted(inputs, given, points.rows_of("candidates"))
    return inputs, fixed, candidates


def _admitted(
    inputs: list[Document], given: list[Any], label: points.RowLabel
) -> tuple[list[Document], list[Document]]:
    x = points.to_x(given, spaces.build(inputs, []), label)
    space = spaces.build(inputs := bounds.widened(inputs, x), [])
    points.check_samples(x, space, label)
    return inputs, [codec.coordinates(row, space) for row in codec.encode(x)]


def _correlation(
    given: list[list[float]] | None, names: list[str], fixed: Document
) -> Array | None:
    if given is None:
        return None
    size = len(names)
    if list(map(len, given)) != [size] * size:
        raise InvalidError(f"correlation: this needs {size} rows of {size}, in the inputs' order.")
    matrix = np.array(given)
    if not (np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)):
        raise InvalidError("correlation: this must be symmetric, with ones on its diagonal.")
    if np.linalg.eigvalsh(matrix)[0] < 1e-8:
        raise InvalidError("correlation: this is not positive definite, so no inputs can have it.")
    for name in fixed:
        if np.count_nonzero(matrix[names.index(name)]) > 1:
            raise InvalidError(f"fixed: {name!r} is correlated with another input.")
    return matrix


def _should_keep(noticed: list[str], inputs: list[Document], measure: Measure) -> bool:
    """Rows along the diagonal of a declared box are only a sweep, and a law says what may vary."""
    related = Space(measure.space.inputs).allowing(noticed)
    tied = [InputColumn(**column) for column in inputs if column["name"] in related.tied]
    if any(column.distribution for column in tied):
        return False
    declared = {column.name for column in tied if not column.inferred}
    if any(len(part.names) < 3 and part.names <= declared for part in related.allowed):
        return False
    try:
        return replace(measure, space=measure.space.allowing(noticed)).share > 0
    except ConstraintError:
        return False
