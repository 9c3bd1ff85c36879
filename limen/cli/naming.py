"""Gives new resources names that are free, so that later commands can use them."""

from collections.abc import Sequence

from limen.cli.common import fail
from limen.handle import Handle
from limen.wording import first_free


def free_name(given: str | None, stem: str, existing: Sequence[Handle], advice: str = "") -> str:
    """`given` if it is free. Without it, one made from `stem`."""
    taken = {handle.info["name"]: handle.id for handle in existing}
    if given and given in taken:
        fail(f"The name {given!r} belongs to {taken[given]}. Choose another{advice}.")
    return given or first_free(stem, taken)
