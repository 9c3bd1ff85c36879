"""Fits every output of a model. This runs in a process of its own, with no database."""

import numpy as np
from threadpoolctl import threadpool_limits

from limen_app.models import reports
from limen_app.models.schemas import Method, OutputReport
from limen_app.sample_sets.rows import Rows
from limen_app.storage.archive import pack
from limen_core.ensembles.residuals import Residuals
from limen_core.fidelity.model import fit_levels, samples_by_level
from limen_core.problem.outputs import Output
from limen_core.problem.space import Space
from limen_core.progress import Progress, stage


def fit_outputs(
    space: Space,
    seen: Rows,
    columns: dict[str, int],
    declared: dict[int, Output],
    method: Method,
    components: list[str] | None,
    progress: Progress,
) -> dict[str, tuple[OutputReport, bytes]]:
    """Each output's report and archive, given its column in `seen`."""
    fitted, points = {}, space.to_points(seen.x)
    with threadpool_limits(1):
        for index, (output, column) in enumerate(columns.items()):
            y, noise_sd = seen.y[:, column], seen.noise_sd[:, column]
            levels = samples_by_level(space, seen.x, y, noise_sd, declared[column])
            report = stage(progress, index, len(columns))
            model = fit_levels(levels, method, report, components)
            counted = np.where(space.at_last_level(seen.x), y, np.nan)
            residuals = Residuals.of(model, seen.numbers, points, counted, noise_sd)
            archive = pack({"model": model, "residuals": residuals})
            given = seen.numbers[~np.isnan(counted)]
            fitted[output] = reports.describe(model, residuals, given, space), archive
    return fitted
