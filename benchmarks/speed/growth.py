"""How time and memory grow at ten times each usual size."""

from functools import partial

import numpy as np

from benchmarks.harness import running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.surrogates import peak_bytes, train
from benchmarks.speed.timing import best, once
from testbed.problems import UNIT_SQUARE


def _data(count, dimension):
    x = np.random.default_rng(0).random((count, dimension))
    return x, np.sin(3 * x[:, 0] * x[:, 1]) + np.exp(-x @ (1 / np.arange(1, dimension + 1)))


def in_core():
    heading("Ten times the size, in `core`", ["Size", "Time", "Memory", "The mathematics needs"])
    predict = train(*_data(200, 4)).predict
    for label, needs, work, small, large in (
        ("Samples, 200 to 2,000", "1,000 and 100", train, _data(200, 4), _data(2000, 4)),
        ("Inputs, 4 to 40", "10 and 10", train, _data(200, 4), _data(200, 40)),
        ("Points, 10⁵ to 10⁶", "10 and 10", predict, _data(10**5, 4)[:1], _data(10**6, 4)[:1]),
    ):
        time = best(work, *large)[0] / best(work, *small)[0]
        row(label, time, peak_bytes(work, *large) / peak_bytes(work, *small), needs)


def _outputs(client, count):
    samples = client.create_sample_set("outputs", UNIT_SQUARE, [f"f{j}" for j in range(count)])
    x, y = _data(40, 2)
    samples.upload(x, np.sin(np.outer(y, np.linspace(1, 2, count))))
    return once(samples.train)[0]


def _trials(service, count):
    """An ask and a tell, then the study's page, with this many trials behind them."""
    samples = service.client.create_sample_set("trials", UNIT_SQUARE, ["f"])
    study = samples.create_study(1, initial_size=count, budget=count + 100)

    def run(trials):
        for trial in trials:
            trial.tell(float(np.sin(9 * trial.x["a"]) + np.cos(7 * trial.x["b"])))

    for _ in range(count // 200):
        run(study.ask(200).trials)
    turn = np.median([once(lambda: run(study.ask().trials))[0] for _ in range(7)])
    study.estimate()
    return turn, best(service.http.get, f"/fragments/page?study={study.id}")[0]


def _stored(service, more):
    samples = service.client.create_sample_set("stored", UNIT_SQUARE, ["f"])
    made = [samples.create_study(1) for _ in range(more)]
    dashboard = best(service.http.get, "/fragments/page")[0]
    return np.median([once(study.ask)[0] for study in made[:9]]), dashboard


def in_storage(database):
    heading("Ten times the size, over HTTP", ["Size", "Time", "The mathematics needs"])
    with running_service(database) as service:
        outputs = partial(_outputs, service.client)
        outputs(1)
        row("Outputs, 5 to 50: training", outputs(50) / outputs(5), 10)
        few, many = _trials(service, 200), _trials(service, 2000)
        row("Trials, 200 to 2,000: ask and tell", many[0] / few[0], "100 to 1,000")
        row("Trials, 200 to 2,000: the study's page", many[1] / few[1], 1)
        few, many = _stored(service, 100), _stored(service, 900)
        row("Studies, 100 to 1,000: an ask", many[0] / few[0], 1)
        row("Studies, 100 to 1,000: the dashboard", many[1] / few[1], 1)
