"""What `auto` gains over plain Kriging, and whether its report can be believed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from limen_core.ensembles.pool import auto_pool
from limen_core.ensembles.residuals import Residuals, _studentised
from limen_core.ensembles.sensitivity import sobol_indices
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.model import Model
from limen_core.problem.samples import Samples
from limen_core.problem.space import Input, Space
from testbed.functions import branin, hartmann3
from testbed.problems import design, sampled

TEST = np.random.default_rng(5).random((500, 4))
STRUCTURES = {
    "additive": lambda x: np.sin(7 * x).sum(axis=1),
    "power law": lambda x: np.prod((0.2 + x) ** [2, -1, 1.5, -0.5], axis=1),
    "ridge": lambda x: np.arctan(5 * (x @ [1, -1, 0.5, 0.8] - 0.6)),
}


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("function", STRUCTURES.values(), ids=STRUCTURES)
def test_auto_finds_structure_that_plain_kriging_misses(function):
    auto, plain = (Model.fit(sampled(function, 50, 4), name) for name in ("auto", "kriging"))
    assert rmse(auto.mean(TEST) - function(TEST)) < 0.4 * rmse(plain.mean(TEST) - function(TEST))


def test_intervals_cover_and_the_score_does_not_flatter():
    truth, coverages, ratios = hartmann3(TEST[:, :3]), [], []
    for seed in range(6):
        ensemble = Model.fit(sampled(hartmann3, 30, 3, seed), "auto")
        prediction = ensemble.predict(TEST[:, :3])
        coverages.append(prediction.coverage(truth))
        ratios.append(ensemble.scores().rmse / rmse(prediction.mean - truth))
    assert 0.9 < np.mean(coverages) < 0.999
    assert 0.9 < np.median(ratios) < 2.5


def test_on_many_samples_only_the_best_few_krigings_see_them_all():
    points = np.random.default_rng(0).random((400, 3))
    ensemble = Model.fit(Samples.merge(points, hartmann3(points)), "auto")
    assert len(ensemble.member_scores) == 3 + 1 < len(auto_pool(3))
    assert len(ensemble.errors) == 400
    assert rmse(ensemble.mean(TEST[:, :3]) - hartmann3(TEST[:, :3])) < 0.01


def outliers(points, values):
    ensemble, rows = Model.fit(Samples.merge(points, values), "auto"), np.arange(len(values))
    residuals = Residuals.of(ensemble, rows, points, values, np.full(len(values), np.nan))
    # A result that is far enough out is left out of the model, as a placeholder.
    return np.setdiff1d(rows, residuals.rows[~residuals.outliers]).tolist()


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("mistakes", [{}, {7: 80}, {7: 1e6}, {7: 150, 30: -90}, {61: 80}], ids=str)
def test_wrong_rows_are_named_and_no_others(noise, mistakes):
    points = np.vstack([design(60), design(60)[[3, 3]]])
    values = branin(points) + noise * np.random.default_rng(0).standard_normal(62)
    values[list(mistakes)] += list(mistakes.values())
    assert outliers(points, values) == list(mistakes)


def test_a_rows_error_is_that_of_a_refit_without_it():
    points = np.vstack([design(10), design(10)[[3, 3, 4]]])
    values = branin(points) + np.random.default_rng(0).standard_normal(13)
    fixed, group = (
        Hyperparameters("matern52", np.array([0.5, 0.5]), 0.01),
        np.unique(points, axis=0, return_inverse=True)[1],
    )
    kriging = Kriging.condition(Samples.merge(points, values), fixed)
    errors, sizes = _studentised(kriging, group, values, np.full(13, np.nan))
    for row in range(13):
        refit = Kriging.condition(
            Samples.merge(np.delete(points, row, 0), np.delete(values, row)), fixed
        )
        (mean,), (sd,) = refit.predict(points[[row]])
        assert_allclose(errors[row], values[row] - mean)
        assert_allclose(sizes[row], abs(errors[row]) / np.sqrt(sd**2 + refit.noise_variance))


def test_sobol_indices_of_ishigamis_function_are_the_known_ones():
    def ishigami(unit):
        a, b, c = (np.pi * (2 * unit - 1)).T
        return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)

    space = Space(tuple(Input(name, -np.pi, np.pi) for name in "abc"))
    expected = [[0.3139, 0.4424, 0], [0.5576, 0.4424, 0.2437]]
    assert_allclose(sobol_indices(ishigami, space, 100), expected, atol=0.01)
