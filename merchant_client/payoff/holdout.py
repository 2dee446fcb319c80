"""The holdout: a random share of people, who get best sellers wherever they return for as long as it runs."""

import hmac
import secrets
import time
from typing import NamedTuple

from merchant_client.store import Store, customers
from merchant_client.store.customers import Identity
from merchant_client.store.sql import ANY, DAY, Db, listed
from merchant_client.store.terms import SOLD
from shared.errors import UserError

DAYS_BEFORE = 90
LINE_VALUE = "(line.quantity - line.returned) * ifnull(line.price, 0)"


class Holdout(NamedTuple):
    salt: bytes
    share: float
    started_at: int
    ended_at: int | None


class Entry(NamedTuple):
    """A newcomer to the holdout whose salt this is."""

    salt: bytes
    name: Identity
    held_out: bool
    at: int


class Standing(NamedTuple):
    """An entry as it is kept."""

    held_out: bool
    at: int
    spent_before: float


def latest(db: Db) -> Holdout | None:
    row = db.execute(f"SELECT {', '.join(Holdout._fields)} FROM holdout").fetchone()
    return Holdout._make(row) if row else None


def start(store: Store, percent: int) -> None:
    """Replace the last holdout. People are drawn afresh, since groups drawn at two shares cannot be compared."""
    if not 1 <= percent <= 50:
        raise UserError("hold out between 1 and 50 percent")
    with store.writing() as db:
        if (last := latest(db)) and last.ended_at is None:
            raise UserError("a holdout is running: stop it first", 409)
        db.execute("DELETE FROM holdout")
        db.execute("DELETE FROM holdout_entry")
        db.execute(
            "INSERT INTO holdout (salt, share, started_at) VALUES (?, ?, ?)",
            [secrets.token_bytes(16), percent / 100, int(time.time())],
        )


def stop(store: Store) -> None:
    with store.writing() as db:
        if not db.execute("UPDATE holdout SET ended_at = ? WHERE ended_at IS NULL", [int(time.time())]).rowcount:
            raise UserError("no holdout is running", 409)


def standing(db: Db, names: list[Identity]) -> Standing | None:
    """This person's first entry under any of their identities, so that a guest stays in their group on signing in."""
    theirs = {name for contact in customers.contacts_of(db, names).values() for name in customers.identities(contact)}
    digests = customers.digests(db, {*names, *(theirs and theirs - customers.placeholders(db))})
    query = f"SELECT {', '.join(Standing._fields)} FROM holdout_entry WHERE digest IN {ANY} ORDER BY number"
    row = db.execute(query, [listed(digests)]).fetchone()
    return Standing._make(row) if row else None


def place(db: Db, names: list[Identity]) -> tuple[bool, Entry | None]:
    """Whether this person is held out and, if they are new to the holdout, the entry to keep."""
    running = latest(db)
    if not names or running is None or running.ended_at is not None:
        return False, None
    if first := standing(db, names):
        return bool(first.held_out), None
    known = list(customers.find(db, names))
    draw = hmac.digest(running.salt, repr(known[0] if known else names[0]).encode(), "sha256")
    held_out = int.from_bytes(draw) / 2**256 < running.share
    return held_out, Entry(running.salt, names[0], held_out, int(time.time()))


def keep(db: Db, entries: list[Entry]) -> None:
    running, forgotten = latest(db), customers.forgotten(db, [entry.name for entry in entries])
    for entry in entries:
        if running and entry.salt == running.salt and entry.name not in forgotten:
            [digest] = customers.digests(db, [entry.name])
            db.execute(
                f"""INSERT OR IGNORE INTO holdout_entry (digest, held_out, at, spent_before)
                SELECT ?1, ?2, ?3, total({LINE_VALUE}) FROM contact CROSS JOIN orders ON contact = contact.number
                CROSS JOIN line ON order_number = orders.number
                WHERE customer = ?4 AND {SOLD} AND orders.at BETWEEN ?3 - {DAYS_BEFORE * DAY} AND ?3 - 1""",
                [digest, entry.held_out, entry.at, next(customers.find(db, [entry.name]), None)],
            )
