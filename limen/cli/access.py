"""Subcommands that get a person signed in."""

from limen import discovery
from limen.cli.common import Url, fail
from limen.client import Client


def token() -> None:
    """Print the token, for curl or another machine's LIMEN_TOKEN."""
    print(
        discovery.find_token() or fail(f"{discovery.token_file()} is missing. Run `limen serve`.")
    )


def link(url: Url = None) -> None:
    """Print a link that signs one browser in."""
    print(Client(url, patience=5).sign_in_link())
