"""Each feature through the client, the command line and the pages, small and large."""

import numpy as np

from benchmarks.harness import running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.surrogates import split_of
from benchmarks.speed.timing import once
from testbed.problems import step


def _times(service, name, size, points):
    split, times = split_of(name, size), {}
    names = [f"x{j}" for j in range(split.x.shape[1])]
    runs, wanted = service.folder / f"{name}.csv", service.folder / "points.csv"
    np.savetxt(runs, np.c_[split.x, split.y], header=" ".join([*names, "f"]))
    x = np.random.default_rng(0).random((points, len(names)))
    np.savetxt(wanted, x, header=" ".join(names))

    def timed(label, work, *arguments):
        times[label], result = once(work, *arguments)
        return result

    def command(*words):
        assert timed(f"`limen {words[0]}`", service.command, *words).returncode == 0

    def page(label, path):
        timed(label, service.http.get, path).raise_for_status()

    command("upload", runs, "--output", "f")
    command("train", name)
    command("predict", name, wanted)
    command("export", "samples", name)
    samples, model = service.client.sample_set(name), service.client.model(name)
    timed("Client: predict", model.predict, x)
    timed("Client: sensitivity", model.sensitivity)
    step(study := samples.create_study(float(np.median(split.y))), lambda **_: split.y[0])
    timed("Client: ask", study.ask)
    timed("Client: estimate", study.estimate)
    timed("Client: a study's predictions", study.predict, x)
    page("Page: dashboard", "/fragments/page")
    page("Page: model", f"/fragments/page?model={model.id}")
    page("Page: study", f"/fragments/page?study={study.id}")
    for plot in ("fit", "response", "weights"):
        page(f"Plot: {plot}", f"{model.path}/plots/{plot}.png")
    page("Plot: map", f"{study.path}/plots/map.png")
    return times


def every_feature(database):
    columns = "40 samples, 2 inputs, 100 points", "1,000 samples, 7 inputs, 20,000 points"
    heading("Seconds through each interface", ["Feature", *columns])
    with running_service(database) as service:
        _times(service, "Franke2", 20, 10)  # the first call of each kind loads its code
        small, large = _times(service, "Cheng2D", 40, 100), _times(service, "Piston", 1000, 20_000)
    for label, seconds in small.items():
        row(label, seconds, large[label])
