"""Who is who: joining identities into customers, and knowing who was forgotten."""

import hmac
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from merchant_client.store import returns
from merchant_client.store.sql import ANY, Db, insert, listed, scalar
from merchant_client.store.terms import NAMES
from shared.identity import IdentityField, normalise

Contact = tuple[str | None, ...]
"""A value or None for each of NAMES."""
Identity = tuple[str, str]

MOST_SHARERS = 3
"""An identity seen beside more emails than this (or phones, or ids) is a placeholder, not a person."""

SALT_BYTES = 32

_COLUMNS = ", ".join(NAMES)


def spelling(field: str, value: str, region: str | None) -> str | None:
    return normalise(cast(IdentityField, field), value, region)


def regionless(phone: str | None) -> list[Identity]:
    """A phone number as it was spelt, and may have been forgotten, before the shop's country was set."""
    digits = phone and normalise("phone", phone)
    return [("phone", digits)] if digits else []


def identities(contact: Contact) -> list[Identity]:
    return [(field, value) for field, value in zip(NAMES, contact, strict=True) if value]


def placeholders(db: Db) -> set[Identity]:
    return set(db.execute("SELECT field, value FROM placeholder"))


NAMED = {
    field: f"""SELECT customer FROM contact WHERE {field} = ?1
    AND NOT EXISTS (SELECT 1 FROM placeholder WHERE field = '{field}' AND value = ?1) ORDER BY number LIMIT 1"""
    for field in NAMES
}
"""For each field, the query for the customer whom a value of it names."""


def find(db: Db, names: Iterable[Identity]) -> Iterator[int]:
    """The customer whom each of these identities names, if any."""
    for field, value in names:
        if (customer := scalar(db, NAMED[field], value)) is not None:
            yield customer


def chosen(db: Db, field: str) -> dict[int, str]:
    """One identity for each customer who has this field: the first in sort order, whatever order they came in."""
    return dict(
        db.execute(
            f"""SELECT customer, min({field}) FROM contact WHERE {field} IS NOT NULL
            AND {field} NOT IN (SELECT value FROM placeholder WHERE field = ?) GROUP BY customer""",
            [field],
        )
    )


def opted_out(db: Db) -> frozenset[int]:
    return frozenset(row[0] for row in db.execute("SELECT customer FROM contact WHERE opt_out AND customer NOT NULL"))


def marketing(db: Db) -> dict[int, bool]:
    """Each customer's latest word on marketing, if they gave one."""
    answers = db.execute(
        """SELECT customer, accepts_marketing FROM contact WHERE accepts_marketing NOT NULL AND customer NOT NULL
        ORDER BY marketing_at, accepts_marketing DESC"""
    )
    return {customer: bool(accepts) for customer, accepts in answers}


def register(db: Db, contacts: Sequence[Contact]) -> list[int | None]:
    """The number of each contact, None for an empty one. New contacts are stored and joined to their customers."""
    around = _neighbourhood(db, contacts)
    numbers = {contact: number for number, contact in around.items()}
    missing = [contact for contact in dict.fromkeys(contacts) if any(contact) and contact not in numbers]
    shared = placeholders(db)
    for contact in [contact for contact in missing if shared.issuperset(identities(contact))]:
        same = " AND ".join(f"{field} = ?" if value else f"+{field} IS ?" for field, value in _pairs(contact))
        if number := scalar(db, f"SELECT number FROM contact WHERE {same}", *contact):
            numbers[contact] = number
    last = scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = 'contact'") or 0
    if new := dict(enumerate((contact for contact in missing if contact not in numbers), last + 1)):
        insert(db, "contact", ["number", *NAMES], [(number, *contact) for number, contact in new.items()])
        numbers |= {contact: number for number, contact in new.items()}
        _link(db, around | new)
    return [numbers.get(contact) for contact in contacts]


def owners(db: Db, contacts: Iterable[int | None]) -> dict[int | None, int | None]:
    """The customer of each contact."""
    return {
        None: None,
        **dict(db.execute(f"SELECT number, customer FROM contact WHERE number IN {ANY}", [listed(contacts)])),
    }


