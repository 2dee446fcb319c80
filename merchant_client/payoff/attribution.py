"""What followed the lists: a customer's next purchase of a product is credited to the list where they clicked it."""

import time
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from merchant_client.payoff.holdout import LINE_VALUE
from merchant_client.store import Store
from merchant_client.store.sql import DAY, scalar
from merchant_client.store.terms import SOLD, family
from shared.ranking.history import Action
from shared.ranking.request import Kind

WINDOW_DAYS = 7

_CLICK = f"event.action = {Action.CLICK} AND recommendation_id NOT NULL"
_CREDITS = f"""
WITH recent AS MATERIALIZED (  -- so that a click meets its customer's latest orders, and not all that they ever placed
    SELECT customer, orders.number, at, state FROM orders CROSS JOIN contact ON contact.number = contact
    WHERE at >= ?1 - {WINDOW_DAYS * DAY})
SELECT orders.at, recommendation_id, event.product, orders.number, {LINE_VALUE}, max(event.at)
FROM event CROSS JOIN contact AS clicker ON clicker.number = event.contact
CROSS JOIN recent AS orders ON orders.customer = clicker.customer
CROSS JOIN line ON order_number = orders.number
CROSS JOIN product AS clicked ON clicked.number = event.product
CROSS JOIN product AS bought ON bought.number = line.product
WHERE {_CLICK} AND event.at >= ?1 - {WINDOW_DAYS * DAY} AND {SOLD}
    AND orders.at - event.at BETWEEN 0 AND {WINDOW_DAYS * DAY}
    AND {family("clicked")} = {family("bought")}
GROUP BY orders.number, position ORDER BY orders.at"""  # SQLite takes the other columns from the latest click


class Tally(BaseModel):
    lists: int = 0
    clicks: int = 0
    orders: int = 0
    revenue: float = 0


class Attribution(BaseModel):
    total: Tally
    shop_revenue: float
    """All sales in the same days."""
    by_day: dict[date, Tally]
    by_kind: dict[str, Tally]
    by_recommendation: dict[str, Tally]
    """Those that were clicked or credited."""

    def describe(self) -> str:
        total = self.total
        return (
            f"In the last {len(self.by_day)} days, {total.lists:,} lists got {total.clicks:,} clicks. "
            f"Clicked products then sold in {total.orders:,} orders, for {total.revenue:,.2f}."
        )


def labelled(id_: str, kind: Kind) -> str:
    """An id that says what kind of list it was, so that no list has to be stored."""
    return f"{kind}-{id_}"


def attribute(store: Store, days: int = 30) -> Attribution:
    zone = ZoneInfo(store.settings().timezone)
    today = datetime.fromtimestamp(time.time(), zone).replace(hour=0, minute=0, second=0, microsecond=0)
    first = today - timedelta(days=days - 1)
    total, by_day = Tally(), {(first + timedelta(days=n)).date(): Tally() for n in range(days)}
    by_kind: dict[str, Tally] = defaultdict(Tally)
    by_id: dict[str, Tally] = defaultdict(Tally)

    def tallies(at: int, kind: str) -> list[Tally]:
        day = min(datetime.fromtimestamp(at, zone), today).date()
        return [total, by_day[day], by_kind[kind if kind in get_args(Kind) else "other"]]

    def credited(at: int, id_: str) -> list[Tally]:
        return [*tallies(at, id_.partition("-")[0]), by_id[id_]]

    since = int(first.timestamp())
    with store.reading() as db:
        for at, kind, lists in db.execute("SELECT at, kind, lists FROM served WHERE at >= ?", [since]):
            for tally in tallies(at, kind):
                tally.lists += lists
        clicks = f"""SELECT min(at), recommendation_id FROM event WHERE {_CLICK} AND at >= ?
            GROUP BY recommendation_id, product"""
        for at, id_ in db.execute(clicks, [since]):
            for tally in credited(at, id_):
                tally.clicks += 1
        counted: set[tuple[int, int]] = set()
        next_orders: dict[tuple[str, int], int] = {}
        for at, id_, product, order, value, _ in db.execute(_CREDITS, [since]):
            if next_orders.setdefault((id_, product), order) != order or at < since:
                continue
            for tally in credited(at, id_):
                tally.revenue += value
                tally.orders += (id(tally), order) not in counted
                counted.add((id(tally), order))
        sales = f"""SELECT total({LINE_VALUE}) FROM orders CROSS JOIN line ON order_number = orders.number
            WHERE orders.at >= ? AND {SOLD}"""
        revenue = scalar(db, sales, since)
    for tally in by_id.values():
        tally.lists = 1
    return Attribution(total=total, shop_revenue=revenue, by_day=by_day, by_kind=by_kind, by_recommendation=by_id)
