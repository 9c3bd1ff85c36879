"""Studies of `otbenchmark`'s problems to a precision, beside OpenTURNS' active learning."""

from functools import partial

import numpy as np
import openturns as ot
from openturns import experimental
from scipy.stats import gmean

from benchmarks.cache import SCRATCH, cached
from benchmarks.harness import REFERENCE
from benchmarks.honesty.reliability_problems import CLASSES, load
from benchmarks.markdown import heading, row
from limen_core.problem.designs import initial_size
from limen_core.problem.history import History
from limen_core.study import Study
from testbed.studies import below, continued

PRECISION, MOST_RUNS = 0.1, 150


def run(options):
    columns = "Problem", "Inputs", "Truth", "Runs", "Worst factor", "Intervals hold", "Stopped"
    title = f"To a precision of {PRECISION}, within {MOST_RUNS} runs"
    heading(title, [*columns, "OpenTURNS' runs", "Its factor"])
    seeds = range(options.first_seed, options.first_seed + (options.seeds or 5))
    everything, peers = [], []
    for name in options.problems or CLASSES:
        path, problem = SCRATCH / f"honesty-{name}.json", load(name)
        ours = [cached(path, str(seed), partial(limen, problem, seed)) for seed in seeds]
        peer = cached(REFERENCE / "openturns-reliability.json", name, partial(openturns, problem))
        row(name, problem.domain.measure.dimension, problem.truth.value, *_summary(ours, [peer]))
        everything, peers = everything + ours, [*peers, peer]
    row("**All**", "", "", *_summary(everything, peers))


def limen(problem, seed):
    dimension = problem.domain.measure.dimension
    settings = {"initial_size": initial_size(dimension), "precision": PRECISION, "seed": seed}
    study = Study(below(problem.threshold), problem.domain, History.empty(dimension, 1), **settings)
    study = continued(study, problem.simulate, MOST_RUNS)
    estimate = study.estimate
    return {
        "runs": len(study.history.taken),
        "factor": _factor(estimate["probability"], problem.truth.value),
        "holds": problem.truth.is_within(estimate["lower"], estimate["upper"]),
        "stopped": study.state.stopped,
    }


def openturns(problem):
    """AK-SS in standard space, until the probability's own bounds are within the precision.

    Its last Kriging is integrated as the truth is, so that subset sampling adds no error.
    """
    ot.TBB.SetThreadsNumber(1)
    ot.RandomGenerator.SetSeed(0)
    measure, dimension = problem.domain.measure, problem.domain.measure.dimension

    def margin(z):
        return problem.simulate(measure.from_normal(np.array(z)))[:, None] - problem.threshold

    model = ot.PythonFunction(dimension, 1, func_sample=margin)
    vector = ot.CompositeRandomVector(model, ot.RandomVector(ot.Normal(dimension)))
    # A design drawn from the inputs' own law sees no failure, and OpenTURNS may then stop at once.
    box = ot.JointDistribution([ot.Uniform(-5, 5)] * dimension)
    design = ot.LHSExperiment(box, max(12, 2 * dimension + 2)).generate()
    kernel, basis = ot.MaternModel([5] * dimension, 2.5), ot.ConstantBasisFactory(dimension).build()
    sampling = ot.SubsetSampling(ot.ThresholdEvent(vector, ot.Less(), 0))
    sampling.setBlockSize(2000)
    sampling.setMaximumOuterSampling(1)
    learning = experimental.ActiveLearningReliabilityAlgorithm(
        ot.GaussianProcessFitter(design, model(design), kernel, basis),
        sampling,
        experimental.ActiveLearningUFunction(0.0, 2.0),
    )
    learning.setConvergenceCriterion(learning.PROBABILITY_UNCERTAINTY)
    learning.setConvergenceCriterionThreshold(2 * PRECISION)
    learning.setMaximumIterations(MOST_RUNS - len(design))
    try:
        learning.run()
    except (RuntimeError, TypeError, ValueError) as error:
        return {"runs": model.getEvaluationCallsNumber(), "factor": None, "error": str(error)[:200]}
    kriging = learning.getResult().getGprResult().getMetaModel()
    found = problem.measure_where(lambda z: np.asarray(kriging(z))[:, 0] < 0, replicates=2).value
    return {"runs": model.getEvaluationCallsNumber(), "factor": _factor(found, problem.truth.value)}


def _factor(estimate, truth):
    """By which the estimate is off, either way. None stands for no answer, or for 0."""
    return max(estimate / truth, truth / estimate) if estimate else None


def _summary(ours, peers):
    def runs(outcomes):
        return f"{gmean([each['runs'] for each in outcomes]):.0f}"

    def worst(outcomes):
        return max(each["factor"] or np.inf for each in outcomes)

    counts = [f"{sum(each[name] for each in ours)} of {len(ours)}" for name in ("holds", "stopped")]
    return runs(ours), worst(ours), *counts, runs(peers), worst(peers)
