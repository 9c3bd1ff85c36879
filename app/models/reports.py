"""What a trained model says about itself."""

from dataclasses import asdict

import numpy as np

from limen_app.models.schemas import ComponentReport, KrigingReport, OutputReport
from limen_core.arrays import Indices
from limen_core.assessment import Assessment
from limen_core.ensembles.residuals import Residuals
from limen_core.fidelity.model import at_each_level
from limen_core.model import Model
from limen_core.problem.measure import Measure
from limen_core.problem.space import Space

_NAMED_ROWS = 10


def describe(model: Model, residuals: Residuals, given: Indices, space: Space) -> OutputReport:
    """`given` are the numbers of the rows that have a result."""
    found, weights = Assessment.of(model, Measure(space)), model.mean_weights()
    count, kriging, scale = len(model.samples), model.kriging, model.output.scale
    prior = kriging.latent.hyperparameters
    noise = model.guide.noise / scale.slope(scale.inverse(model.samples.values)) ** 2
    names = next((item.categories for item in space.inputs if item.costs), ())
    samples = f"{count} samples of {names[-1]!r}" if names else f"{count} samples"
    verdict, summary = found.verdict, _in_words(found, samples)
    if found.unseen:
        summary += (
            " It predicts values far beyond any result, where its error may be many times its "
            "RMSE. Add runs there."
        )
    if known := model.output.known:
        summary = f"This output is exact: it is the formula {known.text}."
    if scale.form != "linear":
        summary += " The output is modelled, and R² is measured, on a logarithmic scale."
    if placeholders := np.setdiff1d(given, residuals.rows).tolist():
        verdict = "poor" if verdict == "poor" else "unverified"
        summary = (
            f"This model leaves out {_listed(placeholders)}, far from all other results, as a "
            "placeholder. Declare the output's `placeholders`, as none if every result is real, "
            f"and train again. For the rest: {summary}"
        )
    if outliers := residuals.rows[residuals.outliers].tolist():
        summary += f" Check {_listed(outliers)}, which the other results do not explain."
    levels = {n: len(m.samples) for n, m in zip(names, at_each_level(model), strict=False) if m}
    if names and not any(name.startswith("cokriging") for name in weights):
        summary += f" It rests on the runs of {names[-1]!r} alone."
    return OutputReport(
        **asdict(found.scores),
        verdict=verdict,
        summary=summary,
        sample_count=count,
        level_counts=levels,
        optimism=found.optimism,
        outlier_rows=outliers,
        placeholder_rows=placeholders,
        scale=scale.form,
        components={
            name: ComponentReport(**asdict(member), weight=weights.get(name, 0.0))
            for name, member in model.member_scores.items()
        },
        kriging=KrigingReport(
            kernel="formula" if known else prior.kernel,
            length_scales=dict(zip(space.feature_names, prior.length_scales, strict=False)),
            noise_sd=np.sqrt(noise.mean()),
            jitter=kriging.latent.jitter,
        ),
    )


def _listed(rows: list[int]) -> str:
    more = f" and {len(rows) - _NAMED_ROWS:,} more" * (len(rows) > _NAMED_ROWS)
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:_NAMED_ROWS]))}{more}"


def _in_words(found: Assessment, samples: str) -> str:
    if (r2 := found.scores.r2) is None:
        return "Every result is the same, so the model predicts that constant."
    score = f"its cross-validated R² is {min(r2, 0.999):.3f}{' or more' * (r2 > 0.999)}"
    advice = "Add samples, narrow the bounds, or check the results for noise and mistakes."
    return {
        "poor": f"This model is too poor to use: {score}. {advice}",
        "unverified": f"{samples} are too few to check a model. Give it {found.fewest}.",
        "rough": f"This model may show trends only: {score}. Rely on its intervals.",
        "good": f"This model predicts well: {score}.",
    }[found.verdict]
