"""Matching each return to the purchase that it cancels.

Returns are kept as lines of their own and matched afresh whenever their customer or product changes, so the result
does not depend on the order in which files arrive.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

from merchant_client.store.sql import ANY, Db, listed
from merchant_client.store.terms import NO_SALE

_SELECT = "SELECT customer, product, line.at, order_number, position, quantity, price, state, returned"


@dataclass(slots=True)
class _Line:
    at: int
    order: int
    position: int
    quantity: float
    price: float | None
    state: int
    recorded: float
    returned: float = 0


def settle(
    db: Db, customers: Collection[int | None] | None = None, products: Collection[int] | None = None
) -> set[tuple[int, int]]:
    """Bring `line.returned` up to date for these customers (None for guests) and products; by default for all.

    Gives the order and position of each of their returns that matches no purchase.
    """
    which, chosen = ("", []) if products is None else (f"AND product IN {ANY}", [listed(products)])
    backs = db.execute(
        f"""{_SELECT} FROM line INDEXED BY ix_line_returns CROSS JOIN orders ON orders.number = order_number
        LEFT JOIN contact ON contact.number = contact WHERE quantity < 0 {which}""",
        chosen,
    ).fetchall()
    if customers is not None:
        backs = [row for row in backs if row[0] in customers]
    # A customer just parted from another may have purchases marked by returns that are no longer theirs.
    owners = {row[0] for row in backs}.union(customers or () if products is None else ())
    guests = "OR contact IS NULL OR contact IN (SELECT number FROM contact WHERE customer IS NULL)" * (None in owners)
    purchases = db.execute(
        f"""{_SELECT} FROM orders LEFT JOIN contact ON contact.number = contact
        CROSS JOIN line ON orders.number = order_number
        WHERE (contact IN (SELECT number FROM contact WHERE customer IN {ANY}) {guests}) AND quantity >= 0
        AND ((ifnull(customer, 0) << 32 | product) IN {ANY} {"OR returned > 0" * (products is None)})""",
        [listed(owners), listed({(customer or 0) << 32 | product for customer, product, *_ in backs})],
    )
    groups: dict[tuple[int | None, int], list[_Line]] = defaultdict(list)
    for row in chain(backs, purchases):
        groups[row[:2]].append(_Line(*row[2:]))
    unmatched = {place for (customer, _), lines in groups.items() for place in _match(lines, customer is None)}
    db.executemany(
        "UPDATE line SET returned = ? WHERE order_number = ? AND position = ?",
        [(x.returned, x.order, x.position) for lines in groups.values() for x in lines if x.returned != x.recorded],
    )
    return unmatched


def _match(lines: list[_Line], guest: bool) -> list[tuple[int, int]]:
    """Within one customer's lines of one product, a return cancels from its own order if that holds the product,
    else from earlier purchases: first one of the same size and price, then the latest. Guests are many people, so
    their prices must agree.
    """
    purchases = sorted((line for line in lines if line.quantity >= 0), key=lambda x: (-x.at, -x.order, -x.position))
    ordered = {line.order for line in purchases}
    unmatched = []
    for back in sorted((x for x in lines if x.quantity < 0), key=lambda x: (x.order not in ordered, x.at, x.quantity)):
        owed = -back.quantity
        candidates = [line for line in purchases if line.order == back.order] or [
            line
            for line in purchases
            if line.at <= back.at and line.state not in NO_SALE and (line.price == back.price or not guest)
        ]
        for line in sorted(candidates, key=lambda x: (x.quantity, x.price) != (-back.quantity, back.price)):
            taken = min(owed, line.quantity - line.returned)
            line.returned, owed = round(line.returned + taken, 9), round(owed - taken, 9)
            if not owed:
                break
        if owed == -back.quantity:
            unmatched.append((back.order, back.position))
    return unmatched
