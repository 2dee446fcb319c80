"""What the store's values mean. Plain SQL needs these, and not the ORM's tables, which are slow to import."""

from enum import IntEnum

NAMES = ("email", "phone", "member_id", "customer_id", "visitor_id")
"""The columns of `Contact` that name someone, in the order in which a look-up tries them."""

FROM_CATALOGUE = 2**62
"""The time of a name or price from a products file, which no order's is later than."""


class State(IntEnum):
    """An order's state only rises, so an old export cannot undo what a later one said."""

    OPEN = 0
    FAILED = 1
    PAID = 2
    CANCELLED = 3


NO_SALE = (State.FAILED, State.CANCELLED)
SOLD = f"orders.state NOT IN ({State.FAILED}, {State.CANCELLED}) AND line.quantity > line.returned"
"""The SQL condition under which a line is a net purchase."""


def family(product: str) -> str:
    """In SQL, what the variants of one product have in common. `product` names the table."""
    return f"iif({product}.parent_id = '', {product}.id, {product}.parent_id)"
