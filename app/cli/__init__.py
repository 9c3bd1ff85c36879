"""The `limen` command: the client's subcommands, and those that run the service.

The server stack takes a second to import, so each subcommand imports it for itself.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from app.errors import SetupError
from limen import cli, discovery

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="LIMEN_DATABASE",
        help="sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME.",
        show_default="limen.db in LIMEN_DATA_DIR",
    ),
]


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
) -> None:
    """Migrate the database, then run the API and its workers."""
    from app.cli import processes

    with _explained():
        processes.serve(host, port, database or _default_database(), workers)


@cli.app.command(rich_help_panel="Service")
def worker(database: DatabaseUrl = None) -> None:
    """Run one worker, with no API."""
    from app.cli import processes

    with _explained():
        processes.work(database or _default_database())


def _default_database() -> str:
    return f"sqlite:///{discovery.data_directory() / 'limen.db'}"


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        cli.fail(str(error))


def main() -> None:
    cli.main()
