"""Sets of many rows, inputs or outputs, through the service."""

import numpy as np
import pytest

import limen
from testbed.problems import UNIT_SQUARE, refusal

X = np.random.default_rng(0).random((5100, 2))
Y = X[:, 0] + X[:, 1] ** 2


@pytest.fixture
def samples(sqlite_service):
    samples = sqlite_service.client.create_sample_set("many", UNIT_SQUARE, ["f"])
    samples.upload(X, Y)
    return samples


def test_a_model_of_many_rows_names_a_wrong_one_and_is_exported(sqlite_service, samples, tmp_path):
    samples.upload([[0.9, 0.1]], [1.5])
    model, file = samples.train(), tmp_path / "many.limen"
    assert model.info["outputs"]["f"]["outlier_rows"] == [5101]
    assert model.predict([[0.3, 0.5]])["f"].mean == pytest.approx([0.55], abs=0.01)
    model.save(file)
    assert limen.load_model(file).predict(X[:20] / 2) == model.predict(X[:20] / 2)

    reply = sqlite_service.http.post(
        "/v1/models", json={"sample_set_id": samples.id, "method": "rbf"}
    )
    assert "Only `auto`" in refusal(reply, 422)


def test_a_study_of_many_rows_names_the_best_of_them_all(samples):
    study = samples.create_study(goal="minimise")
    found = study.estimate()
    assert (found["sample_count"], found["best"]["row"]) == (5100, Y.argmin() + 1)


def test_outputs_that_are_trained_side_by_side_keep_their_order(sqlite_service):
    samples = sqlite_service.client.create_sample_set("three", UNIT_SQUARE, ["h", "f", "g"])
    samples.upload(X[:20], np.outer(Y[:20], [1, 2, 3]))
    found = samples.train().predict([[0.3, 0.5]])
    assert list(found) == ["h", "f", "g"]
    assert [each.mean[0] for each in found.values()] == pytest.approx([0.55, 1.1, 1.65], abs=1e-3)
