"""Second-order derivatives of unbroken runs of samples."""

import numpy as np

from ..core.arrays import Floats

# Slopes that cancel this closely differ only by the rounding of their time steps.
CANCELLATION = 1e-9


def derivative(values: Floats, steps: Floats) -> Floats:
    """The slope at each row of `values`, from the parabola through 3 neighbouring rows.

    `steps` are the times between rows. A NaN in either ends a run, whose ends get one-sided
    parabolas, as in ``numpy.gradient(edge_order=2)``. Runs under 3 rows give NaN. It works on
    differences, so equal samples have a slope of exactly 0.
    """
    slopes = np.pad(
        np.diff(values, axis=0) / steps[:, None], [(2, 2), (0, 0)], constant_values=np.nan
    )
    lengths = np.pad(steps, 2, constant_values=np.nan)
    known = ~np.isnan(slopes.sum(axis=1))
    # Row i lies between the padded steps i + 1 and i + 2.
    after = np.arange(len(values)) + 2
    central = known[after - 1] & known[after]
    near = np.where(known[after], after, after - 1)
    far = np.where(central, after - 1, np.where(known[after], after + 1, after - 2))
    share = np.where(central, 1, -1) * lengths[near] / (lengths[near] + lengths[far])
    found: Floats = slopes[near] + share[:, None] * (slopes[far] - slopes[near])
    found[np.abs(found) <= CANCELLATION * np.abs(slopes[near])] = 0.0
    found[~(known[near] & known[far])] = np.nan
    return found
