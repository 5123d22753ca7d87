"""From sets, lists and arrays to the packed curves that the kernels read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core import checks
from ..core.arrays import Flags, Floats, Integers, sample_array
from ..core.messages import counted, listing
from ..core.provenance import Provenance
from ..core.sets import AnySet, require_same_units

Curves = AnySet | Sequence[ArrayLike] | NDArray[Any]
Dimensions = str | Sequence[str] | Sequence[int] | None


@dataclass(frozen=True)
class Batch:
    """Curves end to end. Curve i is ``points[offsets[i]:offsets[i + 1]]``."""

    points: Floats
    offsets: Integers
    labels: Sequence[object]
    source: AnySet | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(map(str, self.labels))

    @property
    def provenance(self) -> Provenance:
        return self.source.provenance if self.source else Provenance.of()

    @property
    def dimension_names(self) -> tuple[str, ...]:
        """Those of a whole set, or else the column positions."""
        if self.source:
            return self.source.dimension_names
        return tuple(map(str, range(self.points.shape[1])))

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    @property
    def observed(self) -> Flags:
        """Whether each point has all its coordinates."""
        return np.asarray(~np.isnan(self.points).any(axis=1))

    def without_missing(self) -> "Batch":
        if not np.isnan(self.points).any():
            return self
        kept = np.flatnonzero(self.observed)
        offsets = np.searchsorted(kept, self.offsets)
        return Batch(self.points[kept], offsets, self.labels, self.source)

    def labels_at(self, flags: Flags) -> list[object]:
        return [self.labels[at] for at in np.flatnonzero(flags).tolist()]

    def packed(self) -> tuple[Floats, NDArray[np.uintp]]:
        return self.points, self.offsets.astype(np.uintp)


def count_curves(curves: object, name: str) -> int:
    is_scalar = isinstance(curves, np.ndarray) and curves.ndim == 0
    if is_scalar or not isinstance(curves, AnySet | list | tuple | np.ndarray):
        raise TypeError(
            f"{name} must be a trajectory set or a list of arrays; got {type(curves).__name__}"
        )
    if len(curves) == 0:
        raise ValueError(f"{name} has no curves")
    return len(curves)


def gather(
    a: Curves, b: Curves | None, dimensions: Dimensions, *, names: tuple[str, str] = ("a", "b")
) -> tuple[Batch, Batch | None]:
    """The rows of a matrix and, if it has others, its columns, in the same dimensions."""
    first, second = names
    if b is None:
        return _batch(a, first, dimensions), None
    if isinstance(a, AnySet) and isinstance(b, AnySet):
        require_same_units("coordinate_system", b.coordinate_system, a.coordinate_system)
        if dimensions is None and set(a.dimension_names) != set(b.dimension_names):
            raise ValueError(
                f"{first} has the dimensions {listing(a.dimension_names)} and {second} has "
                f"{listing(b.dimension_names)}; name those to compare with dimensions="
            )
        dimensions = a.dimension_names if dimensions is None else dimensions
    rows, columns = _batch(a, first, dimensions), _batch(b, second, dimensions)
    if rows.points.shape[1] != columns.points.shape[1]:
        raise ValueError(
            f"{first} has {counted(rows.points.shape[1], 'dimension')} and {second} has "
            f"{columns.points.shape[1]}; a curve is an array of shape (samples, dimensions)"
        )
    return rows, columns


def gather_pair(a: object, b: object) -> tuple[Batch, Batch]:
    """Two single curves, each an array or a set of one curve."""
    rows, columns = gather(_single(a, "a"), _single(b, "b"), None)
    assert columns is not None
    first, second = (
        batch if batch.source else Batch(batch.points, batch.offsets, (name,))
        for batch, name in ((rows, "a"), (columns, "b"))
    )
    return first, second


def refuse_missing(batch: Batch) -> None:
    if np.isnan(batch.points).any():
        gappy = batch.labels_at(batch.without_missing().lengths < batch.lengths)
        raise ValueError(
            f"missing samples (NaN) in {counted(len(gappy), 'curve')}: {listing(gappy)}. Set "
            "missing='omit' to compare the samples that exist."
        )


def _single(curve: object, name: str) -> Curves:
    if not isinstance(curve, AnySet):
        return [_points(curve, name)]
    if len(curve) != 1:
        raise ValueError(
            f"{name} must be one curve; got a set of {len(curve):,}. Pick one, as in curves[0], "
            "or use pairwise_distances()."
        )
    return curve


def _points(curve: Any, name: str) -> Floats:
    points = sample_array(curve, name)
    if points.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, dimensions); got {points.shape}"
        )
    if points.size == 0:
        raise ValueError(f"{name} has no points")
    return points.reshape(len(points), -1)


def _batch(curves: Curves, name: str, dimensions: Dimensions) -> Batch:
    if isinstance(curves, AnySet):
        columns = curves.dimension_positions(
            dimensions if dimensions is None else checks.names(dimensions, "dimensions")
        )
        return _packed(curves.values, columns, curves.curve_ids, curves)

    arrays = [_one_of_many(curve, f"curve {at} of {name}") for at, curve in enumerate(curves)]
    width = arrays[0].shape[1]
    for at, points in enumerate(arrays):
        if points.shape[1] != width:
            raise ValueError(
                f"curve {at} of {name} has {counted(points.shape[1], 'dimension')}, and curve 0 "
                f"has {width}; a curve is an array of shape (samples, dimensions)"
            )
    if dimensions is None:
        return _packed(arrays, list(range(width)), range(len(arrays)), None)
    if not isinstance(dimensions, Iterable) or any(isinstance(d, str) for d in dimensions):
        raise TypeError("arrays have no dimension names; give dimensions as column positions")
    columns = [checks.position(column, "dimension", width) for column in dimensions]
    checks.names(columns, "dimensions")
    return _packed(arrays, columns, range(len(arrays)), None)


def _one_of_many(curve: object, name: str) -> Floats:
    if isinstance(curve, AnySet):
        raise TypeError(f"{name} is a set; pick several curves at once, as in curves[[0, 5]]")
    return _points(curve, name)


def _packed(
    curves: Floats | Sequence[Floats],
    columns: list[int],
    labels: Sequence[object],
    source: AnySet | None,
) -> Batch:
    if isinstance(curves, np.ndarray):
        points = curves.reshape(-1, curves.shape[2])
        offsets = np.arange(len(curves) + 1) * curves.shape[1]
    else:
        points = np.concatenate(curves)
        offsets = np.cumsum([0, *map(len, curves)])
    if columns != list(range(points.shape[1])):
        points = np.ascontiguousarray(points[:, columns])
    return Batch(points, offsets, labels, source)
