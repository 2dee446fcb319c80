import subprocess
import sys

import pytest
from fastapi.testclient import TestClient

from merchant_client.service import keys
from merchant_client.service.api import make_app
from merchant_client.shop import Shop
from merchant_client.store import Store
from shared.errors import WouldWaitError
from shared.web.keys import digest

AT = "2026-03-02T14:05:00Z"
ADA = {"email": "ada@example.com"}
ORDER = {"order_id": "1", "timestamp": AT, "product_id": "007", "product_name": "Oat milk", **ADA}
VIEW = {"event": "view", "product_id": "007", "timestamp": AT, "visitor_id": "v1", "event_id": "e1"}
WRITES = {
    "/v1/orders": [ORDER],
    "/v1/reviews": [{"product_id": "007", "rating": 5, "review_id": "r1", **ADA}],
    "/v1/products": [{"product_id": "007", "product_name": "Oat milk"}],
    "/v1/events": [{**VIEW, **ADA}],
}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as opened:
        yield opened


def caller(store, key):
    shop = Shop(store, None)
    return TestClient(make_app(store, lambda: shop), headers={"Authorization": f"Bearer {key}"})


@pytest.fixture
def secret(store):
    return caller(store, keys.create(store, "secret"))


@pytest.fixture
def public(store):
    return caller(store, keys.create(store, "public"))


def test_rows_sent_twice_count_once_and_are_served_before_any_training(store, secret):
    for path, rows in [*WRITES.items()] * 2:
        secret.post(path, json=rows).raise_for_status()
    counts = store.counts()
    assert (counts.orders, counts.reviews, counts.products, counts.events, counts.customers) == (1, 1, 1, 1, 1)
    [item] = secret.post("/v1/recommendations", json={"customer": ADA}).json()["items"]
    assert (item["product_id"], item["name"]) == ("007", "Oat milk")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        *WRITES.items(),
        ("/v1/events", [{**VIEW, "Email": "ada@example.com"}]),
        ("/v1/customers/forget", ADA),
        *(
            ("/v1/recommendations", {"customer": {name: "1"}})
            for name in ("email", "phone", "member_id", "customer_id")
        ),
    ],
)
def test_a_public_key_names_no_customer_and_writes_only_events(store, public, path, body):
    revision = store.revision()
    assert public.post(path, json=body).status_code == 403
    assert store.revision() == revision


def test_a_public_key_serves_a_browser(store, public):
    public.post("/v1/events", json=[VIEW]).raise_for_status()
    assert store.counts().events == 1
    for body in ({"customer": {"visitor_id": "v1"}}, {"kind": "similar", "products": ["007"]}, None):
        assert public.post("/v1/recommendations", json=body).json().keys() == {"id", "items"}


def test_a_revoked_key_opens_no_route(store):
    key = keys.create(store, "secret")
    http = caller(store, key)
    assert keys.revoke(store, key)
    paths = [path for path in http.get("/openapi.json").json()["paths"] if path.startswith("/v1/")]
    assert {http.post(path, json={}).status_code for path in paths} == {401}


def test_forgetting_erases_a_customer(store, secret):
    secret.post("/v1/orders", json=[ORDER])
    assert secret.post("/v1/customers/forget", json=ADA).json() == {"forgotten": True}
    assert store.counts().customers == 0
    assert secret.post("/v1/customers/forget", json={}).status_code == 422


@pytest.mark.parametrize("bad", [{"timestamp": "soon"}, {"quantity": "many"}])
def test_one_bad_row_refuses_them_all(store, secret, bad):
    assert secret.post("/v1/orders", json=[ORDER, {**ORDER, "order_id": "2", **bad}]).status_code == 422
    assert store.counts().orders == 0


def test_serving_imports_no_training_library():
    script = "import sys, merchant_client.service.run, server.run; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "fastapi" in loaded
    assert not loaded & {"torch", "gensim", "flwr", "pandas"}


def test_a_signing_key_is_not_made_in_the_event_loop_where_it_would_wait_for_an_import(store, public):
    [shortcut] = (each for each in public.app.state.shortcuts if "widget" in each.path)
    key = digest(public.headers["Authorization"].split()[1])
    with pytest.raises(WouldWaitError):
        shortcut.answer(key, shortcut.request(token="stale"))
    assert public.post(shortcut.path, json={"token": "stale"}).status_code == 403
