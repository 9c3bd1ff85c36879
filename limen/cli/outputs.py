"""What is known of an output's results, as it is written on the command line."""

from typing import Annotated

import typer

from limen.transport import Json

FORMS = (
    "tau=log, wear=positive, ok=pass_fail, 'life=floor=0,ceiling=1e7,step=10' or "
    "'y=placeholders=-999:1e30'"
)
Results = Annotated[
    list[str] | None, typer.Option(metavar="OUTPUT=KIND", help=f"What results are like: {FORMS}.")
]
_WORDS: dict[str, Json] = {
    **{scale: {"scale": scale} for scale in ("auto", "linear", "log")},
    **{kind: {"type": kind} for kind in ("continuous", "pass_fail")},
    "positive": {"positive": True},
    "signed": {"positive": False},
    "placeholders=none": {"placeholders": []},
}


def with_results(outputs: list[Json], options: list[str] | None) -> list[Json]:
    """The outputs with the options' fields, and any further outputs that those name."""
    named = {output["name"]: output for output in outputs}
    if len(named) < len(outputs):
        raise typer.BadParameter("Two outputs have the same name.")
    for text in options or []:
        name, _, description = (part.strip() for part in text.partition("="))
        try:
            for word in description.split(","):
                named[name] = named.get(name, {"name": name}) | _fields(word.strip())
        except ValueError:
            raise typer.BadParameter(f"{text!r} is not of the form {FORMS}.") from None
    return list(named.values())


def _fields(word: str) -> Json:
    """With no value, a field goes back to its default."""
    if word in _WORDS:
        return _WORDS[word]
    field, value = word.split("=")
    if field == "placeholders" and value:
        return {field: list(map(float, value.split(":")))}
    return {field: float(value) if value else None}
