"""What the reports share: their templates, their embedded plots and their account of themselves."""

import base64
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from limen import explanations
from limen.version import __version__
from limen.wording import counted, shares
from limen_app import limits, wording
from limen_app.plots import canvas

WHOLE, HALF = 660, 325  # CSS pixels of a printed page
_LONGEST_LIST = 12  # in a setting

_templates = Environment(
    loader=PackageLoader("limen_app.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "amount": explanations.amount,
    "chance": explanations.chance,
    "counted": counted,
    "number": wording.number,
    "probability": lambda value: shares(value)[0],
    "range": explanations.range_in_words,
    "score": wording.score,
    "share": explanations.share,
}


def render(template: str, /, **content: Any) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("NumPy", "SciPy"))
    made = {"version": __version__, "libraries": libraries, "made": datetime.now(UTC)}
    return _templates.get_template(f"{template}.html").render(content | made)


def image(draw: canvas.Drawing, width: int = HALF) -> str:
    """As an image's address. Unlike inline SVG, that can run nothing and clashes with no other."""
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(canvas.render(draw, 'svg', width)).decode()}"
    )


def flattened(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Every field that is set, under its name in the API. A list of objects takes a line each."""
    for name, value in fields.items():
        listed = isinstance(value, list) and 0 < len(value) <= limits.INPUTS
        if listed and isinstance(value[0], dict):
            for at, each in enumerate(value, 1):
                yield f"{name}.{each.get('name', at)}", _setting(each | {"name": None}) or "–"
        elif text := _setting(value):
            yield name, text


def _setting(value: Any, nested: bool = False) -> str:
    """Empty if it is not set."""
    if isinstance(value, dict):
        texts = {key: _setting(each, nested=True) for key, each in value.items()}
        text = "; ".join(f"{key} = {each}" for key, each in texts.items() if each)
        return f"({text})" if text and nested else text
    if not isinstance(value, list):
        return f"{value:.12g}" if isinstance(value, float) else "" if value is None else str(value)
    if len(value) > _LONGEST_LIST and not isinstance(value[0], str):
        return f"{len(value):,} entries"
    return f"[{', '.join(_setting(each, nested=True) for each in value)}]" if value else ""
