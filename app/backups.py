"""Moves everything between installations.

A backup is a SQLite database with Limen's tables, so the migrations bring an old one up to date.
A checksum follows it.
"""

import logging
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import delete, exc, insert, select
from sqlalchemy.orm import Session

from limen_app.access.tables import Token
from limen_app.errors import SetupError
from limen_app.jobs.queue import JobKind, enqueue
from limen_app.models.schemas import UNFINISHED
from limen_app.models.tables import Model
from limen_app.sample_sets.tables import SampleSet
from limen_app.storage import checksums, read_only
from limen_app.storage.database import Database
from limen_app.storage.sqlite import sqlite3
from limen_app.storage.startup import open_database
from limen_app.storage.urls import sqlite_url
from limen_app.studies.tables import Study
from limen_app.tables import Table

logger = logging.getLogger(__name__)

# These belong to one installation's processes, as the job engine's tables do.
_LOCAL_TABLES = {"signals", "workers"}
_BATCH_ROWS = 500


def backup(url: str, file: Path) -> Counter[str]:
    """One consistent snapshot, which the service need not stop for. Returns each table's rows."""
    if file.exists():
        raise SetupError(f"{file} exists, and a backup never overwrites.")
    if (source_file := Database(url).file) and not source_file.exists():
        raise SetupError(f"There is no database at {source_file}.")
    with _explained(), TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder) / "backup.db"
        if source_file and not read_only.is_writable(source_file):
            url = sqlite_url(read_only.copy(source_file, Path(folder) / "source.db"))
        with (
            open_database(url) as source,
            open_database(sqlite_url(draft)) as target,
            source.read() as reading,
            target.write() as writing,
        ):
            counts = _copy(reading, writing)
        # This folds the write-ahead log into the one file.
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
            connection.execute(f"PRAGMA application_id = {checksums.MARK}")
        _check_is_whole(draft, shown=file)
        checksums.append(draft)
        draft.rename(file)
    return counts


def restore(url: str, file: Path) -> Counter[str]:
    """All or nothing, into a database that has no sample set."""
    with _explained(), TemporaryDirectory() as folder:
        upgraded = _checked_copy(file, Path(folder) / "backup.db")
        with (
            open_database(sqlite_url(upgraded)) as source,
            open_database(url) as target,
            source.read() as reading,
            target.write() as writing,
        ):
            if writing.scalar(select(SampleSet.id).limit(1)):
                raise SetupError(f"{target.shown} has data. Restore into an empty database.")
            writing.execute(delete(Table.metadata.tables["receipts"]))
            counts = _copy(reading, writing)
            _queue_unfinished_work(target, writing)
    return counts


def _copy(source: Session, target: Session) -> Counter[str]:
    counts: Counter[str] = Counter()
    for table in Table.metadata.sorted_tables:
        if table.name in _LOCAL_TABLES:
            continue
        query = select(table).execution_options(yield_per=_BATCH_ROWS)
        if table is Token.__table__:
            # The owner's token, and the browsers signed in, stay with their installation.
            query = query.where(Token.kind == "named")
        for rows in source.execute(query).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
            counts[table.name] += len(rows)
    return counts


def _queue_unfinished_work(database: Database, session: Session) -> None:
    for model_id in session.scalars(select(Model.id).where(Model.status.in_(UNFINISHED))).all():
        enqueue(database, session, JobKind.TRAIN_MODEL, model_id)
    for study in session.scalars(select(Study).where(Study.job_id.is_not(None))).all():
        study.job_id = enqueue(database, session, JobKind.ADVANCE_STUDY, study.id)


def _checked_copy(file: Path, copy: Path) -> Path:
    if file.with_name(f"{file.name}-wal").exists():
        raise SetupError(f"{file} is a database in use. Run `limen backup` on it first.")
    shutil.copyfile(file, copy)
    has_checksum = checksums.is_expected(copy)
    if has_checksum and not checksums.strip(copy):
        raise SetupError(f"{file} is not a whole Limen backup: its checksum does not match.")
    _check_is_whole(copy, shown=file)
    if not has_checksum:
        logger.warning("%s has no checksum, so only its structure was checked.", file)
    return copy


def _check_is_whole(file: Path, shown: Path) -> None:
    """The migrations would turn any other SQLite file, or an empty one, into an empty backup."""
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as found:
            found.execute("SELECT version_num FROM alembic_version, sample_sets")
            (verdict,) = found.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise SetupError(f"{shown} is not a whole Limen backup: {verdict}.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    # A ValueError is a damaged value that cannot be decoded.
    except (sqlite3.Error, exc.DBAPIError, ValueError) as error:
        raise SetupError(f"Nothing was copied: {getattr(error, 'orig', error)}") from error
