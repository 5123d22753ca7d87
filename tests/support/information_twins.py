"""Transfer entropy by counting tuples."""

import math
from collections import Counter


def rows(source, target, history, length, lag, given=None):
    """(time, next state, target's, source's and condition's history) of each complete row."""
    condition, depth, delay = given or (target, 0, 0)
    found = []
    for time in range(max(history, lag + length - 1, delay + depth - 1), len(target)):
        own = tuple(target[time - 1 - back] for back in range(history))
        other = tuple(source[time - lag - back] for back in range(length))
        third = tuple(condition[time - delay - back] for back in range(depth))
        if None not in (target[time], *own, *other, *third):
            found.append((time, target[time], own, other, third))
    return found


def local_bits(found):
    full = Counter((y, own, x, z) for _, y, own, x, z in found)
    joint = Counter((own, x, z) for _, _, own, x, z in found)
    alone = Counter((y, own, z) for _, y, own, _, z in found)
    context = Counter((own, z) for _, _, own, _, z in found)
    return [
        math.log2(full[y, own, x, z] / joint[own, x, z] / (alone[y, own, z] / context[own, z]))
        for _, y, own, x, z in found
    ]
