"""Lists from counts of what customers do: like, dislike, rate, view and purchase."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from shared.packing import Ints
from shared.ranking.history import Action, History
from shared.ranking.query import Query
from shared.ranking.scorers.base import Scorer, padded
from shared.ranking.sparse import Numbers, Vector, totals

GUEST_LIST = 30
VISIT_GAP = 1 / 48
"""Half an hour without an action ends a visit."""
POSITIVE = [Action.LIKE, Action.REVIEW, Action.VIEW, Action.PURCHASE]


def count_visits(day: Vector) -> int:
    return int((np.diff(day, prepend=-np.inf) > VISIT_GAP).sum())


@dataclass(frozen=True)
class Counters:
    """Of one customer, or of everyone."""

    actions: Numbers
    """Products by `Action`."""
    rating: Vector
    """Each product's mean, or 0."""

    @classmethod
    def of(cls, history: History, size: int) -> "Counters":
        cells = history.product * len(Action) + history.action
        return cls(np.bincount(cells, minlength=size * len(Action)).reshape(size, len(Action)), np.zeros(size))

    def without_reviews_of(self, poorly_rated: Numbers) -> "Counters":
        """To give a product under four stars is not to act well on it."""
        actions = self.actions.copy()
        actions[poorly_rated, Action.REVIEW] = 0
        return Counters(actions, self.rating)

    def preference(self, visits: int) -> Vector:
        """The preference degree: (2/π) arctan(actions / visits), averaged over the positive actions."""
        degrees: Vector = 2 / np.pi * np.arctan(self.actions[:, POSITIVE] / max(visits, 1)).mean(axis=1)
        return degrees

    def favourites(self) -> Numbers:
        did = self.actions > 0
        return np.flatnonzero(did[:, Action.LIKE] & did[:, Action.PURCHASE] & ~did[:, Action.DISLIKE])

    def guest_list(self) -> Numbers:
        """By purchases, likes, rating and views, descending, and then by dislikes, ascending."""
        count = self.actions.T
        keys = -count[Action.PURCHASE], -count[Action.LIKE], -self.rating, -count[Action.VIEW], count[Action.DISLIKE]
        order = np.lexsort(keys[::-1])
        return order[self.actions[order][:, POSITIVE].any(axis=1)][:GUEST_LIST]


class Behaviour(Scorer):
    """What the customer acted well on, favourites first and then by preference degree; then the guests' list, which
    turns by one place with each visit so that it is never stale and yet its pages never overlap.
    """

    type: Literal["behaviour"] = "behaviour"
    guest_list: Ints
    poorly_rated: Ints
    """Pairs of a customer and a product that they gave under four stars."""

    def score(self, query: Query) -> Vector:
        size, visits = len(query.catalogue), count_visits(query.history.day)
        theirs = self.poorly_rated[self.poorly_rated[:, 0] == query.customer, 1]
        own = Counters.of(query.history, size).without_reviews_of(theirs)
        degrees = own.preference(visits)
        scores = degrees + (degrees > 0)
        scores[own.favourites()] += 1
        turned = np.roll(self.guest_list, -max(visits - 1, 0))
        return np.maximum(scores, padded(totals(turned, 1 / np.arange(2, len(turned) + 2)), size))

    def reasons(self, query: Query, products: Numbers) -> list[str]:
        return [self.reason if seen else "Popular in this shop" for seen in np.isin(products, query.history.product)]
