"""Which of a shop's orders count in what leaves it. Two rounds can be subtracted, so they must differ by nothing, or by
the orders of at least ten customers.
"""

import time
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from merchant_client.artefacts import PairSums, Stored
from merchant_client.data import NOBODY, ShopData
from shared.catalogue import Catalogue
from shared.federation import steps
from shared.packing import Ints, Packed, Words
from shared.ranking.sparse import Numbers

MOMENT = 1e-6
MOST_RESTING = 0.2
"""With more of the customers resting than this, the read-out does not wait for its large batch."""


class CutOff(Packed):
    """Orders count if they are from before `day`, which stays put until a batch of customers has ordered since.

    Earlier orders change too: by a refund, a late import, an opt-out. The old ones are gone by then, so the change
    cannot wait. The customers behind it instead rest until the next batch, with others to make up ten.
    """

    day: float = 0
    customers: Ints = np.zeros(0, np.int32)
    digests: Words = np.zeros(0, np.uint32)
    """Of each customer's orders and reviews, as they were let in."""
    resting: Ints = np.zeros(0, np.int32)
    withheld: dict[int, float] = {}
    """Customers whose orders from before a day will never count again."""

    def applied(self, data: ShopData) -> ShopData:
        return _without(data.before(self.day), self.withheld | dict.fromkeys(self.resting.tolist(), np.inf))

    def advanced(self, lines: "_Lines", wanted: float, batch: int) -> Self:
        nothing_has_left = _count(lines.data, -np.inf, self.day) < steps.MIN_BUYERS
        clock_was_wrong = self.day > wanted + steps.HELD_BACK_DAYS
        moves = nothing_has_left or clock_was_wrong or _count(lines.data, self.day, wanted) >= batch
        day = wanted if moves else self.day
        (customers, digests), resting = lines.digests(day), self.resting[:0]
        if not moves:
            now, then = _paired(customers, digests), _paired(self.customers, self.digests)
            changed = np.setdiff1d(np.setxor1d(now, then, assume_unique=True) >> 32, self.resting)
            resting = np.append(self.resting, _made_up_to_ten(changed, np.setdiff1d(customers, self.resting)))
        return type(self)(day=day, customers=customers, digests=digests, resting=resting, withheld=lines.withheld)


