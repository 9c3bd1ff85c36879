"""Fits every output of a model. This runs in a process of its own, with no database."""

from threadpoolctl import threadpool_limits

from app.models import reports
from app.models.schemas import Method, OutputReport
from app.sample_sets.rows import Rows
from app.storage.archive import pack
from core.ensembles.ensemble import Ensemble
from core.ensembles.residuals import Residuals
from core.progress import Progress, stage
from core.samples import Samples
from core.space import Space


def fit_outputs(
    space: Space,
    seen: Rows,
    columns: dict[str, int],
    method: Method,
    components: list[str] | None,
    progress: Progress,
) -> dict[str, tuple[OutputReport, bytes]]:
    """Each output's report and archive, given its column in `seen`."""
    fitted, points = {}, space.to_unit(seen.x)
    with threadpool_limits(1):
        for index, (output, column) in enumerate(columns.items()):
            results = points, seen.y[:, column], seen.noise_sd[:, column]
            report = stage(progress, index, len(columns))
            ensemble = Ensemble.fit(Samples.merge(*results), method, report, components)
            residuals = Residuals.of(ensemble, seen.numbers, *results)
            archive = pack({"ensemble": ensemble, "residuals": residuals})
            fitted[output] = reports.describe(ensemble, residuals, space), archive
    return fitted
