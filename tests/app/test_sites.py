"""The databases that sites really have."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy import text

from limen_app.errors import SetupError
from limen_app.storage import signals, sqlite
from limen_app.storage.startup import open_database
from testbed.postgres import PGBOUNCER
from testbed.problems import branin_set, step
from testbed.service import Process, Service, eventually
from tests.conftest import need

NAME = "Träger 梁"


def does_its_work(service):
    code = service.client.sign_in_link().partition("#code=")[2]
    assert service.http.post("/sign-in", json={"code": code}).is_success
    samples = branin_set(service.client)
    assert samples.train("svr", name=NAME).info["status"] == "ready"
    assert service.client.model(NAME).info["name"] == NAME
    step(samples.create_study(10))
    assert samples.refresh().info["sample_count"] == 13
    assert not [line for line in service.log.splitlines() if "WARNING" in line or "ERROR" in line]


def as_new_role(url, *statements):
    role = f"role_{secrets.token_hex(4)}"
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in ("CREATE ROLE {} LOGIN", *statements):
            connection.execute(statement.format(role))
    return url.replace("//limen@", f"//{role}@")


def test_no_process_uses_the_systems_sqlite(tmp_path, monkeypatch):
    pytest.importorskip("pysqlite3", reason="It is not built for this platform.")
    assert sqlite.sqlite3.sqlite_version_info >= (3, 51, 3)
    (tmp_path / "sitecustomize.py").write_text(
        "import sqlite3\nsqlite3.connect = sqlite3.dbapi2.connect = None\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with Service(tmp_path) as service:
        does_its_work(service)


def test_an_old_sqlite_is_named_where_there_is_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite.sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SetupError, match="too old"), open_database(f"sqlite:///{tmp_path}/a.db"):
        pass


def test_a_role_with_only_public_on_sql_ascii(postgres, tmp_path):
    url = postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    url = as_new_role(url, "GRANT CREATE ON SCHEMA public TO {}")
    with Service(tmp_path, url) as service:
        does_its_work(service)


def test_a_database_that_cannot_serve_names_the_need(postgres):
    latin = postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    closed = as_new_role(postgres.new_database(), "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    for url, remedy in [(latin, "LATIN1.*UTF8"), (closed, "GRANT USAGE, CREATE")]:
        with pytest.raises(SetupError, match=remedy), open_database(url):
            pass


def test_behind_pgbouncer(postgres, tmp_path):
    need("PgBouncer", PGBOUNCER)
    heard = []

    def start(_):
        with open_database(url) as database, database.write() as session:
            return session.scalar(text("SHOW idle_in_transaction_session_timeout"))

    def signal_arrives():
        with database.write() as session:
            signals.send(session, "through")
        return heard

    with postgres.pooled(postgres.new_database()) as url:
        with ThreadPoolExecutor(3) as starts:
            assert set(starts.map(start, range(3))) == {"1min"}
        with open_database(url) as database, signals.listening(database, heard.append):
            eventually(signal_arrives, seconds=10)
        with Service(tmp_path, url) as service:
            does_its_work(service)


def test_limen_keeps_within_the_connections_that_it_asks_for(postgres, tmp_path):
    limits = "GRANT CREATE ON SCHEMA public TO {}", "ALTER ROLE {} CONNECTION LIMIT 21"
    url = as_new_role(postgres.new_database(), *limits)
    with Process(tmp_path, "serve", "--port", 0, "--workers", 9, LIMEN_DATABASE=url) as refused:
        assert refused.popen.wait(60) == 1
    assert "68 PostgreSQL connections" in refused.log
    assert "CONNECTION LIMIT of the role" in refused.log
    with Service(tmp_path, url) as service, ThreadPoolExecutor(12) as pool:
        studies = [branin_set(service.client, 0).create_study(10) for _ in range(12)]
        list(pool.map(step, studies * 2))
        assert "too many connections" not in service.log
