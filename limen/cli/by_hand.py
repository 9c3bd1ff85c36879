"""Subcommands of `limen study` for runs that a person does, such as a lab's experiments."""

from typing import Annotated

import typer

from limen.cli.common import EXIT_DONE, EXIT_LATER, StudyName, Url, connect, fail
from limen.cli.display import AsJson, print_json, print_table, say
from limen.cli.rows import Descending, Sort, Where, given
from limen.errors import PausedError
from limen.runner.results import parse_unchecked
from limen.study import BY_HAND, BY_HAND_SECONDS, Study, Trial
from limen.wording import point_in_words

app = typer.Typer()


@app.command("next")
def next_points(
    study: StudyName,
    count: Annotated[int, typer.Option(min=1, help="How many runs you will do together.")] = 1,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Print new points to run by hand. `limen study enter` takes their results."""
    found = connect(url).study(study)
    answer = found.ask(count, worker=BY_HAND, lease_seconds=BY_HAND_SECONDS)
    if not answer.trials and answer.paused:
        raise PausedError(answer.reason)
    if not answer.trials:
        fail(str(answer.reason), EXIT_DONE if answer.done else EXIT_LATER)
    if as_json:
        return print_json([trial.info for trial in answer.trials])
    rows = ([trial.info["number"], *trial.x.values()] for trial in answer.trials)
    print_table(["Trial", *found.info["input_names"]], rows)
    return say("", f"For each: limen study enter {found.id} TRIAL RESULT")


@app.command(context_settings={"ignore_unknown_options": True})  # such as a negative result
def enter(
    study: StudyName,
    trial: Annotated[int, typer.Argument(min=1, help="The trial's number.")],
    result: Annotated[
        list[str] | None, typer.Argument(help="NAME=VALUE pairs, or values in order.")
    ] = None,
    failed: Annotated[str | None, typer.Option(metavar="REASON", help="The run failed.")] = None,
    url: Url = None,
) -> None:
    """Enter the result of a run. For example: limen study enter wing 7 stress=231"""
    if bool(result) == (failed is not None):
        fail("Give either the result or --failed REASON.")
    found = _numbered(connect(url).study(study), trial)
    try:
        told = found.tell(parse_unchecked(" ".join(result))) if result else found.fail(failed or "")
    except ValueError as error:
        fail(f"Cannot read the result: {error}.")
    say(f"Trial {trial}, at {point_in_words(told.x)}, is {told.info['status']}.")


def _numbered(study: Study, number: int) -> Trial:
    found = study.transport.call("GET", f"{study.path}/trials", offset=number - 1, limit=1)
    if not found["items"]:
        fail(f"There is no trial {number}: the study has {found['total']}.")
    return Trial(study.transport, found["items"][0])


@app.command("trials")
def list_trials(
    study: StudyName,
    status: Annotated[
        list[str] | None, typer.Option(help="Such as running or failed. Repeat for more.")
    ] = None,
    sort: Sort = None,
    descending: Descending = False,
    where: Where = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Print a study's trials, with the reason for each failure."""
    found = connect(url).study(study)
    view = given(status=status, sort=sort, descending=descending, where=where)
    trials, outputs = [trial.info for trial in found.trials(**view)], found.info["result_names"]
    if as_json:
        return print_json(trials)
    return print_table(
        ["Trial", "Status", *found.info["input_names"], *outputs, "Reason"],
        (
            [
                trial["number"],
                "excluded" if trial["excluded"] else trial["status"],
                *trial["x"].values(),
                *map((trial["y"] or {}).get, outputs),
                trial["reason"],
            ]
            for trial in trials
        ),
    )
