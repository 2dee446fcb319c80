"""Lists for people and for mailing tools."""

import csv
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_args

from pydantic import ValidationError

from merchant_client.counters import poorly_rated, product_counters
from merchant_client.importers.spreadsheet import guard
from merchant_client.shop import Shop
from merchant_client.store import Store
from shared.cli import printable
from shared.errors import UserError
from shared.files import write_atomically
from shared.identity import IdentityField, normalise
from shared.ranking.history import Action
from shared.ranking.request import Customer, Item, ShopRequest
from shared.ranking.scorers.behaviour import Counters, count_visits
from shared.ranking.sparse import best

IDENTITIES: tuple[IdentityField, ...] = get_args(IdentityField)


def checked(store: Store, identities: dict[str, str], **fields: Any) -> ShopRequest:
    """A request as typed by a person, for whom a slip is better named than passed over."""
    if store.is_empty():
        raise UserError("there is nothing to recommend yet: `import` your orders or your products first")
    for field in IDENTITIES:
        if field in identities and not normalise(field, identities[field], store.settings().phone_region):
            raise UserError(f"{identities[field]!r} is not a valid {field.replace('_', ' ')}")
    try:
        request = ShopRequest(customer=Customer(**identities) if identities else None, **fields)
    except ValidationError as error:
        raise UserError(error.errors()[0]["msg"]) from None
    if unknown := [id_ for id_ in request.products if not store.product_ids([id_])]:
        raise UserError(f"there is no product {unknown[0]!r}: `export products` lists the ids")
    return request


def as_text(items: list[Item]) -> str:
    rows = [[f"{rank}.", item.product_id, item.name, item.reason] for rank, item in enumerate(items, 1)]
    return in_columns(rows) or "No product fits."


def in_columns(rows: list[list[Any]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def behaviour(store: Store, customer: Customer | None, n: int) -> list[dict[str, Any]]:
    """The counters of the guests' list or, with each product's preference degree, of one customer."""
    products = store.catalogue().products
    if customer is None:
        counters = product_counters(store)
        chosen, more = counters.guest_list(), {"rating": counters.rating}
    elif (number := store.find_customer(customer)) is None:
        raise UserError("there is no such customer")
    else:
        history = store.history(number)
        counters = Counters.of(history, len(products))
        acted_well = counters.without_reviews_of(poorly_rated(store, number))
        more = {"preference": acted_well.preference(count_visits(history.day))}
        chosen = best(more["preference"] + counters.actions.any(axis=1), len(set(history.product)))
    return [
        {"product_id": products[number].id, "name": products[number].name}
        | {f"{action.name.lower()}s": int(counters.actions[number, action]) for action in Action}
        | {column: round(float(values[number]), 3) for column, values in more.items()}
        for number in chosen[:n].tolist()
    ]


def write_all(store: Store, shop: Shop, request: ShopRequest, out: Path) -> int:
    """One row for each customer who has not declined marketing. Returns their number."""
    known = {field: store.identities(field) for field in IDENTITIES}
    customers = sorted(set().union(*known.values()) - store.declined_marketing())
    products = {product.id: product for product in shop.catalogue.products}

    @cache
    def around_reason(id_: str, name: str) -> tuple[str, str]:
        return _cells(id_, name), _cells(products[id_].url, products[id_].image_url)

    columns, reason_cell = ("product_id", "name", "reason", "url", "image_url"), cache(_cells)
    rows = [",".join([*IDENTITIES, *(f"{column}_{rank}" for rank in range(1, request.n + 1) for column in columns)])]
    for number, items in shop.lists_for(request, customers, known):
        row = [_cells(*(known[field].get(number, "") for field in IDENTITIES))]
        for item in items:
            before, after = around_reason(item.product_id, item.name)
            row += before, reason_cell(item.reason), after
        rows.append(",".join(row) + "," * len(columns) * (request.n - len(items)))
    write_atomically(out, "\r\n".join([*rows, ""]).encode())
    return len(customers)


_WRITER = csv.writer(SimpleNamespace(write=str))


def _cells(*texts: str) -> str:
    """A part of a CSV row. Most parts recur, so each is quoted once."""
    return str(_WRITER.writerow(map(guard, texts))).removesuffix("\r\n")
