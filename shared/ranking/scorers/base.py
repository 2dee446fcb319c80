"""What every scorer is."""

from typing import ClassVar

import numpy as np

from shared.packing import Packed
from shared.ranking.query import Query
from shared.ranking.request import Source
from shared.ranking.sparse import Numbers, Vector


class Scorer(Packed):
    """A fitted model, as plain arrays.

    Most scorers give shares: how much of the next purchase they expect each product to be, summing to about 1 when
    they have something to go on. A few give the logarithm of a factor by which to multiply such a share.
    """

    source: Source
    reason: str
    """Why a product is listed, in words for the customer."""
    steady: ClassVar[bool] = False
    """Its scores are the same for everyone, so a blend works them out once."""
    personal: ClassVar[bool] = True
    """Who asks may matter, even for a list that follows from given products."""

    def score(self, query: Query) -> Vector:
        """One value for each product known at training, which may be fewer than the catalogue now holds, or none
        at all if it has nothing to say.
        """
        raise NotImplementedError

    def reasons(self, query: Query, products: Numbers) -> list[str]:
        return [self.reason] * len(products)


NOTHING = np.zeros(0, np.float32)


def padded(values: Vector, size: int) -> Vector:
    """`values`, with zeros for the products added since training."""
    if len(values) >= size:
        return values[:size]
    grown = np.zeros(size, values.dtype)
    grown[: len(values)] = values
    return grown


def as_shares(values: Vector) -> Vector:
    positive = values * (values > 0)
    return positive / (positive.sum() or 1)
