"""Jumps, kinks and changes of regime, as further inputs in which a response is smooth again.

A change happens across quadratic surfaces t_j(a) = θ_jᵀ b(a) = 0. With sharpness k, its input is

    step   h = tanh(k t) / 2                 a jump, a change of regime, or a resonance
    kink   h = log(1 + Σ_j exp(k t_j)) / k   the largest of 0 and the t_j, as among failure modes

So one sharp feature no longer shortens the length scales everywhere. The surfaces are tuned with
the other hyperparameters, and Laplace's approximation keeps their uncertainty in the posterior.
Source: the change surfaces of Herlands et al. (2016), here as inputs and not as weights.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Self

import numpy as np

from limen_core.arrays import Array, Indices, Mask

Kind = Literal["step", "kink"]

USUAL_SHARPNESS = 15.0  # a change then takes about a seventh of an input's range
_SHARPNESS_SD = 1.2  # of its logarithm, a priori
_CURVED_UP_TO = 10  # inputs. With more, the samples cannot pay for a surface's curvature.
_STRIDE = 0.15  # the unit in which the optimiser sees θ


def basis(points: Array) -> Array:
    """b = (1, u, u_i u_j) with u = a − ½, scaled so that θ is standard normal a priori."""
    u, (first, second) = points - 0.5, _pairs(points.shape[1])
    return np.column_stack([np.ones(len(u)), u, 0.6 * u[:, first] * u[:, second]])


@cache
def _pairs(dimension: int) -> tuple[Indices, ...]:
    return np.triu_indices(dimension * (dimension <= _CURVED_UP_TO))


@dataclass(frozen=True)
class Change:
    """One further input h. Methods take the `basis` of m points, (m, terms)."""

    kind: Kind
    sharpness: float  # k
    surfaces: Array  # θ, (surfaces, terms). A step has one.
    effect: float = 0.0  # a typical ∂f/∂h over σ, or 0 to take the surfaces as certain
    spread: Array | None = None  # (terms, terms), a square root of a step's posterior cov(θ)

    @property
    def is_a_jump(self) -> bool:
        """A step so sharp that few samples can lie within it."""
        return self.kind == "step" and self.sharpness > 3 * USUAL_SHARPNESS

    def across(self, points: Array, margin: Array | float) -> tuple[Mask, Array]:
        """Which points (m, d) are within `margin` of a step, and each moved towards its other side.

        A point crosses the whole of a jump, but only about `margin` of a gentler step.
        """
        offsets = basis(points) @ self.surfaces[0]
        near = np.abs(offsets) < margin
        start, steps = points[near], 1e-4 * np.eye(points.shape[1])
        rises = [basis(start + step) @ self.surfaces[0] - offsets[near] for step in steps]
        normals = np.transpose(rises) / 1e-4
        past = offsets[near] + np.sign(offsets[near]) * 3 / self.sharpness  # tanh 3 = 0.995
        past = past if self.is_a_jump else (margin * np.sign(offsets))[near]
        lengths = past / np.vecdot(normals, normals).clip(min=0.1)
        return near, start - lengths[:, None] * normals

    def value(self, terms: Array) -> Array:
        """h, (m,)"""
        return self._evaluate(terms, self.sharpness)[0]

    def features(self, terms: Array) -> Array:
        """∂f/∂θ over σ, (m, θ's size): the terms that an error in θ adds to f.

        Where a step's place is less sure than it is sharp, its slope is spread over that range.
        """
        sharpness: Array | float = self.sharpness
        if self.spread is not None:
            doubt = np.linalg.norm(terms @ self.spread, axis=1, keepdims=True)
            sharpness = 1 / np.hypot(1 / sharpness, 2 * doubt)
        slopes = self.effect * self._evaluate(terms, sharpness)[1]
        return (slopes[:, :, None] * terms[:, None]).reshape(len(terms), self.surfaces.size)

    @property
    def parameters(self) -> Array:
        """As the optimiser sees them."""
        return np.append(np.log(self.sharpness / USUAL_SHARPNESS), self.surfaces / _STRIDE)

    def having(self, parameters: Array) -> Self:
        sharpness = USUAL_SHARPNESS * float(np.exp(parameters[0].clip(-3, 4)))
        surfaces = _STRIDE * parameters[1:].reshape(self.surfaces.shape)
        return replace(self, sharpness=sharpness, surfaces=surfaces, effect=0.0, spread=None)

    def gradient(self, terms: Array, by_value: Array) -> Array:
        """Turns a gradient by h at the points, (m,), into one by `parameters`."""
        value, slopes = self._evaluate(terms, self.sharpness)
        by_surfaces = (slopes.T * by_value) @ terms
        by_sharpness = float(np.sum(by_surfaces * self.surfaces))
        if self.kind == "kink":
            by_sharpness -= float(by_value @ value)
        return np.append(by_sharpness, _STRIDE * by_surfaces)

    def penalty(self, dimension: int) -> tuple[float, Array]:
        """The negative log prior, and its gradient by `parameters`.

        Only the product of k and θ counts, so the first surface is held near a unit slope.
        """
        excess = np.log(self.sharpness / USUAL_SHARPNESS) / _SHARPNESS_SD
        normal, pulls = self.surfaces[0, 1 : dimension + 1], self.surfaces.copy()
        length = float(np.linalg.norm(normal))
        pulls[0, 1 : dimension + 1] += 10 * (1 - 1 / length) * normal
        value = (excess**2 + np.sum(self.surfaces**2) + 10 * (length - 1) ** 2) / 2
        return float(value), np.append(excess / _SHARPNESS_SD, _STRIDE * pulls)

    def _evaluate(self, terms: Array, sharpness: Array | float) -> tuple[Array, Array]:
        """h (m,) and ∂h/∂t (m, surfaces)."""
        scaled = sharpness * (terms @ self.surfaces.T)
        if self.kind == "step":
            side = np.tanh(scaled)
            return side[:, 0] / 2, sharpness * (1 - side**2) / 2
        largest = scaled.max(axis=1, keepdims=True, initial=0)
        shares = np.exp(scaled - largest)
        total = np.exp(-largest) + shares.sum(axis=1, keepdims=True)
        return ((largest + np.log(total)) / sharpness)[:, 0], shares / total
