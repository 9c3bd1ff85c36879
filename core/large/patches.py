"""Overlapping patches of space, whose shares of any point sum to 1.

A point belongs to the patches of its K nearest centres. With their distances d₁ ≤ d₂ ≤ …,

    share_k ∝ (1/d_k − 1/d_{K+1})²

which falls to 0 at a patch's edge, so a blend of the patches' models is continuous.
Source: the weights of Franke and Nielson (1980).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from limen_core.arrays import Array, Indices
from limen_core.fast import cached_property

_OVERLAP = 4  # K
_CELL = 64  # rows for each centre, so that a patch has about 256


@dataclass(frozen=True)
class Patches:
    """Methods take points (m, d), in which distance is Euclidean."""

    centres: Array  # (c, d)

    @classmethod
    def over(cls, points: Array) -> Self:
        """As dense as the points are."""
        return cls(np.array(list(_centroids(points, max(len(points) // _CELL, _OVERLAP + 1)))))

    def split(self, points: Array) -> Iterator[tuple[int, Indices, Array]]:
        """Each patch that holds any of the points, with their indices and its shares of them."""
        distances, nearest = map(np.asarray, self._tree.query(points, _OVERLAP + 1))
        closeness = (distances[:, :1] + 1e-12) / (distances + 1e-12)
        shares = (closeness[:, :-1] - closeness[:, -1:]) ** 2 + 1e-30
        shares /= shares.sum(axis=1, keepdims=True)
        order = np.argsort(owners := nearest[:, :-1].ravel(), kind="stable")
        patches, starts = np.unique(owners[order], return_index=True)
        for patch, places in zip(patches, np.split(order, starts[1:]), strict=False):
            yield int(patch), places // _OVERLAP, shares.ravel()[places]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.centres, leafsize=32)


def _centroids(points: Array, count: int) -> Iterator[Array]:
    """Of equally full cells, each cut across its widest input."""
    if count == 1:
        yield points.mean(axis=0)
        return
    half, cut = count // 2, len(points) * (count // 2) // count
    order = np.argpartition(points[:, points.std(axis=0).argmax()], cut)
    yield from _centroids(points[order[:cut]], half)
    yield from _centroids(points[order[cut:]], count - half)
