"""From each product in the basket or the history to others."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from shared.packing import Floats
from shared.ranking.query import Query
from shared.ranking.scorers.base import Scorer, as_shares
from shared.ranking.sparse import Numbers, Sparse, Vector, quick_totals


class FromSeeds(Scorer):
    """A sum over links from the query's seeds. Its reason ends in the name of the seed that pulled hardest."""

    personal: ClassVar = False

    def links(self, query: Query) -> tuple[Numbers, Numbers, Vector]:
        """How many links each seed has, and where they all lead and how strongly."""
        raise NotImplementedError

    def score(self, query: Query) -> Vector:
        _, targets, strengths = query.once(self, self.links)
        return quick_totals(targets, strengths, len(query.catalogue))

    def reasons(self, query: Query, products: Numbers) -> list[str]:
        seeds, names = query.seeds[0], query.catalogue.labels
        if len(seeds) == 1:
            return [f"{self.reason} {names[seeds[0]]}"] * len(products)
        counts, targets, strengths = query.once(self, self.links)
        wanted = np.zeros(len(query.catalogue), bool)
        wanted[products] = True
        (links,) = wanted.take(targets).nonzero()
        links = links[(-strengths[links]).argsort(kind="stable")[::-1]]  # the strongest is the last to be filed
        pulled_by = dict(zip(targets[links].tolist(), seeds.repeat(counts)[links].tolist(), strict=True))
        return [f"{self.reason} {names[pulled_by[product]]}" for product in products.tolist()]


class Neighbours(FromSeeds):
    type: Literal["neighbours"] = "neighbours"
    table: Sparse
    signed: bool = False
    """The links are regression weights, whose sum has yet to be made into shares."""

    def links(self, query: Query) -> tuple[Numbers, Numbers, Vector]:
        return self.table.entries(*query.seed_shares)

    def score(self, query: Query) -> Vector:
        scores = super().score(query)
        return as_shares(scores) if self.signed else scores


class Namesakes(FromSeeds):
    """Products of like name and category, the popular ones first. It reads the live catalogue."""

    type: Literal["namesakes"] = "namesakes"
    sharpness: float
    popularity: Floats
    """Relative to the average product, which a new one is taken to be."""

    @cached_property
    def _popularity(self) -> Vector:
        return np.append(self.popularity, np.float32(1))

    def links(self, query: Query) -> tuple[Numbers, Numbers, Vector]:
        seeds, shares = query.seed_shares
        targets, cosines = query.catalogue.names.nearest(seeds)
        strengths = cosines**self.sharpness * self._popularity.take(targets, mode="clip")
        strengths *= (shares / (strengths.sum(axis=1) + 2))[:, None]
        return np.full(len(seeds), targets.shape[1]), targets.ravel(), strengths.ravel()
