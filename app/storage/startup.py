"""Opens the database and brings it up to date. Any number of processes may do so at once."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import exc, func, select
from tenacity import retry, retry_if_exception_message, stop_after_delay, wait_random

from limen_app.errors import SetupError
from limen_app.jobs.queue import migrate_engine
from limen_app.storage import postgresql
from limen_app.storage.database import Database
from limen_app.storage.hosts import claim
from limen_app.storage.sqlite import check_version, sqlite3

_MIGRATION_LOCK = int.from_bytes(b"limen")
_MIGRATIONS_IN_WHEEL = Path(__file__).with_name("migrations")
_MIGRATIONS_IN_CHECKOUT = Path(__file__).resolve().parents[2] / "migrations"


@contextmanager
def open_database(url: str) -> Iterator[Database]:
    with ExitStack() as stack:
        database = Database(url)
        try:
            if database.file:
                check_version()
                database.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(claim(database.file))
                _create_file(database.file)
            stack.callback(database.close)
            _migrate(database)
        except (OSError, sqlite3.Error, exc.DBAPIError) as error:
            cause = getattr(error, "orig", error)
            raise SetupError(f"Cannot open the database {database.shown}: {cause}") from error
        yield database


def alembic_config(**attributes: object) -> Config:
    config = Config(attributes=attributes)
    folder = _MIGRATIONS_IN_WHEEL if _MIGRATIONS_IN_WHEEL.is_dir() else _MIGRATIONS_IN_CHECKOUT
    # Alembic reads a percent sign as the start of a substitution.
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


# A change of journal mode fails at once on a busy file, whatever the busy timeout.
@retry(
    retry=retry_if_exception_message(match=".*locked"),
    stop=stop_after_delay(30),
    wait=wait_random(0, 0.2),
    reraise=True,
)
def _create_file(file: Path) -> None:
    if not file.exists():
        file.touch(mode=0o600)
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")


def _migrate(database: Database) -> None:
    with database.writer.begin() as connection:
        if not database.file:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config = alembic_config(connection=connection)
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision is None and not database.file:
            postgresql.check_can_install(connection)
        if revision not in {None, *known}:
            raise SetupError(f"A newer Limen wrote {database.shown}. Upgrade Limen to open it.")
        command.upgrade(config, "head")
    migrate_engine(database)
