"""The Branin study over HTTP: its set error, and the time of an ask plus a tell."""

import time

import numpy as np
from scipy.stats import qmc

from benchmarks.harness import DATABASES, reference_designs, running_service, set_error
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, step

DESIGNS, STEPS, THRESHOLD = 20, 20, 10


def main():
    grid = qmc.Sobol(2, rng=1).random(32768)
    for database in DATABASES:
        errors, seconds = [], []
        with running_service(database) as service:
            for design in reference_designs(2)[:DESIGNS]:
                samples = service.client.create_sample_set("branin", UNIT_SQUARE, ["f"])
                samples.upload(design, branin(design))
                study = samples.create_study(THRESHOLD, budget=len(design) + STEPS)
                for _ in range(STEPS):
                    started = time.perf_counter()
                    step(study)
                    seconds.append(time.perf_counter() - started)
                errors.append(set_error(study.predict(grid)["inside"], branin(grid) <= THRESHOLD))
        print(
            f"{database}: median set error {np.median(errors):.2%}, worst {max(errors):.2%}; "
            f"median step {np.median(seconds):.3f} s, slowest {max(seconds):.3f} s"
        )


if __name__ == "__main__":
    main()
