"""The customer on a row, and files of customers."""

import re
import time
from collections.abc import Iterable
from functools import partial

import numpy as np

from merchant_client.importers.column import Column, Mask, fill_blanks, together
from merchant_client.importers.rows import Rows
from merchant_client.importers.values import is_blank
from merchant_client.store import customers, erasure
from merchant_client.store.sql import ANY, Db, listed, scalar
from merchant_client.store.terms import NAMES

FORGOTTEN = "a customer who was forgotten"

_NOBODY = r"guest|anonymous|unknown|undefined|walk[ _-]?in|no[ _.-]?(e?-?mail|reply)|none|null|n/?a"
_PLACEHOLDERS = {
    "email": re.compile(r"(no[_.-]?(e?-?mail|reply)|walk[_.-]?in|none|null|n/a|unknown)@.*"),
    "phone": re.compile(r"(\+\d{1,3}?)?(\d)\2{5,}|(\+\d{1,3})?0?1234567(8|89|890)?"),
    **dict.fromkeys(NAMES[2:], re.compile(rf"{_NOBODY}|0+(\.0)?|-1", re.IGNORECASE)),
}


def attach(db: Db, rows: Rows, groups: str | None = None, purchases: Mask | None = None) -> None:
    """Put the store's numbers, or None, in `contact` and `customer`, and skip the rows of forgotten customers.

    A row that names nobody belongs to the customer of the other rows with the same value in `groups`.
    """
    rows.check_ids(*NAMES)
    spelt = [rows[field].map(partial(_identity, field, rows.phone_region)) for field in NAMES]
    for field, column in zip(NAMES[:2], spelt, strict=False):
        lost = rows[field].where(lambda cell: not is_blank(cell)) & ~column.where()
        rows.note(lost, f"with an invalid or placeholder {field}, which was left out")
    rows["names"] = together(*spelt, rows["phone"])
    if groups:
        rows["names"] = fill_blanks(rows["names"], rows[groups], any)
    if scalar(db, "SELECT 1 FROM forgotten"):
        rows.skip(_forgotten(db, rows, purchases), FORGOTTEN)
    contacts = rows["names"].map(lambda cells: cells[:-1]).distinct()
    numbers = customers.register(db, contacts.values)
    rows["contact"] = Column(numbers, contacts.codes)
    rows["customer"] = rows["contact"].map(customers.owners(db, numbers).__getitem__)


def write(db: Db, rows: Rows) -> None:
    """A file cannot withdraw an opt-out or a refusal of marketing, since nothing says that it is the newer."""
    rows.parse_flags("opt_out", "accepts_marketing")
    newest = scalar(db, "SELECT max(number) FROM contact") or 0
    attach(db, rows)
    rows.skip(~rows["customer"].where(), "nothing that names a customer")
    now = int(time.time())
    before = customers.opted_out(db), customers.marketing(db)
    kept_out = rows["customer"].where(before[0].__contains__) & rows["opt_out"].where(lambda flag: flag is False)
    rows.note(kept_out, "opted out and stay so, until `customer opt-in`")
    opt_out = set(rows["customer"][rows["opt_out"].where()].tolist()) - before[0]
    declined = {customer for customer, accepts in before[1].items() if not accepts}
    still_declined = rows["customer"].where(declined.__contains__) & rows["accepts_marketing"].where()
    rows.note(still_declined, "declined marketing and stay so, until an order of theirs accepts it")
    marketing = {
        who: flag for who, flag in _marketing(rows).items() if who not in declined and flag != before[1].get(who)
    }
    db.execute(f"UPDATE contact SET opt_out = true WHERE customer IN {ANY}", [listed(opt_out)])
    db.executemany(
        f"UPDATE contact SET accepts_marketing = ?2, marketing_at = iif(?2, 0, {now}) WHERE customer = ?1",
        marketing.items(),
    )
    new = rows["contact"].where(lambda number: number and number > newest)
    updated = rows["customer"].where(opt_out.union(marketing).__contains__) & ~new
    rows.tally(int((new | updated).sum()), int(updated.sum()))


def record_marketing(db: Db, answers: Iterable[tuple[int | None, bool | None, int]]) -> None:
    """Keep what each contact last said about marketing on an order. At one and the same time, a refusal stands."""
    db.executemany(
        """UPDATE contact SET accepts_marketing = ?2, marketing_at = ?3
        WHERE number = ?1 AND ?2 NOT NULL
        AND (ifnull(marketing_at, 0) < ?3 OR (marketing_at = ?3 AND accepts_marketing AND NOT ?2))""",
        answers,
    )


def _forgotten(db: Db, rows: Rows, purchases: Mask | None) -> Mask:
    """The rows to keep out. Only a purchase made after someone was forgotten starts a new customer."""
    names = rows["names"].map(lambda cells: customers.identities(cells[:-1]) + customers.regionless(cells[-1]))
    when = customers.forgotten_at(db, (name for some in names.values for name in some))
    theirs = names.where(lambda some: when.keys() & some)
    if not theirs.any():
        return theirs
    back = names.where(lambda some: when.keys() & some and any(customers.find(db, some)))
    if "at" not in rows.columns:  # a list of customers may only speak of the identities that are back
        away = customers.forgotten(db, when)
        return (theirs & ~back) | rows["names"].where(lambda cells: away & {*customers.identities(cells[:-1])})
    until = names.map(lambda some: max((when.get(name, 0) for name in some), default=0)).array(np.int64)
    erased = customers.forgotten_at(db, ((erasure.ORDER, id_) for id_ in rows["order_id"][theirs].distinct().values))
    later = (rows["at"].array(np.int64) > until) & ~rows["order_id"].where(lambda id_: (erasure.ORDER, id_) in erased)
    returned = set() if purchases is None else set(rows["names"][theirs & later & purchases].distinct().values)
    return theirs & ~(later & (back | rows["names"].where(returned.__contains__)))


def _marketing(rows: Rows) -> dict[int, bool]:
    """Where rows disagree about one customer, the refusal stands."""
    said = [pair for pair in together(rows["customer"], rows["accepts_marketing"]).values if pair[1] is not None]
    return dict(sorted(said, key=lambda pair: not pair[1]))


def _identity(field: str, region: str | None, cell: str) -> str | None:
    value = None if is_blank(cell) else customers.spelling(field, cell, region)
    return None if not value or _PLACEHOLDERS[field].fullmatch(value) else value
