"""Runs the parts of one job at once."""

from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from statistics import fmean

from limen_app.jobs.isolation import Computation, Result, Runner
from limen_core.progress import Progress


def side_by_side(
    run: Runner, parts: Sequence[Computation[Result]], watch: Progress
) -> list[Result]:
    """Every part's results. `watch` gets their mean progress, and one error stops them all."""
    fractions, errors = [0.0] * len(parts), list[BaseException]()

    def compute(index: int) -> list[Result]:
        def watch_part(fraction: float) -> None:
            if errors:
                raise CancelledError
            fractions[index] = fraction
            watch(fmean(fractions))

        try:
            results = list(run(parts[index], watch_part))
        except BaseException as error:
            errors.append(error)
            return []
        fractions[index] = 1.0
        return results

    # The first part stays on this thread, where an interrupt can reach it.
    with ThreadPoolExecutor(len(parts)) as threads:
        others = threads.map(compute, range(1, len(parts)))
        each = [compute(0), *others]
    if errors:
        raise errors[0]
    return [result for results in each for result in results]
