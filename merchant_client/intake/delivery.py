"""What the platforms' webhooks share: remembering what each last said, so that a late or repeated one does no harm."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from merchant_client.importers import write_rows
from merchant_client.importers.orders import state_of
from merchant_client.store import Store
from merchant_client.store.products import Products, is_known
from merchant_client.store.sql import DAY, Db, scalar
from merchant_client.store.terms import NO_SALE, State

Row = dict[str, Any]

STORED, STALE, IGNORED = "stored", "a later state is already known", "ignored"
REFUND_WAITS = 7 * DAY


@dataclass(frozen=True)
class Platform:
    """Both platforms sign the raw body with HMAC-SHA256, and send it in base64."""

    signature_header: str
    topic_header: str
    handlers: dict[str, Callable[[Store, bytes], str]]
    """By topic. Each takes a signed body, and says what became of it."""
    test_header: str = ""


class Record(BaseModel):
    """Of one order or product. It names no customer, and is erased with its order."""

    subject: str
    version: int = 0
    """When the platform last changed it."""
    deleted: bool = False
    order_number: int | None = None
    void: bool = False
    """The last webhook said that the order was no sale."""
    refunds: dict[int, list[Row]] = {}
    waiting_since: int | None = None
    """When a refund came ahead of its order."""
    stocked: set[int] = set()
    """The variants that have been seen in stock."""
    unpublished: bool = False
    suspended: list[int] = []
    """The products that are unavailable only because this one, their parent, is."""

    @classmethod
    def of(cls, db: Db, subject: str) -> "Record":
        content = scalar(db, "SELECT content FROM platform_record WHERE subject = ?", subject)
        return cls.model_validate_json(content) if content else cls(subject=subject)

    def keep(self, db: Db) -> None:
        db.execute(
            """INSERT INTO platform_record VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET order_number = ?2, content = ?3 WHERE content != ?3""",
            [self.subject, self.order_number, self.model_dump_json(exclude_defaults=True)],
        )


def product_on_line(db: Db, sku: str | None, alias: str | None, name: str) -> Row:
    """Without a SKU, a product that no webhook has described goes by its name, as it does in the order export."""
    if not sku and alias and is_known(db, alias):
        return {"product_id": alias, "product_name": name}
    return {"product_id": sku, "product_name": name, "aliases": alias if sku else None}


def store_order(db: Db, record: Record, rows: list[Row], version: int, counts_are_final: bool = True) -> None:
    """`rows` are the whole of one order, with its `timestamp` as a datetime."""
    if record.void and version > record.version:  # unlike an export, a later webhook can undo a cancellation
        db.execute(f"UPDATE orders SET state = {State.OPEN} WHERE number = ?", [record.order_number])
    write_rows(db, "orders", rows, version if counts_are_final else 0, whole=counts_are_final)
    found = db.execute(
        "SELECT number FROM orders WHERE id = ?1 AND abs(at - ?2) < ?3 ORDER BY abs(at - ?2)",
        [rows[0]["order_id"], rows[0]["timestamp"].timestamp(), DAY],
    ).fetchone()
    if found is None:  # its customer was forgotten, or it sold no product
        db.execute("DELETE FROM platform_record WHERE subject = ?", [record.subject])
        return
    record.order_number, record.waiting_since = found[0], None
    record.void = state_of(rows[0]["status"]) in NO_SALE
    if record.deleted:
        delete_order(db, record)
    else:
        record.version = version
        record.keep(db)


def delete_order(db: Db, record: Record) -> None:
    db.execute(f"UPDATE orders SET state = {State.CANCELLED} WHERE number = ?", [record.order_number])
    record.deleted = record.void = True
    record.keep(db)


def await_order(db: Db, record: Record) -> None:
    """Keep a refund for a while, in case its order's webhook is only late."""
    now = int(time.time())
    db.execute(
        "DELETE FROM platform_record WHERE order_number IS NULL AND json_extract(content, '$.waiting_since') < ?",
        [now - REFUND_WAITS],
    )
    record.waiting_since = record.waiting_since or now
    record.keep(db)


def known_as(db: Db, pattern: str) -> set[int]:
    """The products with an alias that fits this GLOB pattern."""
    return {number for (number,) in db.execute("SELECT product FROM alias WHERE id GLOB ?", [pattern])}


def set_available(db: Db, numbers: Iterable[int], available: bool) -> list[int]:
    """Gives those that it changed."""
    products = Products(db)
    changed = [n for n in numbers if products[n]["available"] != available and not products[n]["merged"]]
    for number in changed:
        products[number]["available"] = available
    products.save()
    return changed
