"""The Branin study of Duhamel et al. (2021), run against a service."""

import sys
from math import cos, pi

from limen.cli.common import Url
from limen.cli.naming import free_name
from limen.client import Client

_THRESHOLD, _INITIAL_SIZE, _BUDGET = 10, 10, 30
_GRID = 256


def branin(a: float, b: float) -> float:
    valley = b - 5.1 * a**2 / (4 * pi**2) + 5 * a / pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10


def demo(url: Url = None) -> None:
    """Find where the Branin function is below 10, in 30 runs."""
    from rich.progress import track

    client = Client(url, patience=15)
    name = free_name(None, "demo", [*client.sample_sets(), *client.studies()])
    samples = client.create_sample_set(name, {"a": (-5, 10), "b": (0, 15)}, ["f"])
    study = samples.create_study(_THRESHOLD, name=name, initial_size=_INITIAL_SIZE, budget=_BUDGET)
    for _ in track(range(_BUDGET), description="Simulating"):
        for trial in study.ask(worker="demo").trials:
            trial.tell({"f": branin(**trial.x)})

    steps = [15 * (index + 0.5) / _GRID for index in range(_GRID)]
    grid = [(a - 5, b) for a in steps for b in steps]
    truth = [branin(*point) <= _THRESHOLD for point in grid]
    found = study.predict(grid)["inside"]
    wrong = sum(ours != true for ours, true in zip(found, truth, strict=True))
    estimate = study.estimate()
    # The link signs its holder in, so it must not reach a log.
    link = client.sign_in_link(study) if sys.stdout.isatty() else "run `limen link` in a terminal"
    print(
        f"After {_BUDGET} runs, f <= {_THRESHOLD} on {estimate['probability']:.2%} of the box "
        f"(95% interval {estimate['lower']:.2%} to {estimate['upper']:.2%}).\n"
        f"On a grid of {len(grid):,} points the true share is {sum(truth) / len(grid):.2%}, "
        f"and the misplaced area is {wrong / sum(truth):.2%} of the set.\n"
        f"See its map: {link}"
    )
