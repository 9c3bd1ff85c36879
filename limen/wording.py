"""Phrases that the command line and the service's pages share."""

import re
import shlex
from collections.abc import Container, Mapping
from decimal import Decimal
from itertools import chain, count
from typing import Any

from limen.transport import Json

RARE = 1e-3  # below this, a probability is not written as a percentage
_WORST_FIRST = "poor", "unverified", "rough", "good"  # a model's verdicts


def brief(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)


def in_full(value: float) -> str:
    """With all the digits that it was rounded to, but no long row of zeros."""
    plain = f"{value:.12g}"
    return f"{Decimal(plain).normalize():e}" if re.fullmatch(r"-?\d+0{6}", plain) else plain


def worst_first(reports: Mapping[str, Json]) -> list[str]:
    """The names of a model's outputs. A constant has no R², and is no cause for concern."""

    def rank(name: str) -> tuple[bool, int, float]:
        r2 = reports[name]["r2"]
        return r2 is None, _WORST_FIRST.index(reports[name]["verdict"]), r2 or 0

    return sorted(reports, key=rank)


def counted(count: float, noun: str) -> str:
    return f"{count:,.10g} {noun}{'s' * (count != 1)}"


def shares(*values: float) -> list[str]:
    """Probabilities in the unit that suits the first, with the digits to tell them apart."""
    leading = next((value for value in values if value), 0)
    for digits in range(3, 13):
        if 0 < leading < RARE:
            texts = [f"{value:.{digits - 1}e}" if value else "0" for value in values]
        else:
            texts = [f"{100 * value:.{digits}g}%" for value in values]
        # Nor may a near certainty be rounded to a full one.
        if len({*texts, "100%"}) >= len({*values, 1}):
            break
    return [re.sub(r"(\.0+)?e([-+])0?", r"e\2", text) for text in texts]


def point_in_words(x: Json) -> str:
    return ", ".join(f"{name} = {brief(value)}" for name, value in x.items())


def law_in_words(law: Json) -> str:
    parameters = (
        f"{len(value):,} {key}" if isinstance(value, list) else f"{key}={brief(value)}"
        for key, value in law.items()
        if key != "kind" and value is not None
    )
    return f"{law['kind']}({', '.join(parameters)})"


def input_values(item: Json) -> str:
    """The values that an input may take."""
    if item.get("scenarios"):
        return f"{len(item['categories']):,} scenarios of {item['record_length']:,} values"
    if costs := item.get("costs"):
        levels = (f"{c} (cost {brief(k)})" for c, k in zip(item["categories"], costs, strict=True))
        return f"{', '.join(levels)}; answers are about {item['categories'][-1]}"
    if item["categories"]:
        return ", ".join(item["categories"])
    if law := item["distribution"]:
        return law_in_words(law)
    if values := item["values"]:
        return ", ".join(map(brief, values[:12])) + ", …" * (len(values) > 12)
    whole = ", whole numbers" if item["type"] == "integer" else ""
    whole = f", in steps of {brief(item['step'])}" if item["step"] else whole
    scale = ", on a log scale" if item["scale"] == "log" else ""
    return f"{brief(item['lower'])} to {brief(item['upper'])}{whole}{scale}"


def output_values(item: Json) -> str:
    """What has been declared of an output."""
    words = [
        item["formula"] and f"= {item['formula']}",
        f"noise of sd {brief(item['noise_sd'])}" * (item["noise_sd"] is not None),
        "0 or 1" * (item["type"] == "pass_fail"),
        "positive" * item["positive"],
        f"on a {item['scale']} scale" * (item["scale"] != "auto"),
        *(f"{k} {brief(item[k])}" for k in ("floor", "ceiling", "step") if item[k] is not None),
        *(f"{brief(value)} means failed" for value in item["placeholders"] or []),
        "every result real" * (item["placeholders"] == []),
    ]
    return ", ".join(filter(None, words))


def run_command(study_id: str, inputs: list[str]) -> str:
    """The command that attaches a simulator, safe to paste whatever the inputs are called."""
    words = [f"{{{n}}}" if re.fullmatch(r"\w+", n) else shlex.quote(f"{{{n}}}") for n in inputs]
    return f"limen run {study_id} -- ./solver {' '.join(words)}"


def first_free(stem: str, taken: Container[str | None]) -> str:
    """`stem`, or else stem-2, and so on."""
    names = chain([stem], (f"{stem[:190]}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken)
