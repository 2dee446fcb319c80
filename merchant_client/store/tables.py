"""The tables of shop.db. Times in the shop's data are whole seconds since 1970 in UTC."""

from datetime import UTC, datetime

from sqlalchemy import Index, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from merchant_client.store.terms import NAMES


def _sparse_index(table: str, column: str) -> Index:
    return Index(f"ix_{table}_{column}", column, sqlite_where=text(f"{column} IS NOT NULL"))


def _now() -> datetime:
    return datetime.now(UTC)


class Table(SQLModel, registry=registry()):
    """Has metadata of its own, so that the coordinator's tables can live in the same process."""


class Shop(Table, table=True):
    """The one row about the store as a whole."""

    id: int = Field(primary_key=True)
    settings: str
    revision: int
    catalogue_revision: int
    prices_due_at: int | None
    """When the prices paid since the last such time start to count as a change to the catalogue."""
    erased_revision: int
    """The revision that last erased a customer. A model trained before it still holds them."""
    salt: bytes
    other_salts: bytes
    """Those of the stores that a restore joined to this one, end to end, under which people were forgotten there."""


class Product(Table, table=True):
    number: int = Field(primary_key=True)
    id: str
    name: str
    named_at: int
    price: float | None
    priced_at: int
    category: str
    barcode: str
    url: str
    image_url: str
    parent_id: str
    available: bool
    private: bool
    listed: bool
    nameonly: bool
    """No file has given it an id yet, so its name stands in for one."""
    merged: bool
    """It turned out to be another product, and only keeps its number taken."""
    glimpsed: bool
    """Only events have named it, and anyone can send those, so no list shows it."""


class Alias(Table, table=True):
    """Every id by which a product has been known, its current one included."""

    id: str = Field(primary_key=True)
    product: int = Field(index=True)


class ProductName(Table, table=True):
    """Every name that a product has had, in lower case. Many products may share one."""

    __tablename__ = "product_name"
    name: str = Field(primary_key=True)
    product: int = Field(primary_key=True, index=True)


class Contact(Table, table=True):
    """Identities that appeared together on a row.

    Orders, reviews and events point here rather than at a customer, so customers can be joined, and parted again
    when what joined them proves to be a placeholder.
    """

    __table_args__ = (*(_sparse_index("contact", name) for name in NAMES), {"sqlite_autoincrement": True})
    number: int = Field(primary_key=True)
    customer: int | None = Field(index=True)
    """The number of this customer's senior contact. None if the contact holds only placeholders."""
    email: str | None
    phone: str | None
    member_id: str | None
    customer_id: str | None
    visitor_id: str | None
    opt_out: bool | None
    accepts_marketing: bool | None
    marketing_at: int | None


class Unchanged(Table, table=True):
    """A customer whose lists were worked out ahead. Triggers delete the row when anything of theirs changes."""

    customer: int = Field(primary_key=True)
    stamp: int


class Placeholder(Table, table=True):
    """An identity that many customers share, such as the shop's own phone number."""

    field: str = Field(primary_key=True)
    value: str = Field(primary_key=True)


class Forgotten(Table, table=True):
    """A keyed hash of an identity, or of one of its orders' ids, whose rows up to that time must stay out."""

    digest: str = Field(primary_key=True)
    at: int


class Order(Table, table=True):
    __tablename__ = "orders"
    __table_args__ = (_sparse_index("orders", "id"),)
    number: int = Field(primary_key=True)
    id: str | None
    contact: int | None = Field(index=True)
    at: int = Field(index=True)
    location: str
    state: int
    loose: bool
    """A day's sales to guests, with no order id or time to say which were bought together."""
    stated_at: int
    """Its quantities were as stored at this time, or later."""


class Line(Table, table=True):
    __table_args__ = (
        Index("ix_line_returns", "product", sqlite_where=text("quantity < 0")),
        {"sqlite_with_rowid": False},
    )
    order_number: int = Field(primary_key=True)
    position: int = Field(primary_key=True)
    product: int
    at: int
    quantity: float
    """Below zero for a return."""
    price: float | None
    returned: float = Field(sa_column_kwargs={"server_default": text("0")})
    """How much of the quantity the returns cancel."""
    former: str | None
    """A JSON list of the quantities that it had before, which an old export must not bring back."""


class Review(Table, table=True):
    number: int = Field(primary_key=True)
    id: str | None
    contact: int | None = Field(index=True)
    product: int = Field(index=True)
    at: int
    """0 if undated."""
    rating: float | None
    title: str
    text: str


class Event(Table, table=True):
    __table_args__ = (_sparse_index("event", "id"),)
    number: int = Field(primary_key=True)
    id: str | None
    contact: int | None = Field(index=True)
    product: int
    at: int = Field(index=True)
    action: int
    recommendation_id: str | None


class WebhookSecret(Table, table=True):
    __tablename__ = "webhook_secret"
    platform: str = Field(primary_key=True)
    secret: str = Field(primary_key=True)


class PlatformRecord(Table, table=True):
    """What webhooks last said of an order or a product, under the platform's own id."""

    __tablename__ = "platform_record"
    subject: str = Field(primary_key=True)
    order_number: int | None = Field(index=True)
    content: str


class ApiKey(Table, table=True):
    __tablename__ = "api_key"
    id: int | None = Field(default=None, primary_key=True)
    digest: str = Field(unique=True)
    scope: str
    created_at: datetime = Field(default_factory=_now)


class LedgerEntry(Table, table=True):
    """A message that left the shop."""

    __tablename__ = "ledger_entry"
    id: int | None = Field(default=None, primary_key=True)
    at: datetime = Field(default_factory=_now)
    kind: str
    size: int
    purpose: str


class SlotToken(Table, table=True):
    __tablename__ = "slot_token"
    pseudonym: str = Field(primary_key=True)
    token: bytes
    customer: int | None = Field(default=None, index=True)


class PeerKey(Table, table=True):
    """Another shop's identity key, pinned on first sight."""

    __tablename__ = "peer_key"
    shop: str = Field(primary_key=True)
    identity_key: bytes


class Credential(Table, table=True):
    """A key that the agent must be able to read back."""

    name: str = Field(primary_key=True)
    value: str


class Login(Table, table=True):
    """A one-time link to the dashboard, or the session that it opened."""

    digest: str = Field(primary_key=True)
    kind: str
    expires_at: int


class Served(Table, table=True):
    """How many lists were served in an hour. Nothing says to whom."""

    at: int = Field(primary_key=True)
    kind: str = Field(primary_key=True)
    lists: int


class Holdout(Table, table=True):
    """The one row about the latest comparison with best sellers."""

    salt: bytes = Field(primary_key=True)
    share: float
    started_at: int
    ended_at: int | None


class HoldoutEntry(Table, table=True):
    """Someone who was served a list during the holdout.

    They are named as in `Forgotten`, so a visitor's identity is not stored, and a trigger deletes the row when the
    same digest is forgotten.
    """

    __tablename__ = "holdout_entry"
    number: int = Field(primary_key=True)
    digest: str = Field(unique=True)
    held_out: bool
    at: int
    spent_before: float
    """In the months before, as far as the shop knew at that moment."""
