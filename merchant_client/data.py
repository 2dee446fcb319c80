"""A shop's data as training sees it: numbers in tables, with no identities."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from shared.catalogue import Catalogue
from shared.ranking.history import Action, History
from shared.ranking.sparse import Numbers, Vector

if TYPE_CHECKING:
    from merchant_client.reviews.records import Readings

NOBODY = -1
BRISK_DAYS = 20


@dataclass(frozen=True)
class ShopData:
    """Every table is in time order. `day` and `product` are as in `History`; `customer` is the store's number
    for them, or NOBODY.
    """

    catalogue: Catalogue
    purchases: pd.DataFrame
    """order, customer, product, day, quantity, place: net purchases, one row a product in an order."""
    reviews: pd.DataFrame
    """customer, product, day, rating (NaN without stars), text (title and body). Once they are read, also sentiment
    (NaN without text) and reading (the row in `readings`)."""
    events: pd.DataFrame
    """customer, product, day, action."""
    opted_out: frozenset[int] = frozenset()
    timezone: str = "UTC"
    priced_by_sales: frozenset[int] = frozenset()
    """Products whose price is what a customer last paid, and not the catalogue's."""
    readings: "Readings | None" = None
    """What the reviews' sentences say, once `reviews.reading.read` has read them."""
    topic_names: tuple[str | None, ...] = ()
    """The merchant's name for each topic, where they gave one."""

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """The reviews with both `stars` and `sentiment`, each standing in for the other where it is missing."""
        rating = self.reviews["rating"]
        read = self.reviews.get("sentiment", rating * np.nan)
        sentiment, both = read.fillna((rating - 3) / 2), read.notna() & rating.notna()
        line = _stars_by_sentiment(sentiment[both].to_numpy(), rating[both].to_numpy())
        stars = rating.fillna((line[0] * sentiment + line[1]).clip(1, 5))
        return self.reviews.assign(sentiment=sentiment, stars=stars).dropna(subset="stars")

    @cached_property
    def sales(self) -> pd.DataFrame:
        """The purchases, and the reviews that have no purchase behind them, as one order for each customer and day."""
        pair = ["customer", "product"]
        reviews = self.reviews[[*pair, "day"]]
        if len(reviews):
            reviews = reviews[
                ~pd.MultiIndex.from_frame(reviews[pair]).isin(pd.MultiIndex.from_frame(self.purchases[pair]))
            ]
        if not len(reviews):
            return self.purchases
        first = self.purchases["order"].to_numpy().max(initial=-1) + 1
        who = reviews["customer"].where(reviews["customer"] != NOBODY, -2 - np.arange(len(reviews)))
        implied = reviews.assign(day=reviews.groupby([who, reviews["day"] // 1])["day"].transform("min"))
        implied = implied.assign(order=first + implied.groupby([who, "day"]).ngroup(), quantity=1.0, place="")
        implied = implied.drop_duplicates(["order", "product"])
        return pd.concat([self.purchases, implied]).sort_values("day", kind="stable", ignore_index=True)

    @cached_property
    def now(self) -> float:
        """The shop's clock: the day of its latest order or, if it has none, of its latest review."""
        dated = self.purchases if len(self.purchases) else self.reviews
        return float(dated["day"].to_numpy().max(initial=0))

    @cached_property
    def pace(self) -> float:
        """How many times more slowly than a grocer's this shop's past fades, by how rarely its customers return."""
        sales = self.purchases if len(self.purchases) else self.sales  # reviews often reach back further than orders
        customer, day = sales["customer"].to_numpy(), sales["day"].to_numpy()
        dated = ~sales["order"].duplicated().to_numpy() & (customer != NOBODY) & (day > 0)
        gaps = pd.Series(day[dated]).groupby(customer[dated]).diff()
        gaps = gaps[gaps > 0.5]
        return max(1.0, float(gaps.sum()) / (len(gaps) + 10) / BRISK_DAYS)

    @property
    def actions(self) -> History:
        """Everyone's, by customer and then by time."""
        return self._actions[1]

    @cached_property
    def buyers(self) -> NDArray[np.intp]:
        """How many known customers have bought each product."""
        customer, size = self.sales["customer"].to_numpy(), max(len(self.catalogue), 1)
        pairs = np.sort((customer.astype(np.int64) * size + self.sales["product"].to_numpy())[customer != NOBODY])
        return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % size, minlength=len(self.catalogue))

    def before(self, day: float) -> "ShopData":
        return self.where(lambda rows: rows["day"] < day)

    def without_customers(self, customers: Iterable[int]) -> "ShopData":
        gone = list(customers)
        return self.where(lambda rows: ~rows["customer"].isin(gone))

    def only_products(self, kept: NDArray[np.bool_]) -> "ShopData":
        """Without the rows of other products. The catalogue stays whole."""
        return self.where(lambda rows: kept[rows["product"].to_numpy()])

    def renumbered(self, products: Numbers) -> "ShopData":
        """As if the shop had only these products."""
        numbers = np.full(len(self.catalogue), -1)
        numbers[products] = np.arange(len(products))
        kept = self.only_products(numbers >= 0)._each(
            lambda rows: rows.assign(product=numbers[rows["product"].to_numpy()])
        )
        return replace(kept, catalogue=self.catalogue.only(products.tolist()), priced_by_sales=frozenset())

    def history(self, customer: int) -> History:
        customers, everyone = self._actions
        rows = slice(*np.searchsorted(customers, [customer, customer + 1]))
        return History(everyone.product[rows], everyone.day[rows], everyone.action[rows])

    @cached_property
    def _actions(self) -> tuple[Numbers, History]:
        tables = self.purchases, self.reviews, self.events
        customer, product, day = (
            np.concatenate([table[column].to_numpy() for table in tables]) for column in ("customer", "product", "day")
        )
        action = np.array([Action.PURCHASE, Action.REVIEW], np.int8).repeat([len(self.purchases), len(self.reviews)])
        action = np.append(action, self.events["action"].to_numpy(np.int8))
        order = np.argsort(day, kind="stable")  # each table is in that order already
        order = order[stable_order(customer[order])]
        return customer[order], History(product[order].astype(np.intp, copy=False), day[order], action[order])

    def where(self, test: Callable[[pd.DataFrame], ArrayLike]) -> "ShopData":
        return self._each(lambda rows: _chosen(rows, np.asarray(test(rows), bool)))

    def _each(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "ShopData":
        return replace(self, purchases=change(self.purchases), reviews=change(self.reviews), events=change(self.events))


def stable_order(numbers: Numbers) -> Numbers:
    """A stable `argsort`. It narrows the numbers first, since NumPy sorts those of 16 bits by radix.

    >>> stable_order(np.array([70_001, 70_000, 70_001, 70_000])).tolist()
    [1, 3, 0, 2]
    """
    spread = numbers - (numbers.min() if len(numbers) else 0)
    return np.argsort(spread.astype(np.min_scalar_type(spread.max(initial=0))), kind="stable")


def _chosen(rows: pd.DataFrame, chosen: NDArray[np.bool_]) -> pd.DataFrame:
    """They are usually all the rows or the earliest, which need no copy."""
    count = np.count_nonzero(chosen)
    return rows.iloc[:count] if chosen[:count].all() else rows[chosen]


def _stars_by_sentiment(sentiment: Vector, stars: Vector) -> Vector:
    """The slope and intercept by which this shop's customers turn words into stars. Two made-up reviews, of one star
    and of five, settle it where there are no others.
    """
    return np.polyfit(np.append(sentiment, [-1, 1]), np.append(stars, [1, 5]), 1)
