import asyncio
import io
from typing import get_args

import httpx
import numpy as np
import pytest
from numpy.testing import assert_allclose

from limen_app.models.schemas import Method
from limen_core.model import Model
from testbed.functions import branin
from testbed.problems import UNIT_SQUARE, branin_set, design, refusal, sampled, slow_set, step
from testbed.service import eventually

TEST = design(20, seed=4)


@pytest.mark.parametrize("method", get_args(Method))
def test_a_stored_model_predicts_what_core_does(client, method):
    prediction = branin_set(client).train(method).predict(TEST)["f"]
    expected = Model.fit(sampled(branin, 12), method).predict(TEST)
    assert_allclose([prediction.mean, prediction.sd], [expected.mean, expected.sd], rtol=1e-9)
    assert_allclose([prediction.lower, prediction.upper], expected.interval(), rtol=1e-9)


def test_get_and_post_agree_and_flag_extrapolation(http, client):
    path = branin_set(client).train().path + "/predictions"
    got = http.get(f"{path}?x=0.1,0.2&x=1.5e+0,4e-1").json()
    assert got == http.post(path, json={"x": [[0.1, 0.2], {"b": 0.4, "a": 1.5}]}).json()
    assert got["extrapolation"] == [False, True]
    assert list(http.get(f"{path}?x=0,0&mean_only=true").json()["outputs"]["f"]) == ["mean"]
    assert http.post(path, json={"x": []}).json()["outputs"]["f"]["sd"] == []
    assert "Row 2 (x[1]), column 'b'" in refusal(http.get(f"{path}?x=0,0&x=0,high"), 422)
    assert "outside its bounds" in refusal(http.get(f"{path}?x=0,1e200"), 422)


def test_components_are_scored_and_add_up(client):
    model = branin_set(client, 25).train("ues")
    report, prediction = model.info["outputs"]["f"], model.predict(TEST, components=True)["f"]
    assert list(report["components"]) == ["prs", "rbf", "kriging"]
    assert report["components"]["prs"]["r2"] < report["r2"] <= 1
    parts = [np.multiply(part["mean"], part["weight"]) for part in prediction.components.values()]
    assert_allclose(np.sum(parts, axis=0), prediction.mean)


def test_each_output_is_fitted_on_its_own_rows(client):
    samples = client.create_sample_set("two", UNIT_SQUARE, ["large", "small"])
    y = np.column_stack([1e9 * design(20)[:, 0], 1e-9 * (1 + design(20)[:, 1])])
    y[::2, 1] = np.nan
    samples.upload(design(20), y)
    model = samples.train()
    assert [output["sample_count"] for output in model.info["outputs"].values()] == [20, 10]
    assert_allclose(model.predict(TEST)["small"].mean, 1e-9 * (1 + TEST[:, 1]), rtol=1e-3)
    assert list(samples.train(outputs=["large"]).predict(TEST)) == ["large"]


def test_a_model_keeps_its_rows_and_later_ones_ignore_an_excluded_row(client):
    samples = branin_set(client)
    before = samples.train()
    samples.upload([[0.5, 0.5]], [200])
    spoilt = samples.train()
    samples.exclude(13, "wrong mesh")
    after = samples.train()
    assert (after.info["last_row"], after.info["excluded_rows"]) == (13, [13])
    assert after.predict(TEST) == before.predict(TEST) != spoilt.predict(TEST)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_samples_are_refused_with_the_number_needed(http, client, count):
    body = {"sample_set_id": branin_set(client, count).id}
    assert "at least 3" in refusal(http.post("/v1/models", json=body), 422)


def test_training_shows_progress_leaves_asks_free_and_can_be_cancelled(http, client):
    reply = http.post("/v1/models", json={"sample_set_id": slow_set(client).id})
    path = reply.headers["location"]
    assert (reply.status_code, reply.json()["status"] in ("queued", "running")) == (202, True)
    eventually(lambda: http.get(path).json()["progress"] > 0)
    assert step(branin_set(client).create_study(10)).info["status"] == "completed"
    assert http.get(f"{path}?wait=0.01").status_code == 202
    assert "running" in refusal(http.get(f"{path}/predictions?x=0"), 409)
    assert http.post(f"{path}/cancel").json()["status"] == "cancelled"
    # The worker trains one model at a time, so this one shows that the other has stopped.
    quick = http.post("/v1/models?wait=30", json={"sample_set_id": branin_set(client).id})
    assert (quick.status_code, quick.json()["status"]) == (201, "ready")
    assert http.get(path).json()["status"] == "cancelled"


def test_an_array_of_points_gets_the_same_answers_as_json(http, client):
    model, x = branin_set(client).train(), np.asfortranarray([[0.2, 0.3], [2, 0.5]], dtype=">f8")

    def post(array, **query):
        np.save(file := io.BytesIO(), array)
        return http.post(f"{model.path}/predictions.npy", content=file.getvalue(), params=query)

    records, expected = np.load(io.BytesIO(post(x).content)), model.predict(x)["f"]
    for field in records.dtype.names:
        assert records[field].ravel().tolist() == getattr(expected, field)
    assert np.load(io.BytesIO(post(x, mean_only=True).content)).dtype.names == (
        "mean",
        "extrapolation",
    )
    for bad, words in ((x[0], "shape (2,)"), (x > 1, "bool"), (x * np.nan, "finite")):
        assert words in refusal(post(bad), 422)
    assert "not a .npy array" in refusal(post(x.astype(object)), 422)


def test_predictions_that_arrive_together_each_get_their_own_answer(service, client):
    model, x = branin_set(client).train(), np.random.default_rng(0).random((40, 2))
    expected = model.predict(x)["f"].mean
    texts = [f"{a},{b}" for a, b in x.tolist()]

    async def burst(texts):
        options = {"base_url": service.url, "headers": service.http.headers, "trust_env": False}
        async with httpx.AsyncClient(**options) as http:
            path = f"{model.path}/predictions"
            return await asyncio.gather(*(http.get(path, params={"x": text}) for text in texts))

    for strays in ([], ["0.5,oops"]):
        replies = asyncio.run(burst(texts[:20] + strays + texts[20:]))
        assert all("Row 1 " in refusal(replies.pop(20), 422) for _ in strays)
        found = [mean for reply in replies for mean in reply.json()["outputs"]["f"]["mean"]]
        assert found == pytest.approx(expected, rel=1e-6)
    model.delete()
    refusal(service.http.get(f"{model.path}/predictions", params={"x": texts[0]}), 404)
