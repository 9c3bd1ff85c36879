"""Fits every output of a model. This runs in a process of its own, with no database."""

from dataclasses import asdict

import numpy as np
from threadpoolctl import threadpool_limits

from app.models.schemas import ComponentReport, KrigingReport, Method, OutputReport
from app.storage.archive import pack
from core.arrays import Array
from core.ensembles.ensemble import Ensemble
from core.progress import Progress, stage
from core.samples import Samples
from core.space import Space


def fit_outputs(
    space: Space, x: Array, results: dict[str, Array], method: Method, progress: Progress
) -> dict[str, tuple[OutputReport, bytes]]:
    """Each output's report and archive."""
    fitted = {}
    with threadpool_limits(1):
        for index, (output, values) in enumerate(results.items()):
            ensemble = Ensemble.fit(
                Samples.merge(space.to_unit(x), values),
                "ues" if method == "auto" else method,
                stage(progress, index, len(results)),
            )
            fitted[output] = _report(ensemble, space), pack(ensemble)
    return fitted


def _report(ensemble: Ensemble, space: Space) -> OutputReport:
    kriging, weights = ensemble.kriging, ensemble.weighting.held_out().mean(axis=0)
    members = zip(ensemble.member_scores().items(), weights, strict=True)
    return OutputReport(
        **asdict(ensemble.scores()),
        sample_count=len(kriging.samples),
        components={
            name: ComponentReport(**asdict(scores), weight=weight)
            for (name, scores), weight in members
        },
        kriging=KrigingReport(
            kernel=kriging.hyperparameters.kernel,
            length_scales=dict(
                zip(space.feature_names, kriging.hyperparameters.length_scales, strict=True)
            ),
            noise_sd=np.sqrt(kriging.noise_variance),
            jitter=kriging.jitter,
        ),
    )
