"""What a model learns from: a shop's data, what its network gave it, and the tables that several models share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from merchant_client.data import NOBODY, ShopData
from shared.federation.commons import Commons
from shared.federation.taste_table import TASTE
from shared.ranking.query import decay
from shared.ranking.sparse import Numbers, Sparse, Vector, totals

T = TypeVar("T")
Matrix = sparse.csr_array


@dataclass(frozen=True)
class Network:
    """The network as one shop sees it after a round. The default is no network."""

    commons: Commons = field(default_factory=Commons)
    tastes: dict[int, NDArray[np.float32]] = field(default_factory=dict)
    """Each customer's taste at other shops, where they have one."""


ALONE = Network()


class Lesson:
    """Arrays with one entry a sale are in the order of `data.sales`."""

    def __init__(self, data: ShopData, network: Network = ALONE, seed: int = 0) -> None:
        self.data, self.network, self.seed = data, network, seed
        self.size, self.now = len(data.catalogue), data.now
        sales = data.sales
        self.product: Numbers = sales["product"].to_numpy()
        self.day: Vector = sales["day"].to_numpy()
        self.order: Numbers = pd.factorize(sales["order"].to_numpy())[0]
        self.order_size: Numbers = np.bincount(self.order)[self.order]
        rows, customers = pd.factorize(sales["customer"].to_numpy(), sort=True)
        self.customers: Numbers = customers[customers != NOBODY]
        rows -= len(customers) - len(self.customers)
        self.known = rows >= 0
        self.voter: Numbers = np.where(self.known, rows, len(self.customers) + self.order)
        """The customer's row or, past the last of those, a row for each guest's order."""
        self._kept: dict[object, Any] = {}

    def once(self, work: Callable[["Lesson"], T]) -> T:
        """`work(self)`, worked out for the first model that needs it."""
        if work not in self._kept:
            self._kept[work] = work(self)
        result: T = self._kept[work]
        return result

    def recency(self, half_life: float) -> Vector:
        days, sales = self._moments
        return decay(days, self.now, half_life * self.data.pace).repeat(sales)

    def votes(self, half_life: float, equality: float = 1.0) -> Vector:
        """A weight for each sale, such that a customer's add up to about one typical order of theirs.

        A heavy buyer would otherwise decide what everyone is shown. With `equality` at 0.5, they count for the square
        root of their orders.
        """
        votes = self.recency(half_life)
        orders = np.bincount(self.voter, votes / self.order_size)
        votes /= np.sqrt(self.order_size)
        votes /= ((orders + 1.01 - equality) ** equality)[self.voter]
        return votes

    @cached_property
    def first(self) -> NDArray[np.bool_]:
        """Whether each sale is the first of that product to that customer."""
        return self._by_voter.first()

    def by_product(self, weights: Vector) -> Vector:
        return totals(self.product, weights, self.size)

    def by_customer(self, weights: Vector) -> Matrix:
        """Known customers by products."""
        return self._by_voter.matrix(weights, np.float32, len(self.customers))

    def by_voter(self, weights: Vector) -> Matrix:
        """The same, with a further row for each guest's order."""
        return self._by_voter.matrix(weights, np.float64)

    def by_order(self, weights: Vector) -> Matrix:
        shape = int(self.order.max(initial=-1)) + 1, self.size
        return Matrix((weights.astype(np.float32), (self.order.astype(np.int32), self.product.astype(np.int32))), shape)

    @cached_property
    def _moments(self) -> tuple[Vector, Numbers]:
        """Each run of sales at one time: its day and its length."""
        starts = np.flatnonzero(np.diff(self.day, prepend=np.nan))
        return self.day[starts], np.diff(starts, append=len(self.day))

    @cached_property
    def _by_voter(self) -> "_Cells":
        return _Cells(self.voter, self.product, self.size)

    @cached_property
    def tastes(self) -> NDArray[np.float32]:
        """A row for each of `customers`: their taste at other shops, or zeros."""
        none = np.zeros(TASTE, np.float32)
        return np.array([self.network.tastes.get(each, none) for each in self.customers.tolist()]).reshape(-1, TASTE)


class _Cells:
    """The cell of a sparse matrix that each sale falls in. Finding them takes a sort, and filling them one pass."""

    def __init__(self, rows: Numbers, columns: Numbers, width: int) -> None:
        keys = rows * width + columns
        order = np.argsort(keys)
        keys = keys[order]
        new = np.ones(len(keys), bool)
        new[1:] = keys[1:] != keys[:-1]
        keys, self._width = keys[new], width
        self._cell = np.empty(len(order), np.intp)
        self._cell[order] = new.cumsum(dtype=np.int32) - 1
        self._columns = (keys % width).astype(np.int32)
        self._starts = np.append(0, np.bincount(keys // width).cumsum()).astype(np.int32)

    def matrix(self, weights: Vector, dtype: type[np.floating], height: int | None = None) -> Matrix:
        """The sum of the weights in each cell, of the first `height` rows or of all."""
        starts = self._starts[: None if height is None else height + 1].copy()
        sums, columns = totals(self._cell, weights)[: starts[-1]].astype(dtype), self._columns[: starts[-1]].copy()
        return Matrix((sums, columns, starts), (len(starts) - 1, self._width))

    def first(self) -> NDArray[np.bool_]:
        """Whether each sale is the first in its cell."""
        sales, earliest = np.arange(len(self._cell)), np.full(len(self._columns), len(self._cell))
        np.minimum.at(earliest, self._cell, sales)
        first = np.zeros(len(sales), bool)
        first[earliest] = True
        return first


def scale_rows(matrix: Matrix, factors: Vector) -> Matrix:
    values = matrix.data * factors.astype(np.float32).repeat(np.diff(matrix.indptr))
    scaled = Matrix((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    scaled.eliminate_zeros()
    return scaled


def unit_rows(vectors: Vector) -> Vector:
    lengths: Vector = np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return vectors / lengths


def strongest(matrix: Matrix, count: int) -> Sparse:
    """The `count` entries of each row that are furthest from zero, ready to serve."""
    lengths, sizes = np.diff(matrix.indptr), np.abs(matrix.data)
    keep = np.repeat(lengths <= count, lengths)
    (long,) = (lengths > count).nonzero()
    for start, stop in zip(matrix.indptr[long].tolist(), matrix.indptr[long + 1].tolist(), strict=True):
        keep[start:stop][sizes[start:stop].argpartition(-count)[-count:]] = True
    return Sparse(
        starts=np.append(0, np.minimum(lengths, count).cumsum()),
        columns=matrix.indices[keep],
        values=matrix.data[keep],
        width=matrix.shape[1],
    )


def link_table(
    size: int, rows: Numbers, columns: Numbers, count: int, block: Callable[[slice], Vector | Matrix]
) -> Sparse:
    """A products-by-products table with the `count` strongest links from each of `rows` to `columns`.

    `block` gives the links of a slice of `rows`, which ascend, so that the whole square is never held.
    """
    blocks = (block(slice(start, start + 512)) for start in range(0, len(rows), 512))
    parts = [strongest(each, count) if isinstance(each, Matrix) else Sparse.strongest(each, count) for each in blocks]
    lengths = np.zeros(size, np.int32)
    lengths[rows] = np.concatenate([lengths[:0], *(np.diff(part.starts) for part in parts)])
    columns = columns.astype(np.int32)
    return Sparse(
        starts=np.append(0, lengths.cumsum()),
        columns=np.concatenate([columns[:0], *(columns[part.columns] for part in parts)]),
        values=np.concatenate([np.zeros(0, np.float32), *(part.values for part in parts)]),
        width=size,
    )