def respell_phones(db: Db, region: str) -> None:
    """Give a country code to the numbers that were stored before the shop's country was known."""
    for table, column, condition in (("contact", "phone", "true"), ("placeholder", "value", "field = 'phone'")):
        old = db.execute(f"SELECT DISTINCT {column} FROM {table} WHERE {condition} AND {column} NOT LIKE '+%'")
        changes = [(normalise("phone", phone, region) or phone, phone) for (phone,) in old]
        db.executemany(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {condition} AND {column} = ?", changes)
    _link(db, {row[0]: row[1:] for row in db.execute(f"SELECT number, {_COLUMNS} FROM contact")})


def digests(db: Db, names: Iterable[Identity], salt: bytes = b"") -> dict[str, Identity]:
    """Each of `names` by its keyed hash, which stands for it where it must not be readable."""
    salt = salt or scalar(db, "SELECT salt FROM shop")
    return {hmac.digest(salt, ":".join(name).encode(), "sha256").hex(): name for name in names}


def forgotten(db: Db, names: Iterable[Identity]) -> set[Identity]:
    """Those of `names` that were forgotten, and have not come back with a new order."""
    return {name for name in forgotten_at(db, names) if not any(find(db, [name]))}


def forgotten_at(db: Db, names: Iterable[Identity]) -> dict[Identity, int]:
    """When each of `names` was last forgotten, if ever."""
    if not scalar(db, "SELECT 1 FROM forgotten"):
        return {}
    names, salts = list(names), scalar(db, "SELECT other_salts FROM shop")
    sought = digests(db, names)
    for start in range(0, len(salts), SALT_BYTES):
        sought |= digests(db, names, salts[start : start + SALT_BYTES])
    found = db.execute(f"SELECT digest, at FROM forgotten WHERE digest IN {ANY} ORDER BY at", [listed(sought)])
    return {sought[digest]: at for digest, at in found}


def record_forgotten(db: Db, names: Iterable[Identity], at: int) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO forgotten SELECT ?1, max(?2, ifnull(max(at), 0)) FROM forgotten WHERE digest = ?1",
        [(digest, at) for digest in digests(db, names)],
    )


def contacts_of(db: Db, names: Iterable[Identity]) -> dict[int, Contact]:
    """Every contact, by number, of the customers whom `names` name."""
    rows = db.execute(f"SELECT number, {_COLUMNS} FROM contact WHERE customer IN {ANY}", [listed(find(db, names))])
    return {row[0]: row[1:] for row in rows}


def set_opt_out(db: Db, names: list[Identity], opt_out: bool) -> None:
    """An opt-out by someone who is not stored yet is kept for when they order."""
    if opt_out:
        unknown = [name for name in names if not any(find(db, [name]))]
        register(db, [tuple(map(dict([name]).get, NAMES)) for name in unknown])
    contacts = listed(contacts_of(db, names))
    db.execute(f"UPDATE contact SET opt_out = ? WHERE number IN {ANY}", [opt_out, contacts])
    if opt_out:
        db.execute(f"DELETE FROM slot_token WHERE customer IN {ANY}", [contacts])


def _pairs(contact: Contact) -> Iterator[tuple[str, str | None]]:
    return zip(NAMES, contact, strict=True)


def _neighbourhood(db: Db, contacts: Iterable[Contact]) -> dict[int, Contact]:
    """The stored contacts that a chain of identities ties to any of `contacts`."""
    seen = placeholders(db)
    found: dict[int, Contact] = {}
    while names := {name for contact in contacts for name in identities(contact)} - seen:
        seen |= names
        reached = {
            row[0]: row[1:]
            for field in {field for field, _ in names}
            for row in db.execute(
                f"SELECT number, {_COLUMNS} FROM contact WHERE {field} IN {ANY}",
                [listed(value for kind, value in names if kind == field)],
            )
        }
        contacts = [contact for number, contact in reached.items() if number not in found]
        found |= reached
    return found


def _link(db: Db, contacts: dict[int, Contact]) -> None:
    """Work out afresh whose each contact is. `contacts` must include every contact tied to any of them."""
    shared = placeholders(db)
    discovered = _widely_shared(contacts.values()) - shared
    insert(db, "placeholder", ["field", "value"], discovered)
    now = _customers(contacts, shared | discovered)
    before = owners(db, contacts)
    changed = [number for number in contacts if now.get(number) != before[number]]
    db.executemany("UPDATE contact SET customer = ? WHERE number = ?", [(now.get(n), n) for n in changed])
    if moved := [number for number in changed if before[number] is not None]:
        returns.settle(db, customers={owner.get(number) for number in moved for owner in (before, now)})


def _widely_shared(contacts: Iterable[Contact]) -> set[Identity]:
    beside: dict[tuple[Identity, str], set[str]] = defaultdict(set)
    for contact in contacts:
        names = identities(contact)
        for name in names:
            for field, value in names:
                if field not in (name[0], "visitor_id"):  # one person has any number of browsers
                    beside[name, field].add(value)
    return {name for (name, _), values in beside.items() if len(values) > MOST_SHARERS}


def _customers(contacts: dict[int, Contact], shared: set[Identity]) -> dict[int, int]:
    """Union-find over contacts. A browser joins the first customer who used it, and never joins two customers."""
    parent: dict[int, int] = {}

    def root(number: int) -> int:
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = parent[number]
        return number

    first: dict[Identity, int] = {}
    usable = {number: [name for name in identities(contacts[number]) if name not in shared] for number in contacts}
    personal = {number: [name for name in names if name[0] != "visitor_id"] for number, names in usable.items()}
    seniority = {number: (not personal[number], number) for number in contacts}
    for number in sorted(contacts, key=seniority.__getitem__):
        for name in usable[number]:
            parent.setdefault(number, number)
            other = first.setdefault(name, number)
            if name in personal[number] or not personal[number]:
                senior, junior = sorted((root(other), root(number)), key=seniority.__getitem__)
                parent[junior] = senior
    return {number: root(number) for number in parent}
