"""The cache of unpacked models."""

import gc
import weakref

import numpy as np
import pytest

from limen_app.sample_sets import service as sample_sets
from limen_app.sample_sets.schemas import NewSampleSet
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage.archive import pack
from limen_app.storage.cache import ModelCache
from limen_app.storage.footprint import footprint
from limen_app.storage.startup import open_database
from testbed.service import eventually

MIB = 2**20


@pytest.fixture
def database(new_database):
    with open_database(new_database()) as opened:
        yield opened


@pytest.fixture
def _no_automatic_collection():
    """The service collects so seldom that the cache cannot count on it."""
    gc.disable()
    yield
    gc.enable()


def new_owner(database):
    columns = {"inputs": [{"name": "a", "lower": 0, "upper": 1}], "outputs": [{"name": "f"}]}
    created = sample_sets.create(database, NewSampleSet(**columns), None)
    with database.read() as session:
        return SampleSet.find(session, created.id)


def archive():
    return pack({"weights": np.zeros(MIB // 8)})


def test_a_footprint_counts_each_array_once_however_it_is_reached():
    class Model:
        pass

    model, (shared, viewed, enclosed) = Model(), (np.zeros(MIB // 8) for _ in range(3))
    model.parts = [shared, {"again": shared.T}, model, viewed[:1], lambda: enclosed, np]
    assert footprint(model) == pytest.approx(3 * MIB, rel=0.01)


def test_arrays_that_a_cached_model_builds_later_count_against_the_budget(database):
    cache, old, new = ModelCache(10 * MIB), new_owner(database), new_owner(database)
    models = [cache.get(database, owner, archive) for owner in (old, new)]
    assert cache.get(database, new, archive) is models[1]
    assert cache.holds(old.id)
    for model in models:
        model["factor"] = np.zeros(5 * MIB // 8)
    eventually(lambda: not cache.holds(old.id), 10)
    assert cache.holds(new.id)


@pytest.mark.usefixtures("_no_automatic_collection")
def test_only_the_latest_version_is_held_and_only_while_its_owner_exists(database):
    cache, owner = ModelCache(100 * MIB), new_owner(database)
    first, latest, late = (
        weakref.ref(cache.get(database, owner, archive, version=(number,))["weights"])
        for number in (1, 3, 2)
    )
    eventually(lambda: first() is None and late() is None, 10)
    assert latest() is not None
    sample_sets.delete(database, owner.id)
    eventually(lambda: latest() is None, 10)
