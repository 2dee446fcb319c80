"""One shop's part in later rounds, from the agent's own code, as its orders come in.

The watcher gets that part with no other shop's added. That is the most that subtracting two rounds can show, as when
the shop joins or misses one, or the others have no new orders.
"""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from merchant_client.blend.priors import PRIORS
from merchant_client.contribution import Contribution, taste_directions
from merchant_client.cut_offs import CutOffs
from merchant_client.data import ShopData
from merchant_client.models.lesson import Lesson
from merchant_client.models.pp2vec import PP2Vec
from merchant_client.season import Cohorts
from merchant_client.storefront import cold_start, publishable, storefront
from shared.federation import steps
from shared.federation.taste_table import TasteTable
from shared.ranking.policy import NO_POLICY
from shared.ranking.scorers import Prior, Readout
from shared.ranking.sparse import Numbers, Vector
from simulations.audit import rules
from simulations.audit.networks import START, Watched

SLOTS = 20_000
"""So many that no collision blurs what the watcher reads."""


@dataclass(frozen=True)
class Night:
    """Arrays over products are in the shop's own numbering, and those over people in the order of `customers`."""

    shop: Watched
    data: ShopData
    cut_offs: CutOffs
    contribution: Contribution
    cohorts: Cohorts
    tastes: Vector
    moments: Vector

    def sales(self, repeats: float, random: np.random.Generator) -> Vector:
        """A column for each kind of best seller, with the least noise that the mean of so many sums can have."""
        request = steps.Sales(products=_shared_keys(self.shop))
        shares = np.column_stack(list(self.contribution.sales(request).values()))
        noise = random.normal(0, request.layout()["usual"].noise / repeats**0.5, shares.shape)
        return np.asarray(shares + noise * (np.array(request.products) != "")[:, None])

    def cold_start(self) -> Vector:
        """The storefront's cold-start scores, without the work of the rest."""
        lesson = publishable(self.data, self.shop.network, self.cut_offs.storefront)
        return np.asarray(cold_start(lesson, PRIORS["visitor"]) * (lesson.data.buyers > 0))

    def published(self) -> tuple[Vector, Readout | None]:
        """The storefront's cold-start scores and its read-out."""
        scorers = storefront(self.data, self.shop.network, PRIORS, NO_POLICY, self.cut_offs).model.scorers
        best_sellers, readout = scorers["best_sellers"], scorers.get("readout")
        assert isinstance(best_sellers, Prior)
        return best_sellers.values, readout if isinstance(readout, Readout) else None


def customers(shop: Watched) -> Numbers:
    return np.unique(shop.data.purchases["customer"])


def replay(shop: Watched, nights: Iterable[int], seed: int) -> Iterator[Night]:
    """`nights` count from the first round."""
    cut_offs, cohorts, entropy = CutOffs(), None, random.Random(seed).randbytes
    tokens = {person: str(person).encode() for person in customers(shop).tolist()}
    vectors = shop.network.commons.weights["pp2vec"]
    request = steps.Tastes(products=_shared_keys(shop), vectors=vectors, salt=bytes(16), slots=SLOTS)
    for night in nights:
        data = shop.data.before(START + night)
        cut_offs = cut_offs.advanced(data)
        contribution = Contribution(data, seed, cut_offs.sums, cohorts, entropy)
        arrays, cohorts = contribution.tastes(request, tokens), contribution.cohorts
        assert cohorts
        tastes, _ = TasteTable(salt=request.salt, cells=arrays["table"]).read(list(tokens.values()))
        yield Night(shop, data, cut_offs, contribution, cohorts, tastes, arrays["moments"])


def next_night(night: Night, data: ShopData) -> Night:
    """The shop's best sellers and storefront once its orders are `data`. Tastes are not worked out again."""
    cut_offs = night.cut_offs.advanced(data)
    return replace(night, data=data, cut_offs=cut_offs, contribution=Contribution(data, cut_off=cut_offs.sums))


def bought(data: ShopData, people: Numbers) -> NDArray[np.bool_]:
    """People by products."""
    table = np.zeros((len(people), len(data.catalogue)), bool)
    table[np.searchsorted(people, data.purchases["customer"]), data.purchases["product"]] = True
    return table


def unprotected(shop: Watched, seed: int) -> Watched:
    """The shop as it would be had the member put individuals into the taste table."""
    member = replace(shop, data=shop.member)
    with rules.without_any():
        [night] = replay(member, [0], seed)
    tastes = dict(zip(customers(member).tolist(), night.tastes.astype(np.float32), strict=True))
    return replace(shop, network=replace(shop.network, tastes=tastes))


def _shared_keys(shop: Watched) -> list[str]:
    shared = set(shop.network.commons.products)
    return [key if key in shared else "" for key in shop.data.catalogue.keys]


def taste_decoder(shop: Watched) -> Vector:
    """Products by the dimensions of taste, from the shop's catalogue and the network's weights."""
    unsold = replace(shop.data, purchases=shop.data.purchases.iloc[:0])
    directions = taste_directions(PP2Vec(Lesson(unsold, shop.network)), shop.data.catalogue)
    return np.asarray(np.linalg.pinv(directions).T)


def by_person(products: Vector, tastes: Vector) -> Vector:
    """Undoes a sum of purchases times tastes: from products by dimensions to products by people."""
    return np.asarray(products @ np.linalg.pinv(tastes, 1e-3))


def from_readout(shop: Watched, scores: Vector, readout: Readout | None) -> Vector:
    """Products by people, for a watcher who also knows who the shop's customers are."""
    people = customers(shop).tolist()
    if readout is None:
        return np.zeros((len(scores), len(people)))
    centred = np.array([shop.network.tastes.get(person, readout.centre) for person in people]) - readout.centre
    return np.asarray(readout.weights * (scores + 1 / len(scores))[:, None] @ centred.T)
