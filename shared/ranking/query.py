"""One question to the scorers. It carries its own history, so an unknown customer is no special case."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from shared.catalogue import Catalogue
from shared.ranking.history import Action, History
from shared.ranking.request import Kind
from shared.ranking.sparse import Numbers, Vector, totals

T = TypeVar("T")
LookUp = Callable[[], Vector | None]
"""Gives a customer's taste at other shops, if they have one."""

Situation = Literal["returning", "discover", "visitor", "basket", "similar"]
"""Each has a blend of its own. A visitor is anyone without a history here, whether or not the network knows them."""

INTEREST_HALF_LIFE = 120.0
INTEREST = np.zeros(len(Action))
"""How much interest in a product each action shows."""
INTEREST[[Action.PURCHASE, Action.REVIEW, Action.CART, Action.LIKE, Action.CLICK, Action.VIEW]] = (
    1,
    1,
    0.6,
    0.6,
    0.2,
    0.2,
)


def decay(day: Vector, now: float, half_life: float) -> Vector:
    """1 today and a half after `half_life` days, with a floor so that nothing is ever quite forgotten."""
    half_lives: Vector = np.maximum((day - now) / half_life, -30)
    return np.exp2(np.minimum(half_lives, 0))


@dataclass(frozen=True)
class Bought:
    """A customer's purchases, one row each."""

    product: Numbers
    day: Vector
    weight: Vector
    """1 / sqrt(size of its order): a product tells more about a small order than about a large one."""
    orders_since: Numbers
    times: Numbers
    """How often they have bought that row's product in all."""
    first_day: Vector
    last_day: Vector


@dataclass
class Query:
    kind: Kind
    catalogue: Catalogue
    now: float
    """The shop's clock: the day of its latest order."""
    history: History = field(default_factory=History)
    products: Numbers = field(default_factory=lambda: np.empty(0, np.intp))
    """The basket, or the product to find others like."""
    customer: int | None = None
    look_up: LookUp | None = None
    pace: float = 1.0
    """How many times more slowly than usual the shop's past fades."""
    _kept: dict[int, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def recency(self, day: Vector, half_life: float) -> Vector:
        return decay(day, self.now, half_life * self.pace)

    def once(self, owner: object, work: Callable[["Query"], T]) -> T:
        """`work(self)`, worked out the first time that `owner` needs it."""
        if id(owner) not in self._kept:
            self._kept[id(owner)] = owner, work(self)
        result: T = self._kept[id(owner)][1]
        return result

    @cached_property
    def taste(self) -> Vector | None:
        """What the network's taste table holds for this customer. It is looked up only if a scorer asks."""
        return self.look_up() if self.look_up else None

    @property
    def situation(self) -> Situation:
        if self.kind in ("basket", "similar") and len(self.products):
            return self.kind
        if not len(self.history) or not len(self.seeds[0]):
            return "visitor"
        return "discover" if self.kind == "discover" else "returning"

    @cached_property
    def seeds(self) -> tuple[Numbers, Vector]:
        """The distinct products that the list should follow from, and their weights."""
        if self.kind in ("basket", "similar") and len(self.products):
            products = np.array(sorted(set(self.products.tolist())))
            return products, np.ones(len(products), np.float32)
        history = self.history
        products = np.sort(history.product)
        place = products.searchsorted(history.product)  # a product's rows all lead to the first of its places
        interest = totals(place, INTEREST[history.action] * self.recency(history.day, INTEREST_HALF_LIFE))
        interest[place[history.action == Action.DISLIKE.value]] = 0
        (kept,) = interest.nonzero()
        return products[kept], np.log1p(interest[kept], dtype=np.float32)

    @cached_property
    def seed_shares(self) -> tuple[Numbers, Vector]:
        products, weights = self.seeds
        return products, weights / (weights.sum() or 1)

    @cached_property
    def bought(self) -> Bought:
        chosen = self.history.action == Action.PURCHASE.value
        day = self.history.day[chosen]
        product, first, past = self.history.product[chosen], day.searchsorted(day), day.searchsorted(day, "right")
        order = (first == np.arange(len(day))).cumsum()
        rows = product.argsort(kind="stable")
        start, end = product[rows].searchsorted(product), product[rows].searchsorted(product, "right")
        weight, days = (past - first) ** -0.5, day[rows]
        return Bought(product, day, weight, order[-1:] - order, end - start, days[start], days[end - 1])
