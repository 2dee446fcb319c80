"""Serving a list to the shop's site: whose it is, whether they are held out, and counting it."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from merchant_client.payoff import attribution, holdout
from merchant_client.shop import Shop
from merchant_client.store import Store, customers
from merchant_client.store.customers import Identity
from merchant_client.store.sql import Db, scalar
from merchant_client.store.store import names_of
from merchant_client.store.terms import NAMES, family
from shared.ranking.history import Action
from shared.ranking.request import Answer, ShopRequest

FLUSH_EVERY = 1.0
HOUR = 3600


@dataclass
class _Notes:
    served: Counter[tuple[int, str]] = field(default_factory=Counter)
    entries: dict[Identity, holdout.Entry] = field(default_factory=dict)
    sign_ins: set[tuple[Identity, Identity]] = field(default_factory=set)


class Meter:
    """A request only reads the store. What it has to record waits in memory for `flush`."""

    def __init__(self, store: Store, shop: Callable[[], Shop]) -> None:
        self._store, self._shop = store, shop
        self._lock, self._notes = threading.Lock(), _Notes()

    def recommend(self, request: ShopRequest, trusted: bool, wait: bool = True) -> Answer:
        """`trusted` means that the shop's backend vouches for the customer, by a secret key or a signed token.

        A browser that arrives with a customer becomes theirs. From then on it is served as a stranger unless the
        backend vouches for it, since the next person at that screen may be someone else.
        """
        with self._store.glancing as db:
            names = names_of(db, request.customer) if request.customer else []
            person = [name for name in names if name[0] != "visitor_id"]
            browser = names[len(person) :]
            claimed = bool(browser) and _is_claimed(db, browser[0])
            held_out, entry = holdout.place(db, person if person and claimed else names)
            if browser and claimed != bool(person):  # signing in or signed out: the list's history lacks the browser's
                request = request.model_copy(update={"exclude": [*request.exclude, *_disliked(db, browser[0])]})
        if request.customer and claimed and (person or not trusted):
            request = request.model_copy(update={"customer": request.customer.model_copy(update={"visitor_id": None})})
        answer, kind = self._shop().recommend(request, plain=held_out, wait=wait), request.wanted
        answer.id = attribution.labelled(answer.id, kind)
        with self._lock:
            self._notes.served[int(time.time()) // HOUR * HOUR, kind] += bool(answer.items)
            if entry:
                self._notes.entries.setdefault(entry.name, entry)
            if person and browser and not claimed:
                self._notes.sign_ins.add((person[0], browser[0]))
        return answer

    def flush(self) -> float:
        """Write what has gathered, or keep it for next time. Returns the seconds until then."""
        with self._lock:
            notes, self._notes = self._notes, _Notes()
        try:
            if notes.served:
                self._write(notes)
        except BaseException:
            with self._lock:
                self._notes.served += notes.served
                self._notes.entries |= notes.entries
                self._notes.sign_ins |= notes.sign_ins
            raise
        return FLUSH_EVERY

    def _write(self, notes: _Notes) -> None:
        with self._store.noting() as db:
            db.executemany(
                "INSERT INTO served (at, kind, lists) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET lists = lists + ?3",
                [(*key, lists) for key, lists in notes.served.items()],
            )
            holdout.keep(db, list(notes.entries.values()))
            forgotten = customers.forgotten(db, [name for pair in notes.sign_ins for name in pair])
            pairs = [dict(pair) for pair in notes.sign_ins if forgotten.isdisjoint(pair)]
            customers.register(db, [tuple(map(pair.get, NAMES)) for pair in pairs])


def _disliked(db: Db, browser: Identity) -> list[str]:
    """The products disliked in this browser, with their variants."""
    query = f"""SELECT DISTINCT variant.id FROM contact CROSS JOIN event ON event.contact = contact.number
        CROSS JOIN product ON product.number = event.product CROSS JOIN product AS variant
        WHERE visitor_id = ? AND action = {Action.DISLIKE} AND {family("variant")} = {family("product")}"""
    return [id_ for (id_,) in db.execute(query, [browser[1]])]


def _is_claimed(db: Db, browser: Identity) -> bool:
    named = f"SELECT 1 FROM contact WHERE visitor_id = ? AND coalesce({', '.join(NAMES[:-1])}) NOT NULL"
    return bool(scalar(db, named, browser[1]))
