"""The shop's store: one SQLite file with its products, customers, orders, reviews and events."""

from merchant_client.store.settings import Settings
from merchant_client.store.store import Counts, Store

__all__ = ["Counts", "Settings", "Store"]
