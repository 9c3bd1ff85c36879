"""Crashes belong to the sample set, and a simulator that was merely broken leaves none."""

import lzma
import sqlite3
from contextlib import closing

import pytest

from limen_app.sample_sets.tables import Crash
from limen_app.storage.startup import open_database
from testbed.problems import branin_set, design, refusal, simulate, step
from tests.support.fixture import FOLDER


@pytest.fixture
def client(sqlite_service):
    return sqlite_service.client


def failures(study, count):
    return [study.ask().trials[0].fail("no licence").id for _ in range(count)]


def test_every_study_of_a_set_knows_its_crashes_until_they_are_forgotten(service):
    samples = branin_set(service.client, 0)
    x = design(15)[design(15)[:, 0] < 0.7]
    samples.upload(x, [simulate(*point) for point in x])
    first, second = (samples.create_study(10) for _ in range(2))
    assert second.estimate()["unknown"] == 0
    place = {"a": 0.95, "b": 0.5}
    trial = first.ask().trials[0]
    service.http.post(f"{trial.path}/tell", json={"failed": True, "reason": "diverged", "x": place})
    first.delete()
    assert samples.crashes() == [{"id": trial.id, "x": place, "reason": "diverged"}]
    assert second.predict([place])["crash_probability"][0] > 0.8
    found = second.estimate()
    assert found["unknown_lower"] < found["unknown"] < found["unknown_upper"]

    samples.forget_crash(trial.id)
    assert second.estimate()["unknown"] == 0
    assert "no crash" in refusal(service.http.delete(f"{samples.path}/crashes/{trial.id}"), 404)


def test_resuming_runs_the_latest_failures_again_but_not_an_earlier_crash(client):
    samples = branin_set(client, 0)
    study = samples.create_study(10)
    crash = failures(study, 1)
    assert study.resume().info["waiting_trials"] == 0
    step(study)
    streak = failures(study, 5)
    assert study.resume(retry_failed=False).info["waiting_trials"] == 0
    study.resume()
    assert [each["id"] for each in samples.crashes()] == crash
    assert [step(study).id for _ in streak] == streak


@pytest.mark.parametrize("mended", [True, False])
def test_a_long_run_of_failures_that_ends_by_itself_is_tested_with_one_run(client, mended):
    samples = branin_set(client, 0)
    study = samples.create_study(10)
    step(study)
    streak = failures(study, 5)
    step(study)
    if mended:
        assert [step(study).id for _ in streak] == streak
    else:
        assert failures(study, 1) == streak[:1]
        assert step(study).id not in streak
    assert len(samples.crashes()) == (0 if mended else 5)
    assert study.refresh().info["waiting_trials"] == 0


def test_a_released_databases_failed_trials_become_the_sets_crashes(tmp_path):
    path = tmp_path / "limen.db"
    path.write_bytes(lzma.decompress((FOLDER / "0.1.0.db.xz").read_bytes()))
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        (trial,) = old.execute("SELECT id FROM trials WHERE status = 'running'").fetchone()
        old.execute("UPDATE trials SET status = 'failed' WHERE id = ?", [trial])
        old.execute(
            "UPDATE attempts SET status = 'failed', reason = 'x' WHERE trial_id = ?", [trial]
        )
    with open_database(f"sqlite:///{path}") as database, database.read() as session:
        assert session.get(Crash, trial).reason == "x"
