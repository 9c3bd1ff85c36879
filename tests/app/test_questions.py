"""The kinds of question that a study can answer, over HTTP."""

from typing import get_args

import numpy as np
import pytest
from scipy.stats import norm

from limen_app.studies.schemas import CriterionName
from limen_core.criteria import CRITERIA
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, branin_set, design, refusal, simulate, step

NORMAL = {"kind": "normal", "mean": 0, "sd": 1}


def test_the_api_offers_every_criterion():
    assert set(get_args(CriterionName)) == set(CRITERIA)


def test_a_failure_probability_stops_on_precision_and_says_so(http, client):
    inputs = {"load": {"distribution": NORMAL}, "strength": {"distribution": NORMAL | {"mean": 6}}}
    study = client.create_sample_set("beam", inputs, ["margin"]).create_study(0, precision=0.05)
    tally = study.run(lambda load, strength: strength - load)
    assert tally.completed < 20
    assert "precision of 0.05" in tally.reason
    assert study.refresh().info["status"] == "done"
    estimate = study.estimate()
    assert estimate["lower"] < norm.cdf(-6 / 2**0.5) < estimate["upper"]
    assert estimate["reliability_index"] == pytest.approx(6 / 2**0.5, abs=0.01)
    assert http.patch(study.path, json={"precision": None}).json()["status"] == "active"


def test_a_study_may_bring_its_own_distributions_to_the_same_samples(client):
    samples = client.create_sample_set("plane", UNIT_SQUARE, ["f"])
    samples.upload(design(15), design(15).sum(axis=1))
    laws = dict.fromkeys("ab", NORMAL | {"mean": 0.5, "sd": 0.1})
    study = samples.create_study(0.6, distributions=laws, correlation=[[1, 0.5], [0.5, 1]])
    assert study.estimate()["probability"] == pytest.approx(norm.cdf(-4 / 3**0.5), rel=0.02)
    assert samples.create_study(0.6).estimate()["probability"] == pytest.approx(0.18, rel=0.02)


def test_conditions_on_two_outputs_and_the_sets_that_summarise_them(http, client):
    samples = client.create_sample_set("two", UNIT_SQUARE, ["mass", "stress"])
    samples.upload(design(15), design(15))
    conditions = [
        {"output": "stress", "threshold": [0.2, 0.7]},
        {"output": "mass", "threshold": 0.6, "side": "above"},
    ]
    study = samples.create_study(conditions=conditions)
    assert study.estimate()["probability"] == pytest.approx(0.2, abs=0.005)
    seen = study.predict([[0.8, 0.5], [0.8, 0.9], [0.1, 0.5]])
    assert seen["inside"] == seen["vorobev"] == seen["conservative"] == [True, False, False]
    assert seen["mean"] == pytest.approx([0.5, 0.9, 0.5], abs=0.01)
    (trial,) = study.ask().trials
    assert "'mass'" in refusal(http.post(f"{trial.path}/tell", json={"y": {"stress": 1}}), 422)


def test_a_study_that_maximises_reports_its_best_row(client):
    study = branin_set(client, 0).create_study(goal="maximise", budget=14)
    results = [step(study, lambda a, b: -simulate(a, b)).info for _ in range(14)]
    best, estimate = max(results, key=lambda trial: trial["y"]["f"]), study.estimate()
    assert (estimate["best"]["row"], estimate["best"]["x"]) == (best["row"], best["x"])
    assert (estimate["probability"], study.info["criterion"]) == (None, "ei")


def test_history_fills_in_the_steps_that_nobody_looked_at(client):
    study = branin_set(client).create_study(10)
    step(study)
    looked_at = study.estimate()
    for _ in range(3):
        step(study)
    history = study.history()
    assert [entry["sample_count"] for entry in history] == [12, 13, 14, 15, 16]
    assert history[1] == looked_at


def test_a_study_of_mixed_inputs_hands_out_values_of_their_kind(client):
    inputs = {
        "rate": {"lower": 1e-6, "upper": 1, "scale": "log"},
        "plies": {"type": "integer", "lower": 1, "upper": 4},
        "alloy": {"categories": ["steel", "brass", "tin"]},
    }
    study = client.create_sample_set("mixed", inputs, ["f"]).create_study(0, budget=24)
    study.run(lambda rate, plies, alloy: np.log10(rate) + plies + (alloy == "tin"), parallel=3)
    assert {type(trial.x["plies"]) for trial in study.trials()} == {int}
    assert study.estimate()["probability"] == pytest.approx((6 - 2.5 - 1 / 3) / 6, abs=0.02)


def test_declared_noise_reaches_the_studys_model(client):
    samples = branin_set(client, 0)
    y, noise_sd = branin(design(30)), np.zeros(30)
    y[0], noise_sd[0] = y[0] + 100, 1e4
    samples.upload(design(30), y, noise_sd)
    assert samples.create_study(10).predict(design(30)[:1])["mean"] == pytest.approx(
        [y[0] - 100], abs=5
    )


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "either a threshold or conditions"),
        ({"threshold": [2, 1]}, "[low, high]"),
        ({"threshold": 1, "side": "between"}, "[low, high]"),
        ({"threshold": True}, "threshold"),
        ({"threshold": 1, "criterion": "ei"}, "minimise or maximise"),
        ({"goal": "minimise", "criterion": "u"}, "ei or pi"),
        ({"threshold": 1, "distributions": {"z": NORMAL}}, "'z' is not a continuous input"),
        ({"threshold": 1, "distributions": {"a": NORMAL | {"mean": 9}}}, "outside its bounds"),
        ({"threshold": 1, "distributions": {"a": NORMAL | {"sd": 0}}}, "sd"),
        ({"threshold": 1, "correlation": [[1, 1.5], [1.5, 1]]}, "positive definite"),
        ({"threshold": 1, "correlation": [[1]]}, "2 rows of 2"),
        ({"threshold": 1, "initial_size": 9, "budget": 5}, "more than the budget"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(http, client, fields, words):
    body = {"sample_set_id": branin_set(client, 0).id, **fields}
    assert words in refusal(http.post("/v1/studies", json=body), 422)


def test_by_default_a_finite_space_is_run_once_and_between_includes_both_ends(client):
    inputs = {"n": {"type": "integer", "lower": 1, "upper": 8}}
    study = client.create_sample_set("plies", inputs, ["f"]).create_study([3, 4])
    study.run(lambda n: n)
    assert sorted(trial.x["n"] for trial in study.trials()) == list(range(1, 9))
    assert study.predict([2, 3, 4, 5])["inside"] == [False, True, True, False]
