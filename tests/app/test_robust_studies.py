"""Designs under uncertainty, through the API. The stress is load / (t · w), with a normal load."""

import numpy as np
import pytest
from scipy.stats import norm

from limen.errors import RefusedError

LOAD = {"kind": "normal", "mean": 100, "sd": 15}
INPUTS = {"t": (0.5, 2), "load": {"distribution": LOAD}, "w": (0.5, 1)}
FAILS = {"output": "stress", "threshold": 125, "side": "above"}


def bar(t, load, w):
    return {"stress": load / (t * w), "mass": t + 3 * w}


def failure_probability(t, w):
    return norm.sf(125 * np.multiply(t, w), 100, 15)


def finished(client, runs=24, **question):
    samples = client.create_sample_set("bar", INPUTS, ["stress", "mass"])
    study = samples.create_study(initial_size=12, budget=runs, **question)
    for _ in range(runs // 4):
        for trial in study.ask(4).trials:
            trial.tell(bar(**trial.x))
    return study


def test_the_safe_designs_and_their_failure_probabilities(client):
    study = finished(client, **FAILS, robust={"probability_at_most": 0.001})
    assert (study.info["design_names"], study.info["uncertain_names"]) == (["t", "w"], ["load"])

    t, w = np.random.default_rng(0).uniform([0.5, 0.5], [2, 1], (100_000, 2)).T
    safe, estimate = failure_probability(t, w) <= 0.001, study.estimate()
    assert estimate["lower"] <= safe.mean() <= estimate["upper"] <= estimate["lower"] + 0.08
    assert estimate["meaning"] is None

    found = study.predict(np.c_[t, w][:300])
    assert np.mean(found["inside"] != safe[:300]) < 0.02
    assert 0 < sum(found["conservative"]) == safe[:300][found["conservative"]].sum()
    assert found["mean"] == pytest.approx(100 / (t * w)[:300], rel=0.05)

    bounds = study.predict([{"t": 1.5, "w": 0.8}])["event_probability"]
    assert bounds["lower"][0] <= failure_probability(1.5, 0.8) <= bounds["upper"][0] < 0.002
    assert study.predict([])["event_probability"]["mean"] == []
    with pytest.raises(RefusedError, match=r"expected 2 values \('t', 'w'\)"):
        study.predict([[1, 100, 1]])


def test_the_designs_whose_mean_passes(client):
    study = finished(client, 20, output="stress", threshold=125, robust={"statistic": "mean"})
    assert study.predict([[1.0, 0.76], [1.0, 0.84]])["inside"] == [False, True]


def test_the_lightest_reliable_design(client):
    study = finished(
        client,
        goal="minimise",
        output="mass",
        conditions=[{"output": "stress", "threshold": 125}],
        robust={"probability_at_least": 0.999},
    )
    best, area = study.estimate()["best"], norm.ppf(0.999, 100, 15) / 125
    assert list(best["x"]) == ["t", "w"]
    assert bar(load=0, **best["x"])["mass"] == pytest.approx(2 * np.sqrt(3 * area), rel=0.01)
    assert failure_probability(**best["x"]) <= 0.001
    assert best["event_probability"]["mean"] >= 0.999
    assert study.predict([best["x"]])["probability"] == [best["probability"]]


def test_two_conditions_and_a_tolerance_until_the_share_is_precise(sqlite_service):
    inputs = {"t": (1, 2), "load": {"distribution": LOAD}}
    samples = sqlite_service.client.create_sample_set("bar", inputs, ["stress", "mass"])
    study = samples.create_study(
        conditions=[FAILS, {"output": "mass", "threshold": 4.8, "side": "above"}],
        combine="any",
        robust={"probability_at_most": 0.05, "tolerances": {"t": {"sd": 0.02, "relative": True}}},
        precision=0.1,
    )
    while trials := study.ask(5).trials:
        for trial in trials:
            trial.tell(bar(**trial.x, w=1) | {"stress": 1.2 * trial.x["load"] / trial.x["t"]})
    assert "reached the precision" in study.refresh().info["stop_reason"]

    # The stress and the mass set the two ends, and each limit is linear in normal inputs.
    t = np.linspace(1, 2, 10_000)
    weak = norm.sf(125 * t, 120, np.hypot(18, 125 * 0.02 * t))
    share = np.mean(weak + norm.sf(1.8, t, 0.02 * t) <= 0.05)
    estimate = study.estimate()
    assert estimate["lower"] <= share <= estimate["upper"] < 1.2 * estimate["lower"]


def test_no_design_is_vouched_for_before_the_tails_are_tried(sqlite_service):
    samples = sqlite_service.client.create_sample_set("bar", INPUTS, ["stress", "mass"])
    x = np.random.default_rng(0).uniform([0.5, 80, 0.5], [2, 120, 1], (20, 3))
    samples.upload(x, [bar(*row) for row in x])
    study = samples.create_study(**FAILS, robust={"probability_at_most": 0.001})
    assert "No run has reached a tail" in study.estimate()["notes"][0]
    found = study.predict([[2, 1]])
    assert (found["inside"], found["conservative"]) == ([True], [False])
    assert found["event_probability"]["upper"][0] > norm.sf(120, 100, 15)


def test_an_average_over_designs_says_that_it_is_one(client):
    assert "average over all values of t, w" in finished(client, 12, **FAILS).estimate()["meaning"]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"robust": {}}, "give one of"),
        ({"robust": {"probability_at_most": 1e-7}}, "at least 1e-06"),
        ({"robust": {"statistic": "mean", "tolerances": {"load": {"sd": 1}}}}, "'load' is not a"),
        ({"robust": {"statistic": "mean", "tolerances": {"t": {"sd": 9}}}}, "mostly scatter"),
        ({"robust": {"statistic": "mean"}, "criterion": "u"}, "criterion must be"),
        (
            {"robust": {"statistic": "mean"}, "correlation": [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]]},
            "'t' is a design input",
        ),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(client, question, cause):
    samples = client.create_sample_set("bar", INPUTS, ["stress", "mass"])
    with pytest.raises(RefusedError, match=cause):
        samples.create_study(**FAILS, **question)
