"""Studies of many rows and of many inputs, and the training of many outputs."""

import os
import time

import numpy as np
from scipy import stats

from benchmarks.harness import running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.timing import once
from limen_core.problem.designs import initial_size, sobol
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.functions import hartmann3, hartmann6
from testbed.studies import below, standard_normals, study_of, unit_cube

_MOST_RUNS, _BATCH = 600, 100


def many_rows(sizes=(6_000, 50_000)):
    columns = ["Rows", "CPU seconds", "Estimate", "Interval", "Truth"]
    heading("The first ask and estimate of Hartmann-3 ≤ −2, on a large set", columns)
    truth = np.mean(hartmann3(sobol(2**20, 3, np.random.default_rng(0))) <= -2)
    for size in sizes:
        x, start = np.random.default_rng(0).random((size, 3)), time.process_time()
        study = study_of(hartmann3, below(-2), unit_cube(3), x)
        study.ask()
        found = study.estimate
        figures = f"{found['probability']:.4f}", f"{found['lower']:.4f} to {found['upper']:.4f}"
        row(f"{size:,}", time.process_time() - start, *figures, f"{truth:.4f}")


def rp63(x):
    """`otbenchmark`'s problem of that name, which has 100 standard normal inputs."""
    return 0.1 * (x[:, 1:] ** 2).sum(axis=1) - 4.5 - x[:, 0]


def many_inputs():
    columns = ["Runs", "CPU seconds", "Estimate over the truth", "Interval over the truth"]
    heading(f"RP63, to a precision of 0.1 in batches of {_BATCH}", columns)
    truth = stats.chi2(99).expect(lambda squares: stats.norm.sf(0.1 * squares - 4.5), ub=300)
    settings = {"initial_size": initial_size(100), "precision": 0.1}
    study = Study(below(0), standard_normals(100), History.empty(100, 1), **settings)
    start, count = time.process_time(), study.initial_size
    while count and len((asked := study.ask(count))[0]):
        study = asked[1].tell(asked[0], rp63(asked[0]))
        found, runs = study.estimate, len(study.history.x)
        interval = f"{found['lower'] / truth:.3g} to {found['upper'] / truth:.3g}"
        row(runs, time.process_time() - start, found["probability"] / truth, interval)
        count = min(_BATCH, _MOST_RUNS - runs)


def most_inputs(dimension=200):
    """A noise-free response that depends on every input, and less on each than on the last."""
    columns = ["Rows", "CPU seconds", "Estimate", "Interval", "Truth"]
    heading(f"The first ask and estimate, in {dimension} inputs", columns)
    slopes = 1 / np.arange(1, dimension + 1)
    domain, start = standard_normals(dimension), time.process_time()
    x = domain.design(initial_size(dimension), 0)
    study = study_of(lambda x: np.exp(x @ slopes / 4), below(0.5), domain, x)
    study.ask()
    found, truth = study.estimate, stats.norm.cdf(4 * np.log(0.5) / np.linalg.norm(slopes))
    figures = f"{found['probability']:.4f}", f"{found['lower']:.4f} to {found['upper']:.4f}"
    row(len(x), time.process_time() - start, *figures, f"{truth:.4f}")


def _training_seconds(database, cores, outputs):
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(everywhere)[:cores])  # which the service inherits
    try:
        with running_service(database) as service:
            names, inputs = [f"f{j}" for j in range(outputs)], {f"x{j}": (0, 1) for j in range(6)}
            samples = service.client.create_sample_set("outputs", inputs, names)
            x = np.random.default_rng(0).random((200, 6))
            samples.upload(x, np.sin(np.outer(hartmann6(x), np.linspace(0.5, 1, outputs))))
            samples.train(outputs=names[:2])
            return once(samples.train)[0]
    finally:
        os.sched_setaffinity(0, everywhere)


def many_outputs(database, outputs=20):
    columns = ["Outputs", "Seconds on one core", "On two", "Speed-up"]
    heading("Training many outputs of 200 rows, over HTTP", columns)
    one, two = (_training_seconds(database, cores, outputs) for cores in (1, 2))
    row(outputs, one, two, one / two)
