"""What users say of an output's results, and what the service finds by itself."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from limen.cli import app
from limen.errors import RefusedError
from testbed.problems import UNIT_SQUARE, design
from tests.support.fixture import FOLDER

X, TEST = design(24), design(200, seed=1)
SUM, TEST_SUM = X.sum(axis=1), TEST.sum(axis=1)


@pytest.fixture
def client(sqlite_service):
    return sqlite_service.client


def declared(client, y, **fields):
    samples = client.create_sample_set("declared", UNIT_SQUARE, [{"name": "f", **fields}])
    samples.upload(X, y)
    return samples


@pytest.mark.parametrize("fields", [{"positive": True}, {"scale": "log"}])
def test_a_positive_output_is_never_predicted_negative(client, fields):
    samples = declared(client, 2.1 - SUM, **fields)
    far = np.linspace([0, 0], [3, 3], 20)
    assert min(samples.train().predict(far)["f"].lower) >= 0
    assert min(samples.create_study(1).predict(far)["outputs"]["f"]["mean"]) >= 0


def test_a_censored_result_is_only_a_bound(client):
    samples = declared(client, np.where(SUM > 1.5, 1e9, SUM), ceiling=1.5)
    found = samples.train().predict(TEST)["f"]
    assert found.mean == pytest.approx(TEST_SUM.clip(max=1.5), abs=0.01)
    assert samples.create_study(1.5).estimate()["probability"] == pytest.approx(0.875, abs=0.01)
    with pytest.raises(RefusedError, match="no result can tell the sides"):
        samples.create_study(1.6)


def test_a_declared_placeholder_is_a_crash_and_on_no_side(client):
    samples = declared(client, np.where(X[:, 0] > 0.8, -999, SUM), placeholders=[-999])
    report = samples.train().info["outputs"]["f"]
    assert (report["verdict"], report["sample_count"]) == ("good", (X[:, 0] <= 0.8).sum())
    found = samples.create_study(0.5).estimate()
    assert found["probability"] == pytest.approx(0.125, abs=0.005)
    assert found["unknown_lower"] < 0.2 < found["unknown_upper"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"positive": True}, r"Row \d+.*'f'.*is negative"),
        ({"type": "pass_fail"}, "not 0 or 1"),
        ({"floor": 2, "ceiling": 1}, "above its floor"),
        ({"scale": "log", "floor": -1}, "no limit below zero"),
        ({"type": "pass_fail", "step": 1}, "takes no limits"),
    ],
)
def test_a_declaration_that_cannot_be_true_is_refused(client, fields, cause):
    with pytest.raises(RefusedError, match=cause):
        declared(client, SUM - 1, **fields)
    with pytest.raises(RefusedError, match=cause):
        declared(client, SUM - 1).change(outputs=[{"name": "f", **fields}])


def test_results_are_declared_from_the_command_line(sqlite_service):
    def limen(*arguments):
        variables = {"LIMEN_URL": sqlite_service.url, "LIMEN_TOKEN": sqlite_service.token}
        return CliRunner().invoke(app, arguments, env=variables)

    columns = "--input", "a=0:1", "--output", "life"
    assert "on a log scale" in limen("declare", "aged", *columns, "--results", "life=log").output
    changed = limen("edit", "aged", "--results", "life=ceiling=1e7,placeholders=-1:0", "--json")
    (life,) = json.loads(changed.output)["outputs"]
    assert (life["scale"], life["ceiling"], life["placeholders"]) == ("log", 1e7, [-1, 0])
    assert "the outputs are life" in limen("edit", "aged", "--results", "lfe=log").output
    assert "No crashes" in limen("crashes", "list", "aged").output


def test_results_that_differ_only_by_rounding_are_a_constant(client):
    path = FOLDER / "answers/constant-to-rounding.csv"
    model = client.create_sample_set_from_file(path, outputs=["y"]).train()
    assert "Every result is the same" in model.info["outputs"]["y"]["summary"]
    assert list(model.sensitivity()["y"].values()) == [{"first_order": 0, "total": 0}] * 3
