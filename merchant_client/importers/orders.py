"""Order lines: which are purchases, and which belong together."""

import re
from datetime import datetime, time, tzinfo

import numpy as np
from numpy.typing import NDArray

from merchant_client.importers import catalogue, contacts, times
from merchant_client.importers.column import Mask, constant, fill_blanks, firsts, together
from merchant_client.importers.rows import Rows
from merchant_client.importers.values import is_blank
from merchant_client.store import returns
from merchant_client.store.orders import Lines, Order, Outcome, save
from merchant_client.store.products import is_known
from merchant_client.store.sql import DAY, Db
from merchant_client.store.terms import NO_SALE, State

_STATES = (
    (State.PAID, r"partial|not.?refund|refund.?request"),
    (State.CANCELLED, r"cancel|void|refund|returned|charge.?back|reversed|trash|deleted"),
    (State.FAILED, r"fail|declin|denied|reject|expired|abandon|draft|blocked|incomplete|uncaptured|requires.payment"),
    (State.PAID, r"(?<!not[ _])\b(paid|complete|succe|fulfil|shipped|delivered|processing)"),
)
_CHARGE = re.compile(
    r"((standard|express|free|local|dotcom|flat rate) )?(shipping|postage|delivery|carriage|freight)"
    r"( (&|and) (handling|packing|packaging))?( (fee|charge|cost)s?)?"
    r"|(service|handling|processing|transaction|card|bank|amazon|booking) (fee|charge)s?|fees?|surcharge"
    r"|tips?|gratuity|discount|(sales )?tax|vat|rounding|custom amount|adjust bad debt|(\w+ )?commission"
)
_CHARGE_CODES = {("m", "manual"), ("s", "samples"), ("post", ""), ("dot", "")}


def write(db: Db, rows: Rows) -> None:
    _clean(db, rows)
    contacts.attach(db, rows, groups="order_id", purchases=~_returned(rows))
    state, quantity, price = rows["state"].array(np.int64), rows["quantity"].array(float), rows["price"].array(float)
    quantity = np.where(price < 0, -abs(quantity), quantity)
    dead = np.isin(state, NO_SALE)
    void = (quantity == 0) | (dead & (quantity > 0)) | (state == State.FAILED)
    catalogue.attach(db, rows, sold=~void & (quantity > 0) & (price != 0))

    order, orders, cancelled = _group(rows, state, dead, quantity >= 0)
    quantity[void & ~cancelled] = 0
    lines = Lines(order, rows["product"].array(np.int64), rows["at"].array(np.int64), quantity, abs(price))
    outcome, places = save(db, orders, lines, rows.whole)
    unmatched = returns.settle(db, set(rows["customer"].values), set(rows["product"].values))
    if "accepts_marketing" in rows.columns:
        contacts.record_marketing(db, together(rows["contact"], rows["accepts_marketing"], rows["at"]).values)

    stray = quantity < 0
    stray[stray] = [tuple(place) in unmatched for place in places[stray].tolist()]
    rows.note(stray, "returns match no purchase so far, and cancel nothing")
    void &= outcome != Outcome.UPDATED
    rows.skip(void, "failed, cancelled or refunded")
    rows.tally(int((outcome[~void] != Outcome.KNOWN).sum()), int((outcome == Outcome.UPDATED).sum()))


def _clean(db: Db, rows: Rows) -> None:
    rows["order_id"] = rows["order_id"].map(lambda id_: "" if is_blank(id_) and id_ != "NA" else id_)
    for field in rows.columns.keys() & {"timestamp", "time", "location"}:
        rows[field] = fill_blanks(rows[field], rows["order_id"])
    counted = "quantity" in rows.columns
    rows.parse_numbers("quantity", "price")
    rows.note(rows["quantity"].where(lambda quantity: counted and quantity is None), "with no quantity, taken as 1")
    rows["quantity"] = rows["quantity"].map(lambda quantity: 1.0 if quantity is None else quantity)
    back = _returned(rows)  # its status is not the order's
    status = fill_blanks(rows["status"].replace(back, constant("", len(rows))), rows["order_id"])
    rows["state"] = status.replace(back, rows["status"]).map(state_of)
    catalogue.check(rows)
    products = together(rows["product_id"], rows["product_name"])
    rows.skip(
        products.where(lambda pair: _is_charge(pair) and not is_known(db, pair[0], pair[1], "listed")),
        "shipping, a fee or a tip",
    )
    rows.check_ids("order_id")
    rows.parse_times()
    if "accepts_marketing" in rows.columns:
        rows.parse_flags("accepts_marketing")


def _returned(rows: Rows) -> Mask:
    return (rows["quantity"].array(float) < 0) | (rows["price"].array(float) < 0)


def _group(
    rows: Rows, state: NDArray[np.int64], dead: Mask, bought: Mask
) -> tuple[NDArray[np.intp], list[Order], Mask]:
    """Each line's order, the orders, and the lines whose whole order failed or was cancelled.

    An order is one customer's lines with one id. Without an id, it is their lines at one time.
    """
    none, named, known = constant(None, len(rows)), rows["order_id"].where(), rows["customer"].where()
    keys = together(
        rows["order_id"],
        rows["customer"],
        rows["at"].replace(named, none),
        rows["location"].replace(named | known, none),
    )
    order, count, at = keys.codes, len(keys.values), rows["at"].array(np.int64)
    alive = np.bincount(order[bought & ~dead], minlength=count) > 0
    cancelled = bought & named & ~alive[order]
    states, start = np.zeros(count, np.int64), np.full(count, np.iinfo(np.int64).max)
    counted = (bought & ~dead) | cancelled
    np.maximum.at(states, order[counted], state[counted])
    np.minimum.at(start, order, at)
    first = firsts(order, count)
    stated = np.full(count, at.max(initial=0) if rows.stated_at is None else rows.stated_at)
    if rows.stated_at is None:  # of two files that end alike, the one that knows of a refund is the later
        stated[order[rows["status"].where(lambda status: "refund" in status.lower())]] += 1
    zone = times.zone(rows.options.timezone or "UTC")
    orders = [
        Order(
            id_ or None, contact, customer, at, location, state, not (id_ or customer) and _is_midnight(at, zone), when
        )
        for (id_, customer, *_), contact, location, at, state, when in zip(
            keys.values,
            rows["contact"][first].tolist(),
            rows["location"][first].tolist(),
            start.tolist(),
            states.tolist(),
            stated.tolist(),
            strict=True,
        )
    ]
    return order, orders, cancelled


def _is_midnight(at: int, zone: tzinfo | None) -> bool:
    return at % DAY == 0 or datetime.fromtimestamp(at, zone).time() == time.min


def state_of(status: str) -> int:
    return next((state for state, words in _STATES if re.search(words, status.lower())), State.OPEN).value


def _is_charge(product: tuple[str, ...]) -> bool:
    id_, name = (part.lower() for part in product)
    return (id_, name) in _CHARGE_CODES or bool(_CHARGE.fullmatch(name or id_))
