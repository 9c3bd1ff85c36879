"""Fits every output of a model. This runs in a process of its own, with no database."""

import numpy as np
from threadpoolctl import threadpool_limits

from app.models import reports
from app.models.schemas import Method, OutputReport
from app.sample_sets.rows import Rows
from app.storage.archive import pack
from core.ensembles.residuals import Residuals
from core.model import Model
from core.problem.outputs import Output
from core.problem.samples import Samples
from core.problem.space import Space
from core.progress import Progress, stage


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
            results = points, seen.y[:, column], seen.noise_sd[:, column]
            report = stage(progress, index, len(columns))
            model = Model.fit(Samples.merge(*results, declared[column]), method, report, components)
            residuals = Residuals.of(model, seen.numbers, *results)
            archive = pack({"model": model, "residuals": residuals})
            given = seen.numbers[~np.isnan(seen.y[:, column])]
            fitted[output] = reports.describe(model, residuals, given, space), archive
    return fitted
