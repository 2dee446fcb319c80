"""Storing orders so that the same order, met again in any file or call, counts once."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from merchant_client.store import returns
from merchant_client.store.sql import ANY, DAY, Db, insert, listed, scalar
from merchant_client.store.terms import NO_SALE, State
from shared.ranking.sparse import Numbers

_LINE = ("order_number", "position", "product", "at", "quantity", "price")
_ZONE_STEP = 900


class Order(NamedTuple):
    id: str | None
    contact: int | None
    customer: int | None
    at: int
    location: str
    state: int
    loose: bool
    stated_at: int


class Lines(NamedTuple):
    order: NDArray[np.intp]
    """An index into the orders that come with these lines."""
    product: NDArray[np.int64]
    at: NDArray[np.int64]
    quantity: NDArray[np.float64]
    price: NDArray[np.float64]


class Outcome(IntEnum):
    NEW = 0
    KNOWN = 1
    UPDATED = 2


class _Line(NamedTuple):
    place: int
    """Its position in a stored order, or its row among the incoming lines."""
    product: int
    at: int
    quantity: float
    returned: float = 0
    former: str | None = None


def save(db: Db, orders: list[Order], lines: Lines, whole: bool) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Store what is new, and bring known orders up to date. Gives each line's `Outcome`, and its order and position.

    `whole` says that these are all the lines that the orders had at their `stated_at`.
    """
    by_order = np.argsort(lines.order, kind="stable")
    starts = np.searchsorted(lines.order[by_order], np.arange(len(orders) + 1))
    outcome, position = np.zeros((2, len(by_order)), np.int64)
    position[by_order] = np.arange(len(by_order)) - starts[lines.order[by_order]]

    def given(index: int) -> list[_Line]:
        rows = by_order[starts[index] : starts[index + 1]]
        return list(map(_Line, rows.tolist(), *(column[rows].tolist() for column in lines[1:4])))

    numbers = np.zeros(len(orders), np.int64)
    touched: set[int | None] = set()
    known = list(_known(db, orders, given))
    numbers[[index for index, _, _ in known]] = [number for _, number, _ in known]
    if not whole:  # most of a new export is the last one over again
        alike = np.array([index for index, _, stored in known if stored[:-1] == orders[index][:-1]], np.intp)
        same = np.zeros(len(orders), bool)
        same[alike] = _has_lines(db, numbers[alike], starts[alike], np.diff(starts)[alike], by_order, lines)
        outcome[same[lines.order]] = Outcome.KNOWN
        known = [match for match in known if not same[match[0]]]
    for index, number, stored in known:
        before = db.total_changes
        rows, outcomes, positions = np.array(list(_restate(db, number, stored, orders[index], given(index), whole))).T
        outcome[rows], position[rows] = outcomes, positions
        if stored.customer != orders[index].customer or db.total_changes != before:
            touched |= {stored.customer, orders[index].customer}
    new = np.flatnonzero(numbers == 0)
    numbers[new] = (scalar(db, "SELECT max(number) FROM orders") or 0) + 1 + np.arange(len(new))
    insert(
        db,
        "orders",
        ["number", *Order._fields[:2], *Order._fields[3:]],
        ((n, *orders[i][:2], *orders[i][3:]) for i, n in zip(new.tolist(), numbers[new].tolist(), strict=True)),
    )
    fresh = by_order[outcome[by_order] == Outcome.NEW]
    columns = (numbers[lines.order], position, *lines[1:])  # SQLite stores a price of NaN as NULL
    for rows in np.array_split(fresh, len(fresh) // 10_000 + 1):
        insert(db, "line", _LINE, zip(*(column[rows].tolist() for column in columns), strict=True))
    if touched:
        returns.settle(db, customers=touched)
    return outcome, np.column_stack(columns[:2])


def _has_lines(
    db: Db, numbers: Numbers, starts: Numbers, counts: Numbers, by_order: Numbers, lines: Lines
) -> NDArray[np.bool_]:
    """Whether each of these stored orders has just the lines that `by_order` lists from its start, in that order."""
    query = "SELECT key, position, product, at, quantity FROM json_each(?) CROSS JOIN line ON order_number = value"
    stored = np.fromiter(db.execute(query, [listed(numbers.tolist())]), "i8, i8, i8, i8, f8")
    order, position, *values = (stored[field] for field in stored.dtype.names or ())
    rows = by_order.take(starts[order] + position, mode="clip")
    same: NDArray[np.bool_] = np.bincount(order, minlength=len(numbers)) == counts
    for old, new in zip(values, lines[1:4], strict=True):
        same[order[old != new[rows]]] = False
    return same


def _known(db: Db, orders: list[Order], given: Callable[[int], list[_Line]]) -> Iterator[tuple[int, int, Order]]:
    """The index, number and stored state of each order that the store already has."""
    candidates: dict[object, dict[int, Order]] = defaultdict(dict)
    for number, *fields in db.execute(
        f"""SELECT orders.number, id, contact, customer, at, location, state, loose, stated_at
        FROM orders LEFT JOIN contact ON contact.number = contact WHERE id IN {ANY} OR (id IS NULL AND at IN {ANY})""",
        [listed(order.id for order in orders if order.id), listed(order.at for order in orders if not order.id)],
    ):
        stored = Order(*fields)
        candidates[_key(stored)][number] = stored
    waiting = [index for index, order in enumerate(orders) if _key(order) in candidates] if candidates else []
    for exact in (True, False):
        unmatched = []
        for index in waiting:
            order = orders[index]
            rivals = candidates[_key(order)]
            for number, stored in sorted(rivals.items(), key=lambda pair: abs(pair[1].at - order.at)):
                if (exact and stored.customer == order.customer and (order.customer or stored.at == order.at)) or (
                    not exact and _is_same(stored, _stored_lines(db, number), order, given(index))
                ):
                    yield index, number, rivals.pop(number)
                    break
            else:
                unmatched.append(index)
        waiting = unmatched


def _key(order: Order) -> object:
    return order.id or (order.at, order.customer or order.location)


def _is_same(stored: Order, old: list[_Line], order: Order, new: list[_Line]) -> bool:
    """Whether two orders with one id, but not one customer, are one. Tills and platforms reuse each other's ids."""
    apart = abs(stored.at - order.at)
    overlap = bool({line.product for line in old} & {line.product for line in new})
    if stored.customer and order.customer:
        return apart < 60 and overlap
    reversal = order.state == State.CANCELLED or any(all(line.quantity <= 0 for line in side) for side in (old, new))
    return (overlap and reversal) or apart < (DAY if overlap else DAY / 2)


def _stored_lines(db: Db, number: int) -> list[_Line]:
    query = (
        "SELECT position, product, at, quantity, returned, former FROM line WHERE order_number = ? ORDER BY position"
    )
    return list(map(_Line._make, db.execute(query, [number])))


def _restate(
    db: Db, number: int, stored: Order, order: Order, new: list[_Line], whole: bool
) -> Iterator[tuple[int, Outcome, int]]:
    """Update a known order, and give the row, outcome and position of each of its incoming lines.

    States only rise, so a cancellation holds whichever export is imported last.
    """
    old = _stored_lines(db, number)
    state = max(stored.state, order.state)
    turned = (state in NO_SALE) != (stored.state in NO_SALE)
    final = whole and order.stated_at > stored.stated_at
    start, count, stated_at = stored.at, len(old), order.stated_at if final else stored.stated_at
    pairs = _pair(old, new, identified=bool(order.id))
    for line in new:
        if not (match := pairs.get(line.place)):
            yield line.place, Outcome.NEW, count
            start, count = min(start, line.at), count + 1
            continue
        edited = line.quantity != match.quantity and (
            final or _is_news(match, line.quantity, order.stated_at >= stored.stated_at)
        )
        if edited:
            _set_quantity(db, number, match, line.quantity)
            stated_at = max(stated_at, order.stated_at)
        rezoned = 0 < abs(line.at - match.at) < DAY and (line.at - match.at) % _ZONE_STEP == 0 and line.quantity != 0
        if rezoned:
            db.execute("UPDATE line SET at = ? WHERE order_number = ? AND position = ?", [line.at, number, match.place])
            start = line.at if match.at == start else start
        yield line.place, Outcome.UPDATED if edited or rezoned or turned else Outcome.KNOWN, match.place
    for removed in {line for line in old if line.quantity > 0} - set(pairs.values()) if final else ():
        _set_quantity(db, number, removed, 0)
    contact = stored.contact if stored.customer or not order.customer else order.contact
    after = (contact, start, stored.location or order.location, state, stated_at)
    grown = count > len(old)  # the update then tells the store's triggers, which do not watch for new lines
    if grown or after != (stored.contact, stored.at, stored.location, stored.state, stored.stated_at):
        db.execute(
            "UPDATE orders SET contact = ?, at = ?, location = ?, state = ?, stated_at = ? WHERE number = ?",
            [*after, number],
        )


def _is_news(line: _Line, quantity: float, recent: bool) -> bool:
    """Whether another quantity replaces a line's, when nothing says for sure which of the two is the later.

    One that the line has had before is an old export. A lower one is a refund. A higher one is an edit, unless its
    source seems the older or the line was refunded in full.
    """
    if quantity < 0 or quantity in (round(line.quantity - line.returned, 9), *json.loads(line.former or "[]")):
        return False
    return quantity < line.quantity or (recent and line.quantity > 0)


def _set_quantity(db: Db, number: int, line: _Line, quantity: float) -> None:
    db.execute(
        "UPDATE line SET quantity = ?, former = ? WHERE order_number = ? AND position = ?",
        [quantity, listed({*json.loads(line.former or "[]"), line.quantity}), number, line.place],
    )


def _pair(old: list[_Line], new: list[_Line], identified: bool) -> dict[int, _Line]:
    """The stored line that each incoming line restates, taking the closest likenesses first."""
    if [line[1:4] for line in old] == [line[1:4] for line in new]:
        return {line.place: match for line, match in zip(new, old, strict=True)}
    likenesses: list[Callable[[_Line, _Line], bool]] = [
        lambda a, b: (a.at, a.quantity) == (b.at, b.quantity),
        lambda a, b: a.at == b.at and round(a.quantity - a.returned, 9) == b.quantity,  # our own export is net
        lambda a, b: a.quantity == b.quantity and (a.quantity >= 0 or abs(a.at - b.at) < DAY),
        lambda a, b: min(a.quantity, b.quantity) == 0 or (identified and min(a.quantity, b.quantity) > 0),
    ]
    free: dict[int, list[_Line]] = defaultdict(list)
    for line in old:
        free[line.product].append(line)
    pairs: dict[int, _Line] = {}
    for alike in likenesses:
        for line in (line for line in new if line.place not in pairs):
            if match := next((match for match in free[line.product] if alike(match, line)), None):
                free[line.product].remove(match)
                pairs[line.place] = match
    return pairs
