"""The heads of lists, worked out ahead. A request applies stock and its own filters to one, and scores nothing."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from shared.packing import Floats, Ints, Packed
from shared.ranking.reasons import Reason
from shared.ranking.sparse import Numbers, Vector

DEPTH = 24
"""Enough for a list of ten, when many of the leaders are out of stock."""


class Shortlist(NamedTuple):
    """Products in order, each with its share of the total score and its reason's place in `reasons`."""

    products: Numbers
    shares: Vector
    why: Numbers
    reasons: Sequence[Reason]


class Shortlists(Packed):
    """A shortlist of `DEPTH` products or fewer for each of some numbers: of customers, or of products."""

    keys: Ints
    starts: Ints
    products: Ints
    shares: Floats
    why: Ints
    reasons: list[Reason]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.starts) != len(self.keys) + 1 or not len(self.products) == len(self.shares) == len(self.why):
            raise ValueError("the shortlists do not fit their keys")
        return self

    @classmethod
    def of(cls, lists: Iterable[tuple[int, Shortlist]]) -> Self:
        """The keys must ascend."""
        keys, starts = [], [0]
        products, shares, why = bytearray(), bytearray(), bytearray()
        reasons: dict[Reason, int] = {}
        for key, each in lists:
            keys.append(key)
            starts.append(starts[-1] + len(each.products))
            products += each.products.astype(np.int32).data
            shares += each.shares.astype(np.float32).data
            places = [reasons.setdefault(each.reasons[place], len(reasons)) for place in each.why.tolist()]
            why += np.array(places, np.int32).data
        return cls(
            keys=np.array(keys, np.int32),
            starts=np.array(starts, np.int32),
            products=np.frombuffer(products, np.int32),
            shares=np.frombuffer(shares, np.float32),
            why=np.frombuffer(why, np.int32),
            reasons=list(reasons),
        )

    def get(self, key: int) -> Shortlist | None:
        keys = self.keys.data
        if (row := bisect_left(keys, key)) == len(keys) or keys[row] != key:
            return None
        span = slice(self.starts.item(row), self.starts.item(row + 1))
        return Shortlist(self.products[span], self.shares[span], self.why[span], self.reasons)
