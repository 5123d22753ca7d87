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
