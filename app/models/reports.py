"""What a trained model says about itself."""

from dataclasses import asdict

import numpy as np

from app.models.schemas import ComponentReport, KrigingReport, OutputReport, Verdict
from core.ensembles.residuals import FEWEST_TO_JUDGE, Residuals
from core.model import Model
from core.problem.placeholders import clip_placeholders
from core.problem.space import Space

_GOOD_R2, _USABLE_R2 = 0.9, 0.5
_SWAMPED = 0.5  # the typical error at the other results, as a share of their sd


def describe(model: Model, residuals: Residuals, space: Space) -> OutputReport:
    scores, weights, guide = model.scores(), model.mean_weights(), model.guide
    count, prior = len(model.samples), guide.latent.hyperparameters
    verdict, summary = _judge(scores.r2, count, len(space.inputs))
    if cause := _swamping(model, residuals):
        verdict, summary = "poor", f"This model is too poor to use: {cause}"
    if outliers := residuals.rows[residuals.outliers].tolist():
        rows = f"row{'s' * (len(outliers) > 1)} {', '.join(map(str, outliers))}"
        summary += f" Check {rows}, which the other results do not explain."
    return OutputReport(
        **asdict(scores),
        verdict=verdict,
        summary=summary,
        sample_count=count,
        optimism=model.optimism,
        outlier_rows=outliers,
        components={
            name: ComponentReport(**asdict(member), weight=weights.get(name, 0.0))
            for name, member in model.member_scores.items()
        },
        kriging=KrigingReport(
            kernel=prior.kernel,
            length_scales=dict(zip(space.feature_names, prior.length_scales, strict=False)),
            noise_sd=np.sqrt(guide.noise.mean()),
            jitter=guide.latent.jitter,
        ),
    )


def _swamping(model: Model, residuals: Residuals) -> str | None:
    """R² can be high from the step up to a placeholder alone."""
    values = model.samples.values
    far = clip_placeholders(model.samples.points, values, np.empty(0), ends=(-1, 1)) != values
    if not far.any() or np.median(np.abs(model.errors[~far])) < _SWAMPED * values[~far].std():
        return None
    value = values[far][0]
    row = residuals.rows[np.abs(residuals.observed - value).argmin()]
    return (
        f"{value:g}, first in row {row}, looks like a placeholder, and swamps the other results. "
        "Exclude such rows and train again."
    )


def _judge(r2: float | None, count: int, inputs: int) -> tuple[Verdict, str]:
    if r2 is None:
        return "unverified", "Every result is the same, so the model predicts that constant."
    score = f"its cross-validated R² is {min(r2, 0.999):.3f}{' or more' * (r2 > 0.999)}"
    if r2 < _USABLE_R2:
        advice = "Add samples, narrow the bounds, or check the results for noise and mistakes."
        return "poor", f"This model is too poor to use: {score}. {advice}"
    if count < (needed := max(FEWEST_TO_JUDGE, inputs + 2)):
        return "unverified", f"{count} samples are too few to check a model. Give it {needed}."
    if r2 < _GOOD_R2:
        return "rough", f"This model shows trends only: {score}. Rely on its intervals."
    return "good", f"This model predicts well: {score}."
