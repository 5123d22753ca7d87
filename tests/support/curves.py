import numpy as np

import gazecurves as gc


def dense(values, time=None, **labels):
    """A TrajectorySet of `values`, with the ids c0, c1... and the dimensions x, y, z."""
    values = np.asarray(values, dtype=float)
    values = values[:, :, None] if values.ndim == 2 else values
    time = np.arange(values.shape[1]) if time is None else time
    return gc.TrajectorySet(time, values, *_names(values), **labels)


def ragged(times, values, **labels):
    """As `dense`, for curves with their own stamps."""
    values = [np.asarray(curve, dtype=float).reshape(len(curve), -1) for curve in values]
    return gc.IrregularTrajectorySet(times, values, *_names(values), **labels)


def _names(values):
    return [f"c{at}" for at in range(len(values))], ("x", "y", "z")[: values[0].shape[1]]


def in_conditions(groups, *, paired, time=None):
    """A set of the groups' curves, in conditions a, b, c. If paired, rows share a participant."""
    values = np.concatenate(groups)
    sizes = [len(group) for group in groups]
    who = np.tile(np.arange(sizes[0]), len(groups)) if paired else np.arange(len(values))
    labels = {"condition": np.repeat(list("abcd")[: len(groups)], sizes), "who": who}
    return dense(values, time, metadata=labels, participant_column="who", time_unit="ms")


def with_gaps(rng, values, share):
    return np.where(rng.random(np.shape(values)) < share, np.nan, values)
