"""How the shop stands, and the next step to take."""

from datetime import datetime, timedelta
from typing import NamedTuple

from fastapi import APIRouter, Response

from merchant_client.dashboard.visits import Visit
from merchant_client.intake.gaps import order_gap
from merchant_client.payoff import holdout
from merchant_client.service.foreman import TRAINING
from merchant_client.service.status import read_status
from merchant_client.store.sql import DAY, Db, scalar
from merchant_client.store.terms import NO_SALE

WEEKS = 26
WEEK = 7 * DAY

router = APIRouter()


class Step(NamedTuple):
    done: bool
    title: str
    why: str
    page: str


@router.get("/")
def page(visit: Visit) -> Response:
    status = read_status(visit.store, visit.agent.shop())
    with visit.store.reading() as db:
        live, measured = bool(scalar(db, "SELECT 1 FROM served WHERE lists")), holdout.latest(db) is not None
        latest = scalar(db, "SELECT max(at) FROM orders")
        weeks = _weekly_orders(db, latest) if latest else []
    steps = [
        Step(status.data.orders > 0, "Import your orders", "Highstreet learns from what people have bought.", "data"),
        Step(live, "Put recommendations on your site", "It takes one tag, pasted into your theme.", "site"),
        Step(measured, "Find out whether it pays", "Compare them with a plain list of best sellers.", "results"),
        Step(bool(status.network), "Join a network", "Learn from other shops without sharing your orders.", "network"),
    ]
    last = datetime.fromtimestamp(latest or 0, visit.zone).date()
    return visit.show(
        "home",
        status=status,
        steps=steps,
        gap=order_gap(visit.store),
        last=last,
        weeks=[(last - timedelta(weeks=len(weeks) - n), orders) for n, orders in enumerate(weeks, 1)],
        busy=visit.agent.foreman.has_to_finish(TRAINING),
    )


@router.post("/")
def train(visit: Visit) -> Response:
    visit.agent.foreman.ask(TRAINING)
    return visit.go("")


def _weekly_orders(db: Db, latest: int) -> list[int]:
    """Oldest first, in weeks that end with the latest order."""
    query = f"""SELECT (?1 - at) / {WEEK}, count(*) FROM orders
        WHERE at > ?1 - {WEEKS * WEEK} AND state NOT IN ({", ".join(map(str, NO_SALE))}) GROUP BY 1"""
    orders = dict(db.execute(query, [latest]))
    return [orders.get(back, 0) for back in range(max(orders, default=-1), -1, -1)]
