"""What sells, here and across the network. A young shop leans on the network's sales, and less as its own grow."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from merchant_client.models.lesson import Lesson
from shared.federation.commons import overlap
from shared.ranking.scorers import Prior, Range
from shared.ranking.sparse import Vector

NETWORK_VOTES = 300.0
"""The most of the shop's own votes that the network's shares count for."""
IN_THIS_SHOP = "Popular in this shop"
ACROSS_THE_NETWORK = "Popular at shops like this one"


@dataclass(frozen=True)
class Shares:
    """Shares of sales in two parts that add up to 1, or to 0 if there is nothing to go on."""

    own: Vector
    borrowed: Vector

    @property
    def total(self) -> Vector:
        """Both, and a little for every product."""
        return 0.99 * (self.own + self.borrowed) + 0.01 / max(len(self.own), 1)


def usual(lesson: Lesson) -> Shares:
    """The chance of each product being in a typical customer's next order."""
    return _with_network(lesson, lesson.votes(60), "usual")


def firsts(lesson: Lesson) -> Shares:
    """The same for a product that is new to them."""
    return _with_network(lesson, lesson.first * lesson.votes(30, equality=0.5), "first")


def _network_votes(lesson: Lesson, which: Literal["usual", "first", "again"]) -> Vector:
    commons = lesson.network.commons
    if commons.sales is None:
        return np.zeros(lesson.size)
    return np.append(getattr(commons.sales, which), 0)[overlap(lesson.data.catalogue, commons.products)]


def _with_network(lesson: Lesson, votes: Vector, which: Literal["usual", "first"]) -> Shares:
    """The network says how the shared products' part of the sales divides among them, but not how large it is."""
    own, network = lesson.by_product(votes), _network_votes(lesson, which)
    shared = network > 0
    if not shared.any():
        return Shares(own / (own.sum() or 1), network)
    part = (own[shared].sum() + shared.mean()) / (own.sum() + 1)
    lent = _worth(lesson, votes * shared[lesson.product], network / network.sum(), part)
    scale = part / (own[shared].sum() + lent)
    return Shares(np.where(shared, own * scale, own / (own.sum() + 1)), network / network.sum() * lent * scale)


def _worth(lesson: Lesson, votes: Vector, network: Vector, part: float) -> float:
    """How many of the shop's own votes the network's shares count for: as many as best foretell each customer's votes
    from everyone else's. A shop unlike the others thus takes little from them.
    """
    cast = lesson.by_voter(votes)
    cast.eliminate_zeros()
    others, shares = np.maximum(cast.sum(axis=0)[cast.indices] - cast.data, 0), network[cast.indices]
    own = cast.sum(axis=1)
    all_others = np.maximum(own.sum() - own, 0)
    steps = np.linspace(-8, 0, 17)
    worths = NETWORK_VOTES * part * np.exp(steps)
    fits = [cast.data @ np.log(others + worth * shares) - own @ np.log(all_others + worth) for worth in worths]
    return float(worths[np.argmax(fits - steps**2 / 2)])


def best_sellers(lesson: Lesson) -> Prior:
    return Prior(source="cold_start", reason=IN_THIS_SHOP, values=lesson.once(usual).own, fades=True)


def network_best_sellers(lesson: Lesson) -> Prior | None:
    values = lesson.once(usual).borrowed
    return Prior(source="cold_start", reason=ACROSS_THE_NETWORK, values=values, fades=True) if values.any() else None


def first_buys(lesson: Lesson) -> Prior:
    return Prior(source="cold_start", reason="Often tried lately", values=lesson.once(firsts).own)


def network_first_buys(lesson: Lesson) -> Prior | None:
    values = lesson.once(firsts).borrowed
    return Prior(source="cold_start", reason=ACROSS_THE_NETWORK, values=values) if values.any() else None


def whole_range(lesson: Lesson) -> Range:
    return Range(source="cold_start", reason="From our range")


def trend(lesson: Lesson) -> Prior:
    """A factor: this week's sales against those that the last months would predict."""
    week, season = (lesson.by_product(lesson.votes(days, 0.5) * np.sqrt(lesson.order_size)) for days in (7, 90))
    expected = season * week.sum() / (season.sum() or 1)
    return Prior(source="cold_start", reason="Selling well this week", values=np.log((week + 3) / (expected + 3)))


def reordering(lesson: Lesson) -> Prior:
    """A factor: how many of a product's buyers come back for it."""
    counts = lesson.by_customer(np.ones(len(lesson.product)))
    buyers, returned = (np.bincount(counts.indices, counts.data > times, lesson.size) for times in (0, 1))
    mean = (returned.sum() + 1) / (buyers.sum() + 4)
    values = np.log((returned / mean + 4) / (buyers + 4))
    return Prior(source="cold_start", reason="Customers come back for it", values=values)


def network_reordering(lesson: Lesson) -> Prior | None:
    again, all_votes = _network_votes(lesson, "again"), _network_votes(lesson, "usual")
    if not again.any():
        return None
    values = np.log((again * all_votes.sum() / again.sum() + 1) / (all_votes + 1))
    return Prior(source="cold_start", reason="Customers come back for it", values=values)


def mainstream(lesson: Lesson) -> Prior:
    """A factor: popularity itself, by which a blend leans toward best sellers or away from them."""
    values = np.log(lesson.once(usual).total * lesson.size + 0.1)
    return Prior(source="cold_start", reason="A popular choice", values=values / 4)
