"""Subcommands that explain a study or a model, and write its report."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from limen import explanations as words
from limen.cli.common import StudyName, Url, connect, fail
from limen.cli.display import AsJson, print_json, print_table, say
from limen.cli.inputs import parse_input
from limen.handle import Handle
from limen.resources import distribution_query
from limen.transport import Json
from limen.wording import shares

app = typer.Typer()

_Plots = Annotated[
    Path | None, typer.Option(file_okay=False, metavar="FOLDER", help="Save the plots here too.")
]


@app.command()
def explain(
    study: StudyName,
    side: Annotated[
        Literal["inside", "outside"] | None,
        typer.Option(help="The side of the set that is failure.", show_default="the rarer"),
    ] = None,
    plots: _Plots = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Say where it fails, which inputs cause that, and what a tighter tolerance would gain."""
    handle = connect(url).study(study)
    found = handle.explain(side)
    names = ["regions", "conditions", "importance", *["laws"] * bool(found["laws"])]
    _save(handle, [f"explanation/{name}" for name in names], {"side": found["side"]}, plots)
    if as_json:
        return print_json(found)
    say(*filter(None, [found["stale_reason"]]), *words.findings(found), "")
    inputs = list(found["importance"])
    print_table(
        ["Region", "Share", "Runs", *inputs],
        [
            [number, words.share(region["share"]), region["runs"], *map(region["x"].get, inputs)]
            for number, region in enumerate(found["regions"], 1)
        ],
    )
    if len(conditions := found["conditions"]) > 1:
        print()
        print_table(
            ["Condition", "Share"], [[c["event"], words.share(c["share"])] for c in conditions]
        )
    print()
    effects = ["∂P/∂mean", "∂P/∂sd", "P at half the sd"] * bool(found["laws"])
    return print_table(
        ["Input", "Importance", *effects],
        [
            [name, words.share(importance), *_effects(found, name)[: len(effects)]]
            for name, importance in found["importance"].items()
        ],
    )


@app.command()
def window(
    study: StudyName,
    at: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A nominal value to include.")
    ] = None,
    side: Annotated[
        Literal["inside", "outside"], typer.Option(help="Outside, if the study's set is failure.")
    ] = "inside",
    by_probability: Annotated[
        bool, typer.Option("--by-probability", help="Measure each range by its input's law.")
    ] = False,
    plots: _Plots = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Find the widest ranges of the inputs that are wholly in the conservative set."""
    handle = connect(url).study(study)
    query = {"side": side, "at": at or [], "by_probability": by_probability}
    found = handle.read("window", query)
    _save(handle, ["window"], query, plots)
    if as_json:
        return print_json(found)
    say(*filter(None, [found["stale_reason"]]), words.promise(found), "")
    ranges = [[name, words.range_in_words(span)] for name, span in found["ranges"].items()]
    return print_table(["Input", "Range"], ranges)


def distribution(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A name or an id.")],
    output: Annotated[str | None, typer.Option(show_default="the first")] = None,
    laws: Annotated[
        list[str] | None,
        typer.Option("--distribution", metavar="NAME=LAW", help="Such as 'a=normal(mean=0,sd=1)'."),
    ] = None,
    correlation: Annotated[
        Any, typer.Option(parser=json.loads, metavar="JSON", help="Such as [[1,0.5],[0.5,1]].")
    ] = None,
    quantile: Annotated[list[float] | None, typer.Option(help="Repeat for more.")] = None,
    plots: _Plots = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Show an output's mean, spread and quantiles under input laws, and each input's share."""
    given = {fields["name"]: fields.get("distribution") for fields in map(parse_input, laws or [])}
    handle = connect(url).model(model)
    query = distribution_query(output, given, correlation, quantile)
    found = handle.read("distribution", query)
    names = ["histogram", *["shapley"] * bool(found["shapley"])]
    _save(handle, [f"distribution/{name}" for name in names], query, plots)
    if as_json:
        return print_json(found)
    figures = {"Mean": found["mean"], "sd": found["sd"]}
    figures |= {f"{shares(each['level'])[0]} quantile": each for each in found["quantiles"]}
    amounts = [[name, words.amount(each, found["sd"]["value"])] for name, each in figures.items()]
    print_table([found["output"], "Value (95% interval)"], amounts)
    if found["shapley"]:
        print()
        effects = [[name, words.share(each)] for name, each in found["shapley"].items()]
        print_table(["Input", "Share of the variance"], effects)
    for caveat in words.distribution_caveats(found):
        say("", caveat)
    return None


def report(
    kind: Annotated[Literal["study", "model"], typer.Argument()],
    name: Annotated[str, typer.Argument(help="Or its id.")],
    out: Annotated[Path, typer.Option(dir_okay=False, help="The HTML file to write.")],
    output: Annotated[
        str | None,
        typer.Option(help="Of a model, to report in full.", show_default="the worst six"),
    ] = None,
    url: Url = None,
) -> None:
    """Write one file for a reviewer. For example: limen report study wing --out wing.html"""
    if kind == "model":
        connect(url).model(name).report(out, output)
    elif output:
        fail("--output is for a model. A study's report has every output that it watches.")
    else:
        connect(url).study(name).report(out)
    say(f"Wrote {out}. Open it in a browser, and print it from there.")


def _effects(found: Json, name: str) -> list[str]:
    if not (law := found["laws"].get(name)):
        return [""] * 3
    slopes = (
        "{value:.3g} ({lower:.3g} to {upper:.3g})".format(**law[k]) for k in ("d_mean", "d_sd")
    )
    return [*slopes, words.chance(law["halved"], found["probability"]) if law["halved"] else ""]


def _save(handle: Handle, plots: list[str], query: Json, folder: Path | None) -> None:
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for plot in plots:
            content = handle.download(f"{plot}.png", query)
            (folder / f"{plot.rpartition('/')[2]}.png").write_bytes(content)
