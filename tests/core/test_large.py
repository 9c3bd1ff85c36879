"""Models and studies of more rows than one Kriging takes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from limen_core.criteria.bichon import DEFAULT
from limen_core.gp.hyperparameters import Hyperparameters
from limen_core.gp.kriging import Kriging
from limen_core.gp.sketch import sketch
from limen_core.integration.integrand import everywhere
from limen_core.large.coarse import fit_coarse
from limen_core.large.fine import LocalKriging
from limen_core.large.patches import Patches
from limen_core.large.relevance import relevant_rows
from limen_core.model import Model
from limen_core.problem.outputs import UNDECLARED
from limen_core.problem.partition import EVERYTHING, POSITIVE
from limen_core.problem.samples import Samples
from limen_core.progress import ignore
from limen_core.search import Search
from limen_core.study import State
from testbed.problems import design
from testbed.studies import below, standard_normals, study_of, unit_cube

X, TEST = np.split(np.random.default_rng(0).random((6200, 2)), [5200])
NOISE = np.random.default_rng(1).standard_normal(len(X))
PRIOR = Hyperparameters("matern52", np.array([0.2, 0.3]), 1e-3)


def wave(x):
    return np.sin(5 * x[:, 0] + 3 * x[:, 1] ** 2)


def test_shares_sum_to_one_and_change_continuously():
    line, patches = np.linspace([0, 0.2], [1, 0.9], 20_000), Patches.over(X[:1000])
    shares = np.zeros((len(line), len(patches.centres)))
    for patch, held, own in patches.split(line):
        shares[held, patch] = own
    assert shares.sum(axis=1) == pytest.approx(1)
    assert np.abs(np.diff(shares, axis=0)).max() < 0.01


def test_with_every_point_inducing_the_coarse_part_is_the_exact_kriging():
    samples = Samples.merge(X[:100], wave(X[:100]) + 0.03 * NOISE[:100])
    exact = Kriging.condition(samples, PRIOR)
    coarse, _ = fit_coarse(exact, samples, ignore)
    assert coarse.mean(TEST) == pytest.approx(exact.mean(TEST), abs=1e-6)


def test_patches_agree_with_one_kriging_of_every_row():
    samples = Samples.merge(X[:1000], wave(X[:1000]) + 0.03 * NOISE[:1000])
    local, left_out = LocalKriging.fit(samples, PRIOR, ignore)
    exact = Kriging.condition(samples, PRIOR)
    assert np.std(local.mean(TEST) - exact.mean(TEST)) < 0.002
    assert np.std(left_out.errors - exact.leave_one_out[0]) < 0.002


def test_detail_is_found_and_intervals_follow_the_noise_and_widen_in_a_gap():
    def rippled(x):
        return wave(x) + 0.2 * np.sin(70 * x[:, 0]) * np.cos(60 * x[:, 1])

    x, noise = X * [1, 0.8], 0.01 + 0.05 * (X[:, 0] > 0.5)
    model, test = Model.fit(Samples.merge(x, rippled(x) + noise * NOISE)), TEST * [1, 0.8]
    found, loud = model.predict(test), test[:, 0] > 0.5
    assert np.std(found.mean - rippled(test)) < 0.035  # the ripples' own is 0.1
    assert 0.92 < found.coverage(rippled(test) + (0.01 + 0.05 * loud) * NOISE[:1000]) < 0.99
    assert np.median(found.sd[loud]) > 2 * np.median(found.sd[~loud])
    gap = TEST * [1, 0.1] + [0, 0.9]
    assert model.predict(gap).coverage(rippled(gap)) > 0.9


def test_a_study_is_given_the_boundary_a_lone_failure_the_latest_runs_and_the_best():
    margin, cost = X.sum(axis=1) - 1, wave(X)
    margin[lone := np.abs(margin[:4000] - 0.5).argmin()] = -0.5
    used = relevant_rows(X, np.c_[margin, cost], [UNDECLARED] * 2, [POSITIVE, EVERYTHING])
    assert used.sum(axis=0).tolist() == [2500, 2500]
    assert used[np.abs(margin) < 0.02, 0].all()
    assert used[lone, 0]
    assert used[-100:].all()
    assert used[np.where(margin > 0, cost, np.inf).argmin(), 1]


def test_repeats_do_not_make_a_set_large():
    x = X[:100].repeat(60, axis=0)
    assert relevant_rows(x, wave(x)[:, None], [UNDECLARED], [POSITIVE]).all()


def test_rp63_in_100_inputs_is_measured_from_about_two_runs_for_each():
    def margin(x):
        return 0.1 * (x[:, 1:] ** 2).sum(axis=1) - 4.5 - x[:, 0]

    domain = standard_normals(100)
    study = study_of(margin, below(0), domain, domain.design(227, seed=0))
    truth = stats.chi2(99).expect(lambda squares: stats.norm.sf(0.1 * squares - 4.5), ub=300)
    assert study.estimate["probability"] == pytest.approx(truth, rel=0.1)


@pytest.fixture(scope="module")
def crowded():
    """Enough rows for a sketch, of a response that leaves some doubt about its boundary."""
    x = np.random.default_rng(2).random((900, 3))
    return study_of(lambda x: wave(x) + np.sin(9 * x[:, 2] * x[:, 0]), below(0), unit_cube(3), x)


def test_a_sketch_has_the_exact_mean_and_an_sd_of_the_right_size(crowded):
    kriging, points = crowded.posterior.outputs[0].leader, design(400, 3)
    (mean, sd), (exact_mean, exact_sd) = sketch(kriging).predict(points), kriging.predict(points)
    assert sketch(kriging).exact is kriging
    assert mean == pytest.approx(exact_mean, abs=1e-6)
    assert 0.5 < np.median(sd / exact_sd) < 8


def test_a_search_that_starts_from_sketches_chooses_runs_that_are_as_much_in_doubt(crowded):
    def doubt(posterior):
        targets, rng = crowded.goal.targets(posterior), np.random.default_rng(0)
        search = Search(targets, DEFAULT, crowded.domain, everywhere, crowded.history.x, rng)
        mean, sd = crowded.posterior.outputs[0].predict(search.best(8, crowded.history.pending))
        assert np.median(np.abs(mean) / sd) < 2
        return np.median(sd)

    assert doubt(crowded.posterior.sketched) > 0.5 * doubt(crowded.posterior)


def test_a_large_study_is_tuned_again_when_rows_of_another_kind_arrive():
    def response(x):
        return np.exp(wave(x) + 60 * (x[:, 0] - 0.5).clip(min=0) ** 2 * np.cos(9 * x[:, 1]))

    study = study_of(response, below(1), unit_cube(2), X * [0.5, 1])
    study = replace(study, state=State(warm_start=study.selections))
    study = study.tell(new := TEST * [0.5, 1] + [0.5, 0], response(new))
    assert study.selections[0].selected_at == len(X) + len(new)
    inside = study.goal.random_set(study.posterior).coverage(points := design(300)).inside >= 0.5
    assert np.mean(inside != (response(points) <= 1)) < 0.03
