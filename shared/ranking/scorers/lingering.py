"""What a customer keeps coming back to look at. It reads the live history, so it needs no training."""

from typing import Literal

import numpy as np

from shared.ranking.history import Action
from shared.ranking.query import Query, decay
from shared.ranking.scorers.base import NOTHING, Scorer
from shared.ranking.sparse import Vector, totals

HALF_LIFE = 30


class Lingering(Scorer):
    """A factor: on how many days they have looked at a product since they last bought it.

    A look on each of three days says more than three looks on one.
    """

    type: Literal["lingering"] = "lingering"

    def score(self, query: Query) -> Vector:
        history, size = query.history, len(query.catalogue)
        (looks,) = ((history.action > Action.REVIEW.value) & (history.action != Action.DISLIKE.value)).nonzero()
        if not len(looks):
            return NOTHING
        last_bought = np.zeros(size)
        last_bought[query.bought.product] = query.bought.day
        looks = looks[history.day[looks] > last_bought[history.product[looks]]]
        day, product = np.divmod(np.unique(history.day[looks].astype(np.int64) * size + history.product[looks]), size)
        return np.log1p(totals(product, decay(day.astype(float), query.now, HALF_LIFE), size))
