"""Record which customers are as they were when their lists were worked out ahead."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ROWS = {"INSERT": ["new"], "UPDATE": ["old", "new"], "DELETE": ["old"]}
_BY_CONTACT = "(SELECT customer FROM contact WHERE number = {row}.contact)"
_BY_ORDER = (
    "(SELECT customer FROM orders JOIN contact ON contact.number = contact WHERE orders.number = {row}.order_number)"
)
_WATCHED = [
    ("orders", list(_ROWS), _BY_CONTACT),
    ("line", ["UPDATE", "DELETE"], _BY_ORDER),  # a new line comes with a new order, or an update of its order
    ("review", list(_ROWS), _BY_CONTACT),
    ("event", list(_ROWS), _BY_CONTACT),
    ("contact", ["UPDATE", "DELETE"], "{row}.customer"),
    ("slot_token", list(_ROWS), "{row}.customer"),
]


def upgrade() -> None:
    op.create_table(
        "unchanged",
        sa.Column("customer", sa.Integer(), primary_key=True),
        sa.Column("stamp", sa.Integer(), nullable=False),
    )
    for table, changes, customer in _WATCHED:
        for change in changes:
            deletes = (f"DELETE FROM unchanged WHERE customer = {customer.format(row=row)};" for row in _ROWS[change])
            op.execute(
                f"""CREATE TRIGGER {table}_{change.lower()}_changes_customer AFTER {change} ON {table}
                WHEN EXISTS (SELECT 1 FROM unchanged) BEGIN {" ".join(deletes)} END"""
            )
