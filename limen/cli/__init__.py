"""The subcommands that talk to a service."""

import io
import logging
import sys
from typing import Any

import typer

from limen.cli import (
    access,
    by_hand,
    crashes,
    demo,
    edits,
    explaining,
    models,
    rows,
    run,
    samples,
    stored,
    studies,
    trials,
)
from limen.cli.common import EXIT_ERROR, EXIT_PAUSED, EXIT_UNREACHABLE, fail
from limen.errors import LimenError, PausedError, UnreachableError
from limen.text import logger

__all__ = ["app", "fail", "main"]

app = typer.Typer(
    help="Learn where a slow simulator crosses a threshold, in as few runs as possible.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Any]] = {
    "Samples and models": [
        samples.upload,
        samples.declare,
        edits.edit,
        models.train,
        models.predict,
        explaining.distribution,
        explaining.report,
        stored.export,
        stored.rename,
        stored.delete,
    ],
    "Simulators": [run.run, trials.ask, trials.tell, trials.release, trials.deliver],
    "Service": [demo.demo, access.link],
}
for panel, commands in _PANELS.items():
    for command in commands:
        # To `tell`, a negative number is a result and no option.
        settings = {"ignore_unknown_options": command is trials.tell}
        app.command(rich_help_panel=panel, context_settings=settings)(command)
app.command("list", rich_help_panel="Samples and models")(stored.list_resources)
app.add_typer(access.tokens, name="token", rich_help_panel="Service")
app.add_typer(rows.app, name="rows", rich_help_panel="Samples and models")
app.add_typer(crashes.app, name="crashes", rich_help_panel="Samples and models")
studies.app.command("edit")(edits.edit_study)
studies.app.add_typer(by_hand.app)
studies.app.add_typer(explaining.app)
app.add_typer(studies.app, name="study", rich_help_panel="Simulators")


def main() -> None:
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    # A pipe on Windows, or an old locale, cannot hold every name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="limen")
    except (LimenError, OSError) as error:
        codes: dict[type, int] = {UnreachableError: EXIT_UNREACHABLE, PausedError: EXIT_PAUSED}
        fail(str(error), codes.get(type(error), EXIT_ERROR), getattr(error, "__notes__", []))
