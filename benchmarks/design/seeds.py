"""Running the chosen problems with each seed, in a way that can be resumed."""

import json
import time

import numpy as np


def chosen(options, names):
    return [name for name in names if not options.problems or name in options.problems]


def over_seeds(options, score, name):
    """The named numbers that `score(name, seed)` gives, as a column over the seeds for each."""
    store, known, found = options.store, {}, []
    if store and store.exists():
        known = dict(map(json.loads, store.read_text().splitlines()))
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        if (key := f"{score.__module__} {name} {seed}") not in known:
            known[key] = {label: float(value) for label, value in score(name, seed).items()}
            if store:
                with store.open("a") as file:
                    print(json.dumps([key, known[key]]), file=file)
        found.append(known[key])
    return {label: np.array([each[label] for each in found]) for label in found[0]}


def timed_steps(study, function, budget):
    """The study at its budget, and the mean CPU seconds of a step after the initial design."""
    x, study = study.ask(study.initial_size)
    study, start = study.tell(x, function(x)), time.process_time()
    for _ in range(steps := budget - study.initial_size):
        x, study = study.ask()
        study = study.tell(x, function(x))
    return study, (time.process_time() - start) / steps
