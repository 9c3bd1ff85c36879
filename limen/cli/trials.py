"""One trial at a time, for sites that submit a job for each."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from limen.cli.common import (
    EXIT_DONE,
    EXIT_LATER,
    Directory,
    StudyName,
    Url,
    Worker,
    duration,
    fail,
)
from limen.client import Client
from limen.errors import PausedError
from limen.runner.results import parse_unchecked
from limen.runner.simulators import failure, has_scenarios
from limen.runner.spool import DIRECTORY, Spool

Attempt = Annotated[int | None, typer.Option(help="From the ask.", show_default="the latest")]


def ask(
    study: StudyName,
    count: Annotated[int, typer.Option(min=1)] = 1,
    key: Annotated[str | None, typer.Option(help="The same key gives the same trials.")] = None,
    lease: Annotated[float | None, duration("Allow for the time in the queue too.")] = None,
    worker: Worker = None,
    url: Url = None,
) -> None:
    """Print trials to run, a JSON line each. Exit code 5 means try later, and 6 means done."""
    found = Client(url).study(study)
    answer = found.ask(count, key=key, worker=worker, lease_seconds=lease)
    for trial in answer.trials:
        line = {"id": trial.id, "attempt": trial.attempt, "x": trial.x}
        print(
            json.dumps(line | ({"records": trial.records()} if has_scenarios(found.info) else {}))
        )
    if not answer.trials and answer.paused:
        raise PausedError(answer.reason)
    if not answer.trials:
        fail(str(answer.reason), EXIT_DONE if answer.done else EXIT_LATER)


def tell(
    trial: Annotated[str, typer.Argument(help="The trial's id.")],
    result: Annotated[
        list[str] | None, typer.Argument(help="NAME=VALUE pairs, values in order, or JSON.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="Read the result from this file.")] = None,
    failed: Annotated[str | None, typer.Option(metavar="REASON", help="The run failed.")] = None,
    at: Annotated[
        Any,
        typer.Option(
            parser=json.loads, metavar="JSON", help="The point that was run, if it was rounded."
        ),
    ] = None,
    metadata: Annotated[list[str] | None, typer.Option(metavar="NAME=TEXT")] = None,
    attempt: Attempt = None,
    patience: Annotated[float | None, duration("How long to wait out an outage: 2m.")] = None,
    directory: Directory = DIRECTORY,
    url: Url = None,
) -> None:
    """Report a trial's result. If the service is away, it is saved for `limen deliver`."""
    if [bool(result), bool(file), failed is not None].count(True) != 1:
        fail("Give one of: the result, --file FILE, or --failed REASON.")
    text = file.read_text("utf-8-sig") if file else " ".join(result or [])
    try:
        body = {"y": parse_unchecked(text)} if failed is None else failure(failed)
    except ValueError as error:
        fail(f"Cannot read the result: {error}.")
    details = {name: value for name, _, value in (m.partition("=") for m in metadata or [])}
    body |= {"attempt": attempt, "metadata": details or None} | ({} if at is None else {"x": at})
    spool = Spool(Client(url).transport, directory)
    told = spool.deliver(trial, body, 120 if patience is None else patience)
    print(f"Trial {told['number']} is {told['status']}.")


def release(trial: str, attempt: Attempt = None, url: Url = None) -> None:
    """Hand a trial back, for another simulator to run."""
    found = Client(url).trial(trial)
    found.info["attempt"] = attempt
    print(f"Trial {found.info['number']} is {found.release().info['status']}.")


def deliver(directory: Directory = DIRECTORY, url: Url = None) -> None:
    """Send the results that were saved while the service was away."""
    delivered, refused = Spool(Client(url).transport, directory).deliver_saved()
    print(f"Delivered {delivered} results.")
    if refused:
        fail(f"{refused} were refused, and are still in {directory / 'undelivered'}.")
