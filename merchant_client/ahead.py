"""Working out lists ahead, with the same code that would score them on request, and adding them to the model's file."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import get_args

from filelock import FileLock
from threadpoolctl import threadpool_limits

from merchant_client.artefacts import Ahead, ShopModel
from merchant_client.serving import Edition
from merchant_client.shop import Shop, named
from merchant_client.store import Store
from shared.errors import WouldWaitError
from shared.files import version_of
from shared.identity import IdentityField
from shared.packing import UnreadableError
from shared.ranking.query import Query
from shared.ranking.request import Kind, ListRequest
from shared.ranking.shortlists import Shortlist, Shortlists
from shared.ranking.sparse import best

MOST: dict[Kind, int] = {"customer": 250_000, "discover": 10_000, "similar": 10_000}
"""How many lists of each kind: of the customers who came last, and of the products that sell best."""

_BY_LATEST = """SELECT customer FROM contact WHERE customer NOT NULL GROUP BY customer
HAVING count(coalesce(email, phone, member_id, customer_id))
ORDER BY max((SELECT max(at) FROM orders WHERE contact = contact.number)) DESC LIMIT ?"""


def prepare(store: Store) -> None:
    """Does nothing if they are there and still hold. It asks the network for nothing."""
    with FileLock(store.home / "ahead.lock"), threadpool_limits(1):
        shop = Shop(store)
        if not ((edition := shop.edition).lacks_lists and edition.trained):
            return
        stamp = secrets.randbits(62)
        with store.noting() as db:  # marked before they are read, so that no change can fall between
            customers = [customer for (customer,) in db.execute(_BY_LATEST, [MOST["customer"]])]
            db.execute("DELETE FROM unchanged")
            db.executemany("INSERT INTO unchanged VALUES (?, ?)", ((each, stamp) for each in sorted(customers)))
        lists: dict[Kind, Shortlists] = {
            kind: Shortlists.of(_for_customers(store, shop, edition, kind, customers[: MOST[kind]]))
            for kind in MOST
            if kind != "similar"
        }
        lists["similar"] = Shortlists.of(_for_products(edition))
        ahead = Ahead(lists=lists, fingerprint=edition.recommender.fingerprint, stamp=stamp)
        with FileLock(store.home / "training.lock"):
            if version_of(str(store.home / ShopModel.file)) == edition.file_version:
                edition.trained.model_copy(update={"ahead": ahead}).keep(store.home)


def discard(store: Store) -> None:
    with FileLock(store.home / "training.lock"), suppress(UnreadableError):
        if trained := ShopModel.find(store.home):
            trained.model_copy(update={"ahead": None}).keep(store.home)


def _for_customers(
    store: Store, shop: Shop, edition: Edition, kind: Kind, customers: Iterable[int]
) -> Iterator[tuple[int, Shortlist]]:
    recommender, request = edition.recommender, ListRequest(kind=kind)
    identities = {field: store.identities(field) for field in get_args(IdentityField)}
    for number in sorted(customers):
        look_up = shop.look_up(edition, number, named(identities, number), wait=False)
        query = recommender.query(request, store.history(number, len(recommender.catalogue)), number, look_up)
        with suppress(WouldWaitError):  # their token has yet to be fetched
            yield number, recommender.shortlist(query)


def _for_products(edition: Edition) -> Iterator[tuple[int, Shortlist]]:
    """None under a method whose similar products depend on who asks."""
    recommender = edition.recommender
    model, catalogue = recommender.model, recommender.catalogue
    if not any(scorer.personal for scorer in model.mixer(model.blends["similar"], catalogue).scorers):
        popularity = model.score(Query("customer", catalogue, model.now)).total
        for number in sorted(best(popularity, MOST["similar"]).tolist()):
            request = ListRequest(kind="similar", products=[catalogue.ids[number]])
            yield number, recommender.shortlist(recommender.query(request))
