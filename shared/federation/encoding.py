"""A sum's arrays as one row of fixed-point words, cut into chunks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shared.federation.protocol import Cells, RefusedError
from shared.packing import Floats, Words

MAX_CELLS = 1 << 26  # 256 MB from each shop
MAX_ARRAYS = 256
CHUNK = 1 << 20
FEW_CHUNKS = 16
"""A sum of more has chunks four times as long, since each message costs about as much as 2 MB of its content."""

_NOISE_REACH = 7  # standard deviations of room for a shop's noise


class Layout:
    """Where each array lies in the row. Refuses arrays that are too large, or whose bounds make no sense."""

    def __init__(self, arrays: Mapping[str, Cells]) -> None:
        self.arrays = dict(sorted(arrays.items()))
        sizes = [math.prod(cells.shape) for cells in self.arrays.values()]
        self.size = sum(sizes)
        if not 0 < len(sizes) <= MAX_ARRAYS or self.size > MAX_CELLS or not all(map(_is_sane, arrays.values())):
            raise RefusedError("limits")
        ends = accumulate(sizes)
        self._spans = {name: slice(end - size, end) for name, size, end in zip(self.arrays, sizes, ends, strict=True)}
        self._length = CHUNK if self.size <= FEW_CHUNKS * CHUNK else 4 * CHUNK
        self.chunks = [min(self._length, self.size - start) for start in range(0, self.size, self._length)] or [0]
        self.noised = any(cells.noise for cells in arrays.values())

    def parts(self, chunk: int) -> Iterator[tuple[str, slice, slice]]:
        """Each array that a chunk holds part of: its name, the place in the chunk, and the place in the array."""
        offset = chunk * self._length
        for name, span in self._spans.items():
            start, stop = max(span.start, offset), min(span.stop, offset + self._length)
            if start < stop:
                yield name, slice(start - offset, stop - offset), slice(start - span.start, stop - span.start)

    def cut(self, arrays: Mapping[str, NDArray[Any]]) -> Iterator[Floats]:
        """A shop's arrays as chunks, clipped to their bounds."""
        shapes = {name: np.shape(array) for name, array in arrays.items()}
        if shapes != {name: tuple(cells.shape) for name, cells in self.arrays.items()}:
            raise ValueError(f"arrays of shapes {shapes} do not match the layout {self.arrays}")
        rows = {name: np.ravel(array) for name, array in arrays.items()}
        for chunk, length in enumerate(self.chunks):
            values = np.empty(length, np.float32)
            for name, here, there in self.parts(chunk):
                if not np.isfinite(rows[name][there]).all():
                    raise ValueError(f"{name} holds a value that is not finite")
                bound = np.float32(self.arrays[name].bound)
                np.clip(rows[name][there], -bound, bound, out=values[here])
            yield values


def _is_sane(cells: Cells) -> bool:
    return min(cells.shape, default=0) >= 0 and 1e-12 <= cells.bound <= 1e18 and 0 <= cells.noise <= 1e18


class FixedPoint:
    """Whole numbers for a layout, scaled so that the sum over `shops` shops cannot overflow 32 bits.

    `noise_share` is the part of the stated noise's variance that each shop adds. Scales are powers of two, so scaling
    loses nothing and counts stay exact.
    """

    def __init__(self, layout: Layout, shops: int, noise_share: float) -> None:
        self.layout = layout
        self._limits: dict[str, float] = {}
        self._scales: dict[str, float] = {}
        room = (2**31 - 1) // shops * (1 - 2**-20) - 1  # less what two roundings can add
        for name, cells in layout.arrays.items():
            deviation = cells.noise * math.sqrt(noise_share)
            self._limits[name] = cells.bound + _NOISE_REACH * deviation
            self._scales[name] = math.ldexp(0.5, math.frexp(room / self._limits[name])[1])
            if 0 < deviation < max(1 / self._scales[name], self._limits[name] * 2**-23):  # rounding would swallow it
                raise RefusedError("limits")

    def encode(self, chunk: int, values: Floats, out: Words) -> None:
        """Write one chunk's values to `out`, using `values` as scratch space."""
        for name, here, _ in self.layout.parts(chunk):
            np.clip(values[here], -self._limits[name], self._limits[name], out=values[here])
            values[here] *= self._scales[name]
        np.rint(values, out=out.view(np.int32), casting="unsafe")

    def decode(self, chunks: Sequence[Words]) -> dict[str, Floats]:
        arrays = {name: np.empty(cells.shape, np.float32) for name, cells in self.layout.arrays.items()}
        for chunk, words in enumerate(chunks):
            for name, here, there in self.layout.parts(chunk):
                arrays[name].reshape(-1)[there] = words[here].view(np.int32) / self._scales[name]
        return arrays
