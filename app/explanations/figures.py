"""`core`'s intervals as replies."""

from collections.abc import Sequence

from limen_app.explanations.schemas import Figure
from limen_core.explanation.interval import Interval


def figure(found: Interval) -> Figure:
    return Figure(value=float(found.value), lower=float(found.lower), upper=float(found.upper))


def figures(found: Interval) -> list[Figure]:
    return [figure(found[index]) for index in range(len(found.value))]


def ranked(names: Sequence[str], found: Interval) -> dict[str, Figure]:
    return dict(sorted(zip(names, figures(found), strict=True), key=lambda pair: -pair[1].value))
