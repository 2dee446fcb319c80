"""The store as canonical CSV, which imports back to the same store."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TextIO

from merchant_client.importers.fields import Kind
from merchant_client.importers.spreadsheet import guard
from merchant_client.store import Store, customers
from merchant_client.store.sql import Db, timestamp
from merchant_client.store.terms import FROM_CATALOGUE, NAMES, SOLD, State
from shared.ranking.history import Action

_WHO = NAMES[:-1]
_PRODUCT = "product.id AS product_id, name AS product_name"
_WITH_PRODUCT = "JOIN product ON product.number = product"
_Lines = Iterator[list[Any]]


def export(store: Store, kind: Kind, out: TextIO) -> int:
    """Write one kind of row, and give their number. Orders are net purchases."""
    cell = cache(_cell)
    writer = csv.writer(out)
    count = -1
    with store.reading() as db:
        for row in _EXPORTS[kind](db):
            writer.writerow(map(cell, row))
            count += 1
    return count


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:.15g}"
    return "" if value is None else guard(str(value))


def _flag(column: str) -> str:
    return f"iif({column}, 'true', 'false') AS {column}"


def _people(db: Db, fields: tuple[str, ...]) -> dict[int | None, list[str | None]]:
    """Each contact's identities without placeholders, completed from what else is known of the customer."""
    shared = customers.placeholders(db)
    known = {field: customers.chosen(db, field) if field in _WHO else {} for field in fields}
    people: dict[int | None, list[str | None]] = {None: [None] * len(fields)}
    for number, customer, *values in db.execute(f"SELECT number, customer, {', '.join(fields)} FROM contact"):
        people[number] = [
            value if value and (field, value) not in shared else known[field].get(customer)
            for field, value in zip(fields, values, strict=True)
        ]
    return people


def _named(db: Db, query: str, fields: tuple[str, ...] = _WHO) -> _Lines:
    """The header and rows of a query whose second column is a contact, with identities in its place."""
    people = _people(db, fields)
    cursor = db.execute(query)
    first, _, *rest = (column[0] for column in cursor.description)
    yield [first, *fields, *rest]
    for first, contact, *rest in cursor:
        yield [first, *people[contact], *rest]


def _orders(db: Db) -> _Lines:
    return _named(
        db,
        f"""SELECT orders.id AS order_id, contact, {_PRODUCT}, round(quantity - returned, 9) AS quantity, line.price,
        {timestamp("line.at")}, location, iif(state = {State.PAID}, 'paid', '') AS status
        FROM orders CROSS JOIN line ON order_number = orders.number {_WITH_PRODUCT}
        WHERE {SOLD} ORDER BY orders.at, orders.number, position""",
    )


def _reviews(db: Db) -> _Lines:
    return _named(
        db,
        f"""SELECT review.id AS review_id, contact, {_PRODUCT}, rating, title, text, {timestamp("at")}
        FROM review {_WITH_PRODUCT} ORDER BY at, review.number""",
    )


def _events(db: Db) -> _Lines:
    event = " ".join(f"WHEN {action} THEN '{action.name.lower()}'" for action in Action)
    return _named(
        db,
        f"""SELECT event.id AS event_id, contact, CASE action {event} END AS event, product.id AS product_id,
        {timestamp("at")}, recommendation_id FROM event {_WITH_PRODUCT} ORDER BY at, event.number""",
        NAMES,
    )


def _products(db: Db) -> _Lines:
    aliases = defaultdict(list)
    for id_, alias in db.execute(
        "SELECT product.id, alias.id FROM alias JOIN product ON number = product AND product.id != alias.id ORDER BY 2"
    ):
        aliases[id_].append(alias.replace("|", r"\|"))
    cursor = db.execute(
        f"""SELECT {_PRODUCT}, category, barcode, iif(priced_at = {FROM_CATALOGUE}, price, NULL) AS price,
        {_flag("available")}, url, image_url, {_flag("private")}, parent_id, {_flag("listed")}
        FROM product WHERE NOT merged AND NOT glimpsed ORDER BY number"""
    )
    yield [*(column[0] for column in cursor.description), "aliases"]
    for row in cursor:
        yield [*row, "|".join(aliases[row[0]])]


def _customers(db: Db) -> _Lines:
    people, opted_out, marketing = _people(db, _WHO), customers.opted_out(db), customers.marketing(db)
    words = {True: "true", False: "false", None: ""}
    yield [*_WHO, "opt_out", "accepts_marketing"]
    contacts = db.execute("SELECT number, customer FROM contact WHERE customer NOT NULL ORDER BY customer, number")
    for customer, names in dict.fromkeys((customer, tuple(people[number])) for number, customer in contacts):
        if any(names):
            yield [*names, words[customer in opted_out], words[marketing.get(customer)]]


_EXPORTS: dict[Kind, Callable[[Db], _Lines]] = {
    "orders": _orders,
    "products": _products,
    "reviews": _reviews,
    "events": _events,
    "customers": _customers,
}
