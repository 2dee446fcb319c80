"""A list that was worked out ahead is the list that would be scored now, whatever has happened since."""

import shutil
from unittest.mock import patch

import numpy as np
import pytest

from merchant_client import ahead, lists, rights, training
from merchant_client.artefacts import ShopModel
from merchant_client.importers import import_rows
from merchant_client.shop import Shop
from merchant_client.store import Store
from shared.errors import WouldWaitError
from shared.ranking.policy import Policy
from shared.ranking.request import Customer, ShopRequest
from simulations.network import simulated_network
from tests.end_to_end.shops import write_shop

PRODUCTS, CUSTOMERS = 80, 12
LATER = "2026-04-01T10:00:00Z"
ADA, BEN = {"email": "c0@x.org"}, {"email": "c1@x.org"}
FIRST = {"order_id": "0", "timestamp": "2026-03-01T10:00:00Z", **ADA}
ASKED = [
    {},
    {"kind": "discover"},
    {"n": 5, "offset": 15},
    {"n": 40},
    {"category": "kind 1"},
    {"max_price": 4, "exclude": ["p1", "p2"]},
    {"kind": "similar", "products": ["p3"]},
    {"kind": "discover", "products": ["p0"]},
]


def rows(kind, *given):
    return lambda store: import_rows(store, kind, list(given))


def rules(**policy):
    def change(store):
        store.update_settings(rules=Policy(**policy))
        ahead.prepare(store)

    return change


