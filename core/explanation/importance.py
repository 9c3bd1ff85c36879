"""Each input's importance to a failure, over all of its regions."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Mask
from limen_core.constants import POPULATION
from limen_core.explanation.design_points import gradient_in_scores
from limen_core.explanation.interval import Interval, shares_of
from limen_core.explanation.set_sample import SetSample
from limen_core.problem.measure import Measure


def importances(
    sample: SetSample, measure: Measure, members: Mask, shares: Array, rng: Generator
) -> Interval:
    """(inputs,), from the sample's `members` (m, r) of r regions, and their `shares` (k, r)."""
    w = _standardised(sample.z, measure, rng)
    varied = np.array([item.size > 1 for item in measure.space.inputs])
    parts = [
        shares[:, [r]] * shares_of(varied * _departures(sample, w, members[:, r]))
        for r in np.flatnonzero(sample.masses @ members)
    ]
    return Interval.of_shares(shares_of(np.sum(parts, axis=0)))


def _standardised(z: Array, measure: Measure, rng: Generator) -> Array:
    """R⁻¹u for the inputs' normal scores u, scaled to mean 0 and variance 1 under the measure."""
    z = np.vstack([usual := measure.draw(4 * POPULATION, rng), z])
    if measure.space.allowed:  # then a column of z is no one input's
        z = replace(measure, space=replace(measure.space, allowed=())).to_normal(
            measure.from_normal(z)
        )
    usual, w = np.vsplit(gradient_in_scores(z, measure), [len(usual)])
    return np.asarray((w - usual.mean(axis=0)) / (usual.std(axis=0) + 1e-9))


def _departures(sample: SetSample, w: Array, member: Mask) -> Array:
    """Draws (k, inputs) of how far failing in a region moves each input from its law.

    That is mean² + |1 − variance| of its standardised score w. Beyond a plane this is in proportion
    to FORM's factor. Unlike that, it also sees an input that acts through curvature alone.
    """
    masses = sample.masses * member
    moments = sample.integrals(np.c_[np.ones(len(w)), w, w**2] * member[:, None])
    mean, square = np.hsplit(moments[:, 1:] / np.maximum(moments[:, :1], 1e-3 * masses.sum()), 2)
    # Many idle inputs would otherwise gain importance from the sampling error of their variances.
    error = np.sqrt(2 * (masses @ masses)) / masses.sum()
    return np.asarray(mean**2 + (np.abs(1 - square + mean**2) - error).clip(min=0))
