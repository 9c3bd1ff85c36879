"""`limen study`: creating, watching and steering studies."""

import json
import time
from typing import Annotated, Any, Literal

import typer

from limen import answers
from limen.cli import scope
from limen.cli.common import SetName, StudyName, Url, connect, fail
from limen.cli.conditions import parse_condition
from limen.cli.display import AsJson, print_json, progress_bar, say
from limen.cli.inputs import parse_input
from limen.cli.naming import free_name
from limen.cli.robust import AtLeast, AtMost, Mean, Tolerances, offer, robust_question
from limen.errors import PausedError, RefusedError
from limen.study import Study
from limen.transport import Json
from limen.wording import run_command

app = typer.Typer(help="Create, watch and steer a study.", no_args_is_help=True)

_WATCH_SECONDS = 1.0


@app.command()
def create(
    sample_set: SetName,
    below: Annotated[
        float | None, typer.Option(help="Find where the output is below this.")
    ] = None,
    above: Annotated[float | None, typer.Option(help="Or above this. Both make a band.")] = None,
    goal: Annotated[
        Literal["minimise", "maximise", "accuracy"] | None,
        typer.Option(help="In place of a threshold."),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(help="Stop at this relative half-interval or, for accuracy, RMSE over sd."),
    ] = None,
    output: Annotated[str | None, typer.Option(help="If the set has several.")] = None,
    condition: Annotated[
        list[str] | None,
        typer.Option(help="What must hold, such as 'stress<=250', 'gap>0' or '1<=mass<=2'."),
    ] = None,
    at_most: AtMost = None,
    at_least: AtLeast = None,
    mean: Mean = False,
    tolerance: Tolerances = None,
    name: Annotated[
        str | None, typer.Option(help="Of the study.", show_default="the set's")
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(help="Runs, or their cost if there are fidelities. The set's rows count."),
    ] = None,
    runs: Annotated[int | None, typer.Option(min=0, help="Or the budget as new runs.")] = None,
    initial_size: Annotated[int | None, typer.Option(help="Runs that only fill space.")] = None,
    criterion: Annotated[str | None, typer.Option(help="How the next run is chosen.")] = None,
    distribution: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LAW", help="Such as 'a=normal(mean=0,sd=1)'.")
    ] = None,
    bounds: scope.Bounds = None,
    allowed: scope.Allowed = None,
    fix: scope.Fixed = None,
    candidates: scope.Candidates = None,
    seed: int | None = None,
    more: Annotated[
        Any,
        typer.Option(parser=json.loads, metavar="JSON", help="Other fields of POST /v1/studies."),
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Start a study of a sample set. For example: limen study create wing --below 250"""
    if not isinstance(more, dict | None):
        fail("--more must be a JSON object.")
    if below is None and above is None and not (goal or condition or more):
        fail("Give --below VALUE, --above VALUE, --condition or --goal.")
    laws = {f["name"]: f.get("distribution") for f in map(parse_input, distribution or [])}
    client = connect(url)
    found = client.sample_set(sample_set)
    if runs is not None and any(item["costs"] for item in found.info["inputs"]):
        fail("This set's runs differ in cost, so give --budget, in the unit of its costs.")
    fields = {
        **threshold_fields(below, above),
        "goal": goal,
        "precision": precision,
        "output": output,
        "conditions": [parse_condition(text) for text in condition or []] or None,
        "robust": robust_question(at_most, at_least, mean, tolerance or []),
        "name": free_name(name, found.info["name"], client.studies()),
        "unique_name": True,
        "budget": budget if runs is None else found.info["sample_count"] + runs,
        "initial_size": initial_size,
        "criterion": criterion,
        "distributions": laws or None,
        "seed": seed,
        **scope.scope_fields(found.info["inputs"], bounds, allowed, fix, candidates),
        **(more or {}),
    }
    info = found.create_study(**{k: v for k, v in fields.items() if v is not None}).info
    if as_json:
        return print_json(info)
    left = f"{info['budget'] - info['spent']:,.10g}"
    left = f"{left} runs to go" if info["budget_unit"] == "runs" else f"a cost of {left} to spend"
    return say(
        *info["notes"],
        *offer(info),
        f"Made the study {info['name']} ({info['id']}), with {left}. Attach a simulator:",
        f"  {run_command(info['id'], info['input_names'])}",
    )


def threshold_fields(below: float | None, above: float | None) -> dict[str, Any]:
    if below is not None and above is not None:
        return {"side": "between", "threshold": [above, below]}
    return {"threshold": below} if above is None else {"side": "above", "threshold": above}


@app.command()
def show(study: StudyName, as_json: AsJson = False, url: Url = None) -> None:
    """Print a study's state, its whole question and its answer."""
    report(connect(url).study(study), as_json)


@app.command()
def watch(study: StudyName, as_json: AsJson = False, url: Url = None) -> None:
    """Follow a study until it is done. Exit code 4 means that it is paused."""
    found = connect(url, patience=3600).study(study)
    with progress_bar() as advance:
        while (info := found.refresh().info)["status"] == "active" or info["running_trials"]:
            ended = info["spent"] - info["running_trials"] - info["waiting_trials"]
            status = f"{_spending(info)} {_finding(info, _estimate(found))[0]}"
            advance(ended / max(1, info["budget"]), status)
            time.sleep(_WATCH_SECONDS)
    report(found, as_json)
    if info["status"] == "paused":
        raise PausedError(info["pause_reason"])


@app.command()
def pause(study: StudyName, as_json: AsJson = False, url: Url = None) -> None:
    """Hand out no more runs. Those that are running may still report."""
    _confirm(connect(url).study(study).pause(), as_json)


@app.command()
def resume(
    study: StudyName,
    retry_failed: Annotated[bool | None, typer.Option(help="Every failed run, or none.")] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Hand out runs again, starting with the latest run of failures."""
    _confirm(connect(url).study(study).resume(retry_failed), as_json)


@app.command()
def retry(study: StudyName, as_json: AsJson = False, url: Url = None) -> None:
    """Offer the failed runs again, as after mending the simulator, and resume the study."""
    _confirm(connect(url).study(study).resume(retry_failed=True), as_json)


@app.command("budget")
def set_budget(study: StudyName, runs: int, as_json: AsJson = False, url: Url = None) -> None:
    """Change the budget. Raising it continues a study that is done."""
    _confirm(connect(url).study(study).set_budget(runs), as_json)


def _confirm(study: Study, as_json: bool) -> None:
    info = study.info
    if as_json:
        return print_json(info)
    return say(f"{info['name'] or study.id} is {info['status']}. {_spending(info)}")


def report(study: Study, as_json: bool) -> None:
    estimate = _estimate(study)
    if as_json:
        return print_json(
            study.info | {"estimate": None if isinstance(estimate, str) else estimate}
        )
    info = study.info
    _confirm(study, as_json)
    say(answers.question(info), *_finding(info, estimate), "")
    return say(*(f"  {label}: {value}" for label, value in answers.assumptions(info)))


def _estimate(study: Study) -> Json | str:
    """The estimate, or why there is none yet."""
    try:
        return study.estimate()
    except RefusedError as error:
        if error.status != 422:
            raise
        return str(error)


def _spending(info: Json) -> str:
    used = "runs used" if info["budget_unit"] == "runs" else "spent"
    return f"{info['spent']:,.10g} of {info['budget']:,} {used}, {info['running_trials']} running."


def _finding(info: Json, estimate: Json | str) -> list[str]:
    if isinstance(estimate, str):
        return [estimate]
    return [answers.answer(info, estimate), *answers.caveats(info, estimate)]
