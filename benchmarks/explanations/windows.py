"""Operating windows of generated studies: are they safe, and are they large?"""

import time
from functools import partial
from itertools import product

import numpy as np

from benchmarks.cache import SCRATCH, cached
from benchmarks.markdown import heading, row
from limen_core.explanation.window import Window
from limen_core.goals.complement import Complement
from testbed.generated import FAMILIES, Problem
from testbed.studies import continued, generated_study

_GRID_SIDES = {2: 201, 3: 41, 4: 17}
_ANNEALING_STEPS = 500


def measure_window(family, seed, runs_per_input):
    """With normal inputs the set is the rare failure, so the window is around 0, and outside it."""
    problem, rng = Problem.generate(family, seed), np.random.default_rng(seed)
    d = problem.dimension
    study = continued(generated_study(problem), problem.simulator(), runs_per_input * d)
    goal = Complement.of(study.goal) if problem.normal else study.goal
    measure, nominal = study.domain.measure, np.full(d, 0 if problem.normal else np.nan)
    space, estimate = measure.space, study.estimate
    if problem.normal:
        estimate = goal.estimate(study.posterior, study.history, measure, rng)
    start = time.process_time()
    window = Window.of(goal, study.posterior, estimate, space, nominal, study.history.x, rng)
    seconds = time.process_time() - start

    def conservative(unit):
        points = space.to_points(space.from_box(unit))
        return goal.classify(study.posterior, estimate, points)["conservative"]

    result = {"family": family, "seed": seed, "inputs": d, "normal": problem.normal}
    if window is None:
        return result | {"ratio": None}

    def within(window):
        return window.ends[0] + _places(200_000, d, rng) * np.diff(window.ends, axis=0)

    def is_safe(x):
        return bool(((problem.inside(x) != problem.normal) & ~problem.crashes(x)).all())

    if problem.normal:
        arguments = goal, study.posterior, estimate, space, np.full(d, np.nan), study.history.x, rng
        likeliest = Window.of(*arguments, by_probability=True)
        result["safe_by_probability"] = likeliest and is_safe(within(likeliest))
    x = within(window)
    ours, held = space.to_box(window.ends), space.to_box(nominal[None])[0]
    starts = [ours, _best_on_a_grid(conservative, held)] if d in _GRID_SIDES else [ours]
    best = max(_annealed(conservative, box, held, rng) for box in starts if box is not None)
    return result | {
        "safe": is_safe(x),
        "within": float(conservative(space.to_box(x[:20_000])).mean()),
        "ratio": _volume(ours) / max(best, _volume(ours)),
        "volume": _volume(ours),
        "seconds": seconds,
    }


def _places(count, dimension, rng):
    """In the unit cube, with most on its faces, edges and corners."""
    places = rng.random((count, dimension))
    return np.where(rng.random(places.shape) < rng.random((count, 1)), places.round(), places)


def _volume(box):
    return float(np.prod(box[1] - box[0]))


def _best_on_a_grid(holds, nominal):
    """Every box whose corners are on the grid, by the running count of points outside the set."""
    d = len(nominal)
    axis = np.linspace(0, 1, side := _GRID_SIDES[d])
    outside = ~holds(np.array(list(product(axis, repeat=d)))).reshape([side] * d)
    best = [0.0, None]

    def search(blocked, ends, volume):
        lows, highs = ~(axis > nominal[len(ends)]), ~(axis < nominal[len(ends)])
        if blocked.ndim == 1:
            counts = np.cumsum(blocked)
            free = (counts[None] == counts[:, None]) & ~blocked[:, None] & np.outer(lows, highs)
            volumes = volume * free * (axis[None] - axis[:, None])
            if volumes.max() > best[0]:
                last = axis[list(np.unravel_index(volumes.argmax(), volumes.shape))]
                best[:] = volumes.max(), np.array([*ends, last]).T
            return
        for low in np.flatnonzero(lows):
            merged = np.logical_or.accumulate(blocked[low:])
            for high in reversed(np.flatnonzero(highs[low:])):
                width = axis[high]
                room = volume * width * (~merged[high]).sum() / (side - 1) ** (blocked.ndim - 1)
                if room > best[0]:
                    search(merged[high], [*ends, axis[[low, low + high]]], volume * width)

    search(outside, [], 1.0)
    return best[1]


def _annealed(holds, box, nominal, rng):
    """The volume that random moves of one or two faces reach, while the box stays in the set."""
    d = len(nominal)
    places, telling = _places(6000, d, rng), []

    def inside(box):
        for tried in (np.array(telling[-64:]).reshape(-1, d), places[:500], places[500:]):
            if len(tried) and not (held := holds(box[0] + tried * (box[1] - box[0]))).all():
                telling.append(tried[held.argmin()])
                return False
        return True

    centre = np.where(np.isnan(nominal), box.mean(axis=0), nominal)
    for _ in range(20):  # a grid misses what lies between its points
        if inside(box):
            break
        box = centre + 0.97 * (box - centre)
    else:
        return 0.0
    for _ in range(_ANNEALING_STEPS):
        moved, size = box.copy(), np.exp(rng.uniform(-4, -0.5))
        for share in (size, -size * rng.random() * rng.integers(2)):
            end, j = rng.integers(2), rng.integers(d)
            moved[end, j] += (2 * end - 1) * share * (box[1, j] - box[0, j])
        moved = np.array([np.fmin(moved[0], nominal), np.fmax(moved[1], nominal)]).clip(0, 1)
        if _volume(moved) > _volume(box) and inside(moved):
            box = moved
    return _volume(box)


def run(count, first_seed, runs_per_input):
    """One seed for each study, with the families in turn."""
    families = list(FAMILIES)
    cases = [(families[k % len(families)], first_seed + k + k // 12) for k in range(count)]
    measures = (partial(measure_window, *case, runs_per_input) for case in cases)
    _summarise([cached(SCRATCH / "windows.json", repr(each.args), each) for each in measures])


def _summarise(results):
    columns = ["Studies", "With a window", "Wholly safe", "Volume, median", "Least", "Under 0.8"]
    heading("Windows", ["Inputs", *columns, "Seconds, median"])
    for name, normal in (("Uniform", {False}), ("Normal", {True}), ("All", {False, True})):
        group = [result for result in results if result["normal"] in normal]
        if found := [result for result in group if result["ratio"] is not None]:
            ratios = np.array([result["ratio"] for result in found])
            counts = len(group), len(found), sum(result["safe"] for result in found)
            seconds = np.median([result["seconds"] for result in found])
            row(name, *counts, np.median(ratios), ratios.min(), (ratios < 0.8).sum(), seconds)
    verdicts = [result.get("safe_by_probability") for result in results]
    safe, unsafe = verdicts.count(True), verdicts.count(False)
    print(f"\nOf {safe + unsafe} windows by probability, {safe} were wholly safe.")
