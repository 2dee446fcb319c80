"""Questions that the shop's latest days have answered, for learning a blend and for testing one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from merchant_client.data import NOBODY, ShopData
from merchant_client.models.lesson import Network
from shared.federation.steps import HELD_BACK_DAYS
from shared.ranking.query import Query, Situation
from shared.ranking.sparse import Numbers

MAX_CUSTOMERS = 1500
MAX_BASKETS = 2000
MAX_BASKET_SIZE = 40


@dataclass(frozen=True)
class Case:
    _query: Query
    orders: list[Numbers]
    """What a good list would have held: the products of each order that followed."""
    who: int
    """Cases with the same number are not independent: one customer's or, below zero, one guest's order's."""

    @property
    def query(self) -> Query:
        """A fresh one each time: a query keeps what scorers work out for it, megabytes for a long history."""
        return replace(self._query)

    @cached_property
    def situation(self) -> Situation:
        return self.query.situation


def held_back_from(data: ShopData) -> float:
    """The first of the days to test on: those that the network never saw, more at a slow shop, half at a young one."""
    first = (data.purchases if len(data.purchases) else data.sales)["day"].to_numpy().min(initial=data.now)
    return data.now - min(HELD_BACK_DAYS * data.pace, (data.now - first) / 2)


def split(data: ShopData, seed: int) -> tuple[ShopData, pd.DataFrame]:
    """What to learn from, and the sales to test on: the latest days'.

    A review's date says little about when its product was bought, so a shop that has only reviews sets aside one of
    each customer's instead.
    """
    if len(data.purchases):
        start = held_back_from(data)
        return data.before(start), data.sales[data.sales["day"] >= start]
    known = data.sales[data.sales["customer"] != NOBODY].sample(frac=1, random_state=seed)
    aside = known[known.duplicated("customer")].drop_duplicates("customer")
    reviewed, hidden = (pd.MultiIndex.from_frame(rows[["customer", "product"]]) for rows in (data.reviews, aside))
    return replace(data, reviews=data.reviews[~reviewed.isin(hidden)]), aside


class Cases:
    """Asks what `past` knew about the `later` sales."""

    def __init__(self, past: ShopData, later: pd.DataFrame, network: Network, seed: int) -> None:
        self._past, self._network = past, network
        self._random = np.random.default_rng(seed)
        products, customers = later["product"].to_numpy(), later["customer"].to_numpy()
        self._orders = [(int(customers[rows[0]]), products[rows]) for rows in later.groupby("order").indices.values()]

    def of_customers(self) -> Iterator[Case]:
        """A list for each customer who came and, for one who had been before, a list of what is new to them."""
        orders: dict[int, list[Numbers]] = {}
        for customer, products in self._orders:
            orders.setdefault(customer, []).append(products)
        for customer in self._random.permutation(sorted(orders.keys() - {NOBODY}))[:MAX_CUSTOMERS].tolist():
            history, taste = self._past.history(customer), self._network.tastes.get(customer)
            asked = (
                self._past.catalogue,
                self._past.now,
                history,
                np.empty(0, np.intp),
                customer,
                lambda t=taste: t,
                self._past.pace,
            )
            yield Case(Query("customer", *asked), orders[customer], customer)
            new = np.setdiff1d(np.concatenate(orders[customer]), history.product)
            if len(history) and len(new):
                yield Case(Query("discover", *asked), [new], customer)

    def of_baskets(self) -> Iterator[Case]:
        """Orders with one product taken out, up to three times each while there are few."""
        orders = [
            (customer if customer != NOBODY else -2 - place, self._random.permutation(products))
            for place, (customer, products) in enumerate(self._orders)
            if 2 <= len(products) <= MAX_BASKET_SIZE
        ]
        shuffled = self._random.permutation(len(orders)).tolist()
        turns = [(turn, orders[place]) for turn in range(3) for place in shuffled if turn < len(orders[place][1])]
        for turn, (who, products) in turns[:MAX_BASKETS]:
            query = Query("basket", self._past.catalogue, self._past.now, products=np.delete(products, turn))
            yield Case(query, [products[turn : turn + 1]], who)

    def by_situation(self) -> dict[Situation, list[Case]]:
        found: dict[Situation, list[Case]] = {}
        for case in (*self.of_customers(), *self.of_baskets()):
            found.setdefault(case.situation, []).append(case)
        return found
