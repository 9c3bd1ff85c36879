"""A finite-element model whose mesh can be coarse or fine: a tapered cantilever plate.

It is in plane stress, clamped at the root, and carries a load along its free end. Its four-node
elements lock in shear, so a coarse mesh is too stiff, by a factor that depends on the shape.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.linalg import spsolve

COARSE, FINE = (8, 2), (40, 8)  # elements along and across
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_POISSON = 0.3


def deflection(u, mesh):
    """Of the free end, at points of the unit cube: length, taper, waist, its place, and sweep."""
    return np.array([_deflection(*point, mesh) for point in u])


def _deflection(length, taper, waist, place, sweep, mesh):
    along, across = np.meshgrid(*(np.linspace(0, 1, count + 1) for count in mesh), indexing="ij")
    narrowing = 0.5 * waist * np.exp(-(((along - 0.2 - 0.6 * place) / 0.2) ** 2))
    height = (1 - 0.6 * taper * along) * (1 - narrowing)
    nodes = np.stack([(3 + 2 * length) * along, (across - 0.5) * height + 1.5 * sweep * along**2])
    index = np.arange(along.size).reshape(along.shape)
    elements = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
    elements = elements.reshape(-1, 4)
    freedoms = (2 * elements[:, :, None] + [0, 1]).reshape(-1, 8)
    entries = _stiffness(nodes.reshape(2, -1).T[elements]).ravel()
    stiffness = coo_array((entries, (freedoms.repeat(8), np.tile(freedoms, 8).ravel()))).tocsc()
    load = np.zeros(2 * along.size)
    load[2 * index[-1] + 1] = np.r_[0.5, np.ones(mesh[1] - 1), 0.5] / mesh[1]
    free = slice(2 * len(index[0]), None)
    return load[free] @ spsolve(stiffness[free, free], load[free])


def _stiffness(corners):
    """Of each element, from its corners (elements, 4, 2), by 2 × 2 Gauss points."""
    nu, total = _POISSON, 0
    elasticity = np.array([[1, nu, 0], [nu, 1, 0], [0, 0, (1 - nu) / 2]]) / (1 - nu**2)
    for point in _CORNERS / np.sqrt(3):
        by_local = (_CORNERS * (1 + _CORNERS * point)[:, ::-1]).T / 4
        jacobian = by_local @ corners
        by_x, by_y = np.linalg.solve(jacobian, by_local).transpose(1, 0, 2)
        strain = np.zeros((len(corners), 3, 8))
        strain[:, 0, ::2] = strain[:, 2, 1::2] = by_x
        strain[:, 1, 1::2] = strain[:, 2, ::2] = by_y
        total += strain.mT @ elasticity @ strain * np.linalg.det(jacobian)[:, None, None]
    return total
