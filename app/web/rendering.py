"""The templates, and the words that they may call on."""

from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from limen import answers, explanations
from limen.wording import counted, input_values, point_in_words, shares
from limen_app import wording
from limen_app.plots.labels import distinct
from limen_app.web.place import ROWS
from limen_app.web.views import table_columns

_templates = Environment(
    loader=PackageLoader("limen_app.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "amount": explanations.amount,
    "chance": explanations.chance,
    "coordinate": wording.coordinate,
    "counted": counted,
    "digest": lambda value: sha256(repr(value).encode()).hexdigest()[:12],
    "labelled": lambda names, width: dict(zip(names, distinct(names, width), strict=True)),
    "lost": wording.lost_trials,
    "named": lambda found, key: [{"name": name, key: each} for name, each in found.items()],
    "number": wording.number,
    "output_in_words": wording.output,
    "plain": wording.plain,
    "point": point_in_words,
    "question": lambda study: answers.question(study.model_dump()),
    "range": explanations.range_in_words,
    "score": wording.score,
    "share": explanations.share,
    "status": wording.status,
    "stop": wording.stop,
    "values": lambda column: input_values(column.model_dump()),
}
_templates.globals |= {"shares": shares, "table_columns": table_columns, "ROWS": ROWS}


def render(template: str, /, **content: Any) -> str:
    return _templates.get_template(f"{template}.html").render(content)
