"""The fall in the models' mean squared error that one more run would bring.

For one Kriging of a warped output, with N nodes y and the lookahead's cov₊:

    gain(x) = Σ_y weight(y) · cov₊(x, y)² / (cov₊(x, x) + noise)

A node's weight undoes the warp, so that errors count in the output's own unit.
Source: Sacks et al. (1989).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from limen_core.arrays import TINY, Array
from limen_core.gp.lookahead import Forecast, Lookahead
from limen_core.posterior.study import Posterior


@dataclass(frozen=True)
class _Term:
    """One Kriging's share of the error."""

    lookahead: Lookahead
    nodes: Forecast
    weights: Array  # (N,)
    candidates: Forecast

    def gains(self) -> Array:
        squares = self.lookahead.covariance(self.candidates, self.nodes) ** 2
        return squares @ self.weights / (self.candidates.variance + self.lookahead.noise_variance)

    def including(self, index: int) -> Self:
        new = self.candidates.take(slice(index, index + 1))
        nodes, candidates = (self.lookahead.updated(f, new) for f in (self.nodes, self.candidates))
        return type(self)(self.lookahead.including(new), nodes, self.weights, candidates)


@dataclass(frozen=True)
class SquaredError:
    """The sum over outputs, each beside its own variance, and over their plausible Krigings."""

    terms: list[_Term]
    log_avoidance: Array  # at each of c candidates

    @classmethod
    def of(cls, posterior: Posterior, nodes: Array, candidates: Array, pending: Array) -> Self:
        """All three are points."""
        terms, reachable = [], np.exp(posterior.avoidance(nodes).log)
        for output in posterior.outputs:
            for share, model in zip(output.weights, output.components, strict=True):
                lookahead = Lookahead.of(model.latent, pending)
                at = lookahead.at(nodes)
                means = model.unwarped(at.now.mean)
                spread = means.std() + TINY**0.5
                weights = (spread * model.warp.slope(means)) ** -2
                terms.append(
                    _Term(lookahead, at, share * reachable * weights, lookahead.at(candidates))
                )
        return cls(terms, posterior.avoidance(candidates).log)

    def log_gains(self) -> Array:
        """(c,)"""
        return np.asarray(np.log(sum(t.gains() for t in self.terms) + TINY**2) + self.log_avoidance)

    def including(self, index: int) -> Self:
        """With that candidate pending too."""
        return replace(self, terms=[term.including(index) for term in self.terms])
