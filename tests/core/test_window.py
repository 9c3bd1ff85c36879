import numpy as np
import pytest

from limen_core.explanation.largest_box import largest_box
from limen_core.explanation.window import Window
from limen_core.goals.complement import Complement
from limen_core.problem.space import Input
from testbed.studies import below, box, study_of

FREE = np.nan


def ball(x):
    return 0.16 - ((x - 0.5) ** 2).sum(axis=1)


def plane(x):
    return 0.8 * x.shape[1] - x @ np.arange(1, x.shape[1] + 1)


def hole(x):
    return ((x - [0.3, 0.4]) ** 2).sum(axis=1) - 0.01


def two_rooms(x):
    return np.maximum(0.3 - x[:, 0], np.minimum(x[:, 0] - 0.35, 0.6 - x[:, 1]))


@pytest.mark.parametrize(
    ("depth", "nominal", "best"),
    [
        (ball, [FREE], 0.8),
        (ball, [FREE] * 5, (0.8 / 5**0.5) ** 5),
        (plane, [FREE] * 10, np.prod(0.8 / np.arange(1, 11))),
        (plane, [FREE, 0.7], 0.2 * 0.7),
        (plane, [0.2, 0.6999], 0.2002 * 0.6999),
        (hole, [FREE] * 2, 0.6),
        (hole, [0.1, 0.9], 0.5),
        (two_rooms, [FREE] * 2, 0.65 * 0.6),
    ],
)
def test_the_box_is_inside_and_nearly_the_largest(depth, nominal, best):
    rng, nominal = np.random.default_rng(0), np.array(nominal)
    hints = np.full((1, len(nominal)), 0.02)
    lower, upper = largest_box(lambda x: depth(x) > 0, depth, nominal, hints, rng)
    places = rng.random((20_000, len(nominal)))
    assert (depth(lower + np.vstack([places, places.round()]) * (upper - lower)) > 0).all()
    assert not ((nominal < lower) | (nominal > upper)).any()
    assert np.prod(upper - lower) > 0.93 * best


def test_a_window_takes_logs_whole_numbers_and_categories_on_either_side():
    alloy = Input.categorical("alloy", ("tin", "zinc", "lead"))
    domain = box(Input("t", 1e-3, 10, logarithmic=True), Input("n", 1, 4, whole=True), alloy)

    def load(x):
        return np.log10(x[:, 0]) + 0.1 * x[:, 1] + 5 * (x[:, 2] == 2)

    study, rng = study_of(load, below(0), domain, domain.design(48, 0)), np.random.default_rng(0)

    def window(goal, nominal):
        estimate = goal.estimate(study.posterior, study.history, domain.measure, rng)
        arguments = estimate, domain.measure.space, np.array(nominal), study.history.x, rng
        return Window.of(goal, study.posterior, *arguments)

    lower, upper = window(study.goal, [FREE] * 3).ends
    assert (lower.tolist(), upper[1:].tolist()) == ([1e-3, 1, 0], [4, 1])
    assert 0.3 < upper[0] <= 10**-0.4
    assert window(study.goal, [FREE, FREE, 2]) is None
    lower, upper = window(Complement.of(study.goal), [0.01, 1, 2]).ends
    assert (lower.tolist(), upper.tolist()) == ([1e-3, 1, 2], [10, 4, 2])
