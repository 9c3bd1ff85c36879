import stat

import pytest

from limen import Client
from limen_app import backups
from limen_app.errors import SetupError
from limen_app.storage.startup import open_database
from limen_app.storage.urls import sqlite_url
from testbed.problems import branin_set, design, step
from testbed.service import Service


def test_everything_moves_from_sqlite_to_postgresql_and_back(postgres, tmp_path):
    file, again, database = tmp_path / "first.backup", tmp_path / "again", postgres.new_database()
    with Service(tmp_path / "old") as old:
        samples = branin_set(old.client)
        samples.exclude(2, "a coarse mesh")
        predicted = (model := samples.train()).predict(design(5))
        step(study := samples.create_study(10))
        (running,) = study.ask().trials
        token = old.client.create_token("cluster", "simulator", study.id)
        stored = samples.samples(), [trial.info for trial in study.trials()], study.estimate()
        assert "samples: 13, models: 1" in old.command("backup", file).stdout
        running.tell(5.0)
        following = step(study).x
        assert "exists" in old.command("backup", file).stderr
        assert "has data" in old.command("restore", file).stderr
        assert old.command("restore", file, "--database", database).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    with Service(tmp_path / "new", database, token="another") as new:
        assert new.client.model(model.id).predict(design(5)) == predicted
        moved, rows = new.client.study(study.id), new.client.sample_set(samples.id).samples()
        assert (rows, [trial.info for trial in moved.trials()], moved.estimate()) == stored
        with Client(new.url, token) as node:
            node.trial(running.id).tell(5.0)
            assert step(node.study(study.id)).x == following
    assert backups.backup(database, again) == backups.restore(f"sqlite:///{tmp_path}/c.db", again)


def test_queued_work_goes_on_after_a_restore(tmp_path):
    with Service(tmp_path / "old%20?", workers=0) as old:
        samples = branin_set(old.client)
        training = old.http.post("/v1/models", json={"sample_set_id": samples.id})
        asking = old.http.post(f"{samples.create_study(10).path}/ask?wait=0")
        backups.backup(sqlite_url(old.folder / "limen.db"), file := old.folder / "what?%20")
    backups.restore(sqlite_url(tmp_path / "new%41?" / "limen.db"), file)
    with Service(tmp_path / "new%41?") as new:
        for started in (training, asking):
            assert (
                new.http.get(f"{started.headers['location']}?wait=60").json()["status"] == "ready"
            )


def test_a_file_that_is_no_whole_backup_is_refused(tmp_path):
    source, target, file = f"sqlite:///{tmp_path}/a.db", tmp_path / "b.db", tmp_path / "file"
    with pytest.raises(SetupError, match="no database"):
        backups.backup(source, file)
    with open_database(source):
        backups.backup(source, file)
    for content in (b"", b"a,b,f\n", file.read_bytes()[:-8192]):
        file.write_bytes(content)
        with pytest.raises(SetupError, match="not a whole Limen backup"):
            backups.restore(f"sqlite:///{target}", file)
    assert not target.exists()
