"""The ways to relabel a design. A row gives each mean curve its condition, from 0."""

import math
from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from ..core.arrays import Integers


def observed_labels(sizes: Sequence[int]) -> Integers:
    """The curves come condition by condition."""
    return np.repeat(np.arange(len(sizes)), sizes)


def relabelings(
    sizes: Sequence[int], paired: bool, most: int, rng: np.random.Generator
) -> tuple[Integers, bool]:
    """Rows of labels, the observed ones first, and whether these are all that exist.

    They are, if no more than `most` exist. Otherwise `most` are drawn. A `paired` design is
    shuffled within each participant.
    """
    observed, k, n = observed_labels(sizes), len(sizes), sizes[0]
    if paired:
        total = math.factorial(k) ** n
    else:
        total = math.factorial(len(observed)) // math.prod(map(math.factorial, sizes))
    if total <= most:
        return _every_order(k, n) if paired else _every_split(sizes), True
    layout = observed.reshape(k, n) if paired else observed
    drawn = rng.permuted(np.broadcast_to(layout, (most, *layout.shape)), axis=1)
    return np.vstack([observed, drawn.reshape(most, -1)]), False


def _every_order(k: int, n: int) -> Integers:
    orders = np.array(list(permutations(range(k))))
    choices = np.indices((len(orders),) * n).reshape(n, -1).T
    return orders[choices].transpose(0, 2, 1).reshape(len(choices), -1)


def _every_split(sizes: Sequence[int]) -> Integers:
    n = sum(sizes)
    if len(sizes) == 1:
        return np.zeros((1, n), dtype=np.int64)
    others = _every_split(sizes[1:]) + 1
    rows = np.zeros((math.comb(n, sizes[0]), len(others), n), dtype=np.int64)
    for block, first in zip(rows, combinations(range(n), sizes[0]), strict=True):
        block[:, np.delete(np.arange(n), first)] = others
    return rows.reshape(-1, n)
