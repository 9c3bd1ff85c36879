"""`core`'s intervals as replies."""

from limen_app.explanations.schemas import Figure
from limen_core.explanation.interval import Interval
from limen_core.problem.space import Space


def figure(found: Interval) -> Figure:
    return Figure(value=float(found.value), lower=float(found.lower), upper=float(found.upper))


def figures(found: Interval) -> list[Figure]:
    return [figure(found[index]) for index in range(len(found.value))]


def ranked(space: Space, found: Interval) -> dict[str, Figure]:
    """By input, the largest first, and without those that never vary."""
    pairs = ((space.names[j], figure(found[j])) for j in space.free)
    return dict(sorted(pairs, key=lambda pair: -pair[1].value))
