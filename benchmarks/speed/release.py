"""A study's step over HTTP, in turns with that of release a052e20, which Git supplies."""

import io
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from benchmarks.accuracy.problems import from_library
from benchmarks.harness import reference_designs, running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.timing import once
from testbed.functions import branin
from testbed.postgres import free_port
from testbed.service import TOKEN, Process

_RELEASE = "a052e20"


class _Release(Process):
    program = sys.executable, "-P", "-c", "from app.cli import main; main()"


@contextmanager
def _running_release():
    archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=Path(__file__).parents[2])
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        port, headers = free_port(), {"Authorization": f"Bearer {TOKEN}"}
        settings = {"PYTHONPATH": folder, "LIMEN_TOKEN": TOKEN}
        with (
            _Release(Path(folder, "data"), "serve", "--port", port, **settings) as process,
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120, trust_env=False
            ) as http,
        ):
            process.wait_for_log("is ready")
            yield http


def _steps(http, function, x, **question):
    """Each `next` asks and tells once. It uses only what both versions' APIs have."""

    def post(path, **body):
        return http.post(f"/v1/{path}", json=body).raise_for_status().json()

    inputs = [{"name": f"x{j}", "lower": 0, "upper": 1} for j in range(x.shape[1])]
    samples = post("sample-sets", name="timed", inputs=inputs, outputs=[{"name": "f"}])["id"]
    post(f"sample-sets/{samples}/samples", x=x.tolist(), y=function(x)[:, None].tolist())
    study = post("studies", sample_set_id=samples, budget=len(x) + 30, **question)["id"]
    while True:
        yield
        ask = post(f"studies/{study}/ask")
        while ask["status"] == "queued":
            ask = http.get(f"/v1/asks/{ask['id']}?wait=30").json()
        (trial,) = ask["trials"]
        post(f"trials/{trial['id']}/tell", y=function(np.array([[*trial["x"].values()]])).tolist())


def _in_turns(services, count, *problem, **question):
    """Seconds, (count, services)."""
    each = [_steps(http, *problem, **question) for http in services]
    return np.array([[once(next, steps)[0] for steps in each] for _ in range(count + 1)][1:])


def steps(_):
    heading("An ask and tell over HTTP, on SQLite", ["Study", "Seconds", f"Over {_RELEASE}'s"])

    def report(label, seconds):
        ours, theirs = np.reshape(seconds, (-1, 2)).mean(axis=0)
        row(label, ours, ours / theirs)

    with running_service("sqlite") as service, _running_release() as release:
        both, (first, *designs) = (service.http, release), reference_designs(2)[40:44]
        for label, more in ("Branin", {}), ("Branin, with `precision`", {"precision": 1e-5}):
            _in_turns(both, 3, branin, first, threshold=10, **more)  # loads the code
            report(label, [_in_turns(both, 20, branin, x, threshold=10, **more) for x in designs])
        function, dimension = from_library("Piston")
        for rows in 2000, 4990:
            x = np.random.default_rng(0).random((rows, dimension))
            seconds = _in_turns(both, 3, function, x, threshold=np.quantile(function(x), 0.2))
            report(f"Piston, {rows:,} rows: the first step", seconds[0])
            report(f"Piston, {rows:,} rows: the next two", seconds[1:])
