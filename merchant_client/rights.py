"""What a customer may ask of a shop: to see their data, to be kept out of the network, and to be forgotten."""

from datetime import UTC, datetime
from typing import Any

from merchant_client import ahead
from merchant_client.intake import inbox
from merchant_client.payoff import holdout
from merchant_client.store import Store, customers
from merchant_client.store.sql import ANY, Db, listed, timestamp
from merchant_client.store.store import one_person
from merchant_client.store.terms import NAMES, State
from shared.errors import UserError
from shared.ranking.history import Action
from shared.ranking.request import Customer
from shared.running import is_running

_PRODUCT = "product.id AS product_id, name AS product_name"
_THEIRS = f"JOIN product ON product.number = product WHERE contact IN {ANY} ORDER BY timestamp"


def export(store: Store, customer: Customer) -> dict[str, Any]:
    """All that the store holds of one customer, with cancelled orders and returns, as plain JSON values."""
    with store.reading() as db:
        given = one_person(db, customer)
        contacts, standing = customers.contacts_of(db, given), holdout.standing(db, given)
        if not contacts and not standing:
            raise UserError("this shop holds nothing about that customer", 404)
        owners = sorted(filter(None, set(customers.owners(db, contacts).values())))
        names = {name for contact in contacts.values() for name in customers.identities(contact)}
        consents = [accepts for owner, accepts in customers.marketing(db).items() if owner in owners]
        orders, reviews, events = (
            _records(db, f"{query} {_THEIRS}", listed(contacts))
            for query in (
                f"""SELECT orders.id AS order_id, {timestamp("line.at")}, {_PRODUCT}, quantity, line.price, location,
                state AS status FROM orders JOIN line ON order_number = orders.number""",
                f"SELECT review.id AS review_id, {timestamp('at')}, {_PRODUCT}, rating, title, text FROM review",
                f"SELECT {timestamp('at')}, action AS event, {_PRODUCT}, recommendation_id FROM event",
            )
        )
        return {
            "identities": {field: sorted(value for kind, value in names if kind == field) for field in NAMES},
            "opt_out": not customers.opted_out(db).isdisjoint(owners),
            "accepts_marketing": all(consents) if consents else None,
            "orders": [row | {"status": State(row["status"]).name.lower()} for row in orders],
            "reviews": reviews,
            "events": [row | {"event": Action(row["event"]).name.lower()} for row in events],
            "holdout": _in_words(standing) if standing else None,
        }


def set_opt_out(store: Store, customer: Customer, opt_out: bool) -> None:
    """While opted out, a customer is in nothing that leaves the shop, and the network is not asked about them."""
    with store.writing() as db:
        customers.set_opt_out(db, one_person(db, customer), opt_out)


def forget(store: Store, customer: Customer) -> bool:
    """Erase a customer from the store and from the watched folder. False if the store did not know them."""
    with inbox.locked(store.home):
        with store.reading() as db:
            names = one_person(db, customer)
            names += [name for each in customers.contacts_of(db, names).values() for name in customers.identities(each)]
        inbox.erase(store.home, names)  # first: were it to fail, the store could still say what their identities are
        products, known = store.catalogue_revision(), store.forget(customer)
    if store.catalogue_revision() != products and not is_running(store.home):  # an agent retrains at once
        ahead.discard(store)  # their reasons may name a product that went with the customer
    return known


def _in_words(standing: holdout.Standing) -> dict[str, Any]:
    return {
        "shown": "best sellers" if standing.held_out else "recommendations",
        "since": f"{datetime.fromtimestamp(standing.at, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "spent_before": standing.spent_before,
    }


def _records(db: Db, query: str, contacts: str) -> list[dict[str, Any]]:
    cursor = db.execute(query, [contacts])
    return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]
