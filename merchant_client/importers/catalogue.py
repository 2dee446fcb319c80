"""The product on a row, and files of products."""

import re

import numpy as np
from numpy.typing import NDArray

from merchant_client.importers.column import Column, Mask, together
from merchant_client.importers.fields import DETAILS
from merchant_client.importers.rows import Rows
from merchant_client.store.products import Mention, Products, is_known
from merchant_client.store.sql import Db, scalar
from merchant_client.store.terms import FROM_CATALOGUE

MAX_GLIMPSED = 1000
"""How many products that only events name the API will keep, for when the catalogue or an order confirms them."""

_TOTALS = ("total", "totals", "subtotal", "grand total")
_COPIED = (*DETAILS, "url", "image_url", "available", "private")


def check(rows: Rows) -> None:
    rows["product_name"] = rows["product_name"].map(lambda name: name.replace("\N{NO-BREAK SPACE}", " "))
    rows.refuse(~(rows["product_id"].where() | rows["product_name"].where() | rows["sku"].where()), "no product")
    totals = rows["product_id"].where(lambda id_: id_.lower().rstrip(":") in _TOTALS) & ~rows["product_name"].where()
    rows.skip(totals, "a row of totals")
    rows.check_ids("product_id", "sku", "product_name")


def limit_unknown(db: Db, rows: Rows) -> None:
    """Skip the events whose products would take the store past `MAX_GLIMPSED`."""
    named = together(rows["product_id"], rows["sku"], rows["product_name"])
    if unknown := [row for row in named.values if not is_known(db, row[0] or row[1], row[2])]:
        room = max(MAX_GLIMPSED - scalar(db, "SELECT count(*) FROM product WHERE glimpsed"), 0)
        rows.skip(named.where(set(unknown[room:]).__contains__), "a product that the shop does not have")


def attach(db: Db, rows: Rows, sold: Mask | None = None, events: bool = False) -> None:
    """Put the store's number in `product`, and learn what the rows say of products that the catalogue does not.

    Names and prices are best taken from the rows that were `sold`: stock corrections often have a remark for a name.
    """
    products = Products(db, events)
    _resolve(products, rows)
    at = rows["at"].array(np.int64) * (False if sold is None else sold)
    names = together(rows["product"], rows["product_name"])
    latest = np.zeros(len(names.values), np.int64)
    np.maximum.at(latest, names.codes, at)
    for (number, name), when in zip(names.values, latest.tolist(), strict=True):
        if name:
            products.observe(number, "name", name, when)
    if sold is not None:
        _observe_prices(products, rows, np.flatnonzero(sold & rows["price"].where()))
    for field in rows.columns.keys() & DETAILS:
        for number, value in together(rows["product"], rows[field]).values:
            products[number][field] = products[number][field] or value
    products.save()


def write(db: Db, rows: Rows) -> None:
    """A blank cell leaves what is known as it is, so a file of ids and availability alone is an update."""
    rows.refuse(~(rows["product_id"].where() | rows["sku"].where()), "no product_id")
    check(rows)
    rows.parse_numbers("price")
    rows.parse_flags("available", "private", "listed")
    rows["listed"] = rows["listed"].map(lambda listed: listed is not False)
    products = Products(db)
    _resolve(products, rows)
    fields = ("product", "listed", "product_name", "price", *_COPIED)
    for number, listed, name, price, *cells in zip(*(rows[field].tolist() for field in fields), strict=True):
        product = products[number]
        product.update({field: cell for field, cell in zip(_COPIED, cells, strict=True) if cell not in (None, "")})
        product["listed"] = product["listed"] or listed
        if name and (listed or not product["name"]):
            product.update(name=name, named_at=FROM_CATALOGUE if listed else 0)
        if price is not None:
            product.update(price=price, priced_at=FROM_CATALOGUE)
    changed = {number for number in rows["product"].distinct().values if products.changed(number)}
    rows.tally(len(changed), sum(map(products.existed, changed)))
    products.save()


def _resolve(products: Products, rows: Rows) -> None:
    cells = together(*(rows[field] for field in ("product_id", "product_name", "sku", "aliases", "listed")))
    rows["product"] = Column(products.resolve([_mention(*row) for row in cells.values]), cells.codes)


def _mention(id_: str, name: str, sku: str, aliases: str, listed: bool) -> Mention:
    others = [alias.replace(r"\|", "|").strip() for alias in re.split(r"(?<!\\)\|", aliases)] if aliases else []
    return Mention(id_ or sku, name, tuple(filter(None, (sku, *others))), bool(listed))


def _observe_prices(products: Products, rows: Rows, paid: NDArray[np.intp]) -> None:
    number, at = rows["product"].array(np.intp)[paid], rows["at"].array(np.int64)[paid]
    latest = np.zeros(number.max(initial=0) + 1, np.int64)
    np.maximum.at(latest, number, at)
    last = paid[at == latest[number]]
    for product, price, when in together(rows["product"][last], rows["price"][last], rows["at"][last]).values:
        products.observe(product, "price", price, when)
