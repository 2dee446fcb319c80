"""Reading the whole store for training."""

from sqlite3 import Cursor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from merchant_client.data import NOBODY, ShopData
from merchant_client.store import customers
from merchant_client.store.sql import DAY, Db
from merchant_client.store.store import Store, read_catalogue, read_settings
from merchant_client.store.terms import FROM_CATALOGUE, SOLD
from shared.ranking.sparse import Numbers

_CUSTOMER = f"ifnull((SELECT customer FROM contact WHERE contact.number = contact), {NOBODY}) AS customer"
_PRICED_BY_SALES = f"SELECT number FROM product WHERE price IS NOT NULL AND priced_at != {FROM_CATALOGUE}"


def load(store: Store) -> ShopData:
    """The store as it is at one moment. `place` is the order's location, or ""."""
    with store.reading() as db:
        return ShopData(
            catalogue=read_catalogue(db),
            purchases=_purchases(db),
            reviews=_reviews(db),
            events=_events(db),
            opted_out=customers.opted_out(db),
            timezone=read_settings(db).timezone,
            priced_by_sales=frozenset(number for (number,) in db.execute(_PRICED_BY_SALES)),
        )


def _purchases(db: Db) -> pd.DataFrame:
    orders = _columns(
        db.execute(f"SELECT number, {_CUSTOMER}, at, location, loose FROM orders ORDER BY at, number"),
        {"number": "int64", "customer": "int64", "at": "int64", "place": "object", "loose": "bool"},
    )
    contents = _contents(db, orders["number"])
    rows = np.arange(len(orders)).repeat(np.diff(contents.indptr))
    starts = (np.diff(rows, prepend=-1) > 0) | orders["loose"][rows]
    columns = {
        "order": np.cumsum(starts) - 1,
        "customer": orders["customer"][rows],
        "product": contents.indices.astype(np.int64),
        "day": orders["at"][rows] / DAY,
        "quantity": contents.data,
        "place": pd.Categorical(orders["place"]).take(rows),
    }
    return pd.DataFrame(columns, copy=False)


def _contents(db: Db, orders: Numbers) -> csr_array:
    """These orders by products: the net quantities. The matrix adds up the lines of one product."""
    lines = _columns(
        db.execute(
            f"""SELECT order_number, product, quantity - returned
            FROM orders CROSS JOIN line ON order_number = number WHERE {SOLD}"""
        ),
        {"order": "int64", "product": "int32", "quantity": "float64"},
    )
    rows = np.zeros(orders.max(initial=0) + 1, np.int32)
    rows[orders] = np.arange(len(orders))
    shape = len(orders), int(lines["product"].max(initial=0)) + 1
    return csr_array((lines["quantity"], (rows[lines["order"]], lines["product"])), shape)


def _reviews(db: Db) -> pd.DataFrame:
    query = f"""SELECT {_CUSTOMER}, product, at / {DAY}.0, rating, trim(title || char(10) || text, char(10))
        FROM review ORDER BY at, number"""
    types = {"customer": "int64", "product": "int64", "day": "float64", "rating": "float64", "text": "object"}
    reviews = pd.DataFrame(_columns(db.execute(query), types))
    return reviews.assign(text=reviews["text"].astype("str"))


def _events(db: Db) -> pd.DataFrame:
    query = f"SELECT {_CUSTOMER}, product, at / {DAY}.0, action FROM event ORDER BY at, number"
    types = {"customer": "int64", "product": "int64", "day": "float64", "action": "int8"}
    return pd.DataFrame(_columns(db.execute(query), types))


def _columns(rows: Cursor, types: dict[str, str]) -> NDArray[Any]:
    """A query's rows as a record array, so that they are never all held as Python objects."""
    return np.fromiter(rows, np.dtype(list(types.items())))
