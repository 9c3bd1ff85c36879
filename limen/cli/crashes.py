"""`limen crashes`: where a set's simulator has crashed."""

from typing import Annotated

import typer

from limen.cli.common import SetName, Url, connect
from limen.cli.display import AsJson, print_json, print_table, say

app = typer.Typer(help="List and forget a sample set's crashes.", no_args_is_help=True)


@app.command("list")
def list_crashes(sample_set: SetName, as_json: AsJson = False, url: Url = None) -> None:
    """Print the points that every study of the set keeps away from."""
    found = connect(url).sample_set(sample_set).crashes()
    if as_json:
        return print_json(found)
    if not found:
        return say("No crashes.")
    rows = ([crash["id"], *crash["x"].values(), crash["reason"]] for crash in found)
    return print_table(["Id", *found[0]["x"], "Reason"], rows)


@app.command()
def forget(
    sample_set: SetName, ids: Annotated[list[str], typer.Argument(metavar="ID...")], url: Url = None
) -> None:
    """Have studies ignore crashes that say nothing of their points."""
    found = connect(url).sample_set(sample_set)
    for crash in ids:
        found.forget_crash(crash)
        say(f"Forgot {crash}.")
