import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from limen_app.errors import SetupError
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage import signals
from limen_app.storage.schema import Table
from limen_app.storage.startup import open_database
from limen_app.tables import COMPARISON
from testbed.service import eventually


def test_the_migrations_build_the_tables(new_database):
    with open_database(new_database()) as database, database.reader.connect() as connection:
        context = MigrationContext.configure(connection, opts=COMPARISON)
        assert compare_metadata(context, Table.metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(new_database):
    with open_database(url := new_database()) as database, database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = database.file and database.file.read_bytes()
    with pytest.raises(SetupError, match="newer Limen"), open_database(url):
        pass
    assert before == (database.file and database.file.read_bytes())
    with database.read() as session:
        assert session.scalar(text("SELECT version_num FROM alembic_version")) == "9999"
    database.close()


def test_a_locked_row_loses_no_update_while_others_read(new_database):
    with open_database(new_database()) as database:
        with database.write() as session:
            session.add(row := SampleSet(name="counter", inputs=[], outputs=[]))

        def increment(_):
            with database.read() as reader:
                before = SampleSet.find(reader, row.id).row_count
                with database.write() as session:
                    SampleSet.find(session, row.id, lock=True).row_count += 1
                reader.expire_all()
                assert SampleSet.find(reader, row.id).row_count == before

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(increment, range(40)))
        with database.read() as session:
            assert SampleSet.find(session, row.id).row_count == 40


def test_a_signal_arrives_only_if_its_transaction_commits(new_database):
    heard = []
    with open_database(new_database()) as database, signals.listening(database, heard.append):

        def send_both():
            with database.write() as session:
                signals.send(session, "rolled back")
                session.rollback()
            with database.write() as session:
                signals.send(session, "committed")
            return len(heard) > 1

        eventually(send_both)
    assert set(heard) == {"committed"}


def test_a_sqlite_file_is_private_durable_and_kept_to_one_host(tmp_path):
    url = f"sqlite:///{tmp_path / 'limen.db'}"
    with open_database(url) as database, database.write() as session:
        pragmas = ["journal_mode", "synchronous", "foreign_keys"]
        assert [session.scalar(text(f"PRAGMA {name}")) for name in pragmas] == ["wal", 2, 1]
        assert {stat.S_IMODE(file.stat().st_mode) & 0o77 for file in tmp_path.iterdir()} == {0}
    (claim := tmp_path / "limen.db.hosts" / "login2.example.123").touch()
    with pytest.raises(SetupError, match=r"login2\.example.*PostgreSQL"), open_database(url):
        pass
    os.utime(claim, (0, 0))
    with open_database(url):
        assert not claim.exists()


@pytest.mark.parametrize("url", ["limen.db", "mysql://host/db", "sqlite://"])
def test_other_databases_are_refused_with_the_forms_that_work(url):
    with pytest.raises(SetupError, match="sqlite:///FILE"), open_database(url):
        pass
