"""An output that is a formula of the inputs needs no model and no simulator."""

import numpy as np
import pytest

import limen
from testbed.problems import design, refusal

# Far too wavy for a few runs to teach.
WAVES = {"name": "mass", "formula": "b + 0.2 * sin(40 * a)"}


def waves(a, b):
    return b + 0.2 * np.sin(40 * a)


@pytest.fixture
def client(sqlite_service):
    return sqlite_service.client


@pytest.fixture
def samples(client):
    made = client.create_sample_set("known", {"a": (0, 1), "b": (0, 1)}, ["f", WAVES])
    made.upload(design(10), design(10).sum(axis=1))
    return made


def test_a_known_condition_is_exact_and_no_simulator_gives_it(samples):
    conditions = [{"output": "f", "threshold": 1}, {"output": "mass", "threshold": 0.4}]
    study = samples.create_study(conditions=conditions, budget=13)
    assert (study.info["result_names"], list(study.info["formulas"])) == (["f"], ["mass"])
    study.run(lambda a, b: a + b)
    told = study.trials()[0]
    assert told.info["y"]["mass"] == pytest.approx(waves(**told.x))
    assert list(told.info["attempts"][0]["y"]) == ["f"]
    a, b = np.random.default_rng(0).random((2, 1_000_000))
    truth, found = np.mean((a + b <= 1) & (waves(a, b) <= 0.4)), study.estimate()
    assert found["lower"] - 0.001 < truth < found["upper"] + 0.001 < truth + 0.015
    x = np.c_[a, b][a + b < 0.9][:200]
    np.testing.assert_allclose(study.predict(x)["probability"], waves(*x.T) <= 0.4, atol=0.01)
    assert "Formula of mass<td>b + 0.2 * sin(40 * a)" in study.download("report.html").decode()


def test_a_known_objective_is_minimised_in_a_few_runs(samples):
    strong = [{"output": "f", "threshold": 1.3, "side": "above"}]
    study = samples.create_study(goal="minimise", output="mass", conditions=strong, budget=15)
    study.run(lambda a, b: a + b)
    a = np.linspace(0.3, 1, 10_001)
    assert study.estimate()["best"]["y"] == pytest.approx(waves(a, 1.3 - a).min(), abs=0.01)


def test_stock_sizes_right_on_the_threshold_count_as_below_it(client):
    inputs = {
        "h": {"values": [0.1, 0.2, 0.3, 7], "scale": "log"},
        "n": {"lower": 1, "upper": 5, "type": "integer"},
        "alloy": {"categories": ["tin", "zinc", "lead"]},
    }
    cost = {"name": "cost", "formula": 'h * n * (2 if alloy == "lead" else 1)'}
    samples = client.create_sample_set("stock", inputs, ["f", cost])
    samples.upload([[7, 1, "tin"], [7, 2, "zinc"], [7, 5, "lead"]], [1, 2, 3])
    study = samples.create_study(0.6, output="cost")
    found = study.predict([[0.2, 3, "tin"], [0.3, 1, "lead"], [0.3, 2, "lead"], [0.1, 3, "lead"]])
    np.testing.assert_allclose(found["probability"], [1, 1, 0, 1], atol=1e-6)
    assert study.estimate()["probability"] == pytest.approx((2 * 10 + 5) / 60, abs=0.005)


def test_a_model_gives_the_formula_even_from_a_file(samples, tmp_path):
    model, x = samples.train("kriging"), np.array([[0.123, 0.5], [0.77, 0.1], [1.5, -2]])
    assert "formula" in model.info["outputs"]["mass"]["summary"]
    model.save(tmp_path / "known.limen")
    for source in (model, limen.load_model(tmp_path / "known.limen")):
        found = source.predict(x)["mass"]
        np.testing.assert_allclose(found.mean, waves(*x.T), atol=1e-12)
        assert max(found.sd) < 1e-11
    assert model.distribution("mass")["sd"]["value"] == pytest.approx(0.3215, abs=0.002)


def test_a_formula_with_no_value_in_part_of_the_box_is_refused(samples, sqlite_service):
    change = {"outputs": [{"name": "root", "formula": "sqrt(a - b)"}]}
    assert "has no value at a = " in refusal(
        sqlite_service.http.patch(samples.path, json=change), 422
    )
    assert samples.change(**change, allowed=["b <= a"]).info["outputs"][-1]["name"] == "root"
