"""`limen run`: drives a study with an executable or a UM-Bridge server."""

import json
import math
import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from limen.cli.common import Directory, StudyName, Url, Worker, duration, fail
from limen.client import Client
from limen.runner.command import Command
from limen.runner.loop import Loop, Options
from limen.runner.simulators import Simulator
from limen.runner.spool import DIRECTORY


def run(
    study: StudyName,
    command: Annotated[
        list[str] | None,
        typer.Argument(help="After --, the command. {NAME} stands for an input's value."),
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, help="How many runs at once.")] = 1,
    template: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A file to fill in for each run."),
    ] = None,
    result_file: Annotated[
        str | None,
        typer.Option(help="The JSON file that a run writes.", show_default="its last line printed"),
    ] = None,
    time_limit: Annotated[float | None, duration("A run that takes longer has failed.")] = None,
    wall_time: Annotated[
        float | None, duration("Start no run that would not end within this. Slurm's is found.")
    ] = None,
    max_trials: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    lease: Annotated[
        float | None, duration("How long after a death to offer a trial again.")
    ] = None,
    patience: Annotated[float | None, duration("How long to wait out an outage: 1h.")] = None,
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
    scheduled = float(os.environ.get("SLURM_JOB_END_TIME") or math.inf)
    options = Options(
        parallel=parallel,
        max_trials=max_trials,
        deadline=scheduled if wall_time is None else time.time() + wall_time,
        expected_seconds=time_limit or 0.0,
        lease_seconds=lease,
        patience=Options.patience if patience is None else patience,
        directory=directory,
    )
    client = Client(url, patience=min(options.patience, 120))
    found = client.study(study)
    inputs, outputs = found.info["input_names"], found.info["output_names"]
    simulator: Simulator
    if umbridge:
        from limen.runner.umbridge import UmBridge  # imports httpx, which --help should not

        simulator = UmBridge(umbridge, inputs, outputs, umbridge_model, umbridge_config, time_limit)
    else:
        files = directory / found.id, template or [], result_file
        simulator = Command(command or [], inputs, outputs, *files, time_limit)
    for number in (signal.SIGTERM, signal.SIGHUP):
        # nohup asks for a hang-up to be ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    options = replace(options, worker=worker or options.worker)
    tally = Loop(client.transport, found.info, simulator, options).run()
    print(f"{tally.completed} runs completed and {tally.failed} failed. {tally.reason}")
