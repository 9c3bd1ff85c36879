"""The `limen` command: the client's subcommands, and those that run the service.

The server stack takes a second to import, so each subcommand imports it for itself.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from limen import cli, discovery
from limen_app.errors import SetupError
from limen_app.storage.urls import sqlite_url

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="LIMEN_DATABASE",
        help="sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME.",
        show_default="limen.db in LIMEN_DATA_DIR",
    ),
]


def _file_option(variable: str, help: str) -> Any:
    return typer.Option(envvar=variable, exists=True, dir_okay=False, help=help)


@cli.app.command(rich_help_panel="Service")
def serve(
    host: Annotated[str, typer.Option(envvar="LIMEN_HOST")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(envvar="LIMEN_PORT", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    database: DatabaseUrl = None,
    workers: Annotated[
        int, typer.Option(envvar="LIMEN_WORKERS", min=0, help="0 makes an API-only node.")
    ] = 1,
    tls_certificate: Annotated[
        Path | None, _file_option("LIMEN_TLS_CERTIFICATE", "Serve HTTPS with this PEM chain.")
    ] = None,
    tls_key: Annotated[
        Path | None, _file_option("LIMEN_TLS_KEY", "Its key, unless it is in the same file.")
    ] = None,
) -> None:
    """Migrate the database, then run the API and its workers."""
    _refuse_windows()
    from limen_app.cli import processes
    from limen_app.cli.listener import tls_context

    with _explained():
        tls = tls_context(tls_certificate, tls_key)
        processes.serve(host, port, database or _default_database(), workers, tls)


@cli.app.command(rich_help_panel="Service")
def worker(database: DatabaseUrl = None) -> None:
    """Run one worker, with no API."""
    _refuse_windows()
    from limen_app.cli import processes

    with _explained():
        processes.work(database or _default_database())


@cli.app.command(rich_help_panel="Service")
def backup(file: Path, database: DatabaseUrl = None) -> None:
    """Copy everything into one new file. The service may keep running."""
    from limen_app import backups

    with _explained():
        print(f"Saved {_contents(backups.backup(database or _default_database(), file))}.")


@cli.app.command(rich_help_panel="Service")
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], database: DatabaseUrl = None
) -> None:
    """Copy a backup into an empty database, of either kind."""
    from limen_app import backups

    with _explained():
        print(f"Restored {_contents(backups.restore(database or _default_database(), file))}.")


def _refuse_windows() -> None:
    if sys.platform == "win32":
        cli.fail("The service does not run on Windows. Run it in WSL or Docker, and set LIMEN_URL.")


def _contents(counts: Mapping[str, int]) -> str:
    tables = "sample_sets", "samples", "models", "studies", "trials", "tokens"
    return ", ".join(f"{table.replace('_', ' ')}: {counts[table]:,}" for table in tables)


def _default_database() -> str:
    return sqlite_url(discovery.data_directory() / "limen.db")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        cli.fail(str(error))


def main() -> None:
    cli.main()
