"""Peers for large tables. Each takes x in the unit cube, standardised y and the test points, and
returns the mean and the variance of a new result there.

Kernels are anisotropic. `smooth` says that the response is, and a peer may then choose accordingly.
"""

import numpy as np

_INDUCING = 300


def gpboost(x, y, test_x, smooth):
    """Vecchia's approximation, with its default numbers of neighbours."""
    from gpboost import GPModel

    kernel = {"cov_function": "matern_ard", "cov_fct_shape": 2.5 if smooth else 1.5}
    model = GPModel(gp_coords=x, gp_approx="vecchia", num_parallel_threads=1, **kernel)
    model.fit(y)
    found = model.predict(gp_coords_pred=test_x, predict_var=True, predict_response=True)
    return found["mu"], found["var"]


def gpytorch(x, y, test_x, smooth):
    """Titsias's sparse regression, by L-BFGS, which needs far fewer steps than Adam."""
    import gpytorch as gp
    import torch

    torch.set_num_threads(1)
    x, y, test_x = map(torch.as_tensor, (x, y, test_x))
    likelihood = gp.likelihoods.GaussianLikelihood(
        noise_constraint=gp.constraints.Interval(1e-6, 2)
    )
    likelihood.noise = 0.05
    kernel = gp.kernels.ScaleKernel(gp.kernels.MaternKernel(1.5 + smooth, ard_num_dims=x.shape[1]))

    class Sparse(gp.models.ExactGP):
        def __init__(self):
            super().__init__(x, y, likelihood)
            self.kernel = gp.kernels.InducingPointKernel(kernel, x[:_INDUCING].clone(), likelihood)
            self.kernel.inducing_points.requires_grad_(False)

        def forward(self, points):
            mean = points.new_zeros(len(points))
            return gp.distributions.MultivariateNormal(mean, self.kernel(points))

    model = Sparse().double()
    evidence = gp.mlls.ExactMarginalLogLikelihood(likelihood, model)
    tuned = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.LBFGS(
        tuned, max_iter=30, tolerance_change=1e-4, line_search_fn="strong_wolfe"
    )

    def cost():
        optimiser.zero_grad()
        (value := -evidence(model(x), y)).backward()
        return value

    optimiser.step(cost)
    with torch.no_grad():
        found = likelihood(model.eval()(test_x))
        return found.mean.numpy(), found.variance.numpy()


def smt(x, y, test_x, smooth):
    """FITC, from one start where its default is ten."""
    from smt.surrogate_models import SGP

    model = SGP(theta0=[1.0] * x.shape[1], n_start=1, print_global=False)
    model.set_training_values(x, y)
    model.set_inducing_inputs(Z=x[:_INDUCING], normalize=True)
    model.train()
    return np.ravel(model.predict_values(test_x)), np.ravel(model.predict_variances(test_x))


PEERS = {"GPBoost": gpboost, "GPyTorch": gpytorch, "SMT": smt}
