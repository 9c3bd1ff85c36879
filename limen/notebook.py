"""Data frames, and how things show themselves in Jupyter. Pandas is needed only for the frames."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from limen import answers
from limen.errors import LimenError
from limen.transport import Json, Transport
from limen.wording import brief, counted, input_values, output_values, worst_first

if TYPE_CHECKING:
    from pandas import DataFrame


def frame(data: Any, **options: Any) -> DataFrame:
    try:
        import pandas
    except ModuleNotFoundError:
        raise LimenError("A data frame needs pandas. Run: pip install pandas") from None
    return pandas.DataFrame(data, **options)


def runs_frame(runs: Sequence[Json], key: str, names: list[str], details: list[str]) -> DataFrame:
    """A column for each input and output in `names`, and then the runs' `details`."""
    columns = {name: [(run["x"] | (run["y"] or {})).get(name) for run in runs] for name in names}
    for detail in details:
        columns[_unused(detail, columns)] = [run[detail] for run in runs]
    table = frame(columns, index=[run[key] for run in runs])
    # A column of nothing but gaps is still one of numbers.
    empty = [name for name in names if all(value is None for value in columns[name])]
    return table.astype(dict.fromkeys(empty, float)).rename_axis(key)


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name


class Columns(dict[str, Any]):
    """A reply that holds a value for each point, in lists that may be nested by name."""

    def to_frame(self) -> DataFrame:
        """A nested column is named as in a CSV of predictions, such as `stress_mean`."""
        return frame(dict(_flat(self)))


def _flat(columns: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, list[Any]]]:
    for name, value in columns.items():
        if isinstance(value, list):
            yield prefix + name, value
        elif isinstance(value, Mapping):
            yield from _flat(
                value, prefix if name == "outputs" and not prefix else f"{prefix}{name}_"
            )


@dataclass(frozen=True)
class Plot:
    """It shows itself in Jupyter, and is drawn when it is shown or saved."""

    transport: Transport = field(repr=False)
    path: str
    view: Json

    def image(self, format: str = "png") -> bytes:
        return self.transport.download("GET", f"{self.path}.{format}", None, self.view)

    def save(self, file: str | PathLike[str]) -> None:
        """As PNG or SVG, by the file's name."""
        Path(file).write_bytes(self.image(Path(file).suffix[1:].lower()))

    def _repr_html_(self) -> str:
        # As an image, the drawing can hold no script, and keeps its styles to itself.
        source = b64encode(self.image("svg")).decode()
        return f'<img alt="Plot" style="max-width:100%" src="data:image/svg+xml;base64,{source}">'


def _card(title: str, sentences: Iterable[str], rows: Iterable[Sequence[Any]]) -> str:
    """HTML, in which users' text stays text."""

    def text(value: Any) -> str:
        # A notebook would set what stands between dollar signs as mathematics.
        return escape(brief(value)).replace("$", "<span>$</span>")

    cells = ("".join(f'<td style="text-align:left">{text(c)}</td>' for c in row) for row in rows)
    return (
        f"<p><strong>{text(title)}</strong></p>"
        + "".join(f"<p>{text(sentence)}</p>" for sentence in sentences)
        + f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
    )


def sample_set_card(info: Json) -> str:
    rows = [[item["name"], "input", input_values(item)] for item in info["inputs"]]
    rows += [[item["name"], "output", output_values(item)] for item in info["outputs"]]
    return _card(f"{info['name']}: {counted(info['sample_count'], 'row')}", [], rows)


def model_card(info: Json) -> str:
    """The worst output speaks first."""
    reports = info["outputs"] or {}
    verdicts = [f"{name}: {reports[name]['summary']}" for name in worst_first(reports)]
    rows = [[item["name"], input_values(item)] for item in info["inputs"]]
    return _card(info["name"] or "Model", verdicts or [f"It is {info['status']}."], rows)


def study_card(info: Json, estimate: Json | str) -> str:
    """`estimate` may be the reason why there is none."""
    if isinstance(estimate, str):
        said = [f"There is no answer yet. {estimate}"]
    else:
        said = [answers.answer(info, estimate), *answers.caveats(info, estimate)]
    progress = f"{info['spent']:,} of {counted(info['budget'], 'run')}."
    if info["budget_unit"] == "cost":
        progress = f"A cost of {brief(info['spent'])} of {info['budget']:,}."
    said.append(f"{progress} {info['pause_reason'] or info['stop_reason'] or ''}")
    return _card(answers.question(info), said, answers.assumptions(info))
