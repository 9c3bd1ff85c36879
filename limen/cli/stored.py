"""Subcommands that list and export what the service holds."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import typer

from limen.cli.common import Out, Url, connect, fail, save
from limen.cli.display import AsJson, print_json, print_table, say
from limen.client import Client
from limen.handle import Deletable, Handle

_LISTS: dict[str, tuple[Callable[[Client], Sequence[Handle]], str, list[str]]] = {
    "sets": (Client.sample_sets, "Sample set", ["sample_count"]),
    "models": (Client.models, "Model", ["method", "sample_count", "status"]),
    "studies": (Client.studies, "Study", ["spent", "budget", "running_trials", "status"]),
}
_OWNERS: dict[str, Callable[[Client, str], Handle]] = {
    **dict.fromkeys(["samples", "scatter"], Client.sample_set),
    **dict.fromkeys(
        ["model", "fit", "members", "response", "weights", "sensitivity"], Client.model
    ),
    **dict.fromkeys(["trials", "map", "overview", "history"], Client.study),
}
_KINDS: dict[str, Callable[[Client, str], Deletable]] = {
    "set": Client.sample_set,
    "model": Client.model,
    "study": Client.study,
}
_Kind = Annotated[Literal["set", "model", "study"], typer.Argument()]
_Name = Annotated[str, typer.Argument(help="Or its id.")]


def list_resources(
    kind: Annotated[Literal["sets", "models", "studies"] | None, typer.Argument()] = None,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """List the sample sets, models and studies."""
    client = connect(url)
    found = {
        name: [handle.info for handle in _LISTS[name][0](client)]
        for name in ([kind] if kind else _LISTS)
    }
    if as_json:
        print_json(found[kind] if kind else found)
    elif not any(found.values()):
        print(f"There are no {kind or 'sample sets'} yet.")
    else:
        for name in filter(found.get, found):
            _, title, fields = _LISTS[name]
            header = [title, "Id", *(field.replace("_", " ").capitalize() for field in fields)]
            print_table(
                header, [[at[key] for key in ["name", "id", *fields]] for at in found[name]]
            )
            print()


def rename(kind: _Kind, name: _Name, new_name: str, url: Url = None) -> None:
    """Rename a set, a model or a study. For example: limen rename model wing-2 fine-mesh"""
    say(f"The {kind} {_KINDS[kind](connect(url), name).rename(new_name).id} is now {new_name}.")


def delete(
    kind: _Kind,
    name: _Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    url: Url = None,
) -> None:
    """Delete a set with its rows, a model, or a study with its trials but not its results."""
    found = _KINDS[kind](connect(url), name)
    if not yes:
        typer.confirm(f"Delete the {kind} {name!r} for good?", abort=True)
    found.delete()
    say(f"Deleted the {kind} {name}.")


def export(
    what: Annotated[
        str,
        typer.Argument(
            help="A model, for limen.load_model. As CSV: samples or trials. As a plot: a set's "
            "scatter; a model's fit, members, response, weights or sensitivity; a study's map, "
            "overview or history."
        ),
    ],
    source: Annotated[str, typer.Argument(metavar="NAME", help="Of the set, model or study.")],
    out: Out = None,
    output: Annotated[str | None, typer.Option(help="The output to plot.")] = None,
    x: Annotated[str | None, typer.Option(help="The input across a map.")] = None,
    y: Annotated[str | None, typer.Option(help="The input up a map.")] = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Hold an input here.")
    ] = None,
    url: Url = None,
) -> None:
    """Save a model, a table or a plot. For example: limen export map wing --out map.png"""
    if what not in _OWNERS:
        fail(f"Cannot export {what!r}. Choose from {', '.join(_OWNERS)}.")
    query: dict[str, Any] = {}
    if what in ("samples", "trials"):
        file = f"{what}.csv"
    elif what == "model":
        file = "model.limen" if out else fail("A model needs --out FILE.")
    elif out and out.suffix.lower() in (".png", ".svg"):
        file = f"plots/{what}{out.suffix.lower()}"
        query = {k: v for k, v in {"output": output, "x": x, "y": y, "at": at}.items() if v}
    else:
        fail("A plot needs --out FILE.png or --out FILE.svg.")
    client = connect(url)
    path = f"{_OWNERS[what](client, source).path}/{file}"
    save(client.transport.download("GET", path, None, query), out)
