"""How a study's time grows with the number of its conditions."""

from dataclasses import replace
from time import process_time

import numpy as np

from benchmarks.markdown import heading, row
from limen_core.goals.event import Condition, Event
from limen_core.goals.level_set import LevelSet
from testbed import responses
from testbed.studies import study_of, unit_cube

_INPUTS, _ROWS, _STEPS = 4, 300, 8


def _seconds(count):
    """Of a step and of an estimate, where all of `count` outputs must be low."""
    rng, domain = np.random.default_rng(0), unit_cube(_INPUTS)
    outputs = [responses.smooth(rng, _INPUTS) for _ in range(count)]

    def simulate(x):
        return np.transpose([output(2 * x - 1) for output in outputs])

    x = domain.design(_ROWS, 0)
    limits = np.quantile(simulate(x), 0.3 ** (1 / count), axis=0)
    goal = LevelSet(Event([Condition(j, -np.inf, limit) for j, limit in enumerate(limits)]))
    new, study = study_of(simulate, goal, domain, x).ask()
    start = process_time()
    for _ in range(_STEPS):
        new, study = study.tell(new, simulate(new)).ask()
    stepped = process_time()
    assert replace(study).estimate
    return np.array([(stepped - start) / _STEPS, process_time() - stepped])


def growth():
    columns = "Conditions", "Step, s", "Over linear", "Estimate, s", "Over linear"
    heading(f"Many conditions, with {_ROWS} rows", columns)
    _seconds(1)  # loads the compiled loops
    one = _seconds(1)
    for count in (1, 8, 20):
        step, estimate = found = _seconds(count) if count > 1 else one
        ratios = found / one / count
        row(count, step, ratios[0], estimate, ratios[1])
