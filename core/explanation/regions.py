"""Splits a set into regions, each with one most probable point.

Regions may touch far out, as the four-branch system's do, so they are basins and not connected
components. Each sampled point links to the nearest more probable one that it can see through the
set. The roots of that forest are refined to design points, and trees that share one are merged.
Source of the linking, quick shift: Vedaldi and Soatto (2008).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from limen_core.arrays import Array, Indices, Mask, blocks, squared_distances
from limen_core.explanation.boundary import Membership, along
from limen_core.explanation.design_points import design_point, joined
from limen_core.integration.smc import resample

_MEMBERS = 1024
_NEIGHBOURS = 6  # that a point tries to link to
_MOST_TREES = 24  # each costs a search for its design point
_WAY = np.array([0.25, 0.5, 0.75])
# Distances count for this much across the design points' span, where most inputs only add noise.
_ACROSS = 0.2


@dataclass(frozen=True)
class Regions:
    """The regions of the set where `probability` is at least one half. All points are z."""

    probability: Callable[[Array], Array]
    design_points: Array  # (r, d)
    members: Array  # (m, d), spread over the set
    labels: Indices  # (m,), each member's region

    @classmethod
    def find(
        cls, probability: Callable[[Array], Array], z: Array, masses: Array, rng: Generator
    ) -> Self:
        """From points z that are in the set, and the probability that each stands for."""

        def inside(z: Array) -> Mask:
            return probability(z) >= 0.5

        # The root of the mass gives a small region members too.
        chosen, copies = np.unique(resample(np.sqrt(masses), _MEMBERS, rng), return_counts=True)
        order = np.argsort((z[chosen] ** 2).sum(axis=1))
        members, weights = z[chosen[order]], (copies * np.sqrt(masses[chosen]))[order]
        roots = _roots(inside, members)
        sizes = np.bincount(roots, weights)
        points: list[Array] = []
        labels = np.full(len(members), -1)
        for root in np.argsort(-sizes)[: min(_MOST_TREES, np.count_nonzero(sizes))]:
            tree = roots == root
            centroid = np.average(members[tree], axis=0, weights=weights[tree])
            points.append(design_point(inside, members[root], centroid))
            labels[tree] = len(points) - 1
        distinct, merged = _merged(inside, np.array(points))
        return cls(probability, distinct, members[labels >= 0], merged[labels[labels >= 0]])

    def of(self, z: Array) -> Indices:
        """Each point's region, or r for a point that the model suspects apart from them all."""
        _, sizes, axes = np.linalg.svd(self.design_points)
        spanned = np.arange(len(axes)) < (sizes > 0.5).sum()
        metric = axes.T * np.where(spanned, 1, _ACROSS)
        members, nearest = self.members @ metric, np.empty(len(z), dtype=np.intp)
        for block in blocks(len(z), len(members)):
            nearest[block] = squared_distances(z[block] @ metric, members).argmin(axis=1)
        labels, chances = self.labels[nearest], self.probability(z)
        # A region's fringe is joined to it by points that are about as likely to be inside.
        doubtful = np.flatnonzero(chances < 0.5)
        between = self.probability((z[doubtful] + self.members[nearest[doubtful]]) / 2)
        labels[doubtful[between < chances[doubtful] / 2]] = len(self.design_points)
        return labels


def _roots(inside: Membership, members: Array) -> Indices:
    """Each member's root. The members come in order of falling density."""
    count = len(members)
    distances = np.where(np.tri(count, k=-1), squared_distances(members, members), np.inf)
    parents, unlinked = np.arange(count), np.arange(1, count)
    for tried, neighbours in enumerate(np.argsort(distances, axis=1)[:, :_NEIGHBOURS].T):
        if not len(unlinked := unlinked[unlinked > tried]):
            break
        seen = along(inside, members[unlinked], members[neighbours[unlinked]], _WAY).all(axis=1)
        parents[unlinked[seen]] = neighbours[unlinked[seen]]
        unlinked = unlinked[~seen]
    for index in range(count):
        parents[index] = parents[parents[index]]
    return parents


def _merged(inside: Membership, points: Array) -> tuple[Array, Indices]:
    """The most probable of each group of joined points, and each point's group."""
    order, groups = np.argsort((points**2).sum(axis=1)), np.arange(len(points))
    for later, b in enumerate(points[order]):
        for earlier, a in enumerate(points[order[:later]]):
            if groups[earlier] != groups[later] and joined(inside, a, b):
                kept, dropped = sorted(groups[[earlier, later]])
                groups[groups == dropped] = kept
    leaders, labels = np.unique(groups, return_inverse=True)
    return points[order[leaders]], labels[np.argsort(order)]
