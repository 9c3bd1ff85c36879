"""Choosing points, in `core` and over HTTP."""

import itertools
import json
import socket
from contextlib import ExitStack

import numpy as np

from benchmarks.accuracy import peers
from benchmarks.accuracy.problems import from_library
from benchmarks.harness import reference_designs, running_service
from benchmarks.markdown import heading, row
from benchmarks.speed.surrogates import split_of
from benchmarks.speed.timing import best, once
from benchmarks.threshold_problems import PROBABILITIES
from testbed import studies
from testbed.functions import branin, four_branch_at
from testbed.problems import UNIT_SQUARE, step

KRIGINV_STEP = 1.6  # seconds, from `benchmarks/reference`: KrigInv is not rerun
FOUR_BRANCH = PROBABILITIES["fourbranch"].exact


def _step_times(each_step, count):
    return [once(next, each_step)[0] for _ in range(count + 1)][1:]


def _study_of(client, design, budget):
    samples = client.create_sample_set("branin", UNIT_SQUARE, ["f"])
    samples.upload(design, branin(design))
    return samples.create_study(10, budget=budget)


def _at_once(service, study, count):
    """Bare sockets, so that the time is the service's and not this process's."""
    request = (
        f"POST {study.path}/ask HTTP/1.1\r\nHost: limen\r\nConnection: close\r\n"
        f"Authorization: Bearer {service.token}\r\n\r\n"
    )
    with ExitStack() as stack:
        address = "127.0.0.1", service.port
        lines = [stack.enter_context(socket.create_connection(address)) for _ in range(count)]
        for line in lines:
            line.sendall(request.encode())
        replies = [line.makefile("rb").read().partition(b"\r\n\r\n")[2] for line in lines]
    assert len({json.loads(reply)["trials"][0]["id"] for reply in replies}) == count


def steps(database):
    heading("Choose the next point", ["Path", "Seconds", "Ratio", "To"])
    designs, goal = reference_designs(2)[40:46], (studies.below(10), studies.unit_cube(2))
    runs = [_step_times(studies.steps(branin, *goal, design, 30), 20) for design in designs]
    core = np.mean(runs[1:])
    row("Branin step in `core`", core, KRIGINV_STEP / core, "speed-up on KrigInv")

    split = split_of("Borehole", 500)
    goal = studies.below(np.median(split.y)), studies.unit_cube(8)
    times = _step_times(studies.steps(from_library("Borehole")[0], *goal, split.x, 600), 31)
    theirs = best(peers.libkriging, split.x, split.y, False)[0]
    for label, ours in (("First step", times[0]), ("Later step", np.mean(times[1:]))):
        row(f"{label}, 500 samples, 8 inputs", ours, ours / theirs, "one libKriging fit")

    with running_service(database) as service:
        made = [_study_of(service.client, design, 30) for design in designs]
        served = np.mean([[once(step, study)[0] for _ in range(20)] for study in made][1:])
        row("Branin ask and tell over HTTP", served, KRIGINV_STEP / served, "speed-up on KrigInv")

        def median_time(ask):
            made = [_study_of(service.client, design, 200) for design in designs]
            for study, _ in itertools.product(made, range(5)):
                step(study)
            return np.median([once(ask, study)[0] for study in made])

        one = median_time(lambda study: _at_once(service, study, 1))
        batch = median_time(lambda study: study.ask(64))
        burst = median_time(lambda study: _at_once(service, study, 64))
        row("An ask for 64 points", batch, batch / one, "one ask")
        row("64 simultaneous asks", burst, burst / one, "one ask")


def _openturns_four_branch():
    import openturns as ot
    import openturns.experimental as experimental

    ot.TBB.SetThreadsNumber(1)
    ot.RandomGenerator.SetSeed(0)
    model = ot.PythonFunction(2, 1, func_sample=lambda x: four_branch_at(*np.array(x).T)[:, None])
    law = ot.Normal(2)
    event = ot.ThresholdEvent(ot.CompositeRandomVector(model, ot.RandomVector(law)), ot.Less(), 0)
    # A design drawn from the inputs' own law sees no failure, and OpenTURNS may then stop at once.
    design = ot.LHSExperiment(ot.JointDistribution([ot.Uniform(-5, 5)] * 2), 12).generate()
    basis = ot.ConstantBasisFactory(2).build()
    fitter = ot.GaussianProcessFitter(design, model(design), ot.MaternModel([1, 1], 2.5), basis)
    sampling = ot.ProbabilitySimulationAlgorithm(event, ot.MonteCarloExperiment())
    sampling.setBlockSize(100_000)
    sampling.setMaximumOuterSampling(1)
    criterion = experimental.ActiveLearningUFunction(0.0, 2.0)  # stops once U ≥ 2 everywhere
    learning = experimental.ActiveLearningReliabilityAlgorithm(fitter, sampling, criterion)
    learning.setConvergenceCriterion(learning.ACTIVE_LEARNING)
    learning.run()
    return learning.getResult().getProbabilityEstimate(), model.getEvaluationCallsNumber()


def probability(database):
    heading("The whole four-branch study", ["Tool", "Seconds", "Runs", "Error", "Speed-up"])
    law = {"distribution": {"kind": "normal", "mean": 0, "sd": 1}}

    def whole_study(client, seed):
        samples = client.create_sample_set("four branches", {"a": law, "b": law}, ["g"])
        study = samples.create_study(0, budget=45, seed=seed)
        study.run(four_branch_at)
        return study.estimate()["probability"]

    with running_service(database) as service:
        ours, found = sorted(once(whole_study, service.client, seed) for seed in range(3))[1]
    theirs, (peers_found, runs) = once(_openturns_four_branch)
    row("OpenTURNS, in process", theirs, runs, f"{abs(peers_found / FOUR_BRANCH - 1):.1%}", "")
    row("Limen, over HTTP", ours, 45, f"{abs(found / FOUR_BRANCH - 1):.1%}", theirs / ours)
