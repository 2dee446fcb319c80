import pytest

from merchant_client.network import backend
from server import members, published
from server.snapshot import Snapshot
from server.status import read_status
from shared.errors import UserError
from tests.server import light
from tests.server.live import folder_bytes, membership

COLD_START = "/v1/rankings/cold-start"


def publish(coordinator, **products):
    """A snapshot in which each shop sells one product."""
    storefronts = {shop: light.storefront([product]) for shop, product in products.items()}
    published.publish(coordinator.store, Snapshot(storefronts=storefronts))


def storefront(coordinator, name, quota=1000):
    return coordinator.http(backend.create_key(coordinator.join(name, quota)))


def shown(http):
    return [item["product_id"] for item in http.get(COLD_START).json()["items"]]


def test_each_key_is_served_its_own_shop_from_the_latest_snapshot(coordinator):
    first, second = storefront(coordinator, "first"), storefront(coordinator, "second")
    assert first.get(COLD_START).status_code == 404
    publish(coordinator, first="old-loaf")
    assert (shown(first), second.get(COLD_START).status_code) == (["old-loaf"], 404)
    publish(coordinator, first="new-loaf", second="trowel")
    assert (shown(first), shown(second)) == (["new-loaf"], ["trowel"])
    assert b"old-loaf" not in folder_bytes(coordinator.store.home)


def test_a_damaged_file_leaves_the_old_snapshot_serving(coordinator):
    http = storefront(coordinator, "first")
    publish(coordinator, first="loaf")
    assert shown(http) == ["loaf"]
    (coordinator.store.home / published.FILE).write_bytes(b"damaged")
    assert shown(http) == ["loaf"]
    assert read_status(coordinator.store).snapshot_bytes is None


def test_a_shop_removed_during_a_round_is_not_published(coordinator):
    for name in ("first", "second"):
        coordinator.join(name)
    members.remove(coordinator.store, "second")
    publish(coordinator, first="loaf", second="trowel")
    assert list(published.load(coordinator.store.home).storefronts) == ["first"]


def test_past_the_quota_a_look_up_still_gets_a_list(coordinator):
    http = storefront(coordinator, "first", quota=1)
    publish(coordinator, first="loaf")
    answers = [http.post("/v1/recommendations", json={"customer": {"pseudonym": digit * 64}}) for digit in "aAb"]
    assert [answer.headers.get("Highstreet-Quota") for answer in answers] == [None, None, "exhausted"]
    assert [len(answer.json()["items"]) for answer in answers] == [1, 1, 1]


def test_the_coordinator_takes_no_identity_and_no_bad_page(coordinator):
    http = storefront(coordinator, "first")
    for customer in ({"email": "ada@example.com"}, {"pseudonym": "ada@example.com"}):
        refusal = http.post("/v1/recommendations", json={"customer": customer})
        assert refusal.status_code == 422
        assert "ada@" not in refusal.text
    assert [http.get(COLD_START, params={"n": n}).status_code for n in (0, 1001)] == [422, 422]


def test_a_storefronts_key_only_asks_for_lists_and_only_its_shop_revokes_it(coordinator):
    first, second = coordinator.join("first"), coordinator.join("second")
    key = backend.create_key(first)
    http = coordinator.http(key)
    for path in ("leave", "tokens", "fingerprint", "sealed-key", "backend-key", "revoked-key"):
        assert http.post(f"/v1/membership/{path}", json={}).status_code == 403
    assert coordinator.http(membership(first).keys.bearer).get(COLD_START).status_code == 403
    with pytest.raises(UserError, match="no such key"):
        backend.revoke_key(second, key)
    publish(coordinator, first="loaf")
    assert [http.post("/v1/recommendations", json={}).status_code for _ in range(2)] == [200, 200]
    backend.revoke_key(first, key)
    assert [http.post("/v1/recommendations", json={}).status_code, http.get(COLD_START).status_code] == [401, 401]
