"""`limen run`: drives a study with an executable or a UM-Bridge server."""

import json
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from limen.cli.common import Directory, StudyName, Url, Worker, duration, fail
from limen.cli.display import say
from limen.client import Client
from limen.runner import slurm
from limen.runner.loop import Loop, Options, Tally
from limen.runner.simulators import Simulator
from limen.runner.spool import DIRECTORY
from limen.text import encodable


def run(
    study: StudyName,
    command: Annotated[
        list[str] | None,
        typer.Argument(help="After --, the command. {NAME} or {NAME:.6g} is an input's value."),
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, help="How many runs at once.")] = 1,
    template: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A file to fill in for each run."),
    ] = None,
    result_file: Annotated[
        str | None,
        typer.Option(help="The file of results that a run writes.", show_default="what it prints"),
    ] = None,
    time_limit: Annotated[float | None, duration("A run that takes longer has failed.")] = None,
    wall_time: Annotated[
        float | None, duration("Start no run that would not end within this. Slurm's is found.")
    ] = None,
    max_trials: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    lease: Annotated[
        float | None, duration("How long after a death to offer a trial again.")
    ] = None,
    patience: Annotated[
        float | None, duration("How long to wait out an outage or a pause: 1h.")
    ] = None,
    umbridge: Annotated[str | None, typer.Option(help="A model server's URL, to run.")] = None,
    umbridge_model: Annotated[str | None, typer.Option(help="If it serves several.")] = None,
    umbridge_config: Annotated[Any, typer.Option(parser=json.loads, metavar="JSON")] = None,
    directory: Directory = DIRECTORY,
    worker: Worker = None,
    url: Url = None,
) -> None:
    """Run a simulator on a study's points until the study is done.

    For example: limen run STUDY --parallel 4 -- ./solver --a {a} --b {b}
    """
    if bool(command) == bool(umbridge):
        fail("Give either a command after --, or --umbridge URL.")
    options = Options(
        parallel=parallel,
        max_trials=max_trials,
        deadline=slurm.end_time() if wall_time is None else time.time() + wall_time,
        expected_seconds=time_limit or 0.0,
        lease_seconds=lease,
        patience=patience,
        directory=directory,
    )
    client = Client(url, patience=min(options.patience_seconds, 120))
    found = client.study(study)
    if "inputs" not in found.info:
        fail("The service is older than this runner. Upgrade the service first.")
    inputs, outputs = found.info["inputs"], found.info["result_names"]
    simulator: Simulator
    # Each is imported late, because httpx and psutil would slow --help.
    if umbridge:
        from limen.runner.umbridge import UmBridge

        simulator = UmBridge(umbridge, inputs, outputs, umbridge_model, umbridge_config, time_limit)
    else:
        from limen.runner.command import Command

        files = directory / found.id, template or [], result_file
        simulator = Command(command or [], inputs, outputs, *files, time_limit)
    _exit_on_signals()
    options = replace(options, worker=encodable(worker or options.worker))
    _conclude(Loop(client.transport, found.info, simulator, options).run())


def _exit_on_signals() -> None:
    from limen.runner.keeper import STOP_SIGNALS

    # nohup asks for a hang-up to be ignored.
    heeded = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]

    def stop(number: int, _: object) -> None:
        for each in heeded:  # a second signal must not cut the handing back short
            signal.signal(each, lambda *_: None)
        sys.exit(128 + number)

    for number in heeded:
        signal.signal(number, stop)


def _conclude(tally: Tally) -> None:
    """A scheduler shows only the exit code, so 0 must mean that the work was of use."""
    say(f"{tally.completed} runs completed and {tally.failed} failed. {tally.reason}")
    if tally.failed and not tally.completed:
        fail("Every run failed.")
    if tally.out_of_time and not tally.completed:
        fail(f"Nothing was run. {tally.reason} Lower --time-limit, or ask for more time.")
    if missing := [name for name, given in tally.outputs_given.items() if not given]:
        fail(f"No run gave a value for {', '.join(missing)}. Check the names that the solver uses.")
