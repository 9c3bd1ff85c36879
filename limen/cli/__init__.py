"""The subcommands that talk to a service."""

import logging

import typer

from limen.cli import access, demo
from limen.cli.common import EXIT_PAUSED, EXIT_UNREACHABLE, fail
from limen.errors import LimenError, PausedError, UnreachableError

__all__ = ["app", "fail", "main"]

app = typer.Typer(
    help="Learn where a slow simulator crosses a threshold, in as few runs as possible.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo.demo, access.token, access.link):
    app.command(rich_help_panel="Service")(command)


def main() -> None:
    logging.getLogger("limen").addHandler(logging.StreamHandler())
    logging.getLogger("limen").setLevel(logging.INFO)
    try:
        app(prog_name="limen")
    except UnreachableError as error:
        fail(str(error), EXIT_UNREACHABLE)
    except PausedError as error:
        fail(str(error), EXIT_PAUSED)
    except (LimenError, OSError) as error:
        fail(str(error))
