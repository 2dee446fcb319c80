"""Which product a row means, however it names it."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from merchant_client.store import returns
from merchant_client.store.sql import ANY, Db, insert, listed, scalar
from merchant_client.store.terms import FROM_CATALOGUE

PRICES_WAIT = 600
"""Serving rereads the catalogue when its revision changes, so the prices paid in this many seconds change it once."""

_BLANK: dict[str, Any] = {
    **dict.fromkeys(("id", "name", "category", "barcode", "url", "image_url", "parent_id"), ""),
    **dict.fromkeys(("named_at", "priced_at", "private", "listed", "nameonly", "merged", "glimpsed"), 0),
    "price": None,
    "available": 1,
}


class Mention(NamedTuple):
    id: str
    name: str
    aliases: tuple[str, ...] = ()
    listed: bool = False
    """It comes from the catalogue, so its id becomes the product's own."""


class Products:
    """The products that one import touches. Change the rows that `self[number]` gives, then `save`."""

    def __init__(self, db: Db, events: bool = False) -> None:
        self._db, self._events = db, events
        self._rows: dict[int, dict[str, Any]] = {}
        self._stored: dict[int, dict[str, Any]] = {}
        self._count: int = scalar(db, "SELECT ifnull(max(number) + 1, 0) FROM product")
        self._merged: dict[int, int] = {}

    def __getitem__(self, number: int) -> dict[str, Any]:
        if number not in self._rows:
            row = self._db.execute(f"SELECT {', '.join(_BLANK)} FROM product WHERE number = ?", [number]).fetchone()
            self._stored[number] = dict(zip(_BLANK, row, strict=True))
            self._rows[number] = self._stored[number].copy()
        return self._rows[number]

    def resolve(self, mentions: Sequence[Mention]) -> list[int]:
        """The number of each product, adding new ones and merging those that prove to be one.

        Ids decide. A name decides only where a row has no id, and only if a single product has had that name.
        """
        ids_by_name, ids_by_alias = defaultdict(set), defaultdict(set)
        for mention in (mention for mention in mentions if mention.id):
            ids_by_name[_key(mention.name)].add(mention.id)
            for alias in (mention.id, *mention.aliases):
                ids_by_alias[alias].add(mention.id)
        ids = {mention.id for mention in mentions}
        numbers = {
            mention: self._by_id(
                mention._replace(aliases=tuple(alias for alias in mention.aliases if len(ids_by_alias[alias]) == 1)),
                sole=len(ids_by_name[_key(mention.name)]) == 1,
                rivals=ids,
            )
            for mention in mentions
            if mention.id
        }
        for name in ids_by_name:
            nameonly, others = self._called(name)
            if nameonly and len(others) == 1:
                self._merge(others[0], nameonly[0])
        numbers |= {mention: self._by_name(mention.name) for mention in mentions if not mention.id}
        resolved = [self._current(numbers[mention]) for mention in mentions]
        for number in () if self._events else resolved:
            self[number]["glimpsed"] = 0
        return resolved

    def observe(self, number: int, column: str, value: str | float, at: int) -> None:
        """Take a name or a price unless a later one is known. Ties go the same way in whatever order they come."""
        row, when = self[number], f"{column}d_at"
        if row[column] in (None, "") or (at, value) > (row[when], row[column]):
            row[column], row[when] = value, at

    def erase(self, number: int) -> None:
        for table in ("alias", "product_name", "event"):
            self._db.execute(f"DELETE FROM {table} WHERE product = ?", [number])
        self[number].update(_vacant(number))

    def changed(self, number: int) -> bool:
        return self[number] != self._stored.get(number)

    def existed(self, number: int) -> bool:
        return number in self._stored

    def save(self) -> None:
        changed = [number for number in self._rows if self.changed(number)]
        if changed:
            self._db.execute(f"DELETE FROM product WHERE number IN {ANY}", [listed(changed)])
            insert(self._db, "product", ["number", *_BLANK], [(n, *self[n].values()) for n in changed])
        pairs = [(self[number], self._stored.get(number, {})) for number in changed]
        if any(_shown(row) != _shown(stored) for row, stored in pairs):
            self._db.execute("UPDATE shop SET catalogue_revision = catalogue_revision + 1")
        elif any(row["price"] != stored["price"] for row, stored in pairs):
            self._db.execute(
                """UPDATE shop SET catalogue_revision = catalogue_revision + (prices_due_at NOT NULL),
                prices_due_at = ?1 + ?2 WHERE ifnull(prices_due_at, 0) <= ?1""",
                [int(time.time()), PRICES_WAIT],
            )
        if self._merged:
            returns.settle(self._db, products={self._current(number) for number in self._merged})

    def _by_id(self, mention: Mention, sole: bool, rivals: set[str]) -> int:
        number = self._owner(mention.id)
        if number is not None and mention.listed and self[number]["id"] != mention.id and self[number]["id"] in rivals:
            self._db.execute("DELETE FROM alias WHERE id = ?", [mention.id])  # the catalogue lists both
            number = None
        for alias in mention.aliases:
            other = self._owner(alias)
            if other is not None and other != number and self[other]["id"] not in rivals:
                number = other if number is None else self._merge(number, other)
        real = mention.listed or mention.id != mention.name
        if number is None and sole and real and mention.name:
            nameonly, others = self._called(mention.name)
            number = nameonly[0] if nameonly and not others else None
        if number is None:
            number = self._add(mention.id, nameonly=not real)
        row = self[number]
        if mention.listed or (row["nameonly"] and mention.id != row["id"] and real):
            row.update(id=mention.id, nameonly=0)
        self._remember(number, mention.name, mention.id, *mention.aliases)
        return number

    def _by_name(self, name: str) -> int:
        nameonly, others = self._called(name)
        if found := others if len(others) == 1 else nameonly:
            return found[0]
        number = self._owner(name)
        if number is None:
            number = self._add(name, nameonly=True)
            self._remember(number, name, name)
        return number

    def _owner(self, id_: str) -> int | None:
        number: int | None = scalar(self._db, "SELECT product FROM alias WHERE id = ?", id_)
        return number

    def _called(self, name: str) -> tuple[list[int], list[int]]:
        """The products that have had this name: those known by it alone, and those with ids."""
        numbers = [row[0] for row in self._db.execute("SELECT product FROM product_name WHERE name = ?", [_key(name)])]
        return [n for n in numbers if self[n]["nameonly"]], [n for n in numbers if not self[n]["nameonly"]]

    def _add(self, id_: str, nameonly: bool) -> int:
        self._rows[self._count] = _BLANK | {"id": id_, "nameonly": nameonly, "glimpsed": self._events}
        self._count += 1
        return self._count - 1

    def _remember(self, number: int, name: str, *ids: str) -> None:
        self._db.executemany("INSERT OR IGNORE INTO alias (id, product) VALUES (?, ?)", [(id_, number) for id_ in ids])
        if name:
            self._db.execute("INSERT OR IGNORE INTO product_name (name, product) VALUES (?, ?)", [_key(name), number])

    def _merge(self, one: int, other: int) -> int:
        """Make two products one, under the lower number and with the details of the better known."""
        best, rest = sorted(
            (self[one], self[other]), key=lambda row: (not row["listed"], row["glimpsed"], row["nameonly"])
        )
        kept, gone = sorted((one, other))
        self._rows[kept] = best | {column: rest[column] for column in _FILLED if not best[column]}
        self._rows[gone] = _vacant(gone)
        for column in ("name", "price"):
            if rest[column]:
                self.observe(kept, column, rest[column], rest[f"{column}d_at"] - 1)
        for table in ("alias", "product_name", "line", "review", "event"):
            self._db.execute(f"UPDATE OR REPLACE {table} SET product = ? WHERE product = ?", [kept, gone])
        self._merged[gone] = kept
        return kept

    def _current(self, number: int) -> int:
        while number in self._merged:
            number = self._merged[number]
        return number


_FILLED = ("category", "barcode", "url", "image_url", "parent_id", "private")


def is_known(db: Db, id_: str, name: str = "", condition: str = "true") -> bool:
    """Whether a product with this id or, if there is no id, this name meets the SQL condition."""
    known = "SELECT product FROM alias WHERE id = ?" if id_ else "SELECT product FROM product_name WHERE name = ?"
    return bool(scalar(db, f"SELECT 1 FROM product WHERE {condition} AND number IN ({known})", id_ or _key(name)))


def _vacant(number: int) -> dict[str, Any]:
    """A row that only keeps its number taken. Ids from files are stripped of spaces, so its id cannot clash."""
    return _BLANK | {"id": f" merged {number}", "available": 0, "merged": 1}


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def _shown(row: dict[str, Any]) -> dict[str, Any]:
    """What of a product must show in the next list: all but the amount of the latest price paid."""
    paid = row.get("price") is not None and row["priced_at"] != FROM_CATALOGUE
    return row | {"named_at": 0, "priced_at": 0} | ({"price": "paid"} if paid else {})
