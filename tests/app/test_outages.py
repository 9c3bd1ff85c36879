"""A database that cannot take a write gives 503, and never a false acknowledgement."""

import resource

import numpy as np
import psycopg
import pytest
from sqlalchemy import text

from limen_app.storage.database import OUTAGES
from limen_app.storage.startup import open_database
from testbed.postgres import PROGRAMS, Postgres
from testbed.problems import branin_set, refusal
from testbed.service import Service, children_of, eventually
from tests.conftest import need


def test_a_full_disk(tmp_path):
    with Service(tmp_path, workers=0) as service:
        samples, rng, acknowledged = branin_set(service.client, 0), np.random.default_rng(0), 0
        # Writes past this size fail as they do on a full disk.
        _, ceiling = resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE)

        def limit_files(size):
            for pid in [service.popen.pid, *children_of(service.popen.pid)]:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, ceiling))

        limit_files(2 * 2**20)

        def upload():
            body = {"x": rng.random((2000, 2)).tolist(), "y": rng.random(2000).tolist()}
            return service.http.post(f"{samples.path}/samples", json=body)

        while (reply := upload()).status_code == 201 and acknowledged < 100:
            acknowledged += 1
        assert "full" in refusal(reply, 503)
        assert samples.refresh().info["sample_count"] == 2000 * acknowledged > 0
        limit_files(ceiling)
        assert upload().status_code == 201
        service.kill()
    with Service(tmp_path, workers=0) as service:
        assert service.http.get(f"{samples.path}/samples").json()["total"] == 2000 * (
            acknowledged + 1
        )


def test_an_absent_database(tmp_path):
    need("PostgreSQL", PROGRAMS)
    with Postgres() as server, Service(tmp_path, server.new_database()) as service:
        study = branin_set(service.client).create_study(10)
        (trial,) = study.ask().trials
        server.crash()
        for reply in (
            service.http.post(f"{trial.path}/tell", json={"y": 1.0}),
            service.http.post(f"{study.path}/ask"),
            service.http.get("/health"),
        ):
            assert "unavailable" in refusal(reply, 503)
            assert reply.headers["retry-after"]
        server.start()
        eventually(lambda: service.http.get("/health").is_success)
        assert trial.refresh().info["status"] == "running"
        assert trial.tell(1.0).info["row"] == 13
        assert len(study.ask().trials) == 1


def test_a_postgresql_session_is_durable_and_its_passing_faults_are_outages(postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {url.split('/')[-1]} SET synchronous_commit = off")
    with open_database(url) as database:
        with database.write() as session:
            assert session.scalar(text("SHOW synchronous_commit")) == "on"
        with pytest.raises(OUTAGES, match="read-only"), database.write() as session:
            session.execute(text("SET TRANSACTION READ ONLY; DELETE FROM tokens"))
