"""The shape of a matrix, and its division into tiles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...core import checks
from ...core.arrays import Flags
from ...core.memory import byte_size, require_memory

# About a second of one core: little to lose in a crash, and much beside the cost of sending it.
CELLS_PER_TILE = 1.5e9
# A small job gets smaller tiles, down to these, so that several workers can share it.
FEWEST_CELLS_PER_TILE = 2e7
FEWEST_TILES = 64
# A tile takes at most 8 MB, and at least fills the SIMD lanes.
WIDEST_TILE = 1024
SIDE_STEP = 4
# Long curves get slower tiles rather than millions of them.
MOST_TILES_ACROSS = 1024


@dataclass(frozen=True)
class Layout:
    """A matrix in C order. Without `columns` it holds the distances within one set."""

    rows: int
    columns: int | None
    condensed: bool
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, rows: int, columns: int | None, *, condensed: bool, dtype: DTypeLike) -> "Layout":
        if checks.flag(condensed, "condensed") and columns is not None:
            raise ValueError("only the distances within one set can be condensed; leave out b")
        if dtype not in (np.float64, np.float32, float, "float64", "float32"):
            raise ValueError(f"dtype must be float64 or float32; got {dtype!r}")
        return cls(rows, columns, bool(condensed), np.dtype(dtype))

    @property
    def width(self) -> int:
        return self.columns or self.rows

    @property
    def n_pairs(self) -> int:
        return self.rows * (self.rows - 1) // 2 if self.columns is None else self.rows * self.width

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.n_pairs,) if self.condensed else (self.rows, self.width)

    @property
    def n_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __str__(self) -> str:
        return f"a {self.rows:,} x {self.width:,} {'condensed ' * self.condensed}distance matrix"

    def ways_to_shrink(self) -> str:
        """Sentences for a message that says that the matrix does not fit."""
        text = ""
        if self.columns is None and not self.condensed:
            text += (
                f" With condensed=True it needs {byte_size(self.dtype.itemsize * self.n_pairs)}."
            )
        return text + (" dtype='float32' halves it." if self.dtype == np.float64 else "")

    def empty(self) -> NDArray[Any]:
        way_out = "Write it to disk with out='d.npy', or use nearest_neighbors()."
        require_memory(self.n_bytes, str(self), way_out + self.ways_to_shrink())
        return np.empty(self.shape, self.dtype)

    def tile_side(self, cells_per_pair: float) -> int:
        """The curves along a tile's side. It depends on the job alone, not on who runs it."""
        cells = self.n_pairs * cells_per_pair / FEWEST_TILES
        pairs = min(max(cells, FEWEST_CELLS_PER_TILE), CELLS_PER_TILE) / cells_per_pair
        side = max(
            math.sqrt(pairs),
            pairs / min(self.rows, self.width),
            max(self.rows, self.width) / MOST_TILES_ACROSS,
        )
        return min(math.ceil(side / SIDE_STEP) * SIDE_STEP, WIDEST_TILE)


class Tile(NamedTuple):
    number: int
    rows: range
    columns: range


@dataclass(frozen=True)
class Tiling:
    """Square tiles, numbered row by row. Within one set they cover only the upper triangle."""

    layout: Layout
    side: int

    def __len__(self) -> int:
        down, across = (len(self._starts(count)) for count in (self.layout.rows, self.layout.width))
        return down * (down + 1) // 2 if self.layout.columns is None else down * across

    def unfinished(self, done: Flags) -> Iterator[Tile]:
        layout, number = self.layout, 0
        for top in self._starts(layout.rows):
            rows = range(top, min(top + self.side, layout.rows))
            for left in self._starts(layout.width, top if layout.columns is None else 0):
                if not done[number]:
                    yield Tile(number, rows, range(left, min(left + self.side, layout.width)))
                number += 1

    def work(self, tile: Tile) -> float:
        """The pairs that `tile` measures, counting a curve with itself as half of one."""
        on_diagonal = self.layout.columns is None and tile.rows == tile.columns
        return len(tile.rows) * len(tile.columns) / (2 if on_diagonal else 1)

    def runs(self, tile: Tile, block: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
        """The distances of `tile` in contiguous pieces, each with its place in the flat matrix."""
        layout, left = self.layout, tile.columns.start
        n = layout.width
        for row, values in zip(tile.rows, block, strict=True):
            if layout.condensed:
                first = max(left, row + 1)
                yield row * (2 * n - row - 1) // 2 + first - row - 1, values[first - left :]
            else:
                yield row * n + left, values
        if layout.columns is None and not layout.condensed and tile.rows != tile.columns:
            for row, values in zip(tile.columns, np.ascontiguousarray(block.T), strict=True):
                yield row * n + tile.rows.start, values

    def _starts(self, count: int, first: int = 0) -> range:
        return range(first, count, self.side)
