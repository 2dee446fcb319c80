"""What the customer has bought or looked at before. These read the live history, so they need no training."""

from itertools import pairwise
from typing import Literal

import numpy as np

from shared.packing import Floats
from shared.ranking.history import Action
from shared.ranking.query import INTEREST, Query, decay
from shared.ranking.scorers.base import NOTHING, Scorer, padded
from shared.ranking.sparse import Numbers, Vector, quick_totals

UNSEEN = 3.0
"""How much buying is assumed beside what is known, so that a short history claims less than a long one."""


def doubt(query: Query) -> float:
    """The part of a customer's next order that their past purchases say nothing about."""
    if len(query.products) or not len(query.history):
        return 1.0
    bought, history = query.bought, query.history
    known = bought.weight @ query.recency(bought.day, 180)
    reviewed = query.recency(history.day[history.action == Action.REVIEW.value], 180).sum()
    return float(UNSEEN / (UNSEEN + max(known, reviewed)))


class FromPurchases(Scorer):
    """Its reason is how often the customer buys the product, once there is a rhythm to tell."""

    def reasons(self, query: Query, products: Numbers) -> list[str]:
        bought = query.bought
        return [self._habit(bought.day[bought.product == product].tolist()) for product in products.tolist()]

    def _habit(self, days: list[float]) -> str:
        gaps = sorted(later - earlier for earlier, later in pairwise(days) if later - earlier >= 0.5)
        if len(gaps) < 2:
            return self.reason
        usual = max(1, round((gaps[len(gaps) // 2] + gaps[~(len(gaps) // 2)]) / 2))
        return "Usually bought every day" if usual == 1 else f"Usually bought every {usual} days"


class Repeats(FromPurchases):
    """Each product's share of the customer's purchases, with old ones fading by the day or by the order."""

    type: Literal["repeats"] = "repeats"
    half_life: float = 1e9
    order_half_life: float = 1e9
    regulars: bool = False
    """Leave out each product's first purchase, which may have been a trial."""

    def score(self, query: Query) -> Vector:
        bought = query.bought
        weight = bought.weight * query.recency(bought.day, self.half_life)
        weight *= np.exp2(bought.orders_since / -self.order_half_life)
        weight /= weight.sum() + UNSEEN
        if self.regulars:
            weight *= 1 - 1 / bought.times
        return quick_totals(bought.product, weight, len(query.catalogue))


class Due(FromPurchases):
    """A factor that peaks when a regular product's usual gap will be up within the week."""

    type: Literal["due"] = "due"

    def score(self, query: Query) -> Vector:
        bought = query.bought
        gap = (bought.last_day - bought.first_day) / np.maximum(bought.times - 1, 1)
        closeness = np.exp(-(np.log((np.maximum(query.now - bought.last_day, 0) + 7) / (gap + 1)) ** 2))
        return _for_theirs(query, closeness * (bought.times > 2))


class Staples(FromPurchases):
    """A factor for the customer's own products alone: whether each is of a kind that people buy again."""

    type: Literal["staples"] = "staples"
    values: Floats

    def score(self, query: Query) -> Vector:
        return _for_theirs(query, padded(self.values, len(query.catalogue))[query.bought.product])


def _for_theirs(query: Query, values: Vector) -> Vector:
    """From a value for each purchase, which is the same for all of one product's, to one for each product."""
    scores = np.zeros(len(query.catalogue), np.float32)
    scores[query.bought.product] = values
    return scores


class Browsing(Scorer):
    """What the customer viewed, liked or put in the cart. Looks that ended in a purchase have mostly had their due."""

    type: Literal["browsing"] = "browsing"
    half_life: float

    def score(self, query: Query) -> Vector:
        history = query.history
        (browsed,) = (history.action > Action.REVIEW.value).nonzero()
        if not len(browsed):
            return NOTHING
        bought, product, day = query.bought, history.product[browsed], history.day[browsed]
        last_bought = np.zeros(len(query.catalogue))
        last_bought[bought.product] = bought.day
        weight = INTEREST[history.action[browsed]] * np.where(day <= last_bought[product], 0.25, 1)
        weight /= weight @ decay(day, query.now, 30) + 3
        return quick_totals(product, weight * decay(day, query.now, self.half_life), len(query.catalogue))
