"""`0.1.0-archives.npz` has archives of every kind that release 0.1.0 wrote, and its answers."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose

from limen_app.storage.archive import pack, unpack
from limen_app.storage.archive.schema import TYPES, Stored
from limen_core.goals.event import Condition, Event
from limen_core.goals.random_set import RandomSet
from tests.support.fixture import FOLDER

SAVED = dict(np.load(FOLDER / "0.1.0-archives.npz"))
POINTS = SAVED["points"]


def each(kind):
    names = [key.removesuffix("/archive") for key in SAVED if key.endswith("/archive")]
    return pytest.mark.parametrize("name", [name for name in names if name.startswith(kind)])


def upgraded_and_saved_again(name):
    return unpack(pack(unpack(SAVED[f"{name}/archive"].tobytes())))


def assert_as_saved(name, columns):
    for found, expected in zip(columns, SAVED[f"{name}/answers"], strict=True):
        assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


@each("model/")
def test_a_released_model_predicts_the_same(name):
    stored = upgraded_and_saved_again(name)
    prediction = stored["model"].predict(POINTS)
    assert_as_saved(name, [prediction.mean, prediction.sd])
    assert len(stored["residuals"].rows) >= len(stored["model"].samples)


@each("study/")
def test_a_released_analysis_predicts_the_same(name):
    posterior = upgraded_and_saved_again(name)
    columns = [column for output in posterior.outputs for column in output.predict(POINTS)]
    if name != "study/maximum":
        either = Event([Condition(0, 0, 1)], needs_all=False)  # only its way of combining counts
        side = "inside" if name == "study/crashes" else "unknown"
        coverage = RandomSet(either, side, posterior).coverage(POINTS)
        columns += [coverage.inside, coverage.surely_inside, coverage.crashing]
    assert_as_saved(name, columns)


def test_a_released_warm_start_is_made_afresh():
    assert unpack(SAVED["warm start"].tobytes()) is None


@pytest.mark.parametrize("stored", TYPES.values(), ids=TYPES)
def test_the_schema_stores_every_field(stored):
    assert set(stored.attributes.values()) == {f.name for f in dataclasses.fields(stored.cls)}


def test_an_attribute_can_be_renamed_with_no_new_version(monkeypatch):
    content = pack(upgraded_and_saved_again("model/prs")["model"].scores())
    renamed = dataclasses.make_dataclass("Renamed", ["explained", "rmse", "nmae"])
    expected = unpack(content).r2
    monkeypatch.setitem(TYPES, "scores", Stored(renamed, "rmse nmae", explained="r2"))
    assert unpack(content).explained == expected