CHANGES = {
    "nothing": lambda store: None,
    "an order": rows("orders", {"order_id": "new", "timestamp": LATER, "product_id": "p70", **ADA}),
    "a further line": rows("orders", {**FIRST, "product_id": "p70"}),
    "a cancellation": rows("orders", {**FIRST, "product_id": "p0", "status": "cancelled"}),
    "a return": rows("orders", {"order_id": "back", "timestamp": LATER, "product_id": "p0", "quantity": -1, **ADA}),
    "a view": rows("events", {"event": "view", "timestamp": LATER, "product_id": "p70", **ADA}),
    "a dislike": rows("events", {"event": "dislike", "timestamp": LATER, "product_id": "p0", **ADA}),
    "a review": rows("reviews", {"rating": 5, "timestamp": LATER, "product_id": "p70", **ADA}),
    "two who prove to be one": rows(
        "events",
        *({"event": "view", "timestamp": LATER, "product_id": "p1", "member_id": "m", **x} for x in (ADA, BEN)),
    ),
    "a sign-in": rows("events", {"event": "view", "timestamp": LATER, "product_id": "p1", "visitor_id": "v", **ADA}),
    "forgetting": lambda store: rights.forget(store, Customer(**ADA)),
    "little stock": rows("products", *({"product_id": f"p{n}", "available": n % 3 == 0} for n in range(PRODUCTS))),
    "stock that is back": rows("products", {"product_id": "p4", "available": True}),
    "a new product": rows("products", {"product_id": "new", "product_name": "Sort 3 thing 3", "category": "Kind 3"}),
    "a rule": lambda store: store.update_settings(rules=Policy(pins=["p60"])),
    "pins, boosts and a cap": rules(pins=["p60"], boosts={"p61": 50}, category_cap=2, hidden=["p0"]),
    "no repeats": rules(repeats=False),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    random = np.random.default_rng(0)
    with Store(tmp_path_factory.mktemp("shop")) as store:
        products = [
            {"product_id": f"p{n}", "product_name": f"Sort {n % 7} thing {n}", "category": f"Kind {n % 4}"}
            | {"price": n % 9, "available": n != 4, "parent_id": "mug" if n in (5, 6, 7) else ""}
            for n in range(PRODUCTS)
        ]
        orders = [
            {"order_id": str(n), "timestamp": f"2026-03-{n // 4 + 1:02}T10:00:00Z", "email": f"c{n % CUSTOMERS}@x.org"}
            | {"product_id": f"p{product}"}
            for n in range(1, 60)
            for product in set((random.random(4) ** 2 * 60).astype(int))
        ]
        import_rows(store, "products", products)
        import_rows(store, "orders", [{**FIRST, "product_id": "p0"}, *orders])
        import_rows(store, "events", [{"event": "cart", "timestamp": LATER, "product_id": "p71", "visitor_id": "v"}])
        training.train(store)
        ahead.prepare(store)
    return store.home


@pytest.fixture
def store(trained, tmp_path):
    with Store(shutil.copytree(trained, tmp_path / "shop")) as opened:
        yield opened


def answers(store, out):
    shop, people = Shop(store), [None, *(Customer(email=f"c{n}@x.org") for n in range(4))]
    lists.write_all(store, shop, ShopRequest(), out)
    return out.read_text(), [
        shop.recommend(ShopRequest(customer=who, **asked)).items for who in people for asked in ASKED
    ]


@pytest.mark.parametrize("change", CHANGES)
def test_kept_lists_are_those_that_scoring_gives(store, change, tmp_path):
    before = answers(store, tmp_path / "all.csv")
    CHANGES[change](store)
    kept = answers(store, tmp_path / "all.csv")
    ShopModel.find(store.home).model_copy(update={"ahead": None}).keep(store.home)
    assert kept == answers(store, tmp_path / "all.csv")
    assert (kept == before) == (change == "nothing")


def test_only_the_customer_who_changed_is_scored_again(store):
    CHANGES["a view"](store)
    CHANGES["stock that is back"](store)
    with patch.object(store, "history", wraps=store.history) as history:
        for who in ADA, BEN:
            for kind in "customer", "discover":
                assert len(Shop(store).recommend(ShopRequest(customer=who, kind=kind)).items) == 10
    assert {call.args[0] for call in history.call_args_list} == {store.find_customer(Customer(**ADA))}


def test_working_ahead_calls_for_no_training_and_yields_to_a_newer_model(store):
    store.update_settings(rules=Policy(pins=["p1"]))
    revision = store.revision()
    with patch.object(ahead, "_for_products", lambda _: training.train(store) and []):
        ahead.prepare(store)
    assert ShopModel.find(store.home).ahead is None
    assert store.revision() == revision


def test_a_list_that_must_not_wait_is_refused_until_the_model_is_loaded(store):
    shop = Shop(store)
    with pytest.raises(WouldWaitError):
        shop.recommend(ShopRequest(), wait=False)
    assert shop.recommend(ShopRequest()).items == shop.recommend(ShopRequest(), wait=False).items


def test_a_product_that_went_with_a_forgotten_customer_is_named_in_no_file(store):
    def naming():
        return [file for file in store.home.rglob("*") if file.is_file() and b"Lovelace" in file.read_bytes()]

    invoice = {"order_id": "i", "timestamp": LATER, "product_name": "Sort 3 thing for Lovelace", "email": "ada@x.org"}
    import_rows(store, "orders", [invoice])
    training.train(store)
    ahead.prepare(store)
    assert store.home / ShopModel.file in naming()
    rights.forget(store, Customer(email="ada@x.org"))
    assert naming() == []


def test_training_deletes_the_draft_that_a_killed_writer_left(store):
    draft = shutil.copy(store.home / ShopModel.file, store.home / f".{ShopModel.file}.killed.draft")
    training.train(store)
    assert not draft.exists()


def test_in_a_network_they_are_as_scored_and_yield_to_an_opt_out_under_any_identity(tmp_path):
    def lists_of(**more):
        return [shop.recommend(ShopRequest(customer=Customer(email=each, **more))).items for each in emails]

    with simulated_network({f"shop{n}": write_shop(tmp_path, n)[:2] for n in range(4)}) as network:
        network.round()
        store, shop, phone = network.stores["shop0"], network.shop("shop0"), "+442079460958"
        emails = list(store.identities("email").values())[:30]
        rights.set_opt_out(store, Customer(phone=phone), True)
        scored = lists_of(), lists_of(phone=phone)
        ahead.prepare(store)
        assert (lists_of(), lists_of(phone=phone)) == scored
        assert scored[0] != scored[1]
