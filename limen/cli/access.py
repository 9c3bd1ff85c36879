"""Subcommands for tokens and signing in."""

from typing import Annotated, Literal

import typer

from limen import discovery
from limen.cli.common import Url, connect, fail
from limen.cli.display import AsJson, print_json, print_table

tokens = typer.Typer()


@tokens.callback(invoke_without_command=True)
def token(context: typer.Context) -> None:
    """Print the token in use, for curl. Or create, list and revoke named tokens."""
    if context.invoked_subcommand is None:
        advice = "Start `limen serve`, with a new LIMEN_TOKEN if it was lost."
        print(discovery.find_token() or fail(f"{discovery.token_file()} is missing. {advice}"))


@tokens.command()
def create(
    name: str,
    role: Annotated[Literal["owner", "read-only", "simulator"], typer.Option()] = "simulator",
    study: Annotated[str | None, typer.Option(help="The one that a simulator may work on.")] = None,
    url: Url = None,
) -> None:
    """Print a new token. It is shown only this once."""
    if (role == "simulator") != bool(study):
        fail("Give --study STUDY for a simulator, or --role read-only, or --role owner.")
    print(connect(url).create_token(name, role.replace("-", "_"), study))


@tokens.command("list")
def list_tokens(as_json: AsJson = False, url: Url = None) -> None:
    """List the tokens, and the browsers that are signed in."""
    found, fields = connect(url).tokens(), ["name", "id", "kind", "role", "study_id"]
    if as_json:
        return print_json(found)
    rows = [[item[field] for field in fields] for item in found]
    return print_table(["Token", "Id", "Kind", "Role", "Study"], rows)


@tokens.command()
def revoke(name: Annotated[str, typer.Argument(help="Or its id.")], url: Url = None) -> None:
    """Make a token stop working."""
    connect(url).revoke_token(name)


def link(
    read_only: Annotated[bool, typer.Option("--read-only", help="It can change nothing.")] = False,
    study: Annotated[str | None, typer.Option(help="Open this study's page.")] = None,
    url: Url = None,
) -> None:
    """Print a link that signs one browser in."""
    client = connect(url)
    print(client.sign_in_link(client.study(study) if study else None, read_only=read_only))
