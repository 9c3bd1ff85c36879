"""A small study's step and a heartbeat, alone and beside studies of 4,900 rows and 20 conditions.

Exits with 1 if either median grows more than threefold.
"""

import argparse
import sys
import time

import numpy as np
import psutil

from benchmarks.harness import DATABASES, running_service
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, simulate
from testbed.service import eventually

ROWS, CONDITIONS, INPUTS = 4900, 20, 6
MOST_SLOWDOWN = 3


def small_study(client, seed):
    samples = client.create_sample_set(f"small-{time.time_ns()}", UNIT_SQUARE, ["f"])
    x = np.random.default_rng(seed).random((12, 2))
    samples.upload(x, branin(x))
    return samples.create_study(10)


def large_studies(client, count):
    names = [f"f{index}" for index in range(CONDITIONS)]
    samples = client.create_sample_set("large", {f"x{j}": (0, 1) for j in range(INPUTS)}, names)
    x = np.random.default_rng(0).random((ROWS, INPUTS))
    samples.upload(x, np.sin(np.outer(x.sum(axis=1), np.linspace(2, 3, CONDITIONS))))
    conditions = [{"output": name, "threshold": 0.5} for name in names]
    return [samples.create_study(conditions=conditions) for _ in range(count)]


def measure(client, studies):
    """Seconds for each step (an ask and a tell), and for each heartbeat."""
    steps, heartbeats = [], []
    for seed in range(studies):
        study = small_study(client, seed)
        for _ in range(8):
            started = time.perf_counter()
            (trial,) = study.ask().trials
            asked = time.perf_counter()
            trial.heartbeat()
            beaten = time.perf_counter()
            trial.tell(simulate(**trial.x))
            steps.append(asked - started + time.perf_counter() - beaten)
            heartbeats.append(beaten - asked)
    return {"step": np.array(steps), "heartbeat": np.array(heartbeats)}


def long_jobs(service):
    """The worker's grandchildren that have lost their priority."""
    serve, found = psutil.Process(service.popen.pid), []
    for process in serve.children(recursive=True):
        try:
            if process.nice() > serve.nice() and process.parent() != serve:
                found.append(process)
        except psutil.NoSuchProcess:
            continue
    return found


def compare(database, large, studies):
    """Prints the figures, and returns the larger slowdown."""
    with running_service(database) as service:
        client, http = service.client, service.http
        rivals = large_studies(client, large)
        measure(client, 1)
        alone = measure(client, studies)
        asks = [http.post(f"{study.path}/ask?wait=0").headers["location"] for study in rivals]
        eventually(lambda: long_jobs(service))
        beside = measure(client, studies)
        assert http.get(f"{asks[-1]}?wait=0").status_code == 202, "The large studies ended early."
        for ask in reversed(asks):
            http.post(f"{ask}/cancel")
        cancelled = time.perf_counter()
        eventually(lambda: not long_jobs(service))
        seconds = time.perf_counter() - cancelled
        print(f"{database}, beside {large}: their jobs stopped {seconds:.2f} s after a cancel")
    slowdowns = {name: np.median(beside[name]) / np.median(alone[name]) for name in alone}
    for name, slowdown in slowdowns.items():
        before, after = (1000 * np.percentile(t[name], [50, 95, 100]) for t in (alone, beside))
        changes = ", ".join(
            f"{old:.1f} → {new:.1f}" for old, new in zip(before, after, strict=True)
        )
        print(f"  {name}: {slowdown:.2f}× (median, 95th percentile and worst in ms: {changes})")
    return max(slowdowns.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, nargs="+", default=[1, 6], help="large studies")
    parser.add_argument("--studies", type=int, default=20, help="small ones, of 8 steps each")
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    options = parser.parse_args()
    slowdowns = [
        compare(database, large, options.studies)
        for database in options.databases
        for large in options.large
    ]
    sys.exit(int(max(slowdowns) > MOST_SLOWDOWN))


if __name__ == "__main__":
    main()
