"""From a basket or a history to the shop's other customers, and from them to products. These never leave the shop."""

import math
from bisect import bisect_left
from typing import Literal

import numpy as np

from shared.packing import Floats, Ints
from shared.ranking.query import Query
from shared.ranking.scorers.base import NOTHING, Scorer, as_shares
from shared.ranking.sparse import Sparse, Vector, best


class ByCustomer(Scorer):
    customers: Ints
    """The store's number for each row, ascending."""

    def row(self, query: Query) -> int | None:
        if query.customer is None:
            return None
        row = bisect_left(self.customers.data, query.customer)
        return row if row < len(self.customers) and self.customers[row] == query.customer else None


class Lookalikes(ByCustomer):
    """What the customers with the most similar purchases buy."""

    type: Literal["lookalikes"] = "lookalikes"
    buyers: Sparse
    """Products by customers, scaled so that a sum of rows is proportional to the cosines."""
    habits: Sparse
    """Customers by products."""

    def score(self, query: Query) -> Vector:
        closeness = self.buyers.mix(*query.seed_shares)
        if (row := self.row(query)) is not None:
            closeness[row] = 0
        nearest = best(closeness, 100)
        return as_shares(self.habits.mix(nearest, closeness[nearest] ** 2))


class LikelyBuyers(ByCustomer):
    """What else is bought by whoever is likely to have filled this basket, by Bayes' rule over the shop's customers."""

    type: Literal["likely buyers"] = "likely buyers"
    evidence: Sparse
    """Products by customers: how much more likely each product is from them than from a newcomer, as a logarithm."""
    penalty: Floats
    """The same for a product that they never bought."""
    odds: Floats
    """The log odds of each customer against a newcomer, before the basket is seen."""
    habits: Sparse

    def score(self, query: Query) -> Vector:
        seeds, weights = query.seeds
        odds = self.evidence.mix(seeds, weights)
        odds += self.odds
        odds += self.penalty * weights.sum()
        likeliest = best(odds, 50)
        highest = max([0, *odds[likeliest[:1]].tolist()])
        chances = np.exp(odds[likeliest] - highest)
        chances /= chances.sum() + math.exp(-highest)
        if (row := self.row(query)) is not None:
            chances[likeliest == row] = 0  # a long history explains itself, and leaves little to borrow
        return self.habits.mix(likeliest, chances)


class Factors(ByCustomer):
    """A softmax over the dot products of a customer's vector with each product's."""

    type: Literal["factors"] = "factors"
    customer_vectors: Floats
    product_vectors: Floats

    def score(self, query: Query) -> Vector:
        if (row := self.row(query)) is None:
            return NOTHING
        logits = self.product_vectors @ self.customer_vectors[row]
        return as_shares(np.exp((logits - logits.max()).clip(-50, 0)))
