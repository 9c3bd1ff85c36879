"""Design points and importances beside OpenTURNS' FORM, which sees the true function."""

import json

import numpy as np

from benchmarks.markdown import heading, row
from limen_core.explanation.failure import Failure
from testbed.limit_states import LIMIT_STATES


def openturns_form(state):
    import openturns as ot

    families = {
        "normal": lambda mean, sd: ot.Normal(mean, sd),
        "lognormal": lambda mean, sd: ot.LogNormalMuSigma(mean, sd).getDistribution(),
        "gumbel": lambda mean, sd: ot.GumbelMuSigma(mean, sd).getDistribution(),
        "uniform": lambda lower, upper: ot.Uniform(lower, upper),
    }
    laws = [families[law["kind"]](*list(law.values())[1:]) for law in state.laws]
    count = len(laws)
    copula = ot.NormalCopula(ot.CorrelationMatrix(state.correlation or np.eye(count)))
    inputs = ot.JointDistribution(laws, copula)
    margin = ot.PythonFunction(count, 1, lambda x: [state.margin(*x)])
    steps = 1e-5 * np.array([law.getStandardDeviation()[0] for law in laws])
    margin.setGradient(ot.CenteredFiniteDifferenceGradient(steps, margin.getEvaluation()))
    output = ot.CompositeRandomVector(margin, ot.RandomVector(inputs))
    solver = ot.AbdoRackwitz()
    solver.setStartingPoint(inputs.getMean())
    form = ot.FORM(solver, ot.ThresholdEvent(output, ot.Less(), 0))
    form.run()
    found = form.getResult()
    point = found.getPhysicalSpaceDesignPoint()
    importance = np.array(found.getImportanceFactors())
    if state.correlation:
        # OpenTURNS has no γ², so it is taken from the true gradient in the normal scores.
        scores = [
            ot.Normal().computeQuantile(f.computeCDF(x))[0]
            for f, x in zip(laws, point, strict=True)
        ]
        slopes = [
            ot.Normal().computePDF(u) / f.computePDF(x)
            for u, f, x in zip(scores, laws, point, strict=True)
        ]
        importance = (np.array(margin.gradient(point))[:, 0] * slopes) ** 2
    return {
        "x": list(point),
        "reliability_index": found.getHasoferReliabilityIndex(),
        "importance": (importance / importance.sum()).tolist(),
    }


def compare(save):
    heading("FORM", ["Problem", "Runs", "β", "FORM's", "Points apart, in sds", "Importance off by"])
    references = {name: openturns_form(state) for name, state in LIMIT_STATES.items()}
    for name, reference in references.items():
        study, rng = LIMIT_STATES[name].study(), np.random.default_rng(0)
        measure = study.domain.measure
        region = Failure.of(study.goal, study.posterior, study.history, measure, rng).regions[0]
        ours, theirs = measure.to_normal(np.array([region.x.value, reference["x"]]))
        row(
            name,
            len(study.history.x),
            f"{region.reliability_index.value:.3f}",
            f"{reference['reliability_index']:.3f}",
            np.linalg.norm(ours - theirs),
            np.abs(region.importance - reference["importance"]).max(),
        )
    if save:
        save.write_text(json.dumps(references, indent=1) + "\n")
