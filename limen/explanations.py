"""Explanations in plain words, from their JSON, for the command line, the pages and reports."""

import math
from collections.abc import Iterator

from limen.transport import Json
from limen.wording import brief, counted, in_full, shares

_NOTABLE = 0.01  # of the failures


def chance(figure: Json, beside: Json | None = None) -> str:
    """Such as "1.3% (1.1% to 1.6%)", in the unit of a figure that it stands `beside`."""
    texts = shares((beside or figure)["value"], figure["value"], figure["lower"], figure["upper"])
    return "{} ({} to {})".format(*texts[1:])


def share(figure: Json) -> str:
    value, lower, upper = (f"{figure[key]:.1%}" for key in ("value", "lower", "upper"))
    return value if lower == upper else f"{value} ({lower} to {upper})"


def amount(figure: Json, unit: float = 0.0) -> str:
    """To two digits of its interval's width, but to no less than a ten-thousandth of `unit`."""
    value, lower, upper = (figure[key] for key in ("value", "lower", "upper"))
    step = max((upper - lower) / 10, 1e-4 * (unit or abs(value)), 1e-12 * abs(value))
    places = -math.floor(math.log10(step)) if step else 0
    return "{} ({} to {})".format(*(in_full(round(v, places) + 0) for v in (value, lower, upper)))


def range_in_words(span: Json) -> str:
    if span["categories"]:
        return ", ".join(span["categories"])
    lower, upper = (in_full(span[end]) for end in ("lower", "upper"))
    return lower if lower == upper else f"{lower} to {upper}"


def findings(explanation: Json) -> Iterator[str]:
    """What matters most in an explanation, a sentence at a time."""
    regions, laws = explanation["regions"], explanation["laws"]
    name, strongest = next(iter(explanation["importance"].items()))
    largest = f", and the largest holds {regions[0]['share']['value']:.0%}" * (len(regions) > 1)
    yield f"The model finds {explanation['event']} in {counted(len(regions), 'region')}{largest}."
    if len(explanation["importance"]) > 1:
        yield f"The input that matters most is {name}, with an importance of {share(strongest)}."
    if halved := {name: law["halved"] for name, law in laws.items() if law["halved"]}:
        name, now = min(halved, key=lambda name: halved[name]["value"]), explanation["probability"]
        if halved[name]["value"] < now["value"]:
            change = f"from {shares(now['value'])[0]} to {chance(halved[name], now)}"
            yield f"Halving the sd of {name}, to {brief(laws[name]['sd'] / 2)}, takes it {change}."
    for number, region in enumerate(regions, 1):
        if not region["runs"] and region["share"]["upper"] >= _NOTABLE:
            yield f"No result confirms region {number}, which holds {share(region['share'])}."
    if (elsewhere := explanation["elsewhere"])["upper"] >= _NOTABLE:
        yield f"{share(elsewhere)} lies outside these regions, where the model only suspects it."
    if (crashes := explanation["crashes"])["upper"] >= _NOTABLE:
        yield f"{share(crashes)} lies where the simulator crashes."


def promise(window: Json) -> str:
    confidence, volume = shares(window["confidence"])[0], shares(window["volume"])[0]
    size = f"They take up {volume} of the inputs' box"
    if (within := window["probability"]) is not None:
        often = "over 99%" if within > 0.99 else "under 1%" if within < 0.01 else f"{within:.0%}"
        size = f"The inputs fall within them {often} of the time"
    return (
        f"With {confidence} confidence, {window['event']} at every point of these ranges. "
        f"{size}, and they hold {counted(window['runs'], 'run')}."
    )


def distribution_caveats(found: Json) -> Iterator[str]:
    if found["verdict"] != "good":
        yield f"The model of {found['output']} is {found['verdict']}, and so are these figures."
    if found["extrapolated"] >= 1e-4:
        outside = shares(found["extrapolated"])[0]
        yield f"{outside} of the probability is past the model's bounds, where it extrapolates."
