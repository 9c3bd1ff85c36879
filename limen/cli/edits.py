"""Subcommands that change what a sample set declares, and what a study asks."""

import json
from typing import Annotated, Any, Literal

import typer

from limen.cli import scope
from limen.cli.common import SetName, StudyName, Url, connect, fail
from limen.cli.conditions import parse_condition
from limen.cli.display import AsJson, print_json, say
from limen.cli.inputs import FORMS, parse_input
from limen.cli.outputs import Results, with_results
from limen.cli.samples import describe_columns
from limen.cli.studies import report, threshold_fields

_NOTHING = "Give something to change. --help lists the options."


def edit(
    sample_set: SetName,
    bounds: Annotated[list[str] | None, typer.Option(metavar="NAME=RANGE", help=FORMS)] = None,
    output: Annotated[list[str] | None, typer.Option(metavar="NAME", help="One to add.")] = None,
    formula: scope.Formulas = None,
    results: Results = None,
    allowed: scope.Allowed = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Change a set's bounds, outputs or constraints (--allowed '' for none).

    Its rows stay, and its models and studies keep their own bounds.
    """
    fields = scope.scope_fields([], bounds, allowed, None, None)
    added = [{"name": name} for name in output or []] + scope.formula_outputs(formula)
    if outputs := with_results(added, results):
        fields["outputs"] = outputs
    if not fields:
        fail(_NOTHING)
    found = connect(url).sample_set(sample_set)
    known = [item["name"] for item in found.info["outputs"] + added]
    if unknown := [item["name"] for item in outputs if item["name"] not in known]:
        fail(f"--results names {unknown[0]!r}, but the outputs are {', '.join(known)}.")
    info = found.change(**fields).info
    if as_json:
        return print_json(info)
    say(f"Changed the sample set {info['name']}.", "")
    return describe_columns(info)


def edit_study(
    study: StudyName,
    below: Annotated[float | None, typer.Option(help="A new threshold.")] = None,
    above: Annotated[float | None, typer.Option(help="Or this side. Both make a band.")] = None,
    output: Annotated[str | None, typer.Option(help="Another output.")] = None,
    condition: Annotated[list[str] | None, typer.Option(help="Such as 'stress<=250'.")] = None,
    distribution: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LAW", help="Or NAME= for the set's.")
    ] = None,
    precision: Annotated[float | None, typer.Option(help="At which to stop. 0 for none.")] = None,
    failure_side: Annotated[
        Literal["unknown", "inside", "outside"] | None, typer.Option(help="Where crashes belong.")
    ] = None,
    bounds: scope.Bounds = None,
    allowed: scope.Allowed = None,
    fix: scope.Fixed = None,
    candidates: scope.Candidates = None,
    more: Annotated[
        Any, typer.Option(parser=json.loads, metavar="JSON", help="Other fields of the PATCH.")
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Change a study's question or bounds. Its runs are kept, and its history marks the change.

    --condition, --allowed and --fix replace all of their kind. Give '' to the last two for none.
    """
    if not isinstance(more, dict | None):
        fail("--more must be a JSON object.")
    found = connect(url).study(study)
    fields = scope.scope_fields(found.info["inputs"], bounds, allowed, fix, candidates)
    given = {"output": output, "failure_side": failure_side}
    fields |= {name: value for name, value in given.items() if value}
    if below is not None or above is not None:
        fields |= {"side": "below"} | threshold_fields(below, above)
    if condition:
        fields["conditions"] = list(map(parse_condition, condition))
    if distribution:
        laws = {f["name"]: f.get("distribution") for f in map(parse_input, distribution)}
        laws = found.info["distributions"] | laws
        fields["distributions"] = {name: law for name, law in laws.items() if law}
    if precision is not None:
        fields["precision"] = precision or None
    if not (fields or more):
        fail(_NOTHING)
    report(found.change(**fields | (more or {})), as_json)
