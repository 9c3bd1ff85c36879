"""Random responses with the awkward features of real simulators.

A family takes a generator and the number of inputs, and returns a function of points u (m, d),
whose coordinates run from about −1 to 1. Low values are the interesting ones.
"""

import numpy as np


def direction(rng, dimension):
    """A unit vector in which a few inputs matter most, as is usual."""
    vector = rng.standard_normal(dimension) * rng.permutation(0.6 ** np.arange(dimension))
    return vector / np.linalg.norm(vector)


def field(rng, dimension, frequency, freedom=np.inf):
    """A draw from a Gaussian process of unit variance: Matérn, with ν = freedom / 2."""
    count = 24 if np.isinf(freedom) else 96
    relevance = rng.permutation(0.65 ** np.arange(dimension))
    waves = frequency * rng.standard_normal((dimension, count)) * relevance[:, None]
    if np.isfinite(freedom):
        waves /= np.sqrt(rng.chisquare(freedom, count) / freedom)
    phases, sizes = rng.uniform(0, 2 * np.pi, count), rng.standard_normal(count)
    return lambda u: np.cos(u @ waves + phases) @ sizes * np.sqrt(2 / count)


def slope(rng, dimension, bend=0.3):
    """A plane through the centre, gently bent."""
    along, wave = direction(rng, dimension), field(rng, dimension, 1.2)
    bend *= rng.uniform(0.1, 1)
    return lambda u: u @ along + bend * wave(u)


def smooth(rng, dimension):
    trend, wave = slope(rng, dimension), field(rng, dimension, rng.uniform(1, 2.5))
    return lambda u: trend(u) + 0.5 * wave(u)


def modes(rng, dimension):
    """The least of several margins, each in a unit of its own."""
    count = rng.integers(2, 5)
    margins = [slope(rng, dimension) for _ in range(count)]
    offsets, units = rng.uniform(0.6, 1, count), np.exp(rng.normal(0, 0.4, count))
    return lambda u: (units * (np.transpose([g(u) for g in margins]) + offsets)).min(axis=1)


def islands(rng, dimension):
    count, trend = rng.integers(2, 5), slope(rng, dimension)
    relevance = rng.permutation(np.r_[1, 0.6 ** np.arange(dimension - 1)])
    centres = rng.uniform(-0.8, 0.8, (count, dimension))
    widths, depths = rng.uniform(0.25, 0.5, count), rng.uniform(0.7, 1.3, count)

    def response(u):
        squares = np.transpose([(((u - centre) * relevance) ** 2).sum(1) for centre in centres])
        return 0.15 * trend(u) - np.exp(-squares / widths**2 / 2) @ depths

    return response


def jumps(rng, dimension):
    one, other, switch = (slope(rng, dimension) for _ in range(3))
    place, size = rng.uniform(-0.5, 0.5), rng.choice([-1, 1]) * rng.uniform(0.3, 1)
    return lambda u: one(u) + (switch(u) > place) * (size + 0.4 * other(u))


def regimes(rng, dimension):
    """A steep but continuous change from one response to another."""
    one, other, switch = smooth(rng, dimension), slope(rng, dimension), slope(rng, dimension)
    place, steepness, size = rng.uniform(-0.5, 0.5), rng.uniform(8, 30), rng.uniform(0.5, 2)
    return lambda u: one(u) + np.tanh(steepness * (switch(u) - place)) * (size + 0.3 * other(u)) / 2


def resonance(rng, dimension):
    """A limit, less the amplitude of a damped oscillator."""
    ratio, damping, force = (slope(rng, dimension) for _ in range(3))
    centre, usual = rng.uniform(-0.4, 0.4), rng.uniform(0.04, 0.15)

    def response(u):
        r, zeta = np.exp(0.6 * (ratio(u) - centre)), usual * np.exp(0.5 * damping(u))
        return 10 - np.exp(0.4 * force(u)) / np.hypot(1 - r**2, 2 * zeta * r)

    return response


def decades(rng, dimension):
    exponent, rate = smooth(rng, dimension), rng.uniform(2, 7)
    return lambda u: np.exp(rate * exponent(u))


def rough(rng, dimension):
    trend, wave = slope(rng, dimension), field(rng, dimension, 2, rng.choice([2, 3]))
    return lambda u: trend(u) + 0.4 * wave(u)


def ripples(rng, dimension):
    trend, along = smooth(rng, dimension), direction(rng, dimension)
    size, frequency = rng.uniform(0.03, 0.15), rng.uniform(6, 14)
    return lambda u: trend(u) + size * np.sin(frequency * (u @ along))


def hinges(rng, dimension):
    """A slope that changes past a point, as at yield or contact, and stops at a ceiling."""
    trend, load = slope(rng, dimension), slope(rng, dimension)
    onset, rate, ceiling = rng.uniform(0, 0.7), rng.uniform(1, 6), rng.uniform(0.4, 1.2)
    return lambda u: np.minimum(trend(u) - rate * np.maximum(load(u) - onset, 0), ceiling)
