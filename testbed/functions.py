"""Standard test functions, each of points in the unit cube."""

import numpy as np


def branin(u):
    a, b = 15 * u[:, 0] - 5, 15 * u[:, 1]
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def four_branch_at(a, b):
    bowl, along = 3 + 0.1 * (a - b) ** 2, (a + b) / np.sqrt(2)
    return np.minimum(bowl - np.abs(along), 6 / np.sqrt(2) - np.abs(a - b))


def four_branch(u):
    return four_branch_at(*(12 * u - 6).T)


def _hartmann(u, widths, centres):
    """With fewer inputs than the constants have columns, the first are used."""
    widths, centres = np.array([widths, centres])[..., : u.shape[1]]
    squares = widths * (u[:, None] - 1e-4 * centres) ** 2
    return -np.exp(-squares.sum(axis=2)) @ [1, 1.2, 3, 3.2]


def hartmann3(u):
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]
    return _hartmann(u, [[3, 10, 30], [0.1, 10, 35]] * 2, centres)


def hartmann6(u):
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    return _hartmann(u, widths, centres)


def dette_pepelyshev(u):
    a, b, c = u[:, :3].T
    tail = np.log1p(np.cumsum(u[:, 2:], axis=1)[:, 1:]) @ np.arange(4, 9)
    curved = 4 * (a - 2 + 8 * b - 8 * b**2) ** 2 + (3 - 4 * b) ** 2
    return curved + 16 * np.sqrt(c + 1) * (2 * c - 1) ** 2 + tail


def griewank(u):
    waves = np.cos(u / np.sqrt(np.arange(1, u.shape[1] + 1)))
    return (u**2).sum(axis=1) / 4000 - waves.prod(axis=1) + 1


def dixon_price(u):
    x = 10 * u
    return (x[:, 0] - 1) ** 2 + (2 * x[:, 1:] ** 2 - x[:, :-1]) ** 2 @ np.arange(2, u.shape[1] + 1)
