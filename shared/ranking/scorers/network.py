"""Scorers that stand on what a round worked out."""

from functools import cached_property
from typing import Literal

import numpy as np

from shared.packing import Floats, Ints
from shared.ranking.query import Query
from shared.ranking.scorers.base import NOTHING, Scorer
from shared.ranking.scorers.related import FromSeeds
from shared.ranking.sparse import Numbers, Sparse, Vector

LEAST_LIFT = 0.3


class Readout(Scorer):
    """From a customer's taste to the log of how much more than most they will buy each product."""

    type: Literal["readout"] = "readout"
    centre: Floats
    weights: Floats
    """Products by the dimensions of taste."""
    positions: Ints | None = None
    """For weights over the network's shared products: the row of each of this shop's, or -1."""

    def score(self, query: Query) -> Vector:
        if query.taste is None:
            return NOTHING
        lift = _log_lift(self.weights @ (query.taste - self.centre).astype(np.float32))
        return lift if self.positions is None else np.append(lift, np.float32(0)).take(self.positions)


class NetworkPairs(FromSeeds):
    """Links between the network's shared products, read in one shop's numbering. Storefronts share one table."""

    type: Literal["network pairs"] = "network pairs"
    table: Sparse
    positions: Ints
    """The row of each of this shop's products, or -1."""
    lift: bool = False
    """The links say by what part a product is more likely, and the score is the log of that factor."""

    @cached_property
    def _rows(self) -> Numbers:
        return np.append(np.where(self.positions < 0, len(self.table), self.positions), len(self.table))

    @cached_property
    def _ours(self) -> Numbers:
        ours = np.full(self.table.width + 1, -1)
        ours[self.positions] = np.arange(len(self.positions))
        return ours

    def links(self, query: Query) -> tuple[Numbers, Numbers, Vector]:
        seeds, shares = query.seed_shares
        counts, columns, strengths = self.table.entries(self._rows.take(seeds, mode="clip"), shares)
        targets = self._ours.take(columns)
        return counts, np.maximum(targets, 0), strengths * (targets >= 0)

    def score(self, query: Query) -> Vector:
        scores = super().score(query)
        return _log_lift(scores) if self.lift else scores


def _log_lift(excess: Vector) -> Vector:
    return np.asarray(np.log1p(excess.clip(LEAST_LIFT - 1, np.inf)))
