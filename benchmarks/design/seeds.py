"""Running the chosen problems with each seed, in a way that can be resumed."""

import time
from functools import partial

import numpy as np

from benchmarks.cache import SCRATCH, cached


def chosen(options, names):
    return [name for name in names if not options.problems or name in options.problems]


def seeds(options):
    return range(options.first_seed, options.first_seed + options.seeds)


def over_seeds(options, score, name):
    """The named numbers that `score(name, seed)` gives, as a column over the seeds for each."""
    path = SCRATCH / f"{score.__module__}.json"
    found = [cached(path, f"{name} {seed}", partial(score, name, seed)) for seed in seeds(options)]
    return {label: np.array([each[label] for each in found]) for label in found[0]}


def timed_steps(study, function, budget):
    """The study at its budget, and the mean CPU seconds of a step after the initial design."""
    x, study = study.ask(study.initial_size)
    study, start = study.tell(x, function(x)), time.process_time()
    for _ in range(steps := budget - study.initial_size):
        x, study = study.ask()
        study = study.tell(x, function(x))
    return study, (time.process_time() - start) / steps
