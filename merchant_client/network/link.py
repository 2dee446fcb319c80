"""From a customer's identity to their slot token, which finds them in the taste table."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial

from sqlalchemy import bindparam, delete, text
from sqlmodel import Session, col, select

from merchant_client.network.membership import Membership
from merchant_client.store import Store
from merchant_client.store.sql import scalar
from merchant_client.store.tables import SlotToken
from shared.database import read_only
from shared.errors import UserError
from shared.federation.tokens import BATCH, fetch_tokens
from shared.identity import LinkField, pseudonym

STRANGERS_REMEMBERED = 20_000
PAUSE_AFTER_FAILURE = 10.0
OVER_QUOTA = 429

Evaluate = Callable[[bytes], bytes]

# A token may arrive after its customer was forgotten, whose number was then issued but is gone.
_KEEP_UNLESS_FORGOTTEN = text(
    """INSERT OR REPLACE INTO slot_token (pseudonym, token, customer) SELECT :pseudonym, :token, :customer
    WHERE EXISTS (SELECT 1 FROM contact WHERE number = :customer)
    OR NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'contact' AND seq >= :customer)"""
)


class Link:
    """Fetches slot tokens blinded, and caches them. Identities arrive normalised, with opt-outs left out.

    `evaluate` raises a UserError with status 429 past the quota. `evaluate_quickly` is the same with a short time-out.
    """

    def __init__(
        self,
        store: Store,
        field: LinkField,
        network_key: bytes,
        public_key: bytes,
        evaluate: Evaluate,
        evaluate_quickly: Evaluate | None = None,
    ) -> None:
        self.field = field
        self._store = store
        self._pseudonym = partial(pseudonym, network_key)
        self._public_key = public_key
        self._evaluate = evaluate
        self._evaluate_quickly = evaluate_quickly or evaluate
        self._remembered = lru_cache(STRANGERS_REMEMBERED)(self._fetch_one)
        self._failed_at: float | None = None
        self._probe = threading.Lock()

    def customer_tokens(self, identities: Mapping[int, str]) -> dict[int, bytes]:
        """Tokens by customer. Past the quota, some customers are missing."""
        pseudonyms = {customer: self._pseudonym(identity) for customer, identity in identities.items()}
        tokens = self._cached(pseudonyms)
        missing = [(name, customer) for customer, name in pseudonyms.items() if name not in tokens]
        size = BATCH
        while missing and size:
            batch = dict(missing[:size])
            try:
                fetched = dict(zip(batch, fetch_tokens(list(batch), self._public_key, self._evaluate), strict=True))
            except UserError as error:
                if error.status != OVER_QUOTA:
                    raise
                size = len(batch) // 2  # smaller batches use up what is left
                continue
            self._keep(fetched, batch)
            tokens |= fetched
            del missing[:size]
        return {customer: tokens[name] for customer, name in pseudonyms.items() if name in tokens}

    def visitor_token(self, identity: str, customer: int | None) -> bytes | None:
        """One token, or None if it cannot be had at once.

        The token of someone who is no customer here stays in memory, so asking leaves no trace of them in the store.
        """
        name, token = self._pseudonym(identity), None
        with suppress(Exception):  # a list is due whatever went wrong
            with self._store.glancing as db:
                token = scalar(db, "SELECT token FROM slot_token WHERE pseudonym = ?", name)
            if token is None:
                token = self._remembered(name)
                if customer is not None:
                    self._keep({name: token}, {name: customer})
        return token

    def _cached(self, pseudonyms: Mapping[int, str]) -> dict[str, bytes]:
        """Stored tokens by pseudonym, refiled where customers have since been joined or go by another identity."""
        owners = {name: customer for customer, name in pseudonyms.items()}
        with Session(read_only(self._store.engine)) as session:
            rows = session.exec(select(SlotToken.pseudonym, SlotToken.token, SlotToken.customer)).all()
        if moved := {name: token for name, token, customer in rows if owners.get(name, customer) != customer}:
            self._keep(moved, owners)
        if stale := [{"name": name} for name, _, customer in rows if customer in pseudonyms and name not in owners]:
            with self._store.engine.begin() as connection:
                connection.execute(delete(SlotToken).where(col(SlotToken.pseudonym) == bindparam("name")), stale)
        return {name: token for name, token, _ in rows}

    def _fetch_one(self, name: str) -> bytes:
        """After a failure, one request in each pause tries again, and the others do not wait for it."""
        with self._probe:
            if self._failed_at is not None:
                if time.monotonic() < self._failed_at + PAUSE_AFTER_FAILURE:
                    raise ConnectionError("the coordinator failed a moment ago")
                self._failed_at = time.monotonic()
        try:
            [token] = fetch_tokens([name], self._public_key, self._evaluate_quickly)
        except Exception:
            self._failed_at = time.monotonic()
            raise
        self._failed_at = None
        return token

    def _keep(self, tokens: Mapping[str, bytes], customers: Mapping[str, int]) -> None:
        rows = [{"pseudonym": name, "token": token, "customer": customers[name]} for name, token in tokens.items()]
        with self._store.engine.begin() as connection:
            connection.execute(_KEEP_UNLESS_FORGOTTEN, rows)


def open_link(store: Store) -> Link | None:
    """None until the shop has joined a network and holds its key."""
    membership = Membership.find(store.home)
    if membership is None or membership.network_key is None:
        return None
    from merchant_client.network.client import Client  # httpx is slow to import, and a shop alone never needs it

    client, terms = Client.of(store, membership), membership.welcome
    return Link(store, terms.field, membership.network_key, terms.token_key, client.evaluate, client.evaluate_quickly)
