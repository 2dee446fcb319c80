"""What the rest of the agent asks of the store."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from merchant_client.store import customers, erasure
from merchant_client.store.connections import Glancing, Pool
from merchant_client.store.settings import Settings
from merchant_client.store.sql import ANY, DAY, Db, listed, scalar
from merchant_client.store.terms import NAMES, SOLD
from shared.catalogue import Catalogue, Product
from shared.errors import UserError
from shared.identity import IdentityField
from shared.ranking.history import Action, History
from shared.ranking.policy import Policy
from shared.ranking.request import Customer
from shared.sqlite import is_ready

if TYPE_CHECKING:
    from sqlalchemy import Engine

MIGRATIONS = Path(__file__).with_name("migrations")

_HISTORY = f"""
WITH theirs AS (SELECT number FROM contact WHERE customer = ?)
SELECT product, orders.at, {Action.PURCHASE} FROM orders CROSS JOIN line ON order_number = orders.number
    WHERE contact IN theirs AND {SOLD} GROUP BY orders.number, product
UNION ALL SELECT product, at, {Action.REVIEW} FROM review WHERE contact IN theirs
UNION ALL SELECT product, at, action FROM event WHERE contact IN theirs"""

_CATALOGUE_REVISION = "catalogue_revision + ifnull(prices_due_at <= ?2, 0)"
_GLANCES = {
    field: f"""SELECT {_CATALOGUE_REVISION}, named.customer, stamp FROM shop
    LEFT JOIN ({query}) AS named LEFT JOIN unchanged ON unchanged.customer = named.customer"""
    for field, query in customers.NAMED.items()
}


class Glance(NamedTuple):
    """All that most lists need from the store."""

    catalogue_revision: int
    customer: int | None = None
    stamp: int | None = None
    """That of the lists that were worked out ahead for them, if nothing of theirs has changed since."""


class Counts(BaseModel):
    customers: int
    """Those with an identity. A browser alone is no customer."""
    products: int
    orders: int
    reviews: int
    events: int
    latest_order_day: float | None
    identities: dict[IdentityField, int]
    """How many customers have each identity."""


class Store:
    """Creates or opens `home/shop.db`. Any number of threads and processes may use it at once."""

    def __init__(self, home: Path) -> None:
        self.home, self._path = home, home / "shop.db"
        self._pool = Pool(self._path)
        self.glancing = Glancing(self._pool)
        if not is_ready(self._path, MIGRATIONS):
            self.engine.dispose()

    @cached_property
    def engine(self) -> "Engine":
        """For the ORM, which lists and imports do without. Opening it creates the tables or brings them up to date."""
        from sqlalchemy import URL

        from shared.database import open_database

        return open_database(URL.create("sqlite", database=str(self._path)).render_as_string(), MIGRATIONS)

    def close(self) -> None:
        self.glancing.close()
        self._pool.close()
        if "engine" in vars(self):
            self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def reading(self) -> Iterator[Db]:
        """A connection that sees one state of the store throughout, and waits for no writer."""
        with self._pool.connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Db]:
        """A transaction that is on disk when the block ends, and raises the revision if it changed anything."""
        with self.noting() as db:
            before = db.total_changes
            yield db
            if db.total_changes != before:
                db.execute("UPDATE shop SET revision = revision + 1")

    @contextmanager
    def noting(self) -> Iterator[Db]:
        """A transaction for what no model learns from, so that it calls for no training."""
        with self._pool.connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def settings(self) -> Settings:
        with self.glancing as db:
            return read_settings(db)

    def update_settings(self, **changes: Any) -> Settings:
        with self.writing() as db:
            return write_settings(db, changes)

    def policy(self) -> Policy:
        """The merchant's rules, with each product under its current id."""
        return self.settings().rules.renamed(self.product_ids)

    def revision(self) -> int:
        """Changes whenever any data for training does."""
        with self.glancing as db:
            return int(scalar(db, "SELECT revision FROM shop"))

    def catalogue_revision(self) -> int:
        """Changes whenever `catalogue()` or the settings would; for a new price paid, only some minutes later."""
        with self.glancing as db:
            return int(scalar(db, f"SELECT {_CATALOGUE_REVISION} FROM shop", None, time.time()))

    def glance(self, customer: Customer | None) -> Glance:
        """One query, if the first of their identities is known."""
        with self.glancing as db:
            for field, value in names_of(db, customer) if customer else ():
                if (row := db.execute(_GLANCES[field], (value, time.time())).fetchone())[1] is not None:
                    return Glance(*row)
        return Glance(self.catalogue_revision())

    def erased_since(self, revision: int) -> bool:
        """Whether a model trained on this revision holds a customer who has been forgotten."""
        with self.glancing as db:
            return bool(scalar(db, "SELECT erased_revision > ? FROM shop", revision))

    def is_empty(self) -> bool:
        with self.glancing as db:
            return not scalar(db, "SELECT 1 FROM product")

    def catalogue(self) -> Catalogue:
        with self.reading() as db:
            return read_catalogue(db)

    def product_ids(self, ids: Iterable[str]) -> list[str]:
        """The current id of each product that `ids` name by any alias. Unknown ids are dropped."""
        ids = list(ids)
        query = f"SELECT alias.id, product.id FROM alias JOIN product ON number = product WHERE alias.id IN {ANY}"
        with self.glancing as db:
            current = dict(db.execute(query, [listed(ids)]))
        return [current[id_] for id_ in ids if id_ in current]

    def find_customer(self, customer: Customer) -> int | None:
        """The store's number for a customer, by any of their identities. Numbers are never reused."""
        with self.glancing as db:
            return next(customers.find(db, names_of(db, customer)), None)

    def history(self, customer: int, products: int = 2**62) -> History:
        """`products` is the size of the caller's catalogue, which an order of this very moment may have outgrown."""
        with self.glancing as db:
            rows = np.fromiter(chain.from_iterable(db.execute(_HISTORY, [int(customer)])), np.int64).reshape(-1, 3)
        rows = rows[rows[:, 0] < products]
        product, at, action = rows[rows[:, 1].argsort(kind="stable")].T
        return History(product.astype(np.intp), at / DAY, action.astype(np.int8))

    def identities(self, field: IdentityField) -> dict[int, str]:
        """One normalised identity for each customer who has that field."""
        with self._pool.connection() as db:
            return customers.chosen(db, field)

    def declined_marketing(self) -> set[int]:
        with self._pool.connection() as db:
            return {customer for customer, accepts in customers.marketing(db).items() if not accepts}

    def may_look_up(self, customer: Customer) -> bool:
        """Whether the network may be asked about them: not if they opted out, or were forgotten and are not back."""
        with self.glancing as db:
            names = names_of(db, customer)
            if known := list(customers.find(db, names)):
                return not any(scalar(db, "SELECT 1 FROM contact WHERE customer = ? AND opt_out", n) for n in known)
            return not customers.forgotten(db, [*names, *customers.regionless(customer.phone)])

    def forget(self, customer: Customer) -> bool:
        """Erase a customer from the database's files, and keep out their rows so far. False if they were unknown.

        `rights.forget` does this and clears the rest of the shop's folder.
        """
        with self.writing() as db:
            names = [*one_person(db, customer), *customers.regionless(customer.phone)]
            known = erasure.erase(db, names, int(time.time()))
        self.wipe_deleted()
        return known

    def wipe_deleted(self) -> None:
        with self._pool.connection() as db:
            db.execute("VACUUM")  # pages keep stale copies of rows that moved, which secure_delete does not reach
            if scalar(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
                raise UserError("the rows are removed, but a reader kept the log from being wiped: try again", 503)

    def counts(self) -> Counts:
        with self.reading() as db:
            orders, latest = db.execute(
                f"""SELECT count(*), max(at) FROM orders
                WHERE EXISTS (SELECT 1 FROM line WHERE order_number = number AND {SOLD})"""
            ).fetchone()
            holders = {field: customers.chosen(db, field) for field in NAMES[:-1]}
            return Counts(
                customers=len(set().union(*holders.values())),
                products=scalar(db, "SELECT count(*) FROM product WHERE NOT merged AND NOT glimpsed"),
                orders=orders,
                reviews=scalar(db, "SELECT count(*) FROM review"),
                events=scalar(db, "SELECT count(*) FROM event"),
                latest_order_day=None if latest is None else latest / DAY,
                identities={field: len(held) for field, held in holders.items()},
            )


def read_settings(db: Db) -> Settings:
    return _parse_settings(scalar(db, "SELECT settings FROM shop"))


def write_settings(db: Db, changes: dict[str, Any]) -> Settings:
    old = read_settings(db)
    new = old.changed(changes)
    document = new.model_dump_json(exclude_unset=True)
    db.execute(
        "UPDATE shop SET settings = ?1, catalogue_revision = catalogue_revision + 1 WHERE settings != ?1", [document]
    )
    if new.phone_region and new.phone_region != old.phone_region:
        customers.respell_phones(db, new.phone_region)
    return new


def read_catalogue(db: Db) -> Catalogue:
    settings, fields = read_settings(db), list(Product.model_fields)
    columns = ", ".join("available AND NOT glimpsed" if field == "available" else field for field in fields)
    rows = [dict(zip(fields, row, strict=True)) for row in db.execute(f"SELECT {columns} FROM product ORDER BY number")]
    secret = set(filter(settings.is_private, {row["category"] for row in rows}))
    for row in rows:
        row["private"] = row["private"] or row["category"] in secret
        if row["url"].startswith("/") and not row["url"].startswith("//"):
            row["url"] = settings.site + row["url"]
    return Catalogue.model_validate({"products": rows})


def names_of(db: Db, customer: Customer) -> list[customers.Identity]:
    """The valid identities in a request, spelt as the store spells them, with the browser last."""
    region = read_settings(db).phone_region if customer.phone else None
    given = vars(customer)
    return [
        (field, name) for field in NAMES if given[field] and (name := customers.spelling(field, given[field], region))
    ]


def one_person(db: Db, customer: Customer) -> list[customers.Identity]:
    """The identities in a request that must bear on one person alone."""
    if not (names := names_of(db, customer)):
        raise UserError("name the customer by a valid email, phone number or id")
    if shared := customers.placeholders(db).intersection(names):
        raise UserError(f"many customers share that {min(shared)[0]}: name this one in another way")
    return names


@lru_cache(maxsize=64)
def _parse_settings(document: str) -> Settings:
    return Settings.model_validate_json(document)
