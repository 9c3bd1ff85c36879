"""What a model says about itself, and the kinds of input and noise that it takes."""

from typing import get_args

import numpy as np
from numpy.testing import assert_allclose

from limen_app.models.schemas import Blend, Component
from limen_core.ensembles.pool import COMPONENTS, auto_pool
from limen_core.model import BLENDS
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, branin_set, design, refusal

MIXED = {
    "rate": {"lower": 1e-6, "upper": 1, "scale": "log"},
    "plies": {"lower": 1, "upper": 9, "type": "integer"},
    "alloy": {"type": "categorical", "categories": ["steel", "brass", "tin"]},
}
OFFSETS = {"steel": 0.0, "brass": 6.0, "tin": 3.0}


def mixed_rows(count, seed=0):
    x = [
        {"rate": 10 ** (-6 * a), "plies": 1 + int(9 * b), "alloy": list(OFFSETS)[int(3 * c)]}
        for a, b, c in design(count, 3, seed).tolist()
    ]
    return x, [np.log10(p["rate"]) + 0.5 * p["plies"] + OFFSETS[p["alloy"]] for p in x]


def test_the_api_offers_what_core_has():
    assert (set(get_args(Component)), set(get_args(Blend))) == (set(COMPONENTS), set(BLENDS))


def test_mixed_inputs_are_fitted_scored_by_name_and_ranked(http, client):
    samples = client.create_sample_set("mixed", MIXED, ["f"])
    samples.upload(*mixed_rows(30))
    model = samples.train()
    alloy = {"type": "categorical", "categories": ["tin", "steel", "brass"]}
    reordered = dict(reversed((MIXED | {"alloy": alloy}).items()))
    other = client.create_sample_set("other", reordered, ["f"])
    x, y = mixed_rows(20, seed=1)
    other.upload(x, np.add(y, 0.5))
    assert_allclose(model.predict(x)["f"].mean, y, atol=1e-3)
    score = model.score(other)["f"]
    assert_allclose(
        [score["rmse"], score["coverage"], score["sample_count"]], [0.5, 0, 20], atol=1e-3
    )

    variances = np.array([6**2 / 12, 0.25 * (9**2 - 1) / 12, 6.0])
    indices = [list(entry.values()) for entry in model.sensitivity()["f"].values()]
    assert_allclose(np.transpose(indices), [variances / variances.sum()] * 2, atol=0.01)

    reply = http.get(f"{model.path}/scores?sample_set_id={branin_set(client, 0).id}")
    assert "the model's are ['rate'" in refusal(reply, 422)
    assert "no output 'g'" in refusal(http.get(f"{model.path}/sensitivity?output=g"), 422)


def test_placeholders_are_left_out_and_named(client):
    samples, x = branin_set(client, 0), design(60)
    samples.upload(x, np.where(x[:, 0] > 0.6, 1e30, branin(x)))
    report = samples.train().info["outputs"]["f"]
    assert report["verdict"] == "unverified"
    assert report["placeholder_rows"] == (np.flatnonzero(x[:, 0] > 0.6) + 1).tolist()
    assert f"leaves out rows {report['placeholder_rows'][0]}," in report["summary"]
    assert report["r2"] > 0.99


def test_residuals_keep_their_row_numbers_and_name_the_outlier(client):
    samples, values = branin_set(client, 0), branin(design(50))
    values[4], values[20] = np.nan, values[20] + 100
    samples.upload(design(50), values)
    samples.exclude(2)
    model = samples.train()
    report, residuals = model.info["outputs"]["f"], model.residuals()["f"]
    assert residuals["row"] == [row for row in range(1, 51) if row not in (2, 5)]
    assert residuals["observed"] == np.delete(values, [1, 4]).tolist()
    assert (
        report["outlier_rows"]
        == np.compress(residuals["outlier"], residuals["row"]).tolist()
        == [21]
    )
    assert "Check row 21" in report["summary"]
    assert_allclose(
        report["rmse"], report["optimism"] * np.sqrt(np.mean(np.square(residuals["residual"])))
    )
    assert list(report["components"]) == list(auto_pool(2))
    assert_allclose(sum(member["weight"] for member in report["components"].values()), 1)


def test_the_verdict_says_whether_to_use_the_model(client):
    samples = client.create_sample_set("verdicts", UNIT_SQUARE, ["smooth", "noise", "flat"])
    noise = np.random.default_rng(0).standard_normal(30)
    samples.upload(design(30), np.column_stack([branin(design(30)), noise, np.ones(30)]))
    model = samples.train()
    reports = model.info["outputs"]
    assert [report["verdict"] for report in reports.values()] == ["good", "poor", "unverified"]
    assert "too poor to use" in reports["noise"]["summary"]
    assert model.sensitivity()["flat"]["a"] == {"first_order": 0, "total": 0}


def test_declared_noise_stays_with_its_row_through_an_exclusion(client):
    samples, points = branin_set(client, 0), design(30)
    noise_sd = np.tile([1e-8, 8e-2], 15)
    values = np.sin(3 * points).sum(axis=1) + noise_sd * np.random.default_rng(0).standard_normal(
        30
    )
    samples.upload(points, values, noise_sd)
    samples.exclude(1)
    prediction = samples.train().predict(points[2:])["f"]
    assert_allclose(prediction.mean[::2], values[2::2], atol=1e-3)
    assert max(prediction.sd[::2]) < 0.01 < 0.08 <= min(prediction.sd[1::2])


def test_an_ensembles_components_can_be_chosen(http, client):
    samples = branin_set(client)
    model = samples.train("optimized", components=["svr", "kriging_ridge"])
    assert (
        list(model.predict([[0, 0]], components=True)["f"].components) == model.info["components"]
    )
    body = {"sample_set_id": samples.id, "method": "rbf", "components": ["prs"]}
    assert "rbf is one surrogate" in refusal(http.post("/v1/models", json=body), 422)