class CutOffs(Stored):
    file: ClassVar = "cut-offs.npz"
    sums: CutOff = CutOff()
    storefront: CutOff = CutOff()
    readout: CutOff = CutOff()
    """A read-out tells cohorts apart, so its batch is half of the customers, or a season."""
    prices: dict[str, float | None] = {}
    """For products that are priced by their latest sale: the price as it was at the storefront's cut-off."""
    sales_sums: int = 0
    """How many sums of best sellers the shop has entered since `sums` last moved."""

    def advanced(self, data: ShopData) -> Self:
        end = data.reviews["day"].to_numpy().max(initial=data.now) + MOMENT
        lines = _Lines(data, self._withheld(data))
        sums = self.sums.advanced(lines, data.now - steps.HELD_BACK_DAYS, steps.MIN_BATCH)
        storefront = self.storefront.advanced(lines, end, steps.MIN_BATCH)
        customers = _count(data, -np.inf, end)
        waits = end - self.readout.day < steps.SEASON_DAYS and len(self.readout.resting) <= MOST_RESTING * customers
        products = [data.catalogue.products[number] for number in data.priced_by_sales]
        return type(self)(
            sums=sums,
            storefront=storefront,
            readout=self.readout.advanced(lines, end, max(steps.MIN_BATCH, waits * customers // 2)),
            prices={
                product.id: product.price if storefront.day == end else self.prices.get(product.id)
                for product in products
            },
            sales_sums=self.sales_sums if sums.day == self.sums.day else 0,
        )

    def priced(self, data: ShopData) -> ShopData:
        products = [
            product.model_copy(update={"price": self.prices[product.id]}) if product.id in self.prices else product
            for product in data.catalogue.products
        ]
        return replace(data, catalogue=Catalogue(products=products))

    def _withheld(self, data: ShopData) -> dict[int, float]:
        """A member can see who has left the taste table, and a batch of new orders would not hide their whole history.
        So whoever goes, as by an opt-out, takes the past of others with them for good, to make up ten.
        """
        counted, present = self.sums.customers, np.append(data.purchases["customer"], data.reviews["customer"])
        gone = np.setdiff1d(counted[counted > NOBODY], pd.unique(present))
        others = np.setdiff1d(_made_up_to_ten(gone, counted), gone)
        return self.sums.withheld | dict.fromkeys(others.tolist(), self.storefront.day)


def _made_up_to_ten(few: Numbers, everyone: Numbers) -> Numbers:
    """`few` and others by lot, or nobody if they are none or enough. The same few draw the same lots."""
    if not 0 < len(few) < steps.MIN_BATCH:
        return few[:0]
    others = np.setdiff1d(everyone, few).astype(np.int64)
    lots = pd.util.hash_array(others + (int(few.sum()) % 2**30 << 32))
    return np.append(few, others[np.argsort(lots)[: steps.MIN_BATCH - len(few)]])


def _without(data: ShopData, until: dict[int, float]) -> ShopData:
    """Without each of these customers' rows from before their day."""
    if not until:
        return data
    days = pd.Series(until)
    purchases, reviews, events = (
        rows[~(rows["day"].to_numpy() < days.reindex(_whose(rows)).to_numpy())]
        for rows in (data.purchases, data.reviews, data.events)
    )
    return replace(data, purchases=purchases, reviews=reviews, events=events)


def used_up_pair_sums() -> PairSums:
    """What stands in for a record that was lost: no order so far may enter another sum of pairs."""
    return PairSums(until=[time.time() / 86400] * steps.MAX_PAIR_SUMS)


def _count(data: ShopData, since: float, until: float) -> int:
    """How many customers ordered in that time. Each guest's order counts as one."""
    day, customer, order = (data.sales[column].to_numpy() for column in ("day", "customer", "order"))
    within, guest = (since <= day) & (day < until), customer == NOBODY
    return len(pd.unique(customer[within & ~guest])) + len(pd.unique(order[within & guest]))


def _whose(rows: pd.DataFrame) -> Numbers:
    """Each row's customer. A guest is known from one night to the next only by the minute of their order."""
    customer = rows["customer"].to_numpy(np.int64, copy=True)
    guest = customer == NOBODY
    customer[guest] -= np.abs(rows["day"].to_numpy(float)[guest] * 1440).astype(int) % 2**30
    return customer


def _paired(customers: Numbers, digests: Words) -> Numbers:
    return customers.astype(np.int64) << 32 | digests


class _Lines:
    """A hash of each purchase and review that is not withheld. Products go by their ids, since their numbers shift."""

    def __init__(self, data: ShopData, withheld: dict[int, float]) -> None:
        self.data, self.withheld = _without(data, withheld), withheld
        tables = self.data.purchases, self.data.reviews
        product, self._day = (
            np.concatenate([table[column].to_numpy(kind) for table in tables])
            for column, kind in (("product", int), ("day", float))
        )
        self._owner, self._customers = pd.factorize(np.concatenate([_whose(table) for table in tables]), sort=True)
        products = pd.util.hash_array(np.array(data.catalogue.ids, object))[product]
        self._hashes = (pd.util.hash_array(products ^ pd.util.hash_array(self._day)) >> 32).astype(np.uint32)

    def digests(self, day: float) -> tuple[Numbers, Words]:
        """The customers who have lines from before that day, and a digest of those for each."""
        counted = self._day < day
        owner, digests = self._owner[counted], np.zeros(len(self._customers), np.uint32)
        np.add.at(digests, owner, self._hashes[counted])
        present = np.bincount(owner, minlength=len(digests)) > 0
        return self._customers[present], digests[present]
