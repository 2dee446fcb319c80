"""How many people a shop may ask about.

A slot token and a look-up by pseudonym each test one identity, so both are bounded. They are counted apart, so that
a busy storefront cannot leave its shop without tokens for a round.
"""

import hashlib
import secrets
import threading
import time
from collections import defaultdict
from datetime import timedelta
from typing import Literal

from sqlmodel import select

from server.members import current
from server.store import Store
from server.tables import Shop, now
from shared.errors import UserError, WouldWaitError

PERIOD = timedelta(days=30)
FILTER_BYTES = 1 << 24
FILTER_SECONDS = 24 * 3600

Counter = Literal["tokens", "lookups"]


def used(shop: Shop, counter: Counter) -> int:
    return int(getattr(shop, counter)) if now() < shop.counted_from + PERIOD else 0


def spend(store: Store, shop: Shop, counter: Counter, amount: int) -> bool:
    """Count `amount` against the quota, unless that would exceed it."""
    if used(shop, counter) + amount > shop.quota:
        return False
    with store.writing() as session:
        shop = current(session, shop)
        if now() >= shop.counted_from + PERIOD:
            shop.sqlmodel_update({"counted_from": now(), "tokens": 0, "lookups": 0})
        total = used(shop, counter) + amount
        if total <= shop.quota:
            setattr(shop, counter, total)
        return total <= shop.quota


def change(store: Store, name: str, quota: int) -> None:
    with store.writing() as session:
        if not (shop := session.exec(select(Shop).where(Shop.name == name)).first()):
            raise UserError(f"no shop named {name} has joined: `status` lists them")
        shop.quota = quota


class Lookups:
    """Counts a person once a day, however many pages they open, without keeping their pseudonym.

    All that is kept is four bits of a Bloom filter in memory, under a key that is thrown away with it each day.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._lock, self._drawing = store, threading.Lock(), threading.Lock()
        self._drawn: dict[int | None, int] = defaultdict(int)
        self._unused: dict[int | None, int] = defaultdict(int)
        self._renew()

    def allow(self, shop: Shop, pseudonym: str, wait: bool = True) -> bool:
        if time.monotonic() > self._expires:
            self._renew()
        key, seen = self._filter
        hashed = hashlib.blake2b(f"{shop.id} {pseudonym}".encode(), key=key, digest_size=16).digest()
        bits = [divmod(number % (8 * FILTER_BYTES), 8) for number in memoryview(hashed).cast("I")]
        if all(seen[byte] >> bit & 1 for byte, bit in bits):
            return True
        if not self._take(shop):
            if not wait:
                raise WouldWaitError
            with self._drawing:  # or each waiting request would draw a block
                while not self._take(shop):
                    if not self._draw(shop):
                        return False
        for byte, bit in bits:
            seen[byte] |= 1 << bit
        return True

    def _take(self, shop: Shop) -> bool:
        with self._lock:
            if taken := self._unused[shop.id] > 0:
                self._unused[shop.id] -= 1
            return taken

    def _draw(self, shop: Shop) -> bool:
        """A busy shop draws on its quota in blocks, so the count may be ahead by a hundredth, and is never behind."""
        for amount in dict.fromkeys([1 + self._drawn[shop.id] // 100, 1]):
            if spend(self._store, shop, "lookups", amount):
                with self._lock:
                    self._drawn[shop.id] += amount
                    self._unused[shop.id] += amount
                return True
        return False

    def _renew(self) -> None:
        self._filter = secrets.token_bytes(32), bytearray(FILTER_BYTES)
        self._drawn.clear()
        self._expires = time.monotonic() + FILTER_SECONDS
