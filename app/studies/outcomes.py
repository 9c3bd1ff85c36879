"""What a tell says of its run, checked against the sample set."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from limen_app import limits
from limen_app.errors import InvalidError
from limen_app.sample_sets import bounds, codec, points, spaces
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.schema import Document
from limen_app.studies.tables import Attempt, Study, Trial
from limen_app.studies.trial_schemas import AttemptStatus, Tell
from limen_core.arrays import Array
from limen_core.problem.space import Input, Space

# How much of the range single precision, a truncation or a change of units may overstep by.
_OVERSTEP = 1e-3


@dataclass(frozen=True)
class Outcome:
    """How one run ended."""

    x: bytes | None  # if the tell gave it
    y: Document | None
    row: Array | None  # if the run completed
    noise_sd: Array
    reason: str | None

    @classmethod
    def of(cls, body: Tell, sample_set: SampleSet, study: Study) -> Self:
        names, computed = sample_set.output_names, sample_set.formulas
        x = None if body.x is None else _point(body.x, sample_set, study)
        noise_sd = _noise_sd(body, sample_set)
        if body.y is None:
            return cls(x, None, None, noise_sd, body.reason or "The simulator gave no result.")
        row = points.to_y([body.y], names, computed, lambda _: "y")
        told = dict(zip(names, row[0].tolist(), strict=True))
        row[np.abs(row) > limits.MAGNITUDE] = np.nan
        y = codec.by_name(codec.to_bytes(row), names)
        y = {name: value for name, value in y.items() if name not in computed}
        if body.failed:
            return cls(x, y, None, noise_sd, body.reason or "The simulator reported a failure.")
        needed = (name for name in study.watched_outputs if name in y)
        if lacking := next((name for name in needed if y[name] is None), None):
            if isinstance(body.y, dict) and lacking not in body.y:
                raise InvalidError(f"y has no value for {lacking!r}, which the study watches.")
            reason = body.reason or f"The simulator gave {told[lacking]:g} for {lacking!r}."
            return cls(x, y, None, noise_sd, reason)
        points.check_declared(row, sample_set.outputs, lambda _: "y")
        return cls(x, y, row, noise_sd, body.reason)

    @property
    def status(self) -> AttemptStatus:
        return "failed" if self.row is None else "completed"

    def is_on(self, trial: Trial, attempt: Attempt) -> bool:
        same_result = self.status == "failed" or _given(self.y) == _given(attempt.y)
        same_point = self.x in (None, trial.point_of(attempt))
        return self.status == attempt.status and same_result and same_point


def _given(y: Document | None) -> Document:
    """So that an output that was added since makes no difference."""
    return {name: value for name, value in (y or {}).items() if value is not None}


def _noise_sd(body: Tell, sample_set: SampleSet) -> Array:
    given, names = {} if body.noise_sd is None else body.noise_sd, sample_set.output_names
    noise_sd = points.to_y([given], names, sample_set.formulas, lambda _: "noise_sd")
    points.check_noise(noise_sd, names, lambda _: "noise_sd")
    return noise_sd


def _point(given: Any, sample_set: SampleSet, study: Study) -> bytes:
    """Checked like any row's, but a value that rounding has put past a bound is kept as it is."""
    x = points.to_x([given], study.space, lambda _: "x") + 0.0  # a format may give -0
    shared = spaces.build(bounds.widened(sample_set.inputs, x), [])
    space = Space(tuple(map(_either, study.space.inputs, shared.inputs)))
    checked, slightly = x.copy(), ~space.outside(x, _OVERSTEP)[0]
    for j, (item, value) in enumerate(zip(space.inputs, x[0].tolist(), strict=True)):
        bound = min(max(value, item.lower), item.upper)
        if _can_take(item, value) and (slightly[j] or _rounds_to(bound, value)):
            checked[0, j] = bound
    points.check_samples(checked, space, lambda _: "x")
    return codec.to_bytes(x)


def _either(own: Input, shared: Input) -> Input:
    """Within the study's bounds or the set's. A real part may be a little off its stock size."""
    lower, upper = min(own.lower, shared.lower), max(own.upper, shared.upper)
    logarithmic = own.logarithmic and shared.logarithmic
    return replace(own, lower=lower, upper=upper, logarithmic=logarithmic, values=(), fixed=None)


def _can_take(item: Input, value: float) -> bool:
    return (value > 0 or not item.logarithmic) and (value.is_integer() or not item.whole)


def _rounds_to(exact: float, value: float) -> bool:
    formats = (f".{digits}{kind}" for digits in range(17) for kind in "ef")
    return any(float(format(exact, spec)) == value for spec in formats)
