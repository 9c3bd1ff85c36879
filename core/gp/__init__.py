"""Gaussian processes: the prior, the likelihood, the posterior, and the choice among them."""
