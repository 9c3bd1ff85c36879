"""Limen and its peers. Each takes a problem, a design and a number of steps, and gives all results.

The peers are told that the problems have no noise, and use the log form of expected improvement.
"""

import numpy as np

from limen_core.goals.event import Condition, Event
from limen_core.goals.optimum import Optimum
from testbed.studies import run, unit_cube


def limen(problem, x, steps, seed):
    conditions = [Condition(j + 1, -np.inf, 0.0) for j in range(problem.constraints)]
    goal = Optimum(0, event=Event(conditions) if conditions else None)
    return run(problem, goal, unit_cube(problem.dimension), x, len(x) + steps, seed=seed).history.y


def egobox(problem, x, steps, seed):
    from egobox import CorrelationSpec, Egor, GpConfig

    kernels = CorrelationSpec.SQUARED_EXPONENTIAL | CorrelationSpec.MATERN52
    # It settles on a constraint's boundary, on either side, so it is given a little margin.
    margins = 1e-6 * np.r_[0, problem(x).std(axis=0)[1:]]
    optimiser = Egor(
        [[0.0, 1.0]] * problem.dimension,
        GpConfig(corr_spec=kernels),
        n_cstr=problem.constraints,
        x_doe=x,
    )
    found = optimiser.minimize(lambda u: problem(u) + margins, max_iters=steps, seed=seed)
    return problem(found.result.x_doe)


def optuna(problem, x, steps, seed):
    import optuna as peer

    names, results = [f"x{j}" for j in range(problem.dimension)], []

    def objective(trial):
        results.append(problem([trial.suggest_float(name, 0, 1) for name in names])[0])
        for j, value in enumerate(results[-1][1:]):
            trial.set_constraint(str(j), value)
        return results[-1][0]

    peer.logging.set_verbosity(peer.logging.ERROR)
    sampler = peer.samplers.GPSampler(seed=seed, n_startup_trials=0, deterministic_objective=True)
    study = peer.create_study(sampler=sampler)
    for point in x:
        study.enqueue_trial(dict(zip(names, point, strict=True)))
    study.optimize(objective, len(x) + steps)
    return np.array(results)


def botorch(problem, x, steps, seed):
    import torch
    from botorch.acquisition import analytic
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    limits = {j + 1: (None, 0.0) for j in range(problem.constraints)}
    box = torch.tensor([[0.0], [1.0]], dtype=torch.double).repeat(1, problem.dimension)
    for _ in range(steps):
        y = torch.tensor(problem(x))
        model = SingleTaskGP(torch.tensor(x), y, (1e-6 * y.var(dim=0)).expand_as(y))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        feasible = y[(y[:, 1:] <= 0).all(dim=1), 0]
        if not limits:
            value = analytic.LogExpectedImprovement(model, feasible.min(), maximize=False)
        elif len(feasible):
            value = analytic.LogConstrainedExpectedImprovement(
                model, feasible.min(), 0, limits, maximize=False
            )
        else:
            value = analytic.LogProbabilityOfFeasibility(model, limits)
        new, _ = optimize_acqf(value, box, q=1, num_restarts=10, raw_samples=512)
        x = np.vstack([x, new.numpy()])
    return problem(x)


PEERS = {"egobox": egobox, "Optuna": optuna, "BoTorch": botorch}
