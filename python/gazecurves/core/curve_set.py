"""What both kinds of trajectory set share: labels, selection, tables and display."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from . import checks
from .arrays import Floats, Integers
from .frozen import Frozen
from .messages import counted, listing
from .provenance import Provenance
from .result import notebook_card
from .tables import joined, pandas_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Samples = TypeVar("Samples", Floats, tuple[Floats, ...])

COORDINATE_SYSTEMS = (
    "pixels",
    "normalized",
    "degrees",
    "landmark_relative",
    "probability_simplex",
    "simplex_logratio",
    "phase_time",
    "rqa_metrics",
    "unknown",
)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class CurveSet(Frozen, ABC, Generic[Samples]):
    """Labelled curves. Every method returns a new set, and notes itself in its provenance."""

    time: Samples
    values: Samples
    curve_ids: tuple[str, ...]
    dimension_names: tuple[str, ...]
    metadata: pd.DataFrame
    coordinate_system: str
    time_unit: str
    provenance: Provenance
    participant_column: str | None
    curve_columns: tuple[str, ...]

    def __init__(
        self,
        time: Any,
        values: Any,
        curve_ids: Iterable[object],
        dimension_names: Iterable[str],
        metadata: pd.DataFrame | Mapping[str, Any] | None = None,
        coordinate_system: str = "unknown",
        time_unit: str = "unknown",
        provenance: Mapping[str, Any] | None = None,
        *,
        participant_column: str | None = None,
        curve_columns: Iterable[str] = (),
    ) -> None:
        ids = checks.names(curve_ids, "curve_ids")
        self._store(
            curve_ids=ids,
            dimension_names=checks.names(dimension_names, "dimension_names"),
            metadata=_indexed_metadata(metadata, ids),
            coordinate_system=checks.choice(
                coordinate_system, "coordinate_system", COORDINATE_SYSTEMS
            ),
            time_unit=checks.instance(time_unit, "time_unit", str),
            provenance=Provenance.of(provenance),
            participant_column=participant_column,
            curve_columns=tuple(curve_columns),
        )
        if participant_column is not None:
            self.column(participant_column)
        time, values = self._checked_samples(time, values)
        self._store(time=time, values=values)

    @abstractmethod
    def _checked_samples(self, time: Any, values: Any) -> tuple[Samples, Samples]:
        """Private copies of the samples, once they agree with the labels."""

    @abstractmethod
    def _samples_at(self, positions: Integers) -> tuple[Samples, Samples]: ...

    @abstractmethod
    def _samples_between(self, start: float, stop: float) -> tuple[Samples, Samples]: ...

    @abstractmethod
    def _values_of(self, columns: int | list[int]) -> Samples: ...

    @property
    @abstractmethod
    def curve_times(self) -> Sequence[Floats]:
        """The time stamps of each curve."""

    @property
    def n_curves(self) -> int:
        return len(self.curve_ids)

    @property
    def n_dimensions(self) -> int:
        return len(self.dimension_names)

    @property
    def sample_counts(self) -> Integers:
        """The number of samples in each curve, missing ones included."""
        return np.array([len(time) for time in self.curve_times], dtype=np.int64)

    @property
    def missing_counts(self) -> Integers:
        """The number of samples in each curve that are NaN in any dimension."""
        return np.array([np.isnan(curve).any(axis=1).sum() for curve in self.values], np.int64)

    def position(self, curve: int | str) -> int:
        """The position of a curve that is given by position or id."""
        if not isinstance(curve, str):
            return checks.position(curve, "curve", self.n_curves)
        if curve not in self._positions:
            raise KeyError(f"unknown curve id {curve!r}; the ids are {listing(self.curve_ids)}")
        return self._positions[curve]

    def dimension(self, name: str) -> Samples:
        """The values of one dimension, curve by curve."""
        return self._values_of(checks.lookup(name, "dimension", self.dimension_names))

    def dimension_positions(self, dimensions: str | Iterable[str] | None) -> list[int]:
        """The positions of named dimensions. None stands for all."""
        names = self.dimension_names if dimensions is None else dimensions
        wanted = checks.names(names, "dimensions")
        return [checks.lookup(name, "dimension", self.dimension_names) for name in wanted]

    def column(self, name: str) -> "pd.Series[Any]":
        """One column of the metadata."""
        return metadata_column(self.metadata, name)

    def complete_column(self, name: str) -> "pd.Series[Any]":
        """`column`, which must have a value for every curve."""
        labels = self.column(name)
        if (absent := pd.isna(labels.array)).any():
            raise ValueError(f"{name!r} is missing for {listing(labels.index[absent])}")
        return labels

    def participants(self, column: str | None = None) -> tuple[Integers, tuple[str, ...]]:
        """Each curve's participant as a position, and the participants by first appearance.

        `column` defaults to the set's `participant_column`.
        """
        name = self.participant_column if column is None else column
        if name is None:
            raise ValueError(
                "name the participants' column with participant_column=, or with participant= "
                f"when reading; the metadata has {listing(self.metadata, limit=20)}"
            )
        codes, ids = pd.factorize(self.complete_column(name).astype(str).to_numpy(object))
        return codes, tuple(ids)

    def subset(self, indices: Any) -> Self:
        """The curves picked by a position, an id, a slice, a mask, or several positions or ids."""
        positions = self._resolve(indices)
        return self.take(positions, "subset", {"positions": positions})

    def query(self, expression: str) -> Self:
        """The curves whose metadata satisfy a pandas expression.

        ``@name`` is one of your variables, and ``curve_id`` the id. Like ``DataFrame.query`` this
        runs the expression, so pass only text that you trust.
        """
        checks.instance(expression, "expression", str)
        frame = inspect.currentframe()
        caller = frame.f_back if frame else None
        variables = {**caller.f_globals, **caller.f_locals} if caller else {}
        try:
            mask = self.metadata.eval(expression, local_dict=variables)
        except pd.errors.UndefinedVariableError as error:
            raise KeyError(
                f"{error}; put text in quotes, or choose a column from "
                f"{listing(self.metadata, limit=20)}"
            ) from None
        if not isinstance(mask, pd.Series) or not pd.api.types.is_bool_dtype(mask):
            raise ValueError(f"{expression!r} must give True or False for each curve")
        return self.take(self._resolve(mask), "query", {"expression": expression})

    def select(self, dimensions: str | Iterable[str]) -> Self:
        """The same curves in fewer dimensions, or in another order."""
        columns = self.dimension_positions(dimensions)
        names = tuple(self.dimension_names[column] for column in columns)
        # Some of the shares no longer sum to 1.
        is_part = self.coordinate_system == "probability_simplex" and len(names) < self.n_dimensions
        return replace(
            self,
            coordinate_system="unknown" if is_part else self.coordinate_system,
            values=self._values_of(columns),
            dimension_names=names,
            provenance=self.provenance.then("select", {"dimensions": names}),
        )

    def crop(self, start: float | None = None, stop: float | None = None) -> Self:
        """The samples from `start` to `stop`, both included, in the set's time unit."""
        low = -np.inf if start is None else checks.number(start, "start")
        high = np.inf if stop is None else checks.number(stop, "stop")
        if low >= high:
            raise ValueError(f"start must be before stop; got {start} and {stop}")
        time, values = self._samples_between(low, high)
        provenance = self.provenance.then("crop", {"start": start, "stop": stop})
        return replace(self, time=time, values=values, provenance=provenance)

    def complete(self) -> Self:
        """The curves without missing samples. The provenance lists the others as ``dropped``."""
        gappy = self.missing_counts > 0
        if gappy.all():
            raise ValueError(
                "every curve has missing samples. First crop() to a time that the curves cover, "
                "select() fewer dimensions, or resample() with a larger max_gap."
            )
        dropped = [self.curve_ids[at] for at in np.flatnonzero(gappy)]
        return self.take(np.flatnonzero(~gappy), "complete", {}, dropped=dropped)

    def join(self, table: Any, on: str | Iterable[str] | None = None) -> Self:
        """Add the columns of a table with a row for each trial or participant to the metadata.

        Rows are matched `on` metadata columns, by default those that make the ids. A curve without
        a row is kept, and named in a warning and in the provenance.
        """
        keys = checks.names((self.curve_columns or "curve_id") if on is None else on, "on")
        for key in keys:
            self.column(key)
        metadata, unmatched = joined(self.metadata, pandas_table(table, "table"), keys)
        added = [name for name in metadata if name not in self.metadata]
        provenance = self.provenance.then("join", {"on": keys}, added=added, unmatched=unmatched)
        return replace(self, metadata=metadata, provenance=provenance)

    def take(
        self, positions: Integers, operation: str, parameters: Mapping[str, Any], **outcome: Any
    ) -> Self:
        """The curves at `positions`, with the selection recorded as `operation`."""
        if not len(positions):
            asked = f" {parameters['expression']!r}" if "expression" in parameters else ""
            raise ValueError(f"{operation}{asked} leaves none of {counted(len(self), 'curve')}")
        time, values = self._samples_at(positions)
        return replace(
            self,
            time=time,
            values=values,
            curve_ids=tuple(self.curve_ids[at] for at in positions),
            metadata=self.metadata.iloc[positions],
            provenance=self.provenance.then(operation, parameters, **outcome),
        )

    def labels(self, **changes: Any) -> dict[str, Any]:
        """Every field but the samples, as arguments for a set that is derived from this one."""
        names = [name for name in CurveSet.__dataclass_fields__ if name not in ("time", "values")]
        return {name: getattr(self, name) for name in names} | changes

    def to_frame(self) -> pd.DataFrame:
        """A long table, with a row for each sample: id, metadata, time and the dimensions."""
        samples = pd.DataFrame(np.concatenate(self.values), columns=list(self.dimension_names))
        samples.insert(0, "time", np.concatenate(self.curve_times), allow_duplicates=True)
        return with_metadata(samples, self.metadata, repeats=self.sample_counts)

    def plot(self, by: str | None = None, *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Gaze paths if the set has ``x`` and ``y``, else time courses, coloured `by` a column.

        `options` go to `plot_gaze_paths` or `plot_time_courses`.
        """
        from .plots import plot_gaze_paths, plot_time_courses

        planar = "dimensions" in options or {"x", "y"} <= set(self.dimension_names)
        if planar and "dimension" not in options:
            return plot_gaze_paths(self, by=by, ax=ax, **options)
        return plot_time_courses(self, by=by, ax=ax, **options)

    def __len__(self) -> int:
        return self.n_curves

    def __getitem__(self, indices: Any) -> Self:
        return self.subset(indices)

    def __iter__(self) -> Iterator[Self]:
        return map(self.subset, range(self.n_curves))

    def __contains__(self, curve_id: object) -> bool:
        return curve_id in self._positions

    def __repr__(self) -> str:
        counts = self.sample_counts
        low, high = counts.min(), counts.max()
        samples = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        return (
            f"{type(self).__name__}({counted(self.n_curves, 'curve')}, {samples} samples, "
            f"dimensions {listing(self.dimension_names)})"
        )

    def report(self) -> str:
        """A paragraph on what the set holds and lacks."""
        start = min(time[0] for time in self.curve_times)
        stop = max(time[-1] for time in self.curve_times)
        missing = self.missing_counts
        return (
            f"{counted(len(self), 'curve')} in {', '.join(self.dimension_names)}. "
            f"Time: {start:g} to {stop:g} ({self.time_unit}). "
            f"Coordinates: {self.coordinate_system}. "
            f"Missing: {missing.sum() / self.sample_counts.sum():.1%} of the samples, "
            f"in {counted(int(np.count_nonzero(missing)), 'curve')}."
        )

    def _repr_html_(self) -> str:
        return notebook_card(repr(self), self.report(), self.metadata.reset_index())

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {curve_id: at for at, curve_id in enumerate(self.curve_ids)}

    def _resolve(self, indices: Any) -> Integers:
        if isinstance(indices, slice):
            return np.arange(*indices.indices(self.n_curves))
        if isinstance(indices, str) or not isinstance(indices, Iterable):
            return np.array([self.position(indices)])
        if isinstance(indices, pd.Series) and pd.api.types.is_bool_dtype(indices):
            # A mask made from sorted metadata must still pick the curves that it names.
            if len(indices) == self.n_curves and set(indices.index) == set(self.curve_ids):
                indices = indices.reindex(self.curve_ids)
            indices = indices.fillna(False)
        items = list(indices)
        if items and all(isinstance(item, bool | np.bool_) for item in items):
            if len(items) != self.n_curves:
                raise IndexError(
                    f"a mask needs one entry for each of {counted(self.n_curves, 'curve')}; "
                    f"got {len(items)}"
                )
            return np.flatnonzero(items)
        return np.array([self.position(item) for item in items], dtype=np.int64)


def metadata_column(metadata: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """A column of a set's or a result's metadata, or the ids as ``curve_id``."""
    if name == "curve_id":
        return metadata.index.to_series()
    checks.lookup(name, "metadata column", list(metadata.columns))
    return metadata[name]


def with_metadata(
    table: pd.DataFrame, metadata: pd.DataFrame, *, repeats: int | Integers = 1
) -> pd.DataFrame:
    """`table`, whose rows go curve by curve, behind the curves' ids and metadata.

    A metadata column with the name of one of the table's gets the prefix ``metadata_``.
    """
    clashes = {name: f"metadata_{name}" for name in metadata if name in table}
    labels = metadata.rename(columns=clashes).reset_index()
    labels = labels.iloc[np.repeat(np.arange(len(labels)), repeats)]
    return pd.concat([labels.reset_index(drop=True), table.reset_index(drop=True)], axis=1)


def _is_indexed(table: pd.DataFrame, ids: tuple[str, ...]) -> bool:
    """Whether `table` is as a set keeps it, so that a derived set need not build it again."""
    names = table.columns.tolist()
    return (
        type(table.index) is pd.Index
        and table.index.name == "curve_id"
        and tuple(table.index.tolist()) == ids
        and len({"curve_id", *map(str, names)}) > len(names)
    )


def _indexed_metadata(
    metadata: pd.DataFrame | Mapping[str, Any] | None, ids: tuple[str, ...]
) -> pd.DataFrame:
    if isinstance(metadata, pd.DataFrame) and _is_indexed(metadata, ids):
        return metadata.copy()
    index = pd.Index(ids, name="curve_id")
    if not isinstance(metadata, pd.DataFrame | Mapping | None):
        raise TypeError(f"metadata must be a DataFrame or a mapping; got {type(metadata).__name__}")
    table = metadata if isinstance(metadata, pd.DataFrame) else pd.DataFrame(dict(metadata or {}))
    if table.columns.empty:
        return pd.DataFrame(index=index)
    if len(table) != len(ids):
        raise ValueError(f"metadata needs a row for each of {len(ids)} curves; got {len(table)}")
    checks.names(table.columns, "metadata's column names")
    table = table.copy().set_axis(index)
    if "curve_id" not in table:
        return table
    # pandas cannot group or sort by a name that is both the index and a column.
    if tuple(map(str, table["curve_id"])) == ids:
        return table.drop(columns="curve_id")
    return table.rename(columns={"curve_id": "source_curve_id"})
