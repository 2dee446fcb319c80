"""Just enough of a sparse matrix to serve from, without importing SciPy."""

from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from shared.packing import Floats, Ints, Packed

Vector = NDArray[np.floating]
Numbers = NDArray[np.integer]
T = TypeVar("T", bound=np.generic)


def totals(places: Numbers, weights: Vector, size: int = 0) -> Vector:
    """The sum of the weights at each place, over at least `size` places."""
    return np.bincount(places, weights, size).astype(np.float64, copy=False)  # with no weights, bincount gives integers


def quick_totals(places: Numbers, weights: Vector, size: int) -> Floats:
    """The same in single precision, over exactly `size` places. Serving spends most of its time here."""
    sums = np.zeros(size, np.float32)
    np.add.at(sums, places, weights.astype(np.float32, copy=False))
    return sums


def best(scores: Vector, count: int) -> NDArray[np.intp]:
    """The positions of the `count` highest scores, highest first. Of equal scores, the earlier wins.

    >>> best(np.array([1.0, 3.0, 2.0, 3.0]), 3).tolist()
    [1, 3, 2]
    """
    if not 0 < count < len(scores):
        return (-scores).argsort(kind="stable")[:count]
    width = min(max(4 * count, 256, len(scores) // 64), len(scores))
    peaks = np.maximum.reduce(scores[: len(scores) // width * width].reshape(-1, width))
    peaks.sort()
    bar = peaks[-count]  # at least `count` scores reach it, and few pass it
    (leaders,) = (scores > bar).nonzero()
    if len(leaders) < count:
        leaders = np.concatenate([leaders, (scores == bar).nonzero()[0][:count]])
    ranked: NDArray[np.intp] = leaders[(-scores[leaders]).argsort(kind="stable")[:count]]
    return ranked


class Sparse(Packed):
    """Compressed rows: row `r` holds `values[starts[r]:starts[r + 1]]` in those `columns`."""

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        starts, columns = self.starts, self.columns
        if starts.ndim != 1 or not len(starts) or starts[0] or (np.diff(starts) < 0).any():
            raise ValueError("the rows are out of order")
        if not columns.shape == self.values.shape == (starts[-1],) or ((columns < 0) | (columns >= self.width)).any():
            raise ValueError("the columns do not fit the rows")
        return self

    @classmethod
    def strongest(cls, dense: Vector, count: int, importance: Vector | float = 1) -> Self:
        """Keep the `count` entries of each row that are furthest from zero, when weighed by their columns."""
        size = np.abs(dense) * importance
        keep = size > 0
        if count < dense.shape[1]:
            leaders = np.zeros_like(keep)
            np.put_along_axis(leaders, np.argpartition(size, -count, axis=1)[:, -count:], True, axis=1)
            keep &= leaders
        starts = np.append(0, keep.sum(axis=1).cumsum())
        return cls(starts=starts, columns=keep.nonzero()[1], values=dense[keep], width=dense.shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def mix(self, rows: Numbers, weights: Vector) -> Floats:
        """The weighted sum of these rows. Rows past the last count as empty."""
        _, columns, values = self.entries(rows, weights)
        return quick_totals(columns, values, self.width)

    def entries(self, rows: Numbers, weights: Vector) -> tuple[Numbers, Numbers, Vector]:
        """How many entries each of these rows has, and all their columns and weighted values."""
        first, last = self.starts.take(rows, mode="clip"), self.starts.take(rows + 1, mode="clip")
        lengths, spans = last - first, list(map(slice, first.tolist(), last.tolist()))
        values = _joined(self.values, spans) * weights.astype(np.float32, copy=False).repeat(lengths)
        return lengths, _joined(self.columns, spans), values


def _joined(array: NDArray[T], spans: list[slice]) -> NDArray[T]:
    """Joining bytes is twice as quick as `np.concatenate` or indexing."""
    return np.frombuffer(b"".join(map(array.data.__getitem__, spans)), array.dtype)
