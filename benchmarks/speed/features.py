"""Each kind of question, and each explanation, on a small study and on one ten times as large."""

import numpy as np

import limen
from benchmarks.harness import running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.timing import once

_SIZES = 30, 300
_BOX = {"t": (0.5, 2), "w": (0.5, 1), "load": (50, 150)}
_LOAD = {"load": {"distribution": {"kind": "normal", "mean": 100, "sd": 15}}}
_MESH = {"mesh": {"type": "fidelity", "categories": ["coarse", "fine"], "costs": [1, 20]}}
_FAILS = {"output": "stress", "threshold": 125, "side": "above"}
_SAFE = [{"output": "stress", "threshold": 125, "side": "below"}]
# The inputs that differ from the box's, and the question.
_KINDS = {
    "Threshold": ({}, _FAILS),
    "With a constraint": ({}, _FAILS | {"allowed": ["t * w >= 0.5"]}),
    "Robust set": (_LOAD, _FAILS | {"robust": {"probability_at_most": 1e-3}}),
    "Optimum": ({}, {"goal": "minimise", "output": "mass", "conditions": _SAFE}),
    "Accuracy": ({}, {"goal": "accuracy", "output": "stress"}),
    "Two fidelities": (_MESH, _FAILS),
}


def _bar(t, w, load, mesh="fine"):
    stress = load / (t * w) * (1 + 0.1 * np.sin(3 * t) * w)
    return {"stress": stress * (1 - 0.1 * w * (mesh == "coarse")), "mass": t + 3 * w}


def _study(client, size, inputs, question):
    points = np.random.default_rng(0).uniform(*np.transpose([*_BOX.values()]), (size, 3)).tolist()
    if "mesh" in inputs:
        points = [[*point, "coarse" if k % 4 else "fine"] for k, point in enumerate(points)]
    samples = client.create_sample_set("bar", _BOX | inputs, ["stress", "mass"])
    samples.upload(points, [[*_bar(*point).values()] for point in points])
    return samples.create_study(initial_size=0, **question)


def _step(study):
    (trial,) = study.ask().trials
    trial.tell(_bar(**trial.x))


def _asked(service, size, inputs, question):
    _step(study := _study(service.client, size, inputs, question))
    step = np.mean([once(_step, study)[0] for _ in range(3)])
    return step, once(study.estimate)[0], once(study.download, "plots/map.png")[0]


def _explained(service, size):
    (study := _study(service.client, size, {}, _FAILS)).estimate()
    model, file = study.sample_set().train(outputs=["stress"]), service.folder / "report.html"

    def command(*words):
        assert service.command(*words).returncode == 0

    work = {
        "Client: explain": study.explain,
        "Client: window": lambda: study.window(side="outside"),
        "Client: distribution": model.distribution,
        "Client: a study's report": lambda: study.report(file),
        "Client: a model's report": lambda: model.report(file),
        "`limen study explain`": lambda: command("study", "explain", study.id),
        "`limen distribution`": lambda: command("distribution", model.id),
        "Page: study": lambda: service.http.get(f"/fragments/page?study={study.id}"),
    }
    times = {label: once(each)[0] for label, each in work.items()}
    local = limen.create_study(_BOX, threshold=125, initial_size=size, budget=size + 4)
    for count in size, 1:
        for trial in local.ask(count).trials:
            trial.tell(_bar(**trial.x)["stress"])
    return times | {"Library: ask": once(local.ask)[0]}


def questions_and_explanations(database):
    sizes = [f"{size} rows" for size in _SIZES]
    with running_service(database) as service:
        _asked(service, 12, {}, _FAILS)  # loads the code
        columns = [f"{what}, {size}" for size in sizes for what in ("Step", "Estimate", "Map")]
        heading("Seconds for each kind of question, in 3 inputs", ["Question", *columns])
        for label, kind in _KINDS.items():
            row(label, *(seconds for size in _SIZES for seconds in _asked(service, size, *kind)))
        heading("Seconds to explain and report", ["Feature", *sizes])
        small, large = (_explained(service, size) for size in _SIZES)
    for label, seconds in small.items():
        row(label, seconds, large[label])
