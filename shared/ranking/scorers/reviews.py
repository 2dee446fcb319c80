"""Scorers that stand on reviews. They never leave the shop."""

from statistics import NormalDist
from typing import ClassVar, Literal

import numpy as np

from shared.packing import Floats, Ints
from shared.ranking.query import Query
from shared.ranking.scorers.base import Scorer, as_shares, padded
from shared.ranking.scorers.customers import ByCustomer
from shared.ranking.sparse import Numbers, Vector, totals

RATER = "rater"
"""The name, among a model's scorers, of the one that predicts stars."""
CONTENT = 4.0
"""A customer who gives fewer stars is disappointed."""
FIT_SHARPNESS = 8.0

normal_share = np.vectorize(NormalDist().cdf, otypes=[float])
normal_score = np.vectorize(NormalDist().inv_cdf, otypes=[float])


class Praising(Scorer):
    praise: dict[int, str]
    """A reason of its own for each product that is often praised for one thing."""

    def reasons(self, query: Query, products: Numbers) -> list[str]:
        return [self.praise.get(product, self.reason) for product in products.tolist()]


class Praised(Praising):
    """A log factor that is the same for everyone."""

    type: Literal["praised"] = "praised"
    values: Floats
    steady: ClassVar = True
    personal: ClassVar = False

    def score(self, query: Query) -> Vector:
        return self.values


class Stars(ByCustomer):
    """Stars as a dot product. The last row of each table is for a customer or a product without one."""

    type: Literal["stars"] = "stars"
    customer_vectors: Floats
    product_vectors: Floats

    def stars(self, query: Query, products: Numbers) -> Vector:
        row = self.row(query)
        customer = self.customer_vectors[-1 if row is None else row]
        return np.asarray((self.product_vectors.take(products, axis=0, mode="clip") @ customer).clip(1, 5))

    def score(self, query: Query) -> Vector:
        """A log factor: a product keeps a seventh of its score for each star by which it is likely to disappoint."""
        return np.asarray(2 * np.minimum(self.stars(query, np.arange(len(query.catalogue))) - CONTENT, 0))


class NeedFit(ByCustomer, Praising):
    """How well what is said of a product meets what a customer has praised, topic by topic.

    A need is one customer's on one topic, and a feature one product's. Each has a vector of unit length, and a stance
    on pairs of opposites such as heavy and light.
    """

    type: Literal["need fit"] = "need fit"
    need_starts: Ints
    need_topics: Ints
    need_weights: Floats
    need_vectors: Floats
    need_stances: Floats
    feature_products: Ints
    feature_topics: Ints
    feature_vectors: Floats
    feature_stances: Floats
    habits: Floats
    """The share of each customer's ratings at or below 1, 2, 3 and 4 stars. The last row is a stranger's."""
    usual_fits: Floats
    """Evenly spaced quantiles of the fit, which turn it into a rank. If empty, the fit is taken for the rank."""
    certainty: float
    """The correlation between the rank of the fit and that of the rating among the customer's own."""

    def fit(self, query: Query) -> Vector:
        """From −1 to 1 for each product."""
        if (row := self.row(query)) is None:
            return np.zeros(0)
        needs = np.arange(*self.need_starts[row : row + 2])
        features, matches = (self.feature_topics[:, None] == self.need_topics[needs]).nonzero()
        needs = needs[matches]
        cosines = np.einsum("ij,ij->i", self.need_vectors[needs], self.feature_vectors[features]).clip(0)
        contrary = np.einsum("ij,ij->i", self.need_stances[needs], self.feature_stances[features]) < 0
        return totals(self.feature_products[features], self.need_weights[needs] * np.where(contrary, -cosines, cosines))

    def score(self, query: Query) -> Vector:
        return as_shares(np.expm1(FIT_SHARPNESS * self.fit(query)))

    def stars(self, query: Query, products: Numbers) -> Vector:
        row, fits = self.row(query), padded(self.fit(query), int(products.max(initial=0)) + 1)[products]
        known = row is not None and self.need_starts[row] < self.need_starts[row + 1]
        habits = self.habits[-1 if row is None else row]
        return stars_at(self.rank(fits), habits, self.certainty if known else 0)

    def rank(self, fits: Vector) -> Vector:
        if not len(self.usual_fits):
            return fits
        below, up_to = (np.searchsorted(self.usual_fits, fits.astype(np.float32), side) for side in ("left", "right"))
        return (below + up_to + 1) / (2 * len(self.usual_fits) + 2)


def stars_at(ranks: Vector, habits: Vector, certainty: float) -> Vector:
    """The stars to expect at these ranks among a customer's ratings, by a Gaussian copula.

    With a certainty of 1 it is the paper's rule: the first number of stars whose cumulative share reaches the rank.

    >>> stars_at(np.array([0.1, 0.3, 0.9]), np.array([0.2, 0.2, 0.5, 0.5]), 1).tolist()
    [1.0, 3.0, 5.0]
    """
    if certainty == 1:
        return np.asarray(1.0 + (ranks[:, None] > habits).sum(axis=1))
    place, steps = (normal_score(shares.astype(float).clip(1e-9, 1 - 1e-9)) for shares in (ranks[:, None], habits))
    return np.asarray(1 + normal_share((certainty * place - steps) / np.sqrt(1 - certainty**2)).sum(axis=1))
