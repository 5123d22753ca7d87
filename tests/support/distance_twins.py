"""The distances, written the slow and obvious way."""

import numpy as np


def elastic(a, b, rule, weights, radius=None):
    """The distance and its path. `rule` is symmetric1, symmetric2 or frechet."""
    costs = np.sqrt((weights * (a[:, None] - b[None]) ** 2).sum(axis=2))
    table, came_from = {(-1, -1): 0.0}, {}
    for (i, j), cost in np.ndenumerate(costs):
        if radius is not None and abs(i - j) > radius:
            continue
        factors = {"symmetric1": (1, 1, 1), "symmetric2": (2, 1, 1), "frechet": (0, 0, 0)}[rule]
        steps = zip([(i - 1, j - 1), (i - 1, j), (i, j - 1)], factors, strict=True)
        totals = {cell: table[cell] + factor * cost for cell, factor in steps if cell in table}
        came_from[i, j] = min(totals, key=totals.get)
        table[i, j] = max(totals[came_from[i, j]], cost)
    path = [(len(a) - 1, len(b) - 1)]
    while path[-1] != (0, 0):
        path.append(came_from[path[-1]])
    return table[path[0]], np.array(path[::-1])


def l2(a, b, time, weights):
    squares = (weights * (a - b) ** 2).sum(axis=1)
    seen = ~np.isnan(squares)
    share = np.trapezoid(seen.astype(float), time) / np.ptp(time)
    return np.sqrt(np.trapezoid(np.where(seen, squares, 0), time) / share)
