"""What parallel runs and crashes cost a study, over HTTP. Run times are simulated, not slept."""

import heapq

import numpy as np
from scipy.stats import qmc

from benchmarks.harness import DATABASES, running_service, set_error
from testbed.functions import branin, four_branch, hartmann3, hartmann6

# Function, inputs, threshold, budget and seeds.
PARALLEL = [(hartmann6, 6, -0.5, 120, 3), (four_branch, 2, 0, 60, 5), (hartmann3, 3, -2, 60, 5)]
# Each region is a fifth of the box, and overlaps the set's boundary.
CRASHING = {
    "slab": (branin, 2, 10, lambda u: u[0] > 0.8),
    "disc": (branin, 2, 10, lambda u: np.hypot(u[0] - 0.55, u[1] - 0.3) < 0.2523),
    "wedge": (hartmann6, 6, -0.5, lambda u: u[0] + u[1] < 0.6325),
}


def drive(client, function, dimension, threshold, budget, seed, simulators, crashes=None):
    inputs = {f"x{j}": (0, 1) for j in range(dimension)}
    samples = client.create_sample_set("efficiency", inputs, ["f"])
    study = samples.create_study(threshold, budget=budget, seed=seed)
    rng, running, clock = np.random.default_rng(seed), [], 0.0
    while True:
        while len(running) < simulators and (trials := study.ask().trials):
            heapq.heappush(running, (clock + rng.lognormal(0, 0.7), trials[0].id, trials[0]))
        if not running:
            return study
        clock, _, trial = heapq.heappop(running)
        u = np.array(list(trial.x.values()))
        trial.tell(None if crashes and crashes(u) else function(u[None])[0])


def main():
    for database in DATABASES:
        with running_service(database) as service:
            for function, dimension, threshold, budget, seeds in PARALLEL:
                grid, medians = qmc.Sobol(dimension, rng=1).random(32768), []
                for simulators in (1, 8):
                    setting = service.client, function, dimension, threshold, budget
                    found = [drive(*setting, s, simulators).predict(grid) for s in range(seeds)]
                    truth = function(grid) <= threshold
                    medians.append(np.median([set_error(f["inside"], truth) for f in found]))
                print(
                    f"{database} {function.__name__}: sequential {medians[0]:.2%}, "
                    f"8 simulators {medians[1]:.2%}, ratio {medians[1] / medians[0]:.2f}",
                    flush=True,
                )
            for name, (function, dimension, threshold, region) in CRASHING.items():
                initial, shares = max(10, 5 * dimension), []
                for seed in range(4):
                    setting = function, dimension, threshold, initial + 40, seed, 1, region
                    later = drive(service.client, *setting).trials()[initial:]
                    shares.append(np.mean([trial.info["status"] == "failed" for trial in later]))
                print(
                    f"{database} {name}: {np.mean(shares):.1%} crashed, at worst {max(shares):.1%}"
                )


if __name__ == "__main__":
    main()
